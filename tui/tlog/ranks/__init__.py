"""From writers to ranks.

`roster` is the result. It asks `resolver`, which weighs each kind of evidence in the other files.
"""
