"""The numbers in a log, by step and rank."""
