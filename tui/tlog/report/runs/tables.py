"""The tables of causes, hosts and runs. `tlog runs` prints them, and its browser draws them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rich.cells import cell_len, set_cell_size

from tlog.runs.ranking import HostRecord, RunGroup, Survey
from tlog.runs.summary import UNREADABLE, RunSummary
from tlog.signs import SIGN_OF
from tlog.text import natural_key
from tlog.words import counted, first_few

Item = TypeVar("Item")
WORST_FIRST = [
    *("failed", "hung", "diverged", "quiet", "unfinished", UNREADABLE),
    *("running", "pending", "finished"),
]
_GAP = "  "


@dataclass(frozen=True)
class TableColumn(Generic[Item]):
    heading: str
    text: Callable[[Item], str]
    order: Callable[[Item], Any]  # sorts the most telling first
    is_number: bool = False
    least_width: int | None = None  # None if it is never cut


def number_column(
    heading: str, value: Callable[[Item], float | None], text: Callable[[Item], str] | None = None
) -> TableColumn[Item]:
    def plain(item: Item) -> str:
        return "" if value(item) is None else f"{value(item):,}"

    return TableColumn(heading, text or plain, lambda item: -(value(item) or 0), is_number=True)


def words_column(heading: str, text: Callable[[Item], str], least_width: int) -> TableColumn[Item]:
    return TableColumn(
        heading, text, lambda i: (not text(i), natural_key(text(i))), False, least_width
    )


def state_column(heading: str) -> TableColumn[RunSummary]:
    def text(run: RunSummary) -> str:
        return f"{SIGN_OF.get(run.shown_state, ' ')} {run.shown_state}"

    return TableColumn(heading, text, lambda run: WORST_FIRST.index(run.shown_state))


def _hours(hours: float | None) -> str:
    if not hours:
        return ""
    return "<0.1" if hours < 0.05 else f"{hours:,.{int(hours < 100)}f}"


def _length(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes = int(seconds // 60)
    return f"{minutes // 60}:{minutes % 60:02}:{int(seconds % 60):02}"


def _group_hours(group: RunGroup) -> str:
    hours = _hours(group.gpu_hours_lost)
    return f"≥{hours}" if hours[:1].isdigit() and group.is_partly_timed else hours


def _recurring(group: RunGroup) -> str:
    hosts = [f"{host} {count}×" for host, count in group.recurring_hosts.items()]
    return first_few(hosts, 2)


def _share(count: int, host: HostRecord) -> str:
    return f"{count:,} {f'({count / len(host.runs):.0%})':>6}" if count else ""


CAUSE_COLUMNS: Sequence[TableColumn[RunGroup]] = (
    number_column("Runs", lambda group: len(group.runs)),
    number_column("GPU-h lost", lambda group: group.gpu_hours_lost, _group_hours),
    words_column("Cause", lambda group: f"{SIGN_OF[group.state]} {group.title}", 30),
    words_column("Blamed hosts", _recurring, 12),
    words_column("For example", lambda group: group.runs[-1].name, 0),
)
HOST_COLUMNS: Sequence[TableColumn[HostRecord]] = (
    words_column(
        "Host", lambda host: f"{SIGN_OF['guilty'] if host.is_suspect else ' '} {host.name}", 20
    ),
    number_column("Blamed", lambda host: host.badness[0], lambda host: _share(host.blamed, host)),
    number_column("Failed", lambda host: host.badness[1], lambda host: _share(host.failed, host)),
    number_column("Runs", lambda host: len(host.runs)),
    words_column("Most often for", lambda host: host.usual_cause, 0),
)
RUN_COLUMNS: Sequence[TableColumn[RunSummary]] = (
    words_column("Run", lambda run: run.name, 20),
    state_column("Outcome"),
    number_column("Ranks", lambda run: run.world_size or None),
    number_column("Length", lambda run: run.seconds, lambda run: _length(run.seconds)),
    number_column(
        "GPU-h lost", lambda run: run.gpu_hours_lost, lambda run: _hours(run.gpu_hours_lost)
    ),
    words_column("Blamed host", lambda run: ", ".join(run.hosts_at_fault), 11),
    words_column(
        "Cause",
        lambda run: run.title or run.trouble or ("" if run.state == "finished" else run.sentence),
        10,
    ),
)


class TableLayout(Generic[Item]):
    """Fits columns to a width. Columns with nothing in them are left out."""

    def __init__(
        self, columns: Sequence[TableColumn[Item]], items: Sequence[Item], width: int
    ) -> None:
        widest = [max((cell_len(each.text(i)) for i in items), default=1) for each in columns]
        self.columns = [column for column, cells in zip(columns, widest, strict=True) if cells]
        self._widths = [
            max(cells, len(column.heading))
            for column, cells in zip(columns, widest, strict=True)
            if cells
        ]
        for at, column in reversed(list(enumerate(self.columns))):
            excess = sum(self._widths) + len(_GAP) * (len(self._widths) - 1) - width
            if excess > 0 and column.least_width is not None:
                kept = max(self._widths[at] - excess, min(column.least_width, self._widths[at]))
                self._widths[at] = kept if kept > 9 or column.least_width else 0

    def headings(self) -> str:
        return self._line([column.heading for column in self.columns])

    def row(self, item: Item) -> str:
        return self._line([column.text(item) for column in self.columns])

    def _line(self, texts: list[str]) -> str:
        cells = zip(self.columns, texts, self._widths, strict=True)
        return _GAP.join(_cell(*cell) for cell in cells if cell[2]).rstrip()


def _cell(column: TableColumn[Item], text: str, width: int) -> str:
    if column.is_number:
        return text.rjust(width)
    if cell_len(text) <= width:
        return set_cell_size(text, width)
    if "/" in text and " " not in text:  # paths differ at their ends
        return "…" + set_cell_size(text[::-1], width - 1)[::-1]
    return set_cell_size(text, width - 1) + "…"


def headline(survey: Survey) -> str:
    counts, total = survey.counts, len(survey.runs)
    states = ("diverged", "unfinished", "finished", UNREADABLE)
    rest = ", ".join(f"{counts[state]:,} {state}" for state in states if counts[state])
    rest = rest.replace(UNREADABLE, "could not be read")
    failed = f"{counts['failed']:,} of {counted(total, 'run')} failed"
    return f"{failed}; {rest}." if rest else f"{failed}."


def host_finding(survey: Survey) -> str | None:
    suspects = [host for host in survey.hosts if host.is_suspect]
    if not suspects:
        is_telling = len(survey.hosts) > 1 and survey.counts["failed"] > 1
        return "No host is blamed more often than chance explains." if is_telling else None
    worst, others = suspects[0], [host for host in survey.hosts if not host.is_suspect]
    rate = sum(host.blamed for host in others) / max(sum(len(host.runs) for host in others), 1)
    names = ", ".join(host.name for host in suspects[1:])
    return (
        f"{worst.name} stands out: it is blamed in {worst.blamed:,} of its {len(worst.runs):,} "
        f"runs, and other hosts in {rate:.0%} of theirs.{f' Also suspect: {names}.' * bool(names)}"
    )


def host_caveat(survey: Survey) -> str | None:
    if survey.hosts and (count := survey.runs_without_hosts):
        return f"Not counted here: {counted(count, 'run')} whose logs name no host."
    return None
