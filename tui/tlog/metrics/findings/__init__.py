"""What went wrong in the numbers.

A *level* is a median, and *noise* the median move between neighbouring points. A *stretch* is a run
of points that nearly all pass a test. One that ends before the log does must be longer, since it
may have been an evaluation.
"""
