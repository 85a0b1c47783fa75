"""What a plot needs of a series."""
