"""Each tally takes the messages of one kind, and gives the rows of one part of the report."""
