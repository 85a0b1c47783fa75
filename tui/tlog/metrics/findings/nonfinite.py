"""The first value that is not finite, and the rank where it began."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tlog.metrics.findings.finding import Finding, figure, found, on_streams
from tlog.metrics.table.series import Series

_MOST_RANKS = 4096
_OVERFLOWS = 5  # fp16 training skips this many steps in a row now and then,
_FIRST_OVERFLOWS = 20  # and this many at first, while it looks for a loss scale


class _Onset(NamedTuple):
    point: Series  # just the one
    x: float
    is_first: bool  # no value was printed before it


def nonfinite_loss(everyone: Iterable[Series], scale: Series | None = None) -> Iterator[Finding]:
    """Where it first happened, and where it happened for good."""
    firsts, finals, printing = [], [], 0
    for series in everyone:
        printing += 1
        is_bad = ~np.isfinite(series.values)
        if not is_bad.any():
            continue
        final = final_run(series)
        if final < len(is_bad):
            finals.append(_onset(series, final))
        earlier = np.flatnonzero(is_bad[:final])[:100].tolist()
        if passing := [at for at in earlier if not _overflowed(series, at, scale)]:
            firsts.append(_onset(series, passing[0]))
    if firsts and (not finals or min(map(_order, firsts)) < min(map(_order, finals))):
        yield _finding(firsts, printing, lasts=False)
    if finals:
        yield _finding(finals, printing, lasts=True)


def nonfinite_gradient(everyone: Iterable[Series], loss: Series | None) -> Iterator[Finding]:
    """Only one that stays so counts. Hugging Face's Trainer then shows the loss as 0."""
    finals, printing = [], 0
    is_hidden = loss is not None and loss.values[-1] == 0
    for series in everyone:
        printing += 1
        final = final_run(series)
        length = len(series.x) - final
        is_early = final == series.attempts[-1]
        if length >= (1 if is_hidden else _FIRST_OVERFLOWS if is_early else _OVERFLOWS):
            finals.append(_onset(series, final))
    if finals:
        finding = _finding(finals, printing, lasts=True)
        hint = "; the loss is shown as 0." if is_hidden else "."
        yield finding._replace(sentence=finding.sentence.removesuffix(".") + hint)


def final_run(series: Series) -> int:
    """The first of the non-finite points with which the series ends."""
    is_finite = np.isfinite(series.values)
    final = len(is_finite) - int(is_finite[::-1].argmax()) if is_finite.any() else 0
    if not 0 < final < len(is_finite) or series.stream.rank is not None:
        return final
    # Several ranks may share the stream, and then one of them went first.
    start = max(final - _MOST_RANKS, series.attempts[-1] if series.attempts[-1] < final else final)
    together = (series.x[start:final] == series.x[final - 1]) & ~is_finite[start:final]
    return start + int(together.argmax()) if together.any() else final


def _overflowed(series: Series, point: int, scale: Series | None) -> bool:
    """Whether the loss scale fell at this step or the next."""
    if scale is None:
        return False
    at = int(scale.places.searchsorted(series.places[point]))
    return bool((np.diff(scale.values[max(at - 1, 0) : at + 2]) < 0).any())


def _onset(series: Series, point: int) -> _Onset:
    return _Onset(series.part(np.array([point])), float(series.x[point]), point == 0)


def _order(onset: _Onset) -> tuple[bool, float, int]:
    return onset.point.axis == "point", onset.x, int(onset.point.places[0])


def _finding(onsets: list[_Onset], printing: int, lasts: bool) -> Finding:
    first, _, is_first = min(onsets, key=_order)
    together = [onset.point for onset in onsets if onset.x == first.x[0]]
    value, where = figure(first.values[0]), on_streams(together, printing)
    when = "" if first.axis == "point" else f" at {first.when(0)}"
    is_local = len(together) < printing
    if not lasts:
        sentence = f"{first.name} was {value}{when}{where}, and recovered."
    elif is_local and where and len(onsets) > len(together):
        sentence = f"{first.name} became {value}{when}, first{where}, and stayed so."
    elif is_first:
        sentence = f"{first.name} was {value} when first printed{when}{where}, and stayed so."
    else:
        sentence = f"{first.name} became {value}{when}{where} and stayed so."
    return found("nonfinite", first, 0, sentence, among=together, lasts=lasts, is_local=is_local)
