"""All the numbers of a run, read from its scan or from its index."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from tlog.errors import Cancelled, TlogError
from tlog.index.index import Index
from tlog.launches import Launch
from tlog.metrics.findings.find import find_all
from tlog.metrics.findings.finding import Finding
from tlog.metrics.table.catalogue import Metric, MetricSet
from tlog.numbers.reader import RecordNumbers, reader_of
from tlog.numbers.store import NumberStore, between, pack_place
from tlog.numbers.vocabulary import plain_name, vocabulary_of
from tlog.ranks.roster import Roster
from tlog.rules import RuleSet
from tlog.scan.scan import ScannedChunk
from tlog.sources import Log

_MOST_NAMED = 30


class RunMetrics(MetricSet):
    """What had been read at one moment."""

    @cached_property
    def findings(self) -> list[Finding]:
        return find_all(self)

    def named(self, name: str) -> Metric:
        """For what a user typed. `loss` is the training loss, whatever the log calls it."""
        spellings = [
            metric for metric in self.metrics if plain_name(metric.name) == plain_name(name)
        ]
        exact = [metric for metric in spellings if metric.name == name]
        if found := exact or spellings or [m for m in [self.loss] if m and name == "loss"]:
            return found[0]
        names = [metric.name for metric in self.metrics]
        has = ", ".join(names[:_MOST_NAMED] + ["…"] * (len(names) > _MOST_NAMED)) or "no numbers"
        raise TlogError(f"no value is named {name[:80]!r}; the log has {has}")


class ChunkNumbers:
    """Reads a scan's chunks, in whichever process scans them."""

    def __init__(self, rules: RuleSet) -> None:
        self._rules = rules

    def __call__(self, chunk: ScannedChunk) -> list[RecordNumbers]:
        return reader_of(chunk.parser, self._rules).read_rows(chunk.rows, chunk.raw)


class MetricsReader:
    """For one thread. Give it either a scan's chunks or indexes, not both."""

    def __init__(self, rules: RuleSet) -> None:
        self._rules = rules
        self._reader = reader_of(None, rules)
        self._store = NumberStore()
        self._read_to: dict[int, int] = {}  # for each source of an index

    @property
    def bytes_read(self) -> int:
        return sum(self._read_to.values())

    @property
    def overflowed(self) -> bool:
        """There were too many kinds of lines, and the later kinds were left out."""
        return self._store.overflowed

    def add(self, chunk: ScannedChunk, found: list[RecordNumbers]) -> None:
        """What `ChunkNumbers` found in a chunk."""
        self._reader = reader_of(chunk.parser, self._rules)
        places = chunk.rows.starts[:-1].astype(np.int64) + pack_place(chunk.source, chunk.offset)
        self._store.add(found, chunk.rows.writers, places)

    def catch_up(self, index: Index, should_stop: Callable[[], bool] = bool) -> bool:
        """Read the settled rows that are new. False if it stopped before their end."""
        self._reader = reader_of(index.parser, self._rules)
        for block in index.blocks:
            end, done = block.offset + int(block.starts[-1]), self._read_to.get(block.source, 0)
            if block.first >= index.settled or end <= done:
                continue
            if should_stop():
                return False
            starts = block.starts.astype(np.int64) + block.offset
            first = int(starts.searchsorted(done))
            starts = starts[first:]
            text = index.logs[block.source].read(int(starts[0]), end - int(starts[0]))
            if len(text) == end - starts[0] > 0:  # or else the file has shrunk
                rows = index.rows_in(block, np.arange(first, len(block.starts) - 1))
                low = int(rows.min())
                writers = index.writers(low, int(rows.max()) + 1)[rows - low]
                places = starts[:-1] + pack_place(block.source, 0)
                self._store.add(
                    self._reader.read_records(text, starts - starts[0]), writers, places
                )
            self._read_to[block.source] = end
        return True

    def metrics(self, roster: Roster, logs: Sequence[Log], part: Launch | None) -> RunMetrics:
        """`part` is a verdict's `curves`."""
        blocks = self._store.so_far()
        if part:
            blocks = {
                kind: kept
                for kind, whole in blocks.items()
                if (kept := [cut for b in whole if (cut := between(b, part.starts, part.ends))])
            }
        time_at = partial(self._reader.time_at, logs)
        return RunMetrics(blocks, roster.stream_of, vocabulary_of(self._rules), time_at)


def metrics_of(
    index: Index, rules: RuleSet, cancelled: Callable[[], bool], part: Launch | None
) -> RunMetrics:
    reader = MetricsReader(rules)
    if not reader.catch_up(index, cancelled):
        raise Cancelled
    return reader.metrics(index.roster, index.logs, part)
