"""One metric as a plot of plain characters, so that it reads the same without colour."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.diagnosis.verdict import Verdict
from tlog.labels.rows import Place
from tlog.metrics.drawing.spread import Span, Spread, spread_of, thin
from tlog.metrics.findings.finding import Finding, figure
from tlog.metrics.table.catalogue import Metric
from tlog.metrics.table.series import Series
from tlog.ranks.roster import Stream
from tlog.signs import SIGN_OF

CURVE, BAND, NOT_FINITE = "[⠁-⣿]", "░", "×"
FINDING, CHECKPOINT, RESTART = "▼", "◆", SIGN_OF["launch"]
OTHER_CURVES = "•+o*=#%"  # of other runs
_LEGEND = {
    NOT_FINITE: "not finite",
    FINDING: "finding",
    CHECKPOINT: "checkpoint",
    RESTART: "restart",
}
_LABEL_WIDTH = 8
LEFT = _LABEL_WIDTH + 1  # the column at which the data starts
SMALLEST = (30, 6)
_MOST_ATTEMPTS = 200
_WIDE_RANGE = 30  # from the lowest value to the highest, for a logarithmic scale


class Mark(NamedTuple):
    x: float
    symbol: str


class Plot(NamedTuple):
    rows: list[str]  # the first is the top of the frame; the last two, its bottom and the steps
    legend: str
    span: Span
    columns: int  # of data

    def column_of(self, x: float) -> int:
        return LEFT + int(self.span.cells(np.array([x]), self.columns)[0])

    def x_of(self, column: int) -> float:
        first, last = self.span
        return first + (column - LEFT + 0.5) / self.columns * (last - first)


def odd_stream(metric: Metric, findings: Sequence[Finding]) -> Stream:
    """The one that a finding singles out, best in this metric; or else the lowest rank."""
    local = sorted((f for f in findings if f.is_local), key=lambda f: f.name != metric.name)
    by_rank = {stream.rank: stream for stream in metric.streams}
    odd = (by_rank[rank] for finding in local for rank in finding.ranks if rank in by_rank)
    return next(odd, metric.streams[-1 if metric.first.is_placeholder else 0])


def marks_on(series: Series, findings: Sequence[Finding], verdict: Verdict | None) -> list[Mark]:
    """Later marks cover earlier ones."""

    def at(place: Place) -> float:
        return float(series.x[series.point_at(place)])

    details = verdict.details if verdict else None
    marks = [Mark(at(line.place), CHECKPOINT) for line in (details.checkpoints if details else ())]
    marks += [Mark(float(series.x[start]), RESTART) for start in series.attempts[1:]]
    for launch, _ in verdict.launches if verdict else ():
        first = launch.first and launch.first.place
        if first and series.place(0) < first < series.place(-1):
            marks.append(Mark(float(series.x[series.point_at(first) + 1]), RESTART))
    for finding in findings:
        is_known = finding.step is not None and series.axis == "step"
        marks.append(Mark((finding.step or 0) if is_known else at(finding.place), FINDING))
    return marks


def is_wide(spread: Spread) -> bool:
    low, high = spread.range or (0, 0)
    return low > 0 and high > _WIDE_RANGE * low


def draw_plot(
    series: Series,
    spread: Spread,
    streams: int,
    marks: Iterable[Mark],
    size: tuple[int, int],
    logarithmic: bool,
    others: Sequence[Series] = (),
) -> Plot:
    """`series` is drawn over the `spread` of all `streams` and over `others`, for its steps."""
    import plotext  # it takes a third of a second

    width, height = map(max, size, SMALLEST)
    span, columns = spread.span, width - LEFT - 1
    scale = _Scale(_range_with(spread, others), logarithmic)
    plotext.terminal.limit(False, False)
    canvas = plotext.figure
    canvas.clear()
    canvas.plot_size(width, height)
    canvas.ruler("both").lim(0, 1)  # it is given shares, which are safe whatever the log holds
    canvas.ruler("both").alignment(lim="edge")
    canvas.ruler("x").ticks(*_step_ticks(span, columns))
    canvas.ruler("y").ticks(*scale.ticks(height - 3))
    cells = spread.in_cells(span, columns)
    if streams > 1 and (band := _band(cells, span, columns, scale)):
        x, low, high = band
        under = canvas.signal(x, low, marker=BAND)
        canvas.draw(canvas.signal(x, high, marker=BAND).fill(under).density("full"))
    for curve, marker in [*zip(others, OTHER_CURVES, strict=False), (series, "braille")]:
        for x, y in _strokes(curve, span, columns, scale):
            canvas.draw(canvas.signal(x, y, marker=marker).lines().density("full"))
    if bad := ((span.cells(cells.x[cells.is_bad], columns) + 0.5) / columns).tolist():
        canvas.draw(canvas.signal(bad, [0.999] * len(bad), marker=NOT_FINITE))
    plot = Plot(canvas.build().string(True).splitlines(), "", span, columns)
    top = list(plot.rows[0])
    for mark in marks:
        if span.first <= mark.x <= span.last:
            top[plot.column_of(mark.x)] = mark.symbol
    plot.rows[0] = "".join(top)
    drawn = "".join(plot.rows)
    legend = [f"⠤⠒ {series.stream.name}", f"{BAND} all {streams:,}"] * (streams > 1)
    legend += [f"{symbol} {meaning}" for symbol, meaning in _LEGEND.items() if symbol in drawn]
    return plot._replace(legend="  ".join(legend + ["log scale"] * scale.is_logarithmic))


def _range_with(spread: Spread, others: Sequence[Series]) -> tuple[float, float]:
    ranges = [spread.range, spread_of(others, spread.span).range if others else None]
    ends = [end for each in ranges for end in each or ()]
    return (min(ends), max(ends)) if ends else (0, 1)


class _Scale:
    """Values as heights from 0 to 1."""

    def __init__(self, extent: tuple[float, float], logarithmic: bool) -> None:
        self.is_logarithmic = logarithmic and extent[0] > 0
        self._low, self._high = self._position(np.array(extent)).tolist()
        if self._low == self._high:
            margin = abs(self._low) / 10 or 1
            self._low, self._high = self._low - margin, self._high + margin

    def heights(self, values: Array) -> Array:
        heights: Array = (self._position(values) - self._low) / (self._high - self._low)
        return heights.clip(0.001, 0.999)

    def ticks(self, rows: int) -> tuple[list[float], list[str]]:
        most = max(rows // 2, 2)
        if self.is_logarithmic:
            values = np.exp(np.linspace(self._low, self._high, most)[1:-1])
            values = np.array(sorted({float(f"{value:.1g}") for value in values.tolist()}))
        else:
            values = _round_numbers(4 * self._low, 4 * self._high, most)
        values = values[
            (self._position(values) >= self._low) & (self._position(values) <= self._high)
        ]
        if len(values) < 2:
            ends = np.array([self._low, self._high])
            values = np.exp(ends) if self.is_logarithmic else ends * 4
        return self.heights(values).tolist(), [
            _label(v).rjust(_LABEL_WIDTH) for v in values.tolist()
        ]

    def _position(self, values: Array) -> Array:
        # A quarter, so that the difference of the largest floats is a float too.
        positions: Array = np.log(values.clip(1e-300)) if self.is_logarithmic else values / 4
        return positions


def _label(value: float) -> str:
    forms = (figure(value), f"{value:.3g}", f"{value:.2g}", f"{value:.1g}")
    return next(form for form in forms if len(form) <= _LABEL_WIDTH)


def _step_ticks(span: Span, columns: int) -> tuple[list[float], list[str]]:
    ticks = _round_numbers(*span, most=max(columns // (len(f"{span.last:,.0f}") + 7), 2))
    if span.first.is_integer() and span.last.is_integer():
        ticks = ticks[ticks % 1 == 0]
    ticks = ticks if len(ticks) else np.array([span.first])
    return _across(ticks, span).tolist(), [f"{tick:,.10g}" for tick in ticks.tolist()]


def _round_numbers(low: float, high: float, most: int) -> Array:
    rough = high / most - low / most
    if not 1e-300 < rough < 1e300:
        return np.zeros(0)
    power = 10.0 ** math.floor(math.log10(rough))
    stride = next((power * times for times in (1, 2, 5) if power * times >= rough), 10 * power)
    return np.arange(math.ceil(low / stride), math.floor(high / stride) + 1, dtype=float) * stride


def _across(x: Array, span: Span) -> Array:
    """From 0 to 1, but not on the very edge, where a point would be left out."""
    shares: Array = (x - span.first) / (span.last - span.first or 1)
    return shares.clip(1e-5, 1 - 1e-5)


def _band(
    cells: Spread, span: Span, columns: int, scale: _Scale
) -> tuple[list[float], list[float], list[float]] | None:
    """For each column between two with finite values, the lowest and highest height."""
    known = ~np.isnan(cells.low)
    if not known.any():
        return None
    at, every = span.cells(cells.x, columns), np.arange(columns)
    inside = every[np.interp(every, at, known, left=0, right=0) == 1]
    low, high = (
        np.interp(inside, at[known], scale.heights(edge[known])) for edge in (cells.low, cells.high)
    )
    return ((inside + 0.5) / columns).tolist(), low.tolist(), high.tolist()


def _strokes(
    series: Series, span: Span, columns: int, scale: _Scale
) -> Iterator[tuple[list[float], list[float]]]:
    """The line breaks at a restart, and where a value is not finite."""
    for attempt in series.by_attempt()[-_MOST_ATTEMPTS:]:
        shown = attempt.part(span.holds(attempt.x))
        shown = shown.part(thin(shown.values, 2 * columns))
        is_finite = np.isfinite(shown.values)
        for points in np.split(np.arange(len(is_finite)), np.flatnonzero(np.diff(is_finite)) + 1):
            if len(points) and is_finite[points[0]]:
                x, y = _across(shown.x[points], span), scale.heights(shown.values[points])
                yield x.tolist(), y.tolist()
