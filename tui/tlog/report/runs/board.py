"""The columns of the live board."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from tlog.labels.times import format_duration
from tlog.metrics.drawing.sparkline import sparkline
from tlog.metrics.findings.finding import figure
from tlog.report.runs.tables import (
    WORST_FIRST,
    TableColumn,
    number_column,
    state_column,
    words_column,
)
from tlog.runs.states import DIVERGED, FINISHED, PENDING, RUNNING
from tlog.runs.summary import RunSummary
from tlog.text import natural_key


def in_trouble_first(runs: Sequence[RunSummary]) -> list[RunSummary]:
    return sorted(runs, key=lambda r: (WORST_FIRST.index(r.shown_state), natural_key(r.name)))


def board_headline(runs: Sequence[RunSummary]) -> str:
    counts = Counter(run.shown_state for run in runs)
    return ", ".join(f"{counts[state]:,} {state}" for state in WORST_FIRST if counts[state])


def _pace(run: RunSummary) -> float | None:
    return run.seconds_per_step if run.live_state in (RUNNING, DIVERGED) else None


def _seconds_left(run: RunSummary) -> float | None:
    pace = _pace(run)
    return max(run.total - run.step, 0) * pace if pace and run.total and run.step else None


def _step(run: RunSummary) -> str:
    return "" if run.step is None else f"{run.step:,}" + (f"/{run.total:,}" if run.total else "")


def _loss(run: RunSummary) -> str:
    return f"{figure(run.loss[-1]):>6} {sparkline(run.loss, width=7)}" if run.loss else ""


def _pace_or_trouble(run: RunSummary) -> str:
    if run.shown_state not in (PENDING, RUNNING, FINISHED):
        return run.trouble or run.sentence
    return f"{pace:6,.{2 if pace < 10 else 0}f}" if (pace := _pace(run)) else ""


BOARD_COLUMNS: Sequence[TableColumn[RunSummary]] = (
    words_column("Run", lambda run: run.name, 14),
    state_column("State"),
    number_column("Step", lambda run: run.step, _step),
    number_column(
        "Left", _seconds_left, lambda r: format_duration(s) if (s := _seconds_left(r)) else ""
    ),
    TableColumn("Loss", _loss, lambda run: (not run.loss, run.loss[-1:])),
    words_column("s/step", _pace_or_trouble, 32),
)
