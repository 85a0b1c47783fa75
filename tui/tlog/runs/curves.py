"""Where a run's loss and step time part ways with a good run's."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tlog.columns import Array
from tlog.metrics.run_metrics import RunMetrics
from tlog.metrics.table.catalogue import Metric
from tlog.metrics.table.robust import median
from tlog.metrics.table.series import Series
from tlog.numbers.units import convert, seconds_in
from tlog.numbers.vocabulary import Meaning

# Smaller differences come from the seed, or from other jobs on the network.
_LEAST_LOSS_CHANGE = 0.03
_LEAST_SPEED_CHANGE = 0.15
_FEWEST_POINTS = 3
_MOST_POINTS = 2000
_WINDOW = 5
_SIGMAS = 2.5  # of one point's noise; the median of a window has about half of that


@dataclass(frozen=True)
class CurvePair:
    """One value in both runs, at this run's points within the stretch that both cover."""

    name: str
    unit: str
    series: Series
    good_values: Array
    parting: int | None  # the point from which they stay apart

    @property
    def at_end(self) -> tuple[float, float]:
        """The good run's level and this run's, over their last few points."""
        last = slice(max(len(self.good_values) - _WINDOW, self.parting or 0), None)
        values = self.series.values
        level = median(values[last]) if np.isfinite(values[last]).all() else values[-1]
        return median(self.good_values[last]), float(level)


def compare_curves(before: RunMetrics, after: RunMetrics) -> Iterator[CurvePair]:
    pairs = []
    if before.loss and after.loss:
        pairs.append(_pair("loss", "", before.loss.first, after.loss.first, _LEAST_LOSS_CHANGE))
    old, new = before.meaning(Meaning.THROUGHPUT), after.meaning(Meaning.THROUGHPUT)
    if before.step_time and after.step_time:
        times = _in_seconds(before.step_time), _in_seconds(after.step_time)
        pairs.append(_pair("step time", "s", *times, _LEAST_SPEED_CHANGE))
    elif old and new and old[0].name == new[0].name:
        series = old[0].first
        series = series._replace(values=convert(series.values, old[0].unit, new[0].unit))
        pairs.append(_pair(new[0].name, new[0].unit, series, new[0].first, _LEAST_SPEED_CHANGE))
    return filter(None, pairs)


def _in_seconds(metric: Metric) -> Series:
    series = metric.first
    return series._replace(values=series.values * seconds_in(metric.name, metric.unit))


def _pair(name: str, unit: str, good: Series, run: Series, least: float) -> CurvePair | None:
    good, run = good.surviving().finite(), run.surviving()
    if good.axis != run.axis or not len(good.x):
        return None
    run = run.part((run.x >= good.x.min()) & (run.x <= good.x.max()))
    if len(run.x) < _FEWEST_POINTS:
        return None
    order = good.x.argsort(kind="stable")
    good_values = np.interp(run.x, good.x[order], good.values[order])
    return CurvePair(name, unit, run, good_values, _parting(good_values, run.values, least))


@np.errstate(all="ignore")  # a run that diverges may print the largest floats
def _parting(good: Array, values: Array, least: float) -> int | None:
    finite = np.flatnonzero(np.isfinite(values))
    end = int(finite[-1]) + 1 if len(finite) else 0
    if len(finite) >= _FEWEST_POINTS:
        start = _start_of_last_gap(_relative(good[finite], values[finite]), least)
        if start is not None:
            return int(finite[start])
    return end if end < len(values) else None  # it became NaN for good


def _relative(good: Array, values: Array) -> Array:
    """A loss falls by orders of magnitude, and its noise with it, so ratios are what compare."""
    if min(good.min(), values.min()) > 0:
        ratios: Array = np.log(values) - np.log(good)
        return ratios
    shares: Array = (values / 2 - good / 2) / (np.abs(good).mean() / 2 or 1)
    return shares


def _start_of_last_gap(gaps: Array, least: float) -> int | None:
    """The first of the final points that are all off to one side by more than the noise."""
    size = math.ceil(len(gaps) / _MOST_POINTS)
    skipped = len(gaps) % size
    gaps = np.median(gaps[skipped:].reshape(-1, size), axis=1)
    steps = np.diff(gaps)
    noise = 1.4826 * np.median(np.abs(steps - np.median(steps))) / math.sqrt(2)
    limit = max(_SIGMAS * float(noise), math.log1p(least))
    level = np.median(sliding_window_view(np.pad(gaps, _WINDOW // 2, "reflect"), _WINDOW), axis=1)
    side = np.sign(level[-1])
    together = np.flatnonzero(side * level <= limit / 2)
    start = int(together[-1]) + 1 if len(together) else 0
    apart = np.flatnonzero(side * gaps[start:] > limit)
    if len(apart) < max(_FEWEST_POINTS, (len(gaps) - start) / 2):
        return None
    return skipped + (start + int(apart[0])) * size
