"""The verdict as text, Markdown and JSON."""
