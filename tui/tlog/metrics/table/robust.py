"""Statistics that a few wild points can't move."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tlog.columns import Array

_MISS = 3  # one point against undoes this many for


class Stretch(NamedTuple):
    start: int
    stop: int
    score: int


def quantile(values: Array, share: float) -> float:
    """Not NumPy's, which takes 15 ms to import what it needs."""
    at = round(share * (len(values) - 1))
    return float(np.partition(values, at)[at])


def median(values: Array) -> float:
    return quantile(values, 0.5)


def noise(values: Array) -> float:
    """A standard deviation, from the median move between neighbours, so a trend adds little."""
    return 1.05 * median(np.abs(np.diff(values))) if len(values) > 1 else 0.0


def sorted_blocks(values: Array, width: int) -> Array:
    """A row for each `width` points. Those left over at the end are dropped."""
    return np.sort(values[: len(values) // width * width].reshape(-1, width), axis=1)


def block_medians(values: Array, width: int) -> Array:
    return sorted_blocks(values, width)[:, width // 2]


def best_stretch(holds: Array) -> Stretch:
    """The stretch in which a condition holds most, allowing for a few points where it doesn't."""
    scores = np.append(0, np.where(holds, 1, -_MISS).cumsum())
    gains = scores - np.minimum.accumulate(scores)
    stop = int(gains.argmax())
    start = stop - int(scores[stop::-1].argmin())
    return Stretch(start, stop, int(gains[stop]))
