"""A program may print one value in several units: `980ms` and then `1.02s`."""

from __future__ import annotations

import re

import numpy as np

from tlog.columns import Array

SECONDS = {"us": 1e-6, "µs": 1e-6, "ms": 1e-3, "m": 60.0, "min": 60.0, "h": 3600.0}
SECONDS |= dict.fromkeys(("s", "sec", "secs", "seconds", "s/it", "s/step", "s/iter"), 1.0)
SECONDS |= dict.fromkeys(("ms/it", "ms/step", "ms/iter", "ms/batch"), 1e-3)
_MULTIPLES = {"": 1.0, "k": 1e3} | {
    f"{letter}{suffix}": float(base**power)
    for power, letter in enumerate("KMGT", 1)
    for suffix, base in (("", 1000), ("B", 1000), ("iB", 1024))
}


@np.errstate(over="ignore")
def convert(values: Array, unit: str, wanted: str) -> Array:
    """Unchanged if the two units have nothing to do with each other."""
    if unit == wanted:
        return values
    if "/" in unit and "/" in wanted and unit.endswith("/s") != wanted.endswith("/s"):
        inverse: Array = np.round(1 / values.clip(1e-9), 9)  # tqdm turns `it/s` to `s/it` below 1
        return inverse
    for worths in (SECONDS, _MULTIPLES):
        if unit in worths and wanted in worths:
            return values * worths[unit] / worths[wanted]
    return values


def seconds_in(name: str, unit: str) -> float:
    """Of a time's unit, which may be part of its name: `fwd_ms`."""
    return SECONDS.get(unit, 1e-3 if re.search(r"(?<![a-z])ms(?![a-z])", name) else 1.0)
