"""Grouping and looking up by sorting, in less memory than NumPy's own ways take."""

from __future__ import annotations

import numpy as np

from tlog.columns import Array, distinct

HASH_MULTIPLIER = -0x61C8864680B583EB  # 2^64 over the golden ratio
_STRIDE = 1 << 17


def grouped(numbers: Array, count: int) -> tuple[Array, Array]:
    """The positions sorted by their numbers, and the bounds of each number's positions."""
    parts = [numbers[start : start + _STRIDE] for start in range(0, len(numbers), _STRIDE)]
    bounds = np.zeros(count + 1, np.int64)
    for part in parts:
        np.add.at(bounds[1:], part, 1)
    bounds = bounds.cumsum()
    positions, free = np.empty(len(numbers), np.uint32), bounds[:-1].copy()
    for at, part in enumerate(parts):
        order = part.argsort(kind="stable")
        ordered = part[order]
        positions[free[ordered] + earlier_equals(ordered)] = order + at * _STRIDE
        np.add.at(free, part, 1)
    return positions, bounds


def earlier_equals(ordered: Array) -> Array:
    """For each item of a sorted array, how many before it are the same."""
    places = np.arange(len(ordered))
    firsts = places * np.append(True, ordered[1:] != ordered[:-1])
    counts: Array = places - np.maximum.accumulate(firsts)
    return counts


def more_often_than(ordered: Array, count: int) -> Array:
    """The distinct items that a sorted array holds more than `count` times."""
    return distinct(ordered[count:][ordered[count:] == ordered[:-count]])


def counting_up(lengths: Array) -> Array:
    """The numbers from 0 up to each length, one range after another."""
    steps: Array = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
    return steps


def is_in_sorted(items: Array, ordered: Array) -> Array:
    """For each item, whether a sorted array holds it."""
    if not len(ordered):
        return np.zeros(len(items), bool)
    found: Array = ordered.take(ordered.searchsorted(items), mode="clip") == items
    return found
