"""Any process may summarise a chunk; one ordered reducer holds all that is remembered."""

from __future__ import annotations

import copy
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from tlog.columns import Column
from tlog.errors import Cancelled
from tlog.labels.rows import MIDLINE, PreviousRow, join_continuations
from tlog.labels.writers import WriterTable
from tlog.scan.chunk_scanner import (
    ChunkScanner,
    ChunkSummary,
    ChunkTask,
    CompiledRules,
    MakeReader,
    PendingChunk,
    ScannedChunk,
    WriterNumbers,
    first_rows,
)
from tlog.scan.chunks import MAX_RECORD, chunk_length
from tlog.scan.format_inference import InferredFormats
from tlog.scan.hits import Hits, HitTable
from tlog.scan.label_check import LabelCheck
from tlog.scan.line_counts import LineCounts, LineTally, WriterLines
from tlog.sources import Log, LogExtent
from tlog.sources.stored_log import StoredLog

if TYPE_CHECKING:
    from tlog.scan.workers.pool import WorkerPool

__all__ = ["CompiledRules", "Scan", "ScanResult", "ScannedChunk"]

_CHUNKS_PER_PROCESS = 12  # about what this process scans while a worker starts
_FILES_PER_CHUNK = 16  # that many small files take as long as a whole chunk
_AHEAD_PER_PROCESS = 5  # chunks that may be out, or wait for their turn
_IDLE_SECONDS = 5
_Result = TypeVar("_Result")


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

    @cached_property
    def label_check(self) -> LabelCheck:
        return LabelCheck(self.line_counts)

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


class Scan:
    def __init__(
        self,
        compiled: CompiledRules,
        chunk_size: int = MAX_RECORD,
        processes: int = 1,
        on_rows: Callable[[ScannedChunk], None] | None = None,
    ) -> None:
        """`processes` includes this one. `on_rows` gets every chunk in order, without its text."""
        self._plain = self.compiled = compiled
        self._formats = InferredFormats(compiled.labeller)
        self.table = WriterTable()
        self.cursors: list[SourceCursor] = []
        self._chunk_size = chunk_size
        self._processes = processes
        self._on_rows = on_rows
        self._readers: list[MakeReader] = []
        self._receivers: list[Callable[[ScannedChunk, Any], None]] = []
        self._hits = HitTable()
        self._lines = Column(np.int64)
        self._firsts = Column(np.int64, fill=1 << 62)
        self._lasts = Column(np.int64)
        self._scanner, self._numbers = ChunkScanner(compiled, ()), WriterNumbers()
        self._pool: WorkerPool | None = None
        self._pool_needed_at = 0.0

    def read_chunks(
        self,
        make_reader: Callable[[], Callable[[ScannedChunk], _Result]],
        receive: Callable[[ScannedChunk, _Result], None],
    ) -> None:
        """Have more read from each chunk, in whichever process scans it. Call it before `advance`.

        `make_reader` and the results are pickled. A reader's `rows.writers` only tell writers
        apart. `receive` gets the chunks in order, with the run's writers and without their text.
        """
        self._readers.append(make_reader)
        self._receivers.append(receive)
        self._scanner = ChunkScanner(self._plain, self._readers)

    def advance(self, extents: Sequence[LogExtent], timed: bool = False) -> Iterator[None]:
        """Read every whole line that is new, and pause after each chunk.

        After leaving it early, all that can be done with the scan is to close it.
        """
        self.cursors += [SourceCursor(extent.log) for extent in extents[len(self.cursors) :]]
        inferred = self._formats.inferred
        self._formats.learn(extents, [cursor.offset for cursor in self.cursors])
        if self._formats.inferred != inferred:
            self.compiled = copy.copy(self._plain)
            self.compiled.labeller = self._formats.inferred.applied_to(self._plain.labeller)
        tasks, pool = self._tasks(extents, timed), self._pool_for(extents)
        with suppress(Cancelled):
            for chunk in self._shared(tasks, pool) if pool else map(self._scan_here, tasks):
                self._reduce(chunk)
                yield
        if pool:
            self._pool_needed_at = time.monotonic()

    def end_idle_workers(self) -> None:
        """A log that is followed seldom needs them again once it has been caught up with."""
        if time.monotonic() > self._pool_needed_at + _IDLE_SECONDS:
            self.close()
            self._pool = None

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
        """End the workers. From any thread."""
        if pool := self._pool:
            pool.close()

    def _pool_for(self, extents: Sequence[LogExtent]) -> WorkerPool | None:
        """None if there is too little to read."""
        left = [
            each.size - cursor.offset for each, cursor in zip(extents, self.cursors, strict=True)
        ]
        chunks = sum(left) // self._chunk_size + sum(map(bool, left)) // _FILES_PER_CHUNK
        if (workers := min(self._processes, chunks // _CHUNKS_PER_PROCESS) - 1) <= 0:
            return self._pool if chunks > 1 else None
        from tlog.scan.workers.pool import WorkerPool  # a small log needn't wait for its imports

        pool = self._pool = self._pool or WorkerPool(self._plain, self._readers)
        pool.grow_to(workers)
        return pool

    def _tasks(self, extents: Sequence[LogExtent], timed: bool) -> Iterator[ChunkTask]:
        inferred, keeps_rows = self._formats.inferred, bool(self._on_rows or self._readers)
        for source, extent in enumerate(extents):
            offset = self.cursors[source].offset
            while offset < extent.size and (size := chunk_length(extent, offset, self._chunk_size)):
                yield ChunkTask(source, offset, size, inferred, keeps_rows, timed)
                offset += size

    def _shared(self, tasks: Iterator[ChunkTask], pool: WorkerPool) -> Iterator[PendingChunk]:
        """The chunks in order. This process scans one itself whenever it would have to wait."""
        pending: deque[PendingChunk] = deque()
        most, task = _AHEAD_PER_PROCESS * (len(pool) + 1), next(tasks, None)
        while task or pending:
            pool.collect(wait=False)
            while task and len(pending) < most and pool.has_room:
                log = self.cursors[task.source].log
                ranges = log.ranges(task.offset, task.length) if isinstance(log, StoredLog) else []
                pending.append(pool.submit(task, ranges))
                task = next(tasks, None)
            if pending and pending[0].is_done:
                chunk = pending.popleft()
                # A worker can't read a file that has shrunk, but there may be a copy by now.
                yield chunk if chunk.summary else self._scan_here(chunk.task)
            elif task and len(pending) < most:
                pending.append(self._scan_here(task))
                task = next(tasks, None)
            else:
                pool.collect(wait=True)

    def _scan_here(self, task: ChunkTask) -> PendingChunk:
        raw = self.cursors[task.source].log.read(task.offset, task.length)
        summary = self._scanner.scan(task, raw) if raw else None
        return PendingChunk(task, self._numbers, is_done=True, summary=summary)

    def _reduce(self, chunk: PendingChunk) -> None:
        if not (summary := chunk.summary):
            return
        numbers = chunk.numbers.learn(summary, self.table)
        source, cursor = chunk.task.source, self.cursors[chunk.task.source]
        if chunk.task.offset != cursor.offset:  # the file shrank under an earlier chunk
            return
        summary.rows.writers = numbers[summary.rows.writers]
        if summary.head_length:
            self._reduce_head(summary, cursor)
        self._count(summary.lines._replace(writers=numbers[summary.lines.writers]))
        self._hits.add(summary.hits.renumbered(numbers))
        if summary.last:
            cursor.previous = summary.last._replace(writer=int(numbers[summary.last.writer]))
        line = None if cursor.log.skipped else cursor.newlines + 1
        parser = self.compiled.labeller.parser
        scanned = ScannedChunk(source, cursor.offset, line, summary.rows, parser)
        cursor.in_line = not summary.ends_line
        cursor.newlines += summary.newlines
        cursor.offset += summary.length
        if cursor.offset - cursor.checkpoints[-1][0] >= MAX_RECORD // 2:
            cursor.checkpoints.append((cursor.offset, cursor.newlines))
        for receive, result in zip(self._receivers, summary.results, strict=True):
            receive(scanned, result)
        if self._on_rows:
            self._on_rows(scanned)

    def _reduce_head(self, summary: ChunkSummary, cursor: SourceCursor) -> None:
        rows, count = summary.rows, summary.head_length
        head = first_rows(rows, count)
        if cursor.in_line:
            head.flags[0] |= MIDLINE
        cursor.previous = join_continuations(head, self.table.wrappers.values, cursor.previous)
        rows.writers[:count], rows.flags[:count] = head.writers, head.flags
        offsets, (kinds, hit_rows) = head.starts[:-1] + cursor.offset, summary.head_hits
        self._count(LineTally(head.writers, np.ones_like(offsets), offsets, offsets))
        if len(kinds):
            self._hits.add(Hits.of(kinds, head.writers[hit_rows], offsets[hit_rows]))

    def _count(self, tally: LineTally) -> None:
        for column in (self._lines, self._firsts, self._lasts):
            column.pad_to(len(self.table.writers))
        writers = tally.writers.astype(np.intp)
        np.add.at(self._lines.values, writers, tally.lines)
        np.minimum.at(self._firsts.values, writers, tally.firsts)
        np.maximum.at(self._lasts.values, writers, tally.lasts)
