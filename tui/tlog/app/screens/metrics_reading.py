"""The numbers of the explorer's run. They are read once, for the plots and for `:step`."""

from __future__ import annotations

import threading
import time
from weakref import WeakKeyDictionary

from tlog.app.background import check_cancelled, is_cancelled
from tlog.app.model.workspace import Workspace
from tlog.labels.rows import Place
from tlog.metrics.run_metrics import MetricsReader, RunMetrics

_readers: WeakKeyDictionary[Workspace, tuple[MetricsReader, threading.Lock]] = WeakKeyDictionary()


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
