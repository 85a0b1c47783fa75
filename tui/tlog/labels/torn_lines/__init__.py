"""Lines that hold more than one record: where each starts, and the rows that this adds."""
