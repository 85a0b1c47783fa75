"""Plots of the run's numbers. The cursor stands on a line of the log."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable
from functools import partial
from importlib import import_module

from rich.text import Text
from textual import events
from textual.worker import Worker

from tlog.app import keys
from tlog.app.background import check_cancelled, is_cancelled, report, run_in_thread
from tlog.app.draw import plots as rows
from tlog.app.draw.cells import wrapped
from tlog.app.model.plots import PlotData, PlotSelection, read_metrics, view_of
from tlog.app.model.workspace import Workspace
from tlog.app.screens.run_page import RunPage
from tlog.app.widgets.footer import Prompt
from tlog.errors import TlogError
from tlog.labels.rows import Place
from tlog.metrics.findings.finding import Finding
from tlog.metrics.run_metrics import RunMetrics, metrics_of
from tlog.ranks.roster import StreamKey
from tlog.report.metrics.plot import LEFT, OTHER_CURVES, Plot, draw_plot, is_wide
from tlog.report.metrics.table import NO_NUMBERS
from tlog.run import Snapshot

_FIRST_LOOK = 0.2  # seconds of reading before the first plot
_Target = Place | float | None  # for the cursor: a line, a step, or the last point


class MetricsScreen(RunPage):
    keymap = keys.METRICS

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._found: RunMetrics | None = None
        self._good: RunMetrics | None = None
        self._findings: list[Finding] = []
        self._share = 0.0  # of the log, that has been read
        streams = workspace.pane.streams
        self._choice = PlotSelection(
            stream=next(iter(streams)) if streams and len(streams) == 1 else None
        )
        self._view: PlotData | None = None
        self._viewing: Worker[None] | None = None
        self._point = 0
        record = workspace.pane.record
        is_placed = record and workspace.has_moved and not workspace.pane.following
        self._target: _Target = record.place if record and is_placed else None
        self._is_untouched = not is_placed and not workspace.is_live  # so it opens on a finding
        self._has_moved = False
        self._finding = -1
        self._is_logarithmic: dict[str, bool] = {}
        self._plot: Plot | None = None
        self._plotted: object = None

    @property
    def _names(self) -> list[str]:
        return [metric.name for metric in self._found.metrics] if self._found else []

    def load(self, snapshot: Snapshot) -> None:
        import_module("plotext")  # here, so that keys needn't wait for it
        if (against := self.workspace.request.against) and not self._good:
            self._good = metrics_of(against.good, snapshot.rules, is_cancelled, None)
        seconds = _FIRST_LOOK
        while True:
            found, share = read_metrics(self.workspace, seconds)
            started = time.monotonic()
            if found.metrics and (share == 1 or not self._found):  # a plot needs no findings
                report(self._receive, found, self._findings, min(share, 0.99))
            check_cancelled()
            report(self._receive, found, found.findings, share)
            if share == 1 or self.workspace.trouble:
                return
            worked = time.monotonic() - started
            seconds = max(2 * seconds, 6 * worked)
            time.sleep(_FIRST_LOOK / 2 if self.snapshot.caught_up else _FIRST_LOOK + worked)

    def draw(self) -> None:
        is_partial = self._share < 1
        self.title = "Metrics" + f" (partial: {self._share:.0%} read)" * is_partial
        if (view := self._view) is None:
            text = "Reading the log…" if is_partial or self._names else NO_NUMBERS
            self.above.show(wrapped(Text(f" {text}"), self.width, indent=1))
            return
        width, palette, height = self.width, self.palette, self.app.size.height - 2
        below = rows.finding_rows(self._findings, self._finding, height // 9, width, palette)
        place, lines = view.series.place(self._point), min(max(height - 16, 1) // 2 | 1, 7)
        below += rows.log_rows(self.snapshot.index, place, lines, width, palette)
        plot = self._plot_of(view, (width - 1, height - len(below) - 3))
        drawn, stream = rows.with_cursor(plot, view.series.x[self._point]), view.series.stream
        legend = (
            " " * LEFT + f"{OTHER_CURVES[0] * 2} the good run  " * bool(view.good) + plot.legend
        )
        colour = palette.ranks[0] if stream.rank is None else palette.of_stream(stream)
        self.above.show(
            [
                rows.names_row(self._names, view.metric.name, width, palette),
                rows.readout_row(view, self._point, width, palette),
                *rows.plot_rows([*drawn, legend], [colour, palette.good], palette),
                *below,
            ][: max(height, 0)]
        )

    def text_to_copy(self) -> Iterable[str]:
        plot = [*self._plot.rows, self._plot.legend] if self._plot else []
        return [row.rstrip() for row in plot] + [each.sentence for each in self._findings]

    def on_click(self, event: events.Click) -> None:
        if self._view and self._plot and 3 <= event.screen_y < 3 + len(self._plot.rows):
            self._go(self._view.nearest(self._plot.x_of(event.screen_x), self._point))

    def action_move(self, columns: int) -> None:
        if self._view and self._plot:
            self._go(self._view.moved(self._point, columns, self._plot.columns))

    def action_nudge(self, points: int) -> None:
        if self._view:
            self._go(min(max(self._point + points, 0), len(self._view.series.x) - 1))

    def action_to_top(self) -> None:
        self.action_nudge(-self._point)

    def action_to_end(self) -> None:
        self.action_nudge(sys.maxsize)

    def action_ask_step(self) -> None:
        def go(text: str) -> None:
            digits = text.strip().removeprefix("step").strip().replace(",", "")
            if not (digits.isascii() and digits.isdigit() and len(digits) < 16):
                raise TlogError("type the number of a step")
            if self._view:
                self._go(self._view.nearest(int(digits)))

        self.ask(Prompt("Go to step ", go))

    def action_metric(self, by: int) -> None:
        if names := self._names:
            at = names.index(self._choice.name) if self._choice.name in names else 0
            self._choose(self._choice._replace(name=names[(at + by) % len(names)]))

    def action_rank(self, by: int) -> None:
        if view := self._view:
            keys = [stream.key for stream in view.metric.streams]
            now = self._choice.stream if self._choice.stream in keys else view.series.stream.key
            self._choose(self._choice._replace(stream=keys[(keys.index(now) + by) % len(keys)]))

    def action_finding(self, by: int) -> None:
        if not self._findings:
            self.say("No finding." if self._share == 1 else "No finding so far.")
            return
        self._has_moved = True
        self._show_finding((max(self._finding, 0 if by < 0 else -1) + by) % len(self._findings))

    def action_zoom(self, times: int) -> None:
        if view := self._view:
            factor = 4.0 ** -max(min(times, 30), -30)
            self._choose(self._choice._replace(window=view.window_around(self._point, factor)))

    def action_switch_scale(self) -> None:
        if view := self._view:
            if (view.spread.range or (0,))[0] <= 0:
                self.say("A logarithmic scale needs values above 0.")
            self._is_logarithmic[view.metric.name] = not self._wants_logarithm(view)

    def action_choose(self) -> None:
        if self._view:
            self.go_to(self._view.series.place(self._point))

    def action_close(self) -> None:
        if self._view and self._has_moved:
            with self.workspace.jumping():
                self.workspace.pane.go_to_place(self._view.series.place(self._point))
            self.workspace.align()
        super().action_close()

    def _receive(self, found: RunMetrics, findings: list[Finding], share: float) -> None:
        is_new = findings is not self._findings
        self._share = share if is_new else max(share, self._share)
        self._found, self._findings = found, findings
        if self._is_untouched and findings:
            self._show_finding(0)
        else:
            self._look()

    def _show_finding(self, number: int) -> None:
        finding = self._findings[number]
        self._finding, self._target = number, finding.place
        self._choose(PlotSelection(finding.name, self._stream_at(finding.place)))

    def _choose(self, choice: PlotSelection) -> None:
        self._choice, self._is_untouched = choice, False
        self._look()

    def _look(self) -> None:
        if self._viewing:
            self._viewing.cancel()
        if self._found and self._names:
            known = self._found, self._findings, self.snapshot.verdict, self._good
            work = partial(view_of, self._choice, *known)
            self._viewing = run_in_thread(self, work, self._adopt)

    def _adopt(self, view: PlotData) -> None:
        series, target = view.series, self._target
        if isinstance(target, Place):
            self._point = view.point_near(target, self._stream_at(target))
            self._target = float(series.x[self._point]) if self._share == 1 else target
        else:
            last = len(series.x) - 1
            self._point = last if target is None else view.nearest(target, min(self._point, last))
        self._view, self._choice, self._plotted = view, view.choice, None

    def _stream_at(self, place: Place) -> StreamKey:
        return self.snapshot.index.line_at(place).stream.key

    def _go(self, point: int) -> None:
        assert self._view
        view, x = self._view, float(self._view.series.x[point])
        self._point, self._has_moved, self._is_untouched = point, True, False
        self._target = None if point == len(view.series.x) - 1 and self.workspace.is_live else x
        if view.choice.window and not view.choice.window.first <= x <= view.choice.window.last:
            self.action_zoom(0)
        self.draw()

    def _wants_logarithm(self, view: PlotData) -> bool:
        return self._is_logarithmic.get(view.metric.name, is_wide(view.spread))

    def _plot_of(self, view: PlotData, size: tuple[int, int]) -> Plot:
        is_logarithmic = self._wants_logarithm(view)
        if self._plot is None or self._plotted != (size, is_logarithmic):
            streams, good = len(view.metric.streams), [view.good] if view.good else []
            self._plot = draw_plot(
                view.series, view.spread, streams, view.marks, size, is_logarithmic, good
            )
            self._plotted = size, is_logarithmic
        return self._plot
