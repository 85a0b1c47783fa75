"""What one line says of itself: its writer, time, level and message.

`prefix` parses one line's labels and header, and `line` is the result that every reader uses.
`labeller` gives the same answers for a whole chunk at once, through `templates`, as `rows`.
"""
