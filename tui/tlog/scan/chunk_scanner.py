"""Scan one chunk into a summary. This is the part of the scan that runs in any process."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tlog.columns import Array, Column
from tlog.labels.labeller import Labeller
from tlog.labels.prefix import PrefixParser
from tlog.labels.rows import MAY_CONTINUE, MIDLINE, PreviousRow, Rows, join_continuations
from tlog.labels.writers import Writer, WriterTable
from tlog.rules import RuleSet, Trait
from tlog.scan.format_inference import Inferred
from tlog.scan.hits import EventPatterns, HitFinder, Hits, trimmed
from tlog.scan.line_counts import LineTally, tally_lines
from tlog.scan.repeats import find_texts

CHECKPOINT_GAP = 128 << 10  # a line's number is found by counting from the checkpoint before it
_NO_STARTS = np.zeros(0, np.int64)


class CompiledRules:
    """What is compiled from a rule set. Any number of scans may share it."""

    def __init__(self, rules: RuleSet, marks: EventPatterns) -> None:
        self.rules = rules
        self.marks = marks
        self.finder = HitFinder(rules, marks)
        self.labeller = Labeller(rules.formats, self.finder.patterns)

    def kinds_with(self, trait: Trait) -> list[int]:
        """The kinds of hit of the signatures that have the trait."""
        return [kind for kind, each in enumerate(self.rules.signatures) if trait in each.traits]

    def kinds_of(self, marks: Sequence[bytes]) -> list[int]:
        """The kind of hit of each of these lone or plain marks."""
        every = [*self.marks.lone, *self.marks.plain]
        return [len(self.rules.signatures) + every.index(mark) for mark in marks]


class ScannedChunk(NamedTuple):
    source: int
    offset: int
    line: int | None  # of its first record; unknown if the start of the file is unread
    rows: Rows
    parser: PrefixParser  # with what has been inferred so far
    raw: bytes = b""  # only for a reader


MakeReader = Callable[[], Callable[[ScannedChunk], Any]]


class ChunkTask(NamedTuple):
    source: int
    offset: int
    length: int
    inferred: Inferred
    sought: tuple[bytes, ...]  # texts whose repeats are wanted
    keeps_rows: bool
    timed: bool


class ChunkSummary(NamedTuple):
    """Writers go by the numbers of the process that made it.

    The first few rows, its *head*, may continue a record of the chunk before. Their writers are
    left for the reducer to settle and count.
    """

    length: int
    newlines: int
    ends_line: bool
    checkpoints: tuple[Array, Array]  # offsets in the chunk, and the newlines before each
    new_writers: list[tuple[int, Writer]]  # not in that process's earlier summaries
    too_many_writers: bool
    head_length: int
    head_hits: tuple[Array, Array]  # kinds and rows
    rows: Rows  # without text. All of them if the task keeps rows, or else the head.
    lines: LineTally  # after the head, as are `hits` and `last`
    hits: Hits
    last: PreviousRow | None
    repeats: list[list[int]]
    results: list[Any]  # of each reader


class ChunkScanner:
    def __init__(self, compiled: CompiledRules, readers: Sequence[MakeReader]) -> None:
        self._compiled = compiled
        self._readers = [make() for make in readers]
        self._labellers: dict[Inferred, Labeller] = {}
        self._forget_writers()
        # Once glibc has freed a block this large it keeps smaller ones for reuse. Otherwise it
        # gives each chunk's arrays back to the kernel, and a third of the time goes on page faults.
        np.empty(16 << 20, np.uint8)

    def scan(self, task: ChunkTask, raw: bytes) -> ChunkSummary:
        if task.inferred not in self._labellers:
            self._labellers = {task.inferred: task.inferred.applied_to(self._compiled.labeller)}
        labeller = self._labellers[task.inferred]
        rows = labeller.label(self._table, task.source, raw, task.timed)
        if self._table.overflowed:  # earlier chunks must not decide which writers are left out
            self._forget_writers()
            rows = labeller.label(self._table, task.source, raw, task.timed)
        kinds, hit_rows = self._compiled.finder.find(rows)
        head = _head_length(rows.flags) if task.offset else 0
        unjoined = rows.writers[:head].copy(), rows.flags[:head].copy()
        last = join_continuations(rows, self._table.wrappers.values, None)
        rows.writers[:head], rows.flags[:head] = unjoined
        lines = tally_lines(rows.writers[head:], rows.starts[head:-1] + task.offset)
        in_head = int(hit_rows.searchsorted(head))
        later = hit_rows[in_head:]
        hits = Hits.of(kinds[in_head:], rows.writers[later], rows.starts[later] + task.offset)
        chunk = ScannedChunk(task.source, task.offset, None, rows, labeller.parser, raw)
        ends_line = raw.endswith(b"\n")
        torn = np.flatnonzero(rows.flags[1:] & MIDLINE != 0)
        marked = rows.starts[:-1].searchsorted(np.arange(0, len(raw), CHECKPOINT_GAP), "right") - 1
        return ChunkSummary(
            length=len(raw),
            newlines=len(rows) - len(torn) - (not ends_line),
            checkpoints=(rows.starts[marked], marked - torn.searchsorted(marked)),
            ends_line=ends_line,
            new_writers=self._new(np.concatenate([rows.writers[:head], lines.writers])),
            too_many_writers=self._table.overflowed,
            head_length=head,
            head_hits=(kinds[:in_head], hit_rows[:in_head]),
            rows=first_rows(rows, len(rows) if task.keeps_rows else head, copy=not task.keeps_rows),
            lines=lines,
            hits=trimmed(hits),
            last=last if head < len(rows) else None,
            repeats=find_texts(task.sought, raw, task.offset),
            results=[read(chunk) for read in self._readers],
        )

    def _forget_writers(self) -> None:
        self._table, self._is_reported = WriterTable(), Column(np.bool_)

    def _new(self, writers: Array) -> list[tuple[int, Writer]]:
        """They keep their order, so that the run's numbers don't depend on who scanned what."""
        self._is_reported.pad_to(len(self._table.writers))
        new = writers[~self._is_reported.values[writers]]
        self._is_reported.values[new] = True
        return [(number, self._table.writers[number]) for number in dict.fromkeys(new.tolist())]


class WriterNumbers:
    """From the numbers that one `ChunkScanner` gives its writers to those of the run."""

    def __init__(self) -> None:
        self._numbers = Column(np.uint32)

    def learn(self, summary: ChunkSummary, table: WriterTable) -> Array:
        """Give it each of that scanner's summaries, in order. Returns the numbers so far."""
        table.overflowed |= summary.too_many_writers
        if summary.new_writers:
            theirs, writers = zip(*summary.new_writers, strict=True)
            self._numbers.pad_to(max(theirs) + 1)
            self._numbers.values[list(theirs)] = table.numbers(writers)
        return self._numbers.values


def first_rows(rows: Rows, count: int, copy: bool = False) -> Rows:
    """Without their text. A copy lets the other rows be freed."""
    columns = rows.starts[: count + 1], rows.writers[:count], rows.flags[:count]
    starts, writers, flags = (each.copy() if copy else each for each in columns)
    return Rows(
        starts, writers, flags, None if rows.times is None else rows.times[:count], b"", _NO_STARTS
    )


def _head_length(flags: Array) -> int:
    """The first row may be the rest of a long line, and those after it may continue it."""
    stands_alone = flags[1:] & MAY_CONTINUE == 0
    return 1 + int(stands_alone.argmax()) if stands_alone.any() else len(flags)
