"""Steps that teach the model nothing: skipped for overflow, or without any reward."""

from __future__ import annotations

import numpy as np

from tlog.metrics.findings.finding import Finding, figure, found
from tlog.metrics.table.catalogue import MetricSet
from tlog.metrics.table.robust import block_medians, median
from tlog.numbers.vocabulary import Meaning

_FEWEST_SKIPPED = 25  # fp16 training skips nearly this many while it looks for a loss scale
_SHARE_SKIPPED = 0.8
_RECENT = 200  # points
_FEWEST_REWARDS = 10
_SHARE_OF_BEST = 0.2


def overflows(catalogue: MetricSet) -> Finding | None:
    """By a count of the skipped steps, or else by a message for each."""
    for metric in catalogue.meaning(Meaning.SKIPPED, Meaning.OVERFLOW):
        series = metric.first.by_attempt()[-1].finite()
        is_count = metric.meaning is Meaning.SKIPPED
        steps = series if is_count else catalogue.steps and catalogue.steps[0].by_attempt()[-1]
        if not steps or steps.axis != "step" or len(steps.x) < 2 or not len(series.x):
            continue
        if not is_count:
            skipped = series.places.searchsorted(steps.places)
        elif series.values[-1] > np.diff(series.x).max():
            skipped = series.values
        else:  # each line counts those since the last
            skipped = series.values.cumsum()
        since = max((len(steps.x) - 1) // 2, len(steps.x) - _RECENT)
        count, taken = skipped[-1] - skipped[since], steps.x[-1] - steps.x[since]
        if skipped[-1] >= _FEWEST_SKIPPED and 0 < _SHARE_SKIPPED * taken <= count <= taken + 1:
            sentence = (
                f"{min(count, taken):,.0f} of the last {taken:,.0f} steps were skipped because "
                "the gradients overflowed."
            )
            finding = found("overflow", series, series.point_at(steps.place(since)), sentence)
            return finding._replace(step=steps.step(since), lasts=True, wastes=True)
    return None


def collapse(catalogue: MetricSet) -> Finding | None:
    """A reward that fell to a fraction of its best level, and stayed there."""
    for metric in catalogue.meaning(Meaning.REWARD):
        series = metric.first.surviving().finite()
        values = series.values
        if len(values) < 2 * _FEWEST_REWARDS:
            continue
        best = float(block_medians(values, max(len(values) // 20, _FEWEST_REWARDS // 2)).max())
        start = len(values) - int((values > _SHARE_OF_BEST * best)[::-1].argmax())
        before = values[max(start - 2 * _FEWEST_REWARDS, 0) : start]
        # A reward that was often low before, or that swings around 0, may be so by chance.
        was_steady = np.mean(before > _SHARE_OF_BEST * best) >= 0.75
        if best > 0 and was_steady and len(values) - start >= max(_FEWEST_REWARDS, start // 50):
            sentence = (
                f"{series.name} collapsed at {series.when(start)}: it fell from {figure(best)} "
                f"to {figure(median(values[start:]))}, and stayed there."
            )
            return found("collapse", series, start, sentence, lasts=True)._replace(wastes=True)
    return None
