"""What each command prints. `fields`, `markdown` and `terminal` hold what they share."""
