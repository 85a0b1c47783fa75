"""The rows of the plots screen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.text import Text

from tlog.app.draw.cells import clipped, spread, wrapped
from tlog.app.draw.theme import BOLD, Palette
from tlog.app.screens.metrics_view import PlotData
from tlog.index.index import Index
from tlog.labels.rows import Place
from tlog.metrics.catalogue import Metric
from tlog.metrics.findings.finding import Finding, figure
from tlog.report import metrics_plot as plots
from tlog.text import verbatim

_CURSOR = "┊"


def names_row(metrics: Sequence[Metric], shown: str, width: int, palette: Palette) -> Text:
    names = [metric.name for metric in metrics]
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
    if len(series.attempts) > 1:
        left.append(f"  attempt {sum(start <= point for start in series.attempts)}")
    extent = view.spread.range
    right = f"from {figure(extent[0])} to {figure(extent[1])} " if extent else ""
    return spread(left, Text(right * (width >= 60), palette.quiet), width)


def plot_rows(plot: plots.Plot, view: PlotData, point: int, palette: Palette) -> Iterator[Text]:
    column = plot.column_of(view.series.x[point])
    styles = {
        plots.CURVE: palette.of_stream(view.series.stream),
        "[─│┌┐└┘┤┬]": palette.rule,
        plots.BAND: palette.quiet,
        plots.NOT_FINITE: palette.error,
        plots.FINDING: palette.warning + BOLD,
        plots.CHECKPOINT: palette.good,
        plots.RESTART: palette.echo,
    }
    if view.series.stream.rank is None:
        styles[plots.CURVE] = palette.ranks[0]
    for number, row in enumerate([*plot.rows, " " * plots.LEFT + plot.legend]):
        has_cursor = 0 < number < len(plot.rows) - 2 and row[column] in f" {plots.BAND}"
        if has_cursor or number == len(plot.rows) - 2:
            row = row[:column] + (_CURSOR if has_cursor else "▲") + row[column + 1 :]
        text = Text(row)
        for pattern, style in styles.items():
            text.highlight_regex(f"{pattern}+", style)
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
