"""Lines that are JSON objects: the fields of one, and the rows of many at once."""
