"""Stateless workers label chunks; one ordered reducer holds all that is remembered."""

from __future__ import annotations

import copy
import os
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tlog.columns import Array, Column
from tlog.labels.labeller import Labeller
from tlog.labels.prefix import PrefixParser
from tlog.labels.rows import MIDLINE, PreviousRow, Rows, join_continuations
from tlog.labels.writers import WriterTable
from tlog.rules import RuleSet
from tlog.scan.chunks import MAX_RECORD, read_chunk
from tlog.scan.format_inference import InferredFormats
from tlog.scan.hits import EventPatterns, HitFinder, Hits, HitTable
from tlog.scan.line_counts import LineCounts, WriterLines
from tlog.sources import Log, LogExtent

_MOST_THREADS = 4  # each needs 13 MB, and more gain little: part of the work holds the GIL
_WORTH_A_THREAD = 256 << 10


class CompiledRules:
    """What is compiled from a rule set. Any number of scans may share it."""

    def __init__(self, rules: RuleSet, marks: EventPatterns) -> None:
        self.rules = rules
        self.finder = HitFinder(rules, marks)
        self.labeller = Labeller(rules.formats, self.finder.patterns)


class ScannedChunk(NamedTuple):
    source: int
    offset: int
    line: int | None  # of its first record; unknown if the start of the file is unread
    rows: Rows
    parser: PrefixParser  # with what has been inferred so far


@dataclass
class SourceCursor:
    """How far one source has been read."""

    log: Log
    offset: int = 0
    newlines: int = 0
    in_line: bool = False
    previous: PreviousRow | None = None
    checkpoints: list[tuple[int, int]] = field(default_factory=lambda: [(0, 0)])


@dataclass(frozen=True)
class ScanResult:
    """What a scan knew at one moment. It shares nothing that the scan goes on to change."""

    compiled: CompiledRules
    table: WriterTable
    logs: tuple[Log, ...]
    starts: tuple[int, ...]  # offsets in each log; nothing outside starts..sizes is to be read
    sizes: tuple[int, ...]
    checkpoints: tuple[tuple[tuple[int, int], ...], ...]
    line_counts: LineCounts
    hits: Hits

    def between(self, starts: Sequence[int], ends: Sequence[int]) -> ScanResult:
        """Only one part of each log, such as a launch. Offsets and line numbers stay the same."""
        sources = np.array([writer.source for writer in self.table.writers], np.intp)
        source, offsets = sources[self.hits.writers], self.hits.offsets
        inside = (np.take(starts, source) <= offsets) & (offsets < np.take(ends, source))
        return replace(
            self,
            table=self.table.copy(),
            starts=tuple(starts),
            sizes=tuple(ends),
            line_counts=self.line_counts.between(starts, ends),
            hits=Hits(*(column[inside] for column in self.hits)),
        )

    def checkpoint_before(self, source: int, offset: int) -> tuple[int, int]:
        """An offset, and the number of newlines before it."""
        checkpoints = self.checkpoints[source]
        return checkpoints[bisect_right(checkpoints, (offset, 1 << 62)) - 1]


_Labelled = tuple[Rows, Array, Array]


class Scan:
    def __init__(self, compiled: CompiledRules, chunk_size: int = MAX_RECORD) -> None:
        self.compiled = compiled
        self._conventions = InferredFormats(compiled.labeller)
        self.table = WriterTable()
        self.cursors: list[SourceCursor] = []
        self._chunk_size = chunk_size
        self._hits = HitTable()
        self._lines = Column(np.int64)
        self._firsts = Column(np.int64, fill=1 << 62)
        self._lasts = Column(np.int64)
        self._threads = min(usable_cores(), _MOST_THREADS)
        self._pool = ThreadPoolExecutor(self._threads, "scan")
        # Once glibc has freed a block this large it keeps smaller ones for reuse. Otherwise it
        # gives each chunk's arrays back to the kernel, and a third of the time goes on page faults.
        np.empty(8 * MAX_RECORD, np.uint8)

    def advance(self, extents: Sequence[LogExtent], timed: bool = False) -> Iterator[ScannedChunk]:
        """Read every whole line that is new."""
        self.cursors += [SourceCursor(extent.log) for extent in extents[len(self.cursors) :]]
        self._conventions.learn(extents, [cursor.offset for cursor in self.cursors])
        if self._conventions.labeller is not self.compiled.labeller:
            self.compiled = copy.copy(self.compiled)
            self.compiled.labeller = self._conventions.labeller
        pending: deque[tuple[int, bytes, Future[_Labelled]]] = deque()
        for source, chunk in self._chunks(extents):
            if not pending and len(chunk) < _WORTH_A_THREAD:
                yield self._reduce(source, chunk, self._label(source, chunk, timed))
                continue
            pending.append((source, chunk, self._pool.submit(self._label, source, chunk, timed)))
            if len(pending) > self._threads + 1:
                source, chunk, future = pending.popleft()
                yield self._reduce(source, chunk, future.result())
        for source, chunk, future in pending:
            yield self._reduce(source, chunk, future.result())

    def preview(self, source: int, extent: LogExtent, most: int) -> ScannedChunk | None:
        """Up to `most` bytes at the end that `advance` hasn't taken. Nothing is remembered."""
        cursor = self.cursors[source]
        offset = max(cursor.offset, extent.size - most)
        data = extent.log.read(offset, extent.size - offset)
        if offset > cursor.offset and (cut := data.find(b"\n", 0, -1) + 1):
            offset, data = offset + cut, data[cut:]
        if not data:
            return None
        rows = self.compiled.labeller.label(self.table, source, data)
        join_continuations(rows, self.table.wrappers.values, None)
        known = offset == cursor.offset and not extent.log.skipped
        line = cursor.newlines + 1 if known else None
        return ScannedChunk(source, offset, line, rows, self.compiled.labeller.parser)

    def line_counts(self) -> LineCounts:
        writers = self.table.writers[:]
        columns = (self._lines, self._firsts, self._lasts)
        for column in columns:
            column.pad_to(len(writers))
        by_writer = map(
            WriterLines, *(column.values[: len(writers)].tolist() for column in columns)
        )
        return LineCounts(writers, list(by_writer))

    def so_far(self) -> ScanResult:
        return ScanResult(
            self.compiled,
            self.table.copy(),
            tuple(cursor.log for cursor in self.cursors),
            (0,) * len(self.cursors),
            tuple(cursor.offset for cursor in self.cursors),
            tuple(tuple(cursor.checkpoints) for cursor in self.cursors),
            self.line_counts(),
            self._hits.kept(),
        )

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _chunks(self, extents: Sequence[LogExtent]) -> Iterator[tuple[int, bytes]]:
        for source, extent in enumerate(extents):
            offset = self.cursors[source].offset
            while offset < extent.size and (chunk := read_chunk(extent, offset, self._chunk_size)):
                yield source, chunk
                offset += len(chunk)

    def _label(self, source: int, chunk: bytes, timed: bool) -> _Labelled:
        rows = self.compiled.labeller.label(self.table, source, chunk, timed)
        return rows, *self.compiled.finder.find(rows)

    def _reduce(self, source: int, chunk: bytes, labelled: _Labelled) -> ScannedChunk:
        rows, kinds, hit_rows = labelled
        cursor = self.cursors[source]
        if cursor.in_line:
            rows.flags[0] |= MIDLINE
        cursor.previous = join_continuations(rows, self.table.wrappers.values, cursor.previous)
        self._count(rows, cursor.offset)
        self._hits.add(kinds, rows.writers[hit_rows], rows.starts[hit_rows] + cursor.offset)
        line = None if cursor.log.skipped else cursor.newlines + 1
        batch = ScannedChunk(source, cursor.offset, line, rows, self.compiled.labeller.parser)
        cursor.in_line = not chunk.endswith(b"\n")
        torn = int(np.count_nonzero(rows.flags[1:] & MIDLINE))
        cursor.newlines += len(rows) - torn - cursor.in_line
        cursor.offset += len(chunk)
        if cursor.offset - cursor.checkpoints[-1][0] >= MAX_RECORD // 2:
            cursor.checkpoints.append((cursor.offset, cursor.newlines))
        return batch

    def _count(self, rows: Rows, offset: int) -> None:
        for column in (self._lines, self._firsts, self._lasts):
            column.pad_to(len(self.table.writers))
        writers, offsets = rows.writers.astype(np.intp), rows.starts[:-1] + offset
        np.add.at(self._lines.values, writers, 1)
        np.minimum.at(self._firsts.values, writers, offsets)
        np.maximum.at(self._lasts.values, writers, offsets)


def usable_cores() -> int:
    """Under Slurm or `taskset`, fewer than the machine has. Only Linux says which."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
