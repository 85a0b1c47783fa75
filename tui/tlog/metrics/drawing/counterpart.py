"""A value of one run as another run has it, so that the two can be drawn together."""

from __future__ import annotations

from tlog.metrics.run_metrics import RunMetrics
from tlog.metrics.table.catalogue import Metric
from tlog.metrics.table.series import Series
from tlog.numbers.units import convert
from tlog.numbers.vocabulary import plain_name


def counterpart(metric: Metric, shown: Series, is_loss: bool, other: RunMetrics) -> Series | None:
    """In the unit of `metric`, and on the rank of `shown` if it can be. None on another axis."""
    name = plain_name(metric.name)
    named = (each for each in other.metrics if plain_name(each.name) == name)
    if not (theirs := other.loss if is_loss else next(named, None)):
        return None
    same = [stream for stream in theirs.streams if stream.key == shown.stream.key]
    series = theirs.series(same[0] if same else theirs.streams[-theirs.first.is_placeholder])
    if series.axis != shown.axis:
        return None
    return series._replace(values=convert(series.values, theirs.unit, metric.unit))
