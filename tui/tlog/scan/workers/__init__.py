"""Processes that scan chunks of a large log beside tlog's own."""
