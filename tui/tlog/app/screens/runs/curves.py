"""One value of several runs, on the same axes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from importlib import import_module

from rich.text import Text

from tlog.app import keys
from tlog.app.background import is_cancelled
from tlog.app.draw.cells import clipped
from tlog.app.draw.plots import names_row, plot_rows
from tlog.app.screens.page import Page
from tlog.app.screens.runs.opening import OpenRun, read_to_the_end, show_run
from tlog.app.widgets.row_list import Row
from tlog.errors import TlogError
from tlog.metrics.drawing.counterpart import counterpart
from tlog.metrics.drawing.spread import spread_of
from tlog.metrics.findings.finding import figure
from tlog.metrics.run_metrics import metrics_of
from tlog.metrics.table.series import Series
from tlog.report.metrics.plot import OTHER_CURVES, Plot, draw_plot, is_wide
from tlog.runs.summary import RunSummary

MOST_RUNS = 1 + len(OTHER_CURVES)
Curves = dict[str, list[Series | None]]  # for each value's name, that of each run


def read_curves(open_run: OpenRun, runs: Sequence[RunSummary]) -> Curves:
    """In a worker. A value has the name, unit and axis of the first run that prints it."""
    import_module("plotext")  # here, so that keys needn't wait for it
    every = []
    for summary in runs:
        with open_run(summary) as run:
            snapshot = read_to_the_end(run)
            part = snapshot.verdict.curves if snapshot.verdict else None
            every.append(metrics_of(snapshot.index, snapshot.rules, is_cancelled, part))
    curves: Curves = {}
    for own in every:
        for metric in own.metrics:
            name = "loss" if metric is own.loss else metric.name
            if name not in curves:
                curves[name] = [
                    counterpart(metric, metric.first, metric is own.loss, other) for other in every
                ]
    if not curves:
        raise TlogError("No numbers found in these runs.")
    return curves


class CurvesScreen(Page):
    keymap = keys.CURVES
    _plotted: object = None
    _plot: Plot

    def __init__(self, open_run: OpenRun, runs: Sequence[RunSummary], curves: Curves) -> None:
        super().__init__()
        self._open_run, self._runs, self._curves = open_run, runs, curves
        self._shown = next(iter(curves))
        self._is_switched = False  # from the scale that suits the values

    def draw(self) -> None:
        every, width, palette = self._curves[self._shown], self.width, self.palette
        first, *others = drawn = [series for series in every if series]
        size = width - 1, self.app.size.height - 4 - len(every)
        if self._plotted != (wanted := (self._shown, size, self._is_switched)):
            spread, self._plotted = spread_of(drawn), wanted
            is_logarithmic = is_wide(spread) != self._is_switched
            self._plot = draw_plot(first, spread, 1, (), size, is_logarithmic, others)
        self.remark = self._plot.legend
        names = names_row(list(self._curves), self._shown, width, palette)
        self.above.show([names, *plot_rows(self._plot.rows, palette.ranks, palette)])
        signs = zip(["⠒", *OTHER_CURVES], palette.ranks, strict=False)
        self._legend: list[Row] = []
        pad = min(max(len(run.name) for run in self._runs), width // 2)
        for run, series in zip(self._runs, every, strict=True):
            sign, style = next(signs) if series else (" ", palette.quiet)
            last = f"{figure(series.values[-1])} at {series.when(-1)}" if series else "not printed"
            name = clipped(Text(run.name, style), pad, pad=True)
            self._legend.append(Row(Text.assemble((f"{sign * 2} ", style), name, f"  {last}"), run))
        self.rows.show(len(self._legend), self._legend.__getitem__)

    def text_to_copy(self) -> Iterable[str]:
        return [*self._plot.rows, *(row.text.plain for row in self._legend)]

    def action_metric(self, by: int) -> None:
        names = list(self._curves)
        self._shown = names[(names.index(self._shown) + by) % len(names)]
        self._is_switched = False

    def action_switch_scale(self) -> None:
        self._is_switched = not self._is_switched

    def action_choose(self) -> None:
        show_run(self, self._open_run, self.rows.row.target)
