"""From the numbers of lines to series by name, stream and step."""
