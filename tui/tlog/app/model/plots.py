"""The run's numbers, read once, and what the metrics screen shows of one of them."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tlog.app.background import check_cancelled, is_cancelled
from tlog.app.model.workspace import Workspace
from tlog.diagnosis.verdict import Verdict
from tlog.labels.rows import Place
from tlog.metrics.drawing.counterpart import counterpart
from tlog.metrics.drawing.spread import Span, Spread, spread_of
from tlog.metrics.findings.finding import Finding
from tlog.metrics.run_metrics import MetricsReader, RunMetrics
from tlog.metrics.table.catalogue import Metric
from tlog.metrics.table.series import Series
from tlog.ranks.roster import StreamKey
from tlog.report.metrics.plot import Mark, marks_on, odd_stream

_FEWEST_POINTS = 8  # that zooming leaves
_readers: WeakKeyDictionary[Workspace, tuple[MetricsReader, threading.Lock]] = WeakKeyDictionary()


class PlotSelection(NamedTuple):
    name: str = ""  # of the metric
    stream: StreamKey | None = None  # none for the odd one
    window: Span | None = None  # none for all steps


class PlotData(NamedTuple):
    choice: PlotSelection
    metric: Metric
    series: Series
    spread: Spread
    marks: list[Mark]
    good: Series | None  # the same value in the good run

    def nearest(self, x: float, near: int = -1) -> int:
        """The point at a step. Of one that was replayed, that closest to point `near`."""
        distances = np.abs(self.series.x - x)
        points = np.flatnonzero(distances == distances.min())
        return int(points[np.abs(points - near % len(distances)).argmin()])

    def point_near(self, place: Place, stream: StreamKey) -> int:
        """The point at the step of a line, which may be another stream's."""
        point = self.series.point_at(place)
        own = next((each for each in self.metric.streams if each.key == stream), None)
        if own is None or stream == self.series.stream.key:
            return point
        series = self.metric.series(own)
        return self.nearest(series.x[series.point_at(place)], point)

    def moved(self, point: int, by: int, columns: int) -> int:
        """Some columns on. Where one holds many points, the cursor takes the oddest."""
        values = self.series.values
        stride = max(int(self.spread.span.holds(self.series.x).sum()) // columns, 1)
        start = (point // stride + by) * stride
        if not 0 <= start < len(values):
            return 0 if start < 0 else len(values) - 1
        some = np.nan_to_num(values[start : start + stride], nan=1e300, posinf=1e300, neginf=1e300)
        return start + int(np.abs(some / 2 - np.sort(some)[len(some) // 2] / 2).argmax())

    def window_around(self, point: int, factor: float) -> Span | None:
        """Some times as wide as now. None if that is everything."""
        x, (first, last) = self.series.x, self.spread.span
        whole = float(x.max() - x.min())
        width = max((last - first) * factor, whole * _FEWEST_POINTS / len(x))
        if width >= 0.9 * whole:
            return None
        start = float(np.clip(x[point] - width / 2, x.min(), x.max() - width))
        return Span(min(start, x[point]), max(start + width, x[point]))


def view_of(
    choice: PlotSelection,
    found: RunMetrics,
    findings: Sequence[Finding],
    verdict: Verdict | None,
    good: RunMetrics | None,
) -> PlotData:
    metric = next((each for each in found.metrics if each.name == choice.name), found.metrics[0])
    chosen = (stream for stream in metric.streams if stream.key == choice.stream)
    series = metric.series(next(chosen, None) or odd_stream(metric, findings))
    if choice.window and choice.window.holds(series.x).sum() < 2:
        choice = choice._replace(window=None)
    spread = spread_of(metric, choice.window)
    marks = marks_on(series, findings, verdict)
    under = counterpart(metric, series, metric is found.loss, good) if good else None
    return PlotData(choice._replace(name=metric.name), metric, series, spread, marks, under)


def read_metrics(workspace: Workspace, seconds: float = float("inf")) -> tuple[RunMetrics, float]:
    """In a worker. What is known after reading on for a while, and its share of the log."""
    if workspace not in _readers:
        _readers.setdefault(workspace, (MetricsReader(workspace.snapshot.rules), threading.Lock()))
    reader, lock = _readers[workspace]
    with lock:
        snapshot, deadline = workspace.snapshot, time.monotonic() + seconds
        is_done = reader.catch_up(
            snapshot.index, lambda: is_cancelled() or time.monotonic() > deadline
        )
        check_cancelled()
        share = 1.0 if is_done and snapshot.caught_up else reader.bytes_read / (snapshot.size + 1)
        part = snapshot.verdict.curves if snapshot.verdict else None
        return reader.metrics(snapshot.roster, snapshot.logs, part), share


def place_of_step(workspace: Workspace, step: int) -> Place | None:
    """In a worker. On the ranks that are shown, if they print steps."""
    return read_metrics(workspace)[0].place_of_step(step, workspace.pane.streams or ())
