"""A curve in a few characters."""

from __future__ import annotations

import math
from collections.abc import Sequence

_BARS = "▁▂▃▄▅▆▇█"
NOT_FINITE = "!"


def sparkline(values: Sequence[float], width: int) -> str:
    """Each character shows the highest of its values, so that no spike is lost."""
    cells = min(width, len(values))
    parts = [
        values[n * len(values) // cells : (n + 1) * len(values) // cells] for n in range(cells)
    ]
    tops = [max(part) if all(map(math.isfinite, part)) else math.nan for part in parts]
    finite = [top for top in tops if math.isfinite(top)] or [0]
    return "".join(bar(top, min(finite), max(finite)) for top in tops)


def bar(value: float, low: float, high: float) -> str:
    if not math.isfinite(value):
        return NOT_FINITE
    share = (value / 2 - low / 2) / (high / 2 - low / 2 or 1)  # halved, so that it can't overflow
    return _BARS[round(min(max(share, 0), 1) * (len(_BARS) - 1))]
