"""Memory that keeps growing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tlog.metrics.findings.finding import Finding, figure, found, on_streams
from tlog.metrics.table.catalogue import Metric
from tlog.metrics.table.robust import block_medians, median, noise
from tlog.metrics.table.series import Series

_FEWEST = 20
_PARTS = 5
_SHARE_OF_LEVEL = 0.1
_SHARE_OF_EVEN_RISE = 0.4  # less than this in one part, and it is levelling off


class _Growth(NamedTuple):
    point: Series  # just its first
    before: float
    last: float


def growth(metric: Metric) -> Finding | None:
    growing = [each for series in metric if (each := _growth_of(series))]
    if not growing:
        return None
    point, before, last = max(growing, key=lambda each: each.last - each.before)
    among, printing = [each.point for each in growing], len(metric.streams)
    sentence = (
        f"{metric.name} keeps growing{on_streams(among, printing)} from {point.when(0)}: "
        f"{figure(before, metric.unit)} to {figure(last, metric.unit)}."
    )
    is_local = len(among) < printing
    return found("growth", point, 0, sentence, among=among, lasts=True, is_local=is_local)


def _growth_of(series: Series) -> _Growth | None:
    """A restart frees the memory, so each attempt stands alone. The latest that grew counts."""
    attempts = (attempt.finite() for attempt in reversed(series.by_attempt()))
    return next(filter(None, map(_growth_in, attempts)), None)


def _growth_in(series: Series) -> _Growth | None:
    values = series.values
    if len(values) < _FEWEST:
        return None
    warm = len(values) // 10  # caches and the allocator fill up at first
    before, last = median(values[warm : warm + 5]), median(values[-5:])
    if last - before < max(_SHARE_OF_LEVEL * before, 6 * noise(values)) or before <= 0:
        return None
    start = int(np.flatnonzero(values <= before + 0.01 * (last - before))[-1]) + 1
    since = values[start:]
    if len(since) < max(_FEWEST // 2, warm):
        return None
    rises = np.diff(block_medians(since[len(since) % _PARTS :], len(since) // _PARTS))
    if rises.min() <= 0 or rises[-1] < _SHARE_OF_EVEN_RISE * rises.mean():
        return None
    return _Growth(series.part(np.array([start])), before, float(values[-1]))
