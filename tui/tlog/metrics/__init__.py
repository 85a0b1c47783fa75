"""The numbers in a log, by step and rank.

`table` makes series of them and `findings` judges those. `run_metrics` reads a whole log into the
table; `progress` reads a `sample`, for the verdict.
"""
