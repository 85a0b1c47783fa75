"""Stacks and dumps: who holds the job up, and the tree of where each rank is."""
