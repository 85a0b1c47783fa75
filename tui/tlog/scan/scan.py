"""Any process may summarise a chunk; one ordered reducer holds all that is remembered."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any, TypeVar

import numpy as np

from tlog.columns import Column
from tlog.errors import Cancelled
from tlog.labels.rows import MIDLINE, PreviousRow, join_continuations
from tlog.labels.writers import WriterTable
from tlog.scan.chunk_scanner import (
    CHECKPOINT_GAP,
    ChunkSummary,
    ChunkTask,
    CompiledRules,
    MakeReader,
    ScannedChunk,
    WriterNumbers,
    first_rows,
)
from tlog.scan.chunks import MAX_RECORD, chunk_length, read_chunk
from tlog.scan.format_inference import InferredFormats
from tlog.scan.hits import Hits, HitTable
from tlog.scan.line_counts import LineCounts, LineTally, WriterLines, tally_lines
from tlog.scan.repeats import Repeats
from tlog.scan.result import ScanResult
from tlog.scan.workers.dispatch import Dispatcher
from tlog.scan.workers.pool import WorkerPool
from tlog.sources import Log, LogExtent

__all__ = ["CompiledRules", "Scan", "ScanResult", "ScannedChunk"]

_LARGE_LOG = 8  # chunks
_HEAD = 64 << 10
_Result = TypeVar("_Result")


@dataclass
class SourceCursor:
    """How far one source has been read."""

    log: Log
    offset: int = 0
    newlines: int = 0
    in_line: bool = False
    previous: PreviousRow | None = None
    repeats: Repeats | None = None
    checkpoint_offsets: Column = field(default_factory=lambda: Column(np.int64))
    checkpoint_newlines: Column = field(default_factory=lambda: Column(np.int64))


class Scan:
    def __init__(
        self,
        compiled: CompiledRules,
        chunk_size: int = MAX_RECORD,
        workers: WorkerPool | None = None,
        on_rows: Callable[[ScannedChunk], None] | None = None,
        texts_to_seek: Callable[[ScanResult, int], Sequence[bytes]] = lambda head, source: (),
    ) -> None:
        """`on_rows` gets every chunk in order, without its text.

        `texts_to_seek` sees the start of each large log, and chooses the texts of its `repeats`.
        """
        self._plain = self.compiled = compiled
        self._formats = InferredFormats(compiled.labeller)
        self.table = WriterTable()
        self.cursors: list[SourceCursor] = []
        self._chunk_size = chunk_size
        self._workers = WorkerPool() if workers is None else workers
        self._texts_to_seek = texts_to_seek
        self._on_rows = on_rows
        self._readers: list[MakeReader] = []
        self._receivers: list[Callable[[ScannedChunk, Any], None]] = []
        self._hits = HitTable()
        self._lines = Column(np.int64)
        self._firsts = Column(np.int64, fill=1 << 62)
        self._lasts = Column(np.int64)
        self._dispatcher = Dispatcher(compiled, [], self._workers)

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
        self._dispatcher = Dispatcher(self._plain, self._readers, self._workers)

    def advance(self, extents: Sequence[LogExtent], timed: bool = False) -> Iterator[None]:
        """Read every whole line that is new, and pause after each chunk.

        It ends early if the workers are closed. Once it is left early, the scan can't go on.
        """
        self.cursors += [SourceCursor(extent.log) for extent in extents[len(self.cursors) :]]
        offsets, inferred = [cursor.offset for cursor in self.cursors], self._formats.inferred
        backlog = [extent.size - offset for extent, offset in zip(extents, offsets, strict=True)]
        is_shared = self._workers.start_for(backlog, self._chunk_size)
        with suppress(Cancelled):
            self._dispatcher.set_up_workers()
        self._formats.learn(extents, offsets)
        if self._formats.inferred != inferred:
            self.compiled = copy.copy(self._plain)
            self.compiled.labeller = self._formats.inferred.applied_to(self._plain.labeller)
        tasks, dispatcher = self._tasks(extents, timed), self._dispatcher
        summaries = dispatcher.share(tasks) if is_shared else starmap(dispatcher.scan_here, tasks)
        with suppress(Cancelled):
            for task, summary, numbers in summaries:
                if summary:
                    self._reduce(task, summary, numbers)
                yield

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
            {
                n: (each.checkpoint_offsets.values, each.checkpoint_newlines.values)
                for n, each in enumerate(self.cursors)
                if len(each.checkpoint_offsets)
            },
            self.line_counts(),
            self._hits.kept(),
            {n: each.repeats.copy() for n, each in enumerate(self.cursors) if each.repeats},
        )

    def _tasks(self, extents: Sequence[LogExtent], timed: bool) -> Iterator[tuple[Log, ChunkTask]]:
        inferred, keeps_rows = self._formats.inferred, bool(self._on_rows or self._readers)
        for source, (extent, cursor) in enumerate(zip(extents, self.cursors, strict=True)):
            offset = cursor.offset
            if not cursor.repeats and extent.size >= _LARGE_LOG * self._chunk_size:
                texts = self._texts_to_seek(self._head(source, extent), source)
                cursor.repeats = Repeats(offset, {text: [] for text in texts})
            while offset < extent.size and (size := chunk_length(extent, offset, self._chunk_size)):
                sought = cursor.repeats.sought if cursor.repeats else ()
                task = ChunkTask(source, offset, size, inferred, sought, keeps_rows, timed)
                yield cursor.log, task
                offset += size

    def _head(self, source: int, extent: LogExtent) -> ScanResult:
        """As if the first lines of one log were all that had been scanned. It has no hits."""
        table, raw, count = WriterTable(), read_chunk(extent, 0, _HEAD), len(self.cursors)
        rows = self.compiled.labeller.label(table, source, raw or b"\n")
        written = [WriterLines(0, 0, 0)] * len(table.writers)
        for writer, *lines in zip(*tally_lines(rows.writers, rows.starts[:-1]), strict=True):
            written[writer] = WriterLines(*map(int, lines))
        return ScanResult(
            self.compiled,
            table,
            tuple(cursor.log for cursor in self.cursors),
            (0,) * count,
            tuple(len(raw) * (each == source) for each in range(count)),
            {},
            LineCounts(table.writers[:], written),
            HitTable().kept(),
            {},
        )

    def _reduce(self, task: ChunkTask, summary: ChunkSummary, by: WriterNumbers) -> None:
        numbers = by.learn(summary, self.table)
        source, cursor = task.source, self.cursors[task.source]
        if task.offset != cursor.offset:  # the file shrank under an earlier chunk
            return
        if cursor.repeats:
            cursor.repeats.add(task.sought, summary.repeats)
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
        if cursor.offset // CHECKPOINT_GAP != (cursor.offset + summary.length) // CHECKPOINT_GAP:
            cursor.checkpoint_offsets.extend(summary.checkpoints[0] + cursor.offset)
            cursor.checkpoint_newlines.extend(summary.checkpoints[1] + cursor.newlines)
        cursor.in_line = not summary.ends_line
        cursor.newlines += summary.newlines
        cursor.offset += summary.length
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
