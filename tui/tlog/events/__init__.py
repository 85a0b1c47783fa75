"""Lines that belong together, such as a traceback.

`collect` is the way in. The scan finds the `marks`, `regions` reads around them, and `assembler`
hands each line to a builder: `tracebacks`, `crashes_and_messages` or `torchrun_summary`.
"""
