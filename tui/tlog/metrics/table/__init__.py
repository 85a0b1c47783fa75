"""From the numbers of lines to series by name, stream and step.

A line's step is its global step, else its `step`, `iter` or `batch`, else a bar or a bare `7/50`.
A line with none takes that of the last step line, or of the bar beside it. Hugging Face's buffered
dictionaries take the counts at which the bar was drawn again, if their epochs agree. Otherwise
points go by epoch, or are numbered. An *attempt* starts where a rank's steps go back.
"""
