"""One thing that went wrong."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from tlog.labels.rows import Place
from tlog.metrics.table.series import Series
from tlog.ranksets import name_ranks

Kind = Literal[
    "nonfinite", "spike", "divergence", "straggler", "slowdown", "growth", "overflow", "collapse"
]


class Finding(NamedTuple):
    kind: Kind
    name: str  # of the metric
    step: int | None  # where it began
    ranks: tuple[int, ...]  # where it began, as far as the lines have ranks
    place: Place
    sentence: str
    lasts: bool = False  # it was still so when the log ended
    is_local: bool = False  # other ranks print this value too, and were fine at that step
    wastes: bool = False  # it is bad enough for the verdict, though the loss didn't go bad


def found(
    kind: Kind,
    series: Series,
    point: int,
    sentence: str,
    *,
    among: Iterable[Series] = (),
    lasts: bool = False,
    is_local: bool = False,
) -> Finding:
    ranks = {each.stream.rank for each in (series, *among)}
    known = tuple(sorted(rank for rank in ranks if rank is not None))
    step, place = series.step(point), series.place(point)
    return Finding(kind, series.name, step, known, place, sentence, lasts, is_local)


def on_streams(some: list[Series], printing: int) -> str:
    """` on rank 2`; nothing, if there is no other stream to tell it from."""
    ranks = [each.stream.rank for each in some if each.stream.rank is not None]
    if printing == 1 or not (ranks or len(some) == 1):
        return ""
    if len(some) == printing:
        return " on all ranks"
    return f" on {name_ranks(ranks) if ranks else some[0].stream.name}"


def figure(value: float, unit: str = "") -> str:
    """A value in a few characters."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else str(value)
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.4g}".replace("e+0", "e")
    return f"{text} {unit}" if len(unit) > 1 or unit == "s" else text + unit
