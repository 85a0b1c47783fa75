"""One rank that is slower than the others, or all of them slower than they were."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.metrics.findings.finding import Finding, figure, found, on_streams
from tlog.metrics.table.catalogue import Metric, MetricSet
from tlog.metrics.table.robust import Stretch, best_stretch, block_medians, median
from tlog.metrics.table.series import Series
from tlog.numbers.units import seconds_in
from tlog.numbers.vocabulary import Meaning

_FACTOR = 1.5
_FEWEST = 8
_SHARE_OF_STEP = 0.1  # a smaller delay holds nobody up
_GRID = 500
_MOST_RANKS_TRIED = 9


class _Lag(NamedTuple):
    point: Series  # just its first
    slow: float
    usual: float
    lasts: bool


def stragglers(catalogue: MetricSet) -> Iterator[Finding]:
    """Ranks wait for each other, so a part of the step shows the slow one best."""
    named: set[str] = set()
    for meaning in (Meaning.PART_TIME, Meaning.STEP_TIME, Meaning.THROUGHPUT):
        for metric in catalogue.meaning(meaning):
            lags = [lag for lag in _lags(metric) if _holds_up(lag, metric, catalogue.step_time)]
            lags = [lag for lag in lags if lag.point.stream.name not in named]
            if not lags or 2 * len(lags) > len(metric.streams):
                continue
            points = [lag.point for lag in lags]
            named |= {point.stream.name for point in points}
            point, slow, usual, lasts = min(lags, key=lambda lag: lag.point.x[0])
            sentence = (
                f"{metric.name} is {figure(slow, metric.unit)}"
                f"{on_streams(points, len(metric.streams))} from {point.when(0)}, "
                f"against {figure(usual, metric.unit)} on the others."
            )
            slow_rank = found("straggler", point, 0, sentence, among=points, is_local=True)
            yield slow_rank._replace(lasts=lasts, wastes=lasts)


def slowdown(catalogue: MetricSet) -> Finding | None:
    """A step that holds more takes longer, so a printed throughput has the last word."""
    rates, time = catalogue.meaning(Meaning.THROUGHPUT), catalogue.step_time
    metric = max(rates, key=lambda each: each.most_lines, default=time)
    if metric and time and metric.most_lines * 4 < time.most_lines:
        metric = time
    if metric is None or (metric is time and _batch_changes(catalogue)):
        return None
    tried = metric.streams[:: len(metric.streams) // _MOST_RANKS_TRIED + 1]
    lags = [lag for stream in tried if (lag := _slowing(metric.series(stream), metric))]
    if 2 * len(lags) <= len(tried):
        return None
    point, slow, usual, lasts = sorted(lags, key=lambda lag: lag.point.x[0])[len(lags) // 2]
    sentence = (
        f"{metric.name} went from {figure(usual, metric.unit)} to {figure(slow, metric.unit)} "
        f"at {point.when(0)}{' on all ranks' * (len(tried) > 1)}{', for a while' * (not lasts)}."
    )
    ranks = tuple(sorted(stream.rank for stream in metric.streams if stream.rank is not None))
    return found("slowdown", point, 0, sentence, lasts=lasts)._replace(ranks=ranks)


def _batch_changes(catalogue: MetricSet) -> bool:
    sizes = (metric.first.values for metric in catalogue.meaning(Meaning.BATCH_SIZE))
    return any(values[-1] >= _FACTOR * values[0] for values in sizes)


def _costs(series: Series, metric: Metric) -> Array:
    """Higher is slower."""
    if metric.meaning is Meaning.THROUGHPUT and not metric.unit.startswith("s/"):
        costs: Array = 1 / series.values.clip(1e-12)
        return costs
    return series.values


def _timings(series: Series) -> Series | None:
    """None if there are too few, or if they are a clock or a running total."""
    series = series.surviving().finite()
    return None if len(series.x) <= _FEWEST or series.is_running_total else series


def _lags(metric: Metric) -> Iterator[_Lag]:
    if len(metric.streams) < 2 or metric.first.axis == "point":
        return
    x = metric.first.x
    grid = np.linspace(x.min(), x.max(), min(len(x), _GRID))
    levels = [_level(series, metric, grid) for series in map(_timings, metric) if series]
    if len(levels) < 2:
        return
    # The lower median, so that of two ranks it is the quicker. NaN sorts last.
    ordered = np.sort(levels, axis=0)
    present = np.count_nonzero(~np.isnan(ordered), axis=0)
    typical = ordered[(present - 1).clip(0) // 2, np.arange(len(grid))]
    for series in filter(None, map(_timings, metric)):
        others = np.interp(series.x, grid, typical)
        stretch = best_stretch((_costs(series, metric) > _FACTOR * others) & (others >= 0))
        if stretch.score >= _enough(series, stretch):
            usual = median(others[stretch.start : stretch.stop])
            is_inverted = _costs(series, metric) is not series.values
            yield _lag(series, stretch, 1 / usual if is_inverted else usual)


def _level(series: Series, metric: Metric, grid: Array) -> Array:
    width = len(series.x) // len(grid) or 1
    x, costs = block_medians(series.x, width), block_medians(_costs(series, metric), width)
    levels: Array = np.interp(grid, x, costs)
    return np.where((grid < series.x[0]) | (grid > series.x[-1]), np.nan, levels)


def _holds_up(lag: _Lag, metric: Metric, step_time: Metric | None) -> bool:
    if metric.meaning is not Meaning.PART_TIME or step_time is None:
        return lag.usual > 0
    delay = (lag.slow - lag.usual) * seconds_in(metric.name, metric.unit)
    step = median(step_time.first.values) * seconds_in(step_time.name, step_time.unit)
    return delay >= _SHARE_OF_STEP * step


def _slowing(whole: Series, metric: Metric) -> _Lag | None:
    series = _timings(whole)
    if series is None or len(series.x) < 2 * _FEWEST:
        return None
    costs = _costs(series, metric)
    # The first steps are slow while things warm up, so the best of three parts sets the pace.
    width = max(len(costs) // 10, _FEWEST)
    part = int(block_medians(costs[: 3 * width], width).argmin())
    early = slice(part * width, (part + 1) * width)
    is_slow = costs > _FACTOR * median(costs[early])
    is_slow[: early.start + width // 2] = False
    stretch = best_stretch(is_slow)
    if median(costs[early]) <= 0 or stretch.score < _enough(series, stretch):
        return None
    return _lag(series, stretch, median(series.values[early]))


def _enough(series: Series, stretch: Stretch) -> float:
    """A stretch that has ended may have been an evaluation or a checkpoint."""
    points = len(series.x)
    if _lasts(series, stretch):
        return float(np.clip(points / 50, _FEWEST, 100))
    return max(points / 20, 3 * _FEWEST)


def _lasts(series: Series, stretch: Stretch) -> bool:
    return len(series.x) - stretch.stop <= 2 + (stretch.stop - stretch.start) // 20


def _lag(series: Series, stretch: Stretch, usual: float) -> _Lag:
    slow = median(series.values[stretch.start : stretch.stop])
    return _Lag(series.part(np.array([stretch.start])), slow, usual, _lasts(series, stretch))
