"""Fewer points for a screen, without losing a spike or a value that is not finite."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tlog.columns import Array, distinct
from tlog.metrics.table.series import Series

_BINS = 2000  # more than a screen has columns


class Span(NamedTuple):
    first: float
    last: float

    def cells(self, x: Array, count: int) -> Array:
        """Which of `count` equal cells each x falls in."""
        scaled = (x - self.first) * (count / (self.last - self.first or 1))
        cells: Array = scaled.clip(0, count - 1).astype(np.intp)
        return cells

    def holds(self, x: Array) -> Array:
        inside: Array = (x >= self.first) & (x <= self.last)
        return inside


class Spread(NamedTuple):
    """The lowest and highest finite value of many streams, in order of x; NaN if there is none."""

    x: Array
    low: Array
    high: Array
    is_bad: Array  # some value there is not finite

    @property
    def span(self) -> Span:
        return Span(float(self.x[0]), float(self.x[-1])) if len(self.x) else Span(0, 1)

    @property
    def range(self) -> tuple[float, float] | None:
        known = ~np.isnan(self.low)
        return (
            (float(self.low[known].min()), float(self.high[known].max())) if known.any() else None
        )

    def in_cells(self, span: Span, count: int) -> Spread:
        """One entry for each cell that has points."""
        if not len(self.x):
            return self
        firsts = np.flatnonzero(np.diff(span.cells(self.x, count), prepend=-1))
        low, high = np.fmin.reduceat(self.low, firsts), np.fmax.reduceat(self.high, firsts)
        x = np.append(self.x[firsts[:-1]], self.x[-1] if len(firsts) > 1 else self.x[0])
        return Spread(x, low, high, np.logical_or.reduceat(self.is_bad, firsts))


def thin(values: Array, stretches: int) -> Array:
    """The points to keep: both ends, and each stretch's lowest, highest and first non-finite."""
    if len(values) <= 3 * stretches:
        return np.arange(len(values))
    width = -(-len(values) // stretches)
    rows = np.append(values, np.full(-len(values) % width, values[-1])).reshape(-1, width)
    is_finite = np.isfinite(rows)
    if is_finite.all():
        picks = [rows.argmin(1), rows.argmax(1)]
    else:
        lows, highs = np.where(is_finite, rows, np.inf), np.where(is_finite, rows, -np.inf)
        picks = [lows.argmin(1), highs.argmax(1), is_finite.argmin(1)]
    points = (np.array(picks) + np.arange(len(rows)) * width).ravel()
    return distinct(np.append(points, [0, len(values) - 1]).clip(0, len(values) - 1))


def spread_of(everyone: Iterable[Series], within: Span | None = None) -> Spread:
    """It holds one series at a time."""
    parts: list[Spread] = []
    for series in everyone:
        shown = series.part(within.holds(series.x)) if within else series
        is_bad = ~np.isfinite(shown.values)
        values = np.where(is_bad, np.nan, shown.values) if is_bad.any() else shown.values
        parts.append(_binned(Spread(shown.x, values, values, is_bad)))
        if len(parts) > 64:
            parts = [_joined(parts)]
    return _joined(parts)


def _joined(parts: list[Spread]) -> Spread:
    return _binned(Spread(*map(np.concatenate, zip(*parts, strict=True))))


def _binned(spread: Spread) -> Spread:
    if (spread.x[1:] < spread.x[:-1]).any():
        order = spread.x.argsort(kind="stable")
        spread = Spread(*(column[order] for column in spread))
    return spread.in_cells(spread.span, _BINS)
