"""A run's events, and what they show about who wrote which line."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tlog.events.model import Event
from tlog.events.pid_to_rank import PidToRank
from tlog.events.progress import Progress, ProgressReader
from tlog.labels.levels import Level
from tlog.labels.line import Line
from tlog.labels.rows import Place
from tlog.labels.writers import Writer, WriterTable
from tlog.rules import RuleSet
from tlog.scan.line_counts import WriterCorrection

_NODE_LIST = re.compile(r"tlog: Slurm reports job .* on (\S+)$")
_WATCHDOG = re.compile(r"\[Rank (\d{1,6})\] Watchdog caught ")


class AssembledEvents:
    def __init__(self, table: WriterTable, rules: RuleSet) -> None:
        self.rules = rules
        self.progress = ProgressReader(rules)
        self._table = table
        self.events: list[Event] = []
        self.ordinary: list[tuple[Line, Progress]] = []  # the lines read that are in no event
        self.last_of_tracker: Line | None = None  # its summary shows no work, so is kept apart
        self.corrections: dict[Place, WriterCorrection] = {}
        self.pid_ranks: list[PidToRank] = []
        self.addresses: dict[str, str] = {}  # of hosts, as NCCL states them
        self.node_list = ""  # the hosts of a Slurm job
        self.world_size: int | None = None  # as a launcher states it

    def note_ordinary(self, line: Line) -> None:
        if (progress := self.progress.kind(line)) is not Progress.TRACKER:
            self.ordinary.append((line, progress))
        elif len(line.message.split()) > 1:  # more than its name
            self.last_of_tracker = line

    def note_launcher_line(self, line: Line) -> None:
        if found := _NODE_LIST.match(line.message):
            self.node_list = found[1]

    def attribute_to_launcher(self, events: Sequence[Event], lines: Sequence[Line]) -> None:
        wrapper = self._table.writers[lines[0].writer_id].wrapper
        launcher = wrapper._replace(launcher="torchrun", agent=True)
        for event in events:
            event.writer_id = self._table.number(launcher)
        for line in lines:
            self._attribute(line, launcher)

    def attribute_to_child(self, event: Event, start: int) -> None:
        """mp.spawn's parent prints the traceback, but it is the child's."""
        index = int(event.values["spawn_index"])
        child = self._table.writers[event.writer_id].wrapper._replace(spawn_index=index)
        event.writer_id = self._table.number(child)
        for line in _up_to_last_exception(event)[start:]:
            self._attribute(line, child)

    def attribute_to_logger(self, event: Event) -> None:
        """`logger.exception` writes its record and the traceback in one piece."""
        first = event.lines[0]
        head = event.intro or first
        event.uncaught &= not (head.header or first.continues)
        if head.writer_id != event.lines[-1].writer_id and first.writer.rank is None:
            event.writer_id = head.writer_id
            for line in _up_to_last_exception(event):
                self._attribute(line, self._table.writers[head.writer_id])

    def attribute_by_group_rank(self) -> None:
        """An older torch's watchdog gives no label, only a rank within its process group.

        That is the global rank if the lines name ranks 0 to N once each, as the launcher does.
        """
        said = [
            (int(found[1]), event)
            for event in self.events
            if (found := _WATCHDOG.match(event.lines[0].message))
        ]
        ranks = sorted(rank for rank, _ in said)
        reported = sorted({each.rank for each in self.pid_ranks if each.rank is not None})
        if len(ranks) < 2 or not ranks == reported == list(range(len(ranks))):
            return
        for rank, event in said:
            writer = self._table.writers[event.writer_id]
            if writer == Writer(writer.source):
                writer = writer._replace(logged_rank=rank)
                event.writer_id = self._table.number(writer)
                for line in event.lines:
                    self._attribute(line, writer)

    def _attribute(self, line: Line, writer: Writer) -> None:
        number = self._table.number(writer)
        if number != line.writer_id:
            self.corrections[line.place] = WriterCorrection(line.writer_id, number)


def check_intro(event: Event) -> None:
    """Drop the record above a traceback as its intro, unless the traceback was logged under it."""
    if event.intro and not _is_logged_under(event, event.intro):
        event.intro = None


def _is_logged_under(event: Event, intro: Line) -> bool:
    first = event.lines[0]
    if first.continues:
        return True
    if (
        intro.writer.launcher
        or ".cpp:" in intro.header
        or first.writer.rank not in (None, intro.writer.rank)
    ):
        return False
    if first.number is None or first.number - (intro.number or 0) != 1:
        return False
    if event.uncaught:
        return intro.level >= Level.ERROR and first.writer.rank is None
    return intro.level >= Level.WARNING or event.excused


def _up_to_last_exception(event: Event) -> list[Line]:
    """The lines that are surely the traceback's. Later ones may be another process's."""
    last = max((raised.lines[0].place for raised in event.chain), default=event.lines[0].place)
    return [line for line in event.lines if line.place <= last]
