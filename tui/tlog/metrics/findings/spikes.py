"""A loss that jumps far above its neighbours, and comes back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.metrics.findings.finding import Finding, figure, found, on_streams
from tlog.metrics.table.robust import block_medians, median, quantile, sorted_blocks
from tlog.metrics.table.series import Series

_WINDOW = 50
_BLOCK = 16
_SHORT = 15
_FEWEST_BEFORE = 10
_SPREADS = 4  # each is the 90th percentile of the moves between neighbours
_SHARE_OF_LEVEL = 0.25
_SHARE_OF_RANGE = 0.05
_CLEAR_FACTOR = 2  # a lower spike must stand twice as far out of the noise
_HUGE = 100
_ABOVE_FIRST = 3  # one hard batch may cost as much as an untrained model does
_MOST_TRIED = 40
_MOST_SHOWN = 5


class Spike(NamedTuple):
    point: Series  # just its first
    peak: float
    usual: float
    is_huge: bool  # and far above the run's first losses, since a loss near 0 varies that much


def spikes_in(series: Series) -> list[Spike]:
    firsts = series.finite().values[:3]
    untrained = median(firsts) if len(firsts) else 0
    return [spike for each in series.by_attempt() for spike in _spikes_of(each.finite(), untrained)]


def highest_spikes(spikes: Iterable[Spike], printing: int) -> Iterator[Finding]:
    """Those of several streams at one step are one finding."""
    by_step: defaultdict[float, list[Spike]] = defaultdict(list)
    for spike in spikes:
        by_step[float(spike.point.x[0])].append(spike)
    ranked = sorted(by_step.values(), key=lambda group: -max(s.peak - s.usual for s in group))
    for group in ranked[:_MOST_SHOWN]:
        point, peak, usual, is_huge = max(group, key=lambda spike: spike.peak)
        among = list({spike.point.stream.key: spike.point for spike in group}.values())
        sentence = (
            f"{point.name} spiked from {figure(usual)} to {figure(peak)} at {point.when(0)}"
            f"{on_streams(among, printing)}, and came back."
        )
        finding = found("spike", point, 0, sentence, among=among, is_local=len(among) < printing)
        yield finding._replace(wastes=is_huge)


def _spikes_of(series: Series, untrained: float) -> list[Spike]:
    values, result = series.values, []
    if len(values) < _BLOCK:
        return []
    spans: list[range] = []
    for peak in _candidates(values):
        if not any(peak in span for span in spans) and (extent := _extent(values, peak)):
            span, usual = extent
            spans.append(span)
            above = _ABOVE_FIRST ** (2 if len(span) == _BLOCK + 1 else 1)  # more, for one point
            is_huge = usual > 0 and values[peak] >= max(_HUGE * usual, above * untrained)
            point = series.part(np.array([span.start]))
            result.append(Spike(point, values[peak], usual, bool(is_huge)))
    if result and values.min() >= 0:
        long = [point for span in spans if len(span) > _BLOCK + 1 for point in span]
        reach = _reach_of_noise(np.delete(values, [point for point in long if point < len(values)]))
        result = [spike for spike in result if spike.peak > (1 + reach) * spike.usual]
    return result


def _reach_of_noise(values: Array) -> float:
    """How far above its level, as a share of it, noise with this run's tail may take a point."""
    if len(values) < _SHORT:
        return 0
    middles = np.arange(len(values) // _SHORT) * _SHORT + _SHORT // 2
    levels = np.interp(np.arange(len(values)), middles, block_medians(values, _SHORT))
    shares = values / levels.clip(1e-30) - 1
    common, rare = quantile(shares, 0.8), quantile(shares, 0.95)
    if common <= 0:
        return 0
    # Each step further into the tail goes as much further again, and a long run has more tries.
    return float(rare * min(rare / common, 3) ** (1 + np.log10(len(values)) / 2))


def _candidates(values: Array) -> list[int]:
    """The highest points of the blocks that stand out most from the blocks before them."""
    padded = np.append(values, np.full(-len(values) % _BLOCK, values[-1]))
    blocks = sorted_blocks(padded, _BLOCK)
    before = np.maximum(np.arange(len(blocks)) - 1, 0)
    levels = np.minimum(blocks[:, _BLOCK // 2], blocks[before, _BLOCK // 2])
    heights = blocks[:, -1] - levels
    tall = np.flatnonzero(heights > _SHARE_OF_LEVEL * np.abs(levels))
    spreads = blocks[before[tall], _BLOCK * 3 // 4] - blocks[before[tall], _BLOCK // 2]
    tall = tall[(heights[tall] > 2 * _SPREADS * spreads) | (tall < 3)]
    tallest = tall[np.argsort(-heights[tall])[:_MOST_TRIED]]
    return [int(peak) for peak in tallest * _BLOCK + padded.reshape(-1, _BLOCK)[tallest].argmax(1)]


def _extent(values: Array, peak: int) -> tuple[range, float] | None:
    """The points of the spike and the level before it, if `peak` is the top of one."""
    if peak < _FEWEST_BEFORE:
        return None
    rough = median(values[max(peak - _WINDOW, 0) : peak])
    foot = rough + (values[peak] - rough) / 4
    start = peak
    while start > max(peak - _WINDOW, _FEWEST_BEFORE) and values[start - 1] > foot:
        start -= 1
    back = np.flatnonzero(values[peak : peak + 4 * _WINDOW] <= foot)
    if not len(back):
        return None
    stop = peak + int(back[0])
    before, after = values[max(start - _WINDOW, 0) : start], values[stop : stop + _WINDOW]
    usual = median(before[-_FEWEST_BEFORE:])
    # A falling loss is no noise, so the spread is that of the moves between neighbours.
    moves = np.abs(np.concatenate([np.diff(before), np.diff(after)]))
    sample = values[:: len(values) // 1000 + 1]
    needed = max(
        _SPREADS * quantile(moves, 0.9),
        _SHARE_OF_LEVEL * abs(usual),
        _SHARE_OF_RANGE * (quantile(sample, 0.99) - quantile(sample, 0.01)),
        2 * (float(before[-_FEWEST_BEFORE:].max()) - usual),
    )
    if values[peak] < _CLEAR_FACTOR * usual:
        needed = max(needed, 2 * _SPREADS * quantile(moves, 0.9))
    if values[peak] - usual <= needed or values[peak] < values[start:stop].max():
        return None
    return range(start, stop + _BLOCK), usual
