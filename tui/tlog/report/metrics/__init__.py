"""A run's numbers as a table, a plot, JSON and CSV."""
