"""What torch.compile logged: recompiles, graph breaks and failed compiles.

`summarize` is cheap enough for every diagnosis. `collect.read_compiles` reads a whole launch.
"""

from tlog.compiles.summary import CompileSummary, LoneRecompiles, summarize

__all__ = ["CompileSummary", "LoneRecompiles", "summarize"]
