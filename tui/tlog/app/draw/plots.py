"""The rows of the screens that plot values."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from rich.style import Style
from rich.text import Text

from tlog.app.draw.cells import clipped, spread, wrapped
from tlog.app.draw.theme import BOLD, Palette
from tlog.app.model.plots import PlotData
from tlog.index.index import Index
from tlog.labels.rows import Place
from tlog.metrics.findings.finding import Finding, figure
from tlog.report.metrics import plot as plots
from tlog.text import verbatim


def names_row(names: list[str], shown: str, width: int, palette: Palette) -> Text:
    at = names.index(shown) if shown in names else 0
    first = 0
    while first < at and len("  ".join(names[first : at + 2])) > width - 6:
        first += 1
    row = Text("…" if first else "")
    for name in names[first:]:
        row.append(*((f"[{name}]", BOLD) if name == shown else (f" {name} ", palette.quiet)))
    return clipped(row, width)


def readout_row(view: PlotData, point: int, width: int, palette: Palette) -> Text:
    series, metric = view.series, view.metric
    value = figure(series.values[point], metric.unit)
    left = Text.assemble(f" {series.when(point)}  {metric.name} ", (value, BOLD))
    if len(metric.streams) > 1:
        left.append(" on ").append(series.stream.name, palette.of_stream(series.stream))
    if view.good and len(at := (view.good.x == series.x[point]).nonzero()[0]):
        left.append(f"  good run {figure(view.good.values[at[-1]], metric.unit)}")
    if len(series.attempts) > 1:
        left.append(f"  attempt {sum(start <= point for start in series.attempts)}")
    extent = view.spread.range
    right = f"from {figure(extent[0])} to {figure(extent[1])} " if extent else ""
    return spread(left, Text(right * (width >= 60), palette.quiet), width)


def with_cursor(plot: plots.Plot, x: float) -> Iterator[str]:
    column, axis = plot.column_of(x), len(plot.rows) - 2
    for number, row in enumerate(plot.rows):
        if number == axis or (0 < number < axis and row[column] in f" {plots.BAND}"):
            row = row[:column] + ("▲" if number == axis else "┊") + row[column + 1 :]
        yield row


def plot_rows(rows: Iterable[str], curves: Sequence[Style], palette: Palette) -> Iterator[Text]:
    """`curves` has the style of the main curve, then those of the other runs'."""
    styles = dict(zip([plots.CURVE, *map(re.escape, plots.OTHER_CURVES)], curves, strict=False))
    styles |= {
        plots.BAND: palette.quiet,
        plots.NOT_FINITE: palette.error,
        plots.FINDING: palette.of("finding"),
        plots.CHECKPOINT: palette.good,
        plots.RESTART: palette.of("launch"),
    }
    for row in rows:
        text = Text(row[plots.LEFT :])
        for pattern, style in styles.items():
            text.highlight_regex(f"{pattern}+", style)
        text = Text(row[: plots.LEFT]) + text
        text.highlight_regex("[─│┌┐└┘┤┬]+", palette.rule)
        yield text


def finding_rows(
    findings: Sequence[Finding], current: int, most: int, width: int, palette: Palette
) -> list[Text]:
    """From the current one on, if they don't all fit."""
    first = max(current, 0) if len(findings) > most else 0
    rows: list[Text] = []
    for number, finding in list(enumerate(findings))[first : first + most]:
        style = BOLD if number == current else ""
        text = Text.assemble((f" {plots.FINDING} ", palette.warning), (finding.sentence, style))
        rows += wrapped(text, width, most=2 if 2 * len(findings) <= most else 1, indent=3)
    return rows


def log_rows(index: Index, place: Place, count: int, width: int, palette: Palette) -> list[Text]:
    """The cursor's line among its neighbours."""
    row = index.row_at(place)
    first = max(min(row - count // 2, len(index) - count), 0)
    rows = []
    for line in index.lines(range(first, min(first + count, len(index)))):
        text, inside = line.verbatim, place.offset - line.place.offset
        if line.row == row and inside > 0:  # the state of a bar
            text = verbatim((line.raw[inside:].splitlines() or [b""])[0])
        mark, style = ("▶", "") if line.row == row else (" ", palette.quiet)
        number = "" if line.number is None else line.number
        rows.append(clipped(Text(f"{mark}{number:>7} │ {text[: 2 * width]}", style), width))
    return rows
