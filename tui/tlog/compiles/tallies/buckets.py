"""How DDPOptimizer split graphs, so that gradients are sent while the backward pass runs."""

from __future__ import annotations

from functools import lru_cache

from tlog.compiles.messages import CompileMessage
from tlog.compiles.model import Bucket, BucketSplit
from tlog.compiles.phrases import PhraseMatcher
from tlog.rules import number_in


class BucketTally:
    def __init__(self, phrases: PhraseMatcher) -> None:
        self._phrases = phrases
        self._splits: dict[tuple[object, ...], BucketSplit] = {}
        self._summaries: dict[int, CompileMessage] = {}  # by writer: its table may follow
        self._read_table = lru_cache(maxsize=256)(self._table)

    def add_summary(self, message: CompileMessage) -> None:
        if earlier := self._summaries.get(message.writer):
            self._add(earlier, ())
        self._summaries[message.writer] = message

    def add_table(self, message: CompileMessage) -> None:
        summary = self._summaries.pop(message.writer, message)
        self._add(summary, self._read_table(tuple(message.lines)))

    def finish(self) -> list[BucketSplit]:
        for summary in self._summaries.values():
            self._add(summary, ())
        return list(self._splits.values())

    def _add(self, message: CompileMessage, buckets: tuple[Bucket, ...]) -> None:
        values = message.match.values
        key = number_in(values, "cap"), number_in(values, "count"), buckets
        if key not in self._splits:
            self._splits[key] = BucketSplit(*key)
        message.count_in(self._splits[key].mentions)

    def _table(self, lines: tuple[str, ...]) -> tuple[Bucket, ...]:
        """A bucket's further parameters have rows with no index."""
        rows: list[tuple[int, int, list[str]]] = []
        for part, values in map(self._phrases.line, lines):
            if part == "bucket":
                if (index := number_in(values, "index")) is not None:
                    rows.append((index, number_in(values, "size") or 0, []))
                if rows:
                    rows[-1][2].append(values.get("parameter", ""))
        return tuple(Bucket(index, size, tuple(names)) for index, size, names in rows)
