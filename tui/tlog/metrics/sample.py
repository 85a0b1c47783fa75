"""The numbers of a launch for a bounded cost: all of a small log, and windows along a large one."""

from __future__ import annotations

from bisect import insort
from collections import Counter, defaultdict
from functools import partial

import numpy as np

from tlog.columns import is_among
from tlog.events.regions import line_at
from tlog.labels.line import Line
from tlog.labels.rows import Place, join_continuations
from tlog.metrics.table.catalogue import MetricSet
from tlog.numbers.counters import StepCounters, step_counters
from tlog.numbers.reader import LONGEST_LINE, reader_of
from tlog.numbers.store import NumberStore, pack_place, telling_writers
from tlog.numbers.vocabulary import vocabulary_of
from tlog.ranks.roster import Roster
from tlog.scan.chunks import MAX_RECORD
from tlog.scan.scan import ScanResult

WHOLE = 4 << 20  # bytes; no more than this is read without sampling
WINDOWS = 24
_WINDOW = 32 << 10
_BYTES_OF_STREAM = 256  # a window holds a line of every stream
_END = 512 << 10  # shared among the sources
_SHORTEST_END = 16 << 10
_MOST_SOURCES = 256
_CURVES = 4  # sources that are sampled all along; the others, only where they end
_CROWD = 256  # streams
_TELLING = 8
_PROBES = 8
_BRIEF = 16  # times less is read
_WARNINGS_AT_ENDS = 8


class Sample:
    def __init__(self, scanned: ScanResult, roster: Roster, is_brief: bool) -> None:
        """A brief one is only meant to show where training began and ended."""
        self._scanned, self._roster, self._is_brief = scanned, roster, is_brief
        self._vocabulary = vocabulary_of(scanned.compiled.rules)
        self._reader = reader_of(scanned.compiled.labeller.parser, scanned.compiled.rules)
        self._store = NumberStore()
        self._taken: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        writing = (n for n, written in enumerate(scanned.line_counts.by_writer) if written.lines)
        streams = {(scanned.line_counts.writers[n].source, roster.stream_of(n)) for n in writing}
        self._streams = Counter(source for source, _ in streams)
        self._has_a_crowd = len(streams) > _CROWD
        self._metrics: MetricSet | None = None
        self._lengths = np.subtract(scanned.sizes, scanned.starts)
        self.size = int(self._lengths.sum())
        share = _BRIEF if is_brief else 1
        # The file of a rank that prints the loss is longer than the others.
        sources = np.argsort(-self._lengths, kind="stable")[: _MOST_SOURCES // share].tolist()
        end = WHOLE if self.size <= WHOLE // share else _END // share // len(sources)
        for number, source in enumerate(sources):
            start, size = scanned.starts[source], scanned.sizes[source]
            self.take(source, size - max(end, _SHORTEST_END), size)
            if number < _CURVES:
                self._take_along(source, start, size, _PROBES // 2 if is_brief else WINDOWS)
        if not is_brief:
            self._take_warnings()

    @property
    def metrics(self) -> MetricSet:
        """Of thousands of ranks it has only the telling ones, until `keep_every_stream`."""
        if self._metrics is None:
            blocks = self._store.so_far()
            time_at = partial(self._reader.time_at, self._scanned.logs)
            only = telling_writers(blocks, _TELLING) if self._has_a_crowd else None
            stream_of = self._roster.stream_of
            self._metrics = MetricSet(blocks, stream_of, self._vocabulary, time_at, only)
        return self._metrics

    def keep_every_stream(self) -> bool:
        """False if it did already."""
        had_a_crowd, self._has_a_crowd = self._has_a_crowd, False
        self._metrics = None if had_a_crowd else self._metrics
        return had_a_crowd

    @property
    def is_whole(self) -> bool:
        return self.size == sum(b - a for spans in self._taken.values() for a, b in spans)

    def end_of(self, source: int) -> int:
        return self._scanned.sizes[source]

    def counters_at(self, place: Place) -> tuple[Line, StepCounters]:
        line = line_at(self._scanned, place)
        return line, step_counters(line, self._scanned.compiled.rules)

    def take_all(self) -> None:
        for source, size in enumerate(self._scanned.sizes):
            self.take(source, 0, size)

    def take_before(self, place: Place) -> None:
        self.take(place.source, place.offset - self._window(place.source), place.offset)

    def narrow(self, source: int, start: int, stop: int) -> bool:
        """Read more of what lies between two offsets. False if all of it had been read."""
        gaps = self.gaps(source, start, stop)
        if gaps and gaps[-1][1] - gaps[0][0] <= _PROBES * _WINDOW:  # one reading beats many
            self.take(source, gaps[0][0], gaps[-1][1])
        elif gaps:
            self._take_along(source, gaps[0][0], gaps[-1][1], _PROBES)
        return bool(gaps)

    def gaps(self, source: int, start: int, stop: int) -> list[tuple[int, int]]:
        """What hasn't been read between two offsets."""
        start, found = max(start, self._scanned.starts[source]), []
        stop = min(stop, self._scanned.sizes[source])
        for low, high in [*self._taken[source], (stop, stop)]:
            if start < min(low, stop):
                found.append((start, min(low, stop)))
            start = max(start, high)
        return found

    def take(self, source: int, start: int, stop: int) -> None:
        if not self.gaps(source, start, stop):
            return
        for low, high in self.gaps(source, self._cut(source, start), self._cut(source, stop)):
            insort(self._taken[source], (low, high))
            while low < high:
                end = high if high - low <= MAX_RECORD else self._cut(source, low + MAX_RECORD)
                self._read(source, low, end)
                low = end

    def _take_along(self, source: int, start: int, stop: int, windows: int) -> None:
        window = self._window(source)
        for at in range(start, stop, max(-(-(stop - start) // windows), window)):
            self.take(source, at, min(at + window, stop))

    def _take_warnings(self) -> None:
        """The scan has seen each writer's first and last NaN, however seldom it prints a loss."""
        signatures, hits = self._scanned.compiled.rules.signatures, self._scanned.hits
        kinds = [n for n, each in enumerate(signatures) if each.id == "numerics.nan-loss"]
        warns = is_among(hits.kinds, kinds)
        offsets = defaultdict(list)
        for writer, at in zip(hits.writers[warns], hits.offsets[warns].tolist(), strict=True):
            offsets[self._scanned.table.writers[writer].source].append(at)
        for source, found in offsets.items():
            found.sort()
            most = _WARNINGS_AT_ENDS if len(offsets) <= _CURVES else 1
            for at in [*found[:most], *found[-most:], self._scanned.sizes[source]]:
                self.take(source, at - _SHORTEST_END // 4, at + _SHORTEST_END // 4)

    def _window(self, source: int) -> int:
        if self._is_brief:
            return _WINDOW // 4
        return min(max(_WINDOW, _BYTES_OF_STREAM * self._streams[source]), MAX_RECORD)

    def _cut(self, source: int, offset: int) -> int:
        """The start of the line, or of the state of a bar, at an offset."""
        start, size = self._scanned.starts[source], self._scanned.sizes[source]
        if not start < offset < size:
            return min(max(offset, start), size)
        origin = max(offset - LONGEST_LINE, start)
        before = self._scanned.logs[source].read(origin, offset - origin)
        end = max(before.rfind(b"\n"), before.rfind(b"\r"))
        return origin + end + 1 if end >= 0 or origin == start else offset

    def _read(self, source: int, start: int, stop: int) -> None:
        data, table = self._scanned.logs[source].read(start, stop - start), self._scanned.table
        if not data or (len(data) < MAX_RECORD // 8 and not self._vocabulary.key_words(data)):
            return
        rows = self._scanned.compiled.labeller.label(table, source, data)
        join_continuations(rows, table.wrappers.values, None)
        if start and self._scanned.logs[source].read(start - 1, 1) == b"\r":
            rows.writers[0] = line_at(self._scanned, Place(source, start)).writer_id
        writers = np.where(rows.writers < len(self._roster.writers), rows.writers, 0)
        places = rows.starts[:-1] + pack_place(source, start)
        self._store.add(self._reader.read_rows(rows, data), writers, places)
        self._metrics = None
