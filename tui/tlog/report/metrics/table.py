"""A run's numbers as a table, as JSON and as CSV."""

from __future__ import annotations

import csv
import json
import textwrap
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple, TextIO

import numpy as np

from tlog.labels.line import Line
from tlog.metrics.drawing.sparkline import NOT_FINITE, bar
from tlog.metrics.drawing.spread import Span, Spread, spread_of
from tlog.metrics.findings.finding import Finding, figure
from tlog.metrics.table.catalogue import Metric
from tlog.metrics.table.series import Series
from tlog.numbers.vocabulary import Meaning
from tlog.ranks.roster import Stream
from tlog.ranksets import label_ranks
from tlog.report.fields import SCHEMA, place_json, where
from tlog.report.terminal import paint
from tlog.signs import SIGN_OF
from tlog.words import shortened

NO_NUMBERS = (
    "No numbers found: no line has a loss, or a value beside a step. "
    "A rule pack can name an odd format."
)
_MOST_ROWS = 4  # of one metric; further streams share a row
_LONGEST_NAME = 32
_SHORTEST_CURVE = 12
_HEADINGS = ("name", "stream", "steps", "", "last", "lowest", "highest")

LocatedFindings = Sequence[tuple[Finding, Line]]


class _MetricRow(NamedTuple):
    who: str
    spread: Spread
    steps: str
    last: str


def table_lines(
    metrics: Sequence[Metric], findings: LocatedFindings, width: int, colour: bool
) -> Iterator[str]:
    """The sparklines of one metric share their scales, so that an odd rank stands out."""
    groups = [(metric, _rows(metric, [finding for finding, _ in findings])) for metric in metrics]
    cells = [
        [
            shortened(metric.title, _LONGEST_NAME) * (row is rows[0]),
            row.who,
            row.steps,
            "",
            row.last,
            *_range(row),
        ]
        for metric, rows in groups
        for row in rows
    ]
    if len({row.who for _, rows in groups for row in rows}) == 1:
        cells = [[name, "", *rest] for name, _, *rest in cells]
    headings = [
        heading if any(row[n] for row in cells) else "" for n, heading in enumerate(_HEADINGS)
    ]
    widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
    room = width - sum(widths) - 2 * sum(map(bool, widths))
    widths[3] = min(max(room, _SHORTEST_CURVE), 40)
    if room < _SHORTEST_CURVE:
        headings[2], widths[3] = "", min(max(room + widths[2] + 2, _SHORTEST_CURVE), 40)
        widths[2] = 0
    curves = (curve for metric, rows in groups for curve in _sparklines(metric, rows, widths[3]))
    yield paint(_aligned(headings, widths), "quiet", colour)
    for row, curve in zip(cells, curves, strict=True):
        yield _aligned([*row[:3], curve, *row[4:]], widths)


def finding_lines(findings: LocatedFindings, width: int, colour: bool) -> Iterator[str]:
    if not findings:
        yield "No finding: no NaN, spike, divergence, slow rank, slowdown or growing memory."
    for finding, line in findings:
        rows = textwrap.wrap(
            finding.sentence,
            width,
            initial_indent=f"{SIGN_OF['finding']} {finding.kind}: ",
            subsequent_indent="  ",
            break_on_hyphens=False,
        )
        yield from (paint(row, "finding", colour) for row in rows)
        place, text = f"  {where(line)}", f"  {line.text.strip()}"
        rows = [place + text] if 2 * len(place) < width else [place, text]
        for row in rows:
            yield paint(row if row is place else shortened(row, width), "quiet", colour)


def write_json(metrics: Sequence[Metric], findings: LocatedFindings, out: TextIO) -> None:
    """A series at a time, since all of them may not fit in memory."""
    out.write(f'{{"schema": {SCHEMA}, "series": [')
    pairs = ((metric, series) for metric in metrics for series in metric)
    for number, (metric, series) in enumerate(pairs):
        record = {
            "name": metric.name,
            "meaning": metric.meaning.value,
            "unit": metric.unit or None,
            "stream": series.stream.name,
            "rank": series.stream.rank,
            "steps": _counts(series, "step"),
            **({"epochs": _counts(series, "epoch")} if series.axis == "epoch" else {}),
            "values": _values(series),
            "attempts": series.attempts,
        }
        out.write(", " * bool(number) + json.dumps(record))
    records = [
        {name: getattr(finding, name) for name in ("kind", "name", "step", "ranks", "lasts")}
        | {"text": finding.sentence, **place_json(line)}
        for finding, line in findings
    ]
    out.write(f'], "findings": {json.dumps(records)}}}\n')


def write_csv(metrics: Sequence[Metric], out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(("name", "unit", "stream", "rank", "attempt", "step", "epoch", "value"))
    for metric in metrics:
        for whole in metric:
            names = [_no_formula(text) for text in (metric.name, metric.unit, whole.stream.name)]
            for attempt, series in enumerate(whole.by_attempt()):
                fixed = map(repeat, (*names, series.stream.rank, attempt))
                counts = _counts(series, "step"), _counts(series, "epoch")
                writer.writerows(zip(*fixed, *counts, _values(series), strict=False))


def _counts(series: Series, axis: str) -> list[float | None]:
    if series.axis != axis:
        return [None] * len(series.x)
    counts: list[float | None] = series.x.astype(np.int64 if axis == "step" else float).tolist()
    return counts


def _values(series: Series) -> list[float | str]:
    values: list[float | str] = series.values.tolist()
    for point in np.flatnonzero(~np.isfinite(series.values)).tolist():
        values[point] = str(values[point])
    return values


def _no_formula(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _rows(metric: Metric, findings: Sequence[Finding]) -> list[_MetricRow]:
    groups = [[stream] for stream in metric.streams]
    if len(groups) > _MOST_ROWS:
        odd = {rank for f in findings if f.is_local and f.name == metric.name for rank in f.ranks}
        alone = [metric.streams[0], *(s for s in metric.streams[1:] if s.rank in odd)]
        keys = {stream.key for stream in alone[: _MOST_ROWS - 1]}
        groups = [[stream] for stream in alone[: _MOST_ROWS - 1]]
        groups.append([stream for stream in metric.streams if stream.key not in keys])
    return [_row(metric, streams) for streams in groups]


def _row(metric: Metric, streams: list[Stream]) -> _MetricRow:
    ends: list[Series] = []

    def each() -> Iterator[Series]:
        for series in map(metric.series, streams):
            ends.append(series.part(np.array([-1])))
            yield series

    spread = spread_of(each())
    lasts = np.sort([series.values[0] for series in ends])
    first, last = (f"{x:,.10g}" for x in spread.span)
    steps = first if first == last else f"{first}-{last}"
    axis = ends[0].axis
    steps = {"step": steps, "point": f"({last} points)"}.get(axis, f"{axis} {steps}")
    return _MetricRow(_who(streams), spread, steps, figure(lasts[len(lasts) // 2]))


def _who(streams: list[Stream]) -> str:
    ranks = [stream.rank for stream in streams if stream.rank is not None]
    if len(streams) == 1:
        return shortened(streams[0].name, _LONGEST_NAME)
    return label_ranks(ranks, 2) if len(ranks) == len(streams) else f"{len(streams):,} others"


def _range(row: _MetricRow) -> list[str]:
    return [figure(value) for value in row.spread.range or ()] or ["", ""]


def _sparklines(metric: Metric, rows: list[_MetricRow], width: int) -> Iterator[str]:
    """A character shows the worst of its points: the highest, or for a rate the lowest."""
    span = Span(min(r.spread.span.first for r in rows), max(r.spread.span.last for r in rows))
    count = min(width, max(len(row.spread.x) for row in rows))
    cells = [row.spread.in_cells(span, count) for row in rows]
    shown = [each.low if metric.meaning is Meaning.THROUGHPUT else each.high for each in cells]
    edges = [edge for row in rows for edge in row.spread.range or ()] or [0]
    # A change of a few percent shouldn't look like a cliff.
    low, high = min(edges), max(max(edges), min(edges) + abs(min(edges)) / 5)
    for each, values in zip(cells, shown, strict=True):
        line = [" "] * count
        for cell, value, is_bad in zip(span.cells(each.x, count), values, each.is_bad, strict=True):
            line[cell] = NOT_FINITE if is_bad else bar(value, low, high)
        yield "".join(line)


def _aligned(cells: Sequence[str], widths: Sequence[int]) -> str:
    padded = (
        cell.rjust(width) if column > 3 else cell.ljust(width)
        for column, (cell, width) in enumerate(zip(cells, widths, strict=True))
        if width
    )
    return "  ".join(padded).rstrip()
