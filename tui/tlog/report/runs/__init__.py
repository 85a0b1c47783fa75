"""The report on many runs: its tables as text or Markdown, and its JSON."""
