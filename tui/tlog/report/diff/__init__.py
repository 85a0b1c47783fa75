"""How two ranks differ, and how a run differs from a good one."""
