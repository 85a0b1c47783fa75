"""The verdict in words: its headline, the chain of events, and the list of failures."""
