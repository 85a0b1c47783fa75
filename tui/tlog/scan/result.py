"""What a scan knows, for those who read the logs again."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tlog.columns import Array, is_among
from tlog.labels.rows import Place
from tlog.labels.writers import WriterTable
from tlog.scan.chunk_scanner import (
    CompiledRules,
)
from tlog.scan.hits import Hits
from tlog.scan.label_check import LabelCheck
from tlog.scan.line_counts import LineCounts
from tlog.scan.repeats import Repeats
from tlog.sources import Log


@dataclass(frozen=True)
class ScanResult:
    """What a scan knew at one moment. It shares nothing that the scan goes on to change."""

    compiled: CompiledRules
    table: WriterTable
    logs: tuple[Log, ...]
    starts: tuple[int, ...]  # offsets in each log; nothing outside starts..sizes is to be read
    sizes: tuple[int, ...]
    checkpoints: dict[int, tuple[Array, Array]]  # by source: offsets, and the newlines before each
    line_counts: LineCounts
    hits: Hits
    repeats: dict[int, Repeats]  # by source, for the large ones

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

    def places_of(self, kinds: Sequence[int]) -> list[Place]:
        """Where the hits of these kinds are, ordered by kind and then by writer."""
        found = is_among(self.hits.kinds, kinds)
        writers, offsets = self.hits.writers[found].tolist(), self.hits.offsets[found].tolist()
        pairs = zip(writers, offsets, strict=True)
        return [Place(self.table.writers[writer].source, at) for writer, at in pairs]

    def checkpoint_before(self, source: int, offset: int) -> tuple[int, int]:
        """An offset, and the number of newlines before it."""
        offsets, newlines = self.checkpoints.get(source, ((), ()))
        at = bisect_right(offsets, offset) - 1
        return (int(offsets[at]), int(newlines[at])) if at >= 0 else (0, 0)
