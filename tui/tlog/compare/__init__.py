"""Compare lines: fold those that are alike, diff two ranks, or set a run against a good one."""
