"""The one grammar for steps, epochs and named values.

`counters` reads one line, and `reader` many at once. `skeleton`, `naming` and `line_kinds` are the
grammar itself, in the order in which they work, and `vocabulary` says what a name means.
"""
