"""How much each writer wrote, and where."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.labels.rows import Place
from tlog.labels.writers import Writer


class WriterLines(NamedTuple):
    lines: int
    first: int  # offsets of records in the writer's source
    last: int

    def __or__(self, other: WriterLines) -> WriterLines:
        return WriterLines(
            self.lines + other.lines, min(self.first, other.first), max(self.last, other.last)
        )


class LineTally(NamedTuple):
    """`WriterLines` as columns."""

    writers: Array
    lines: Array
    firsts: Array
    lasts: Array


def tally_lines(writers: Array, offsets: Array) -> LineTally:
    """Each writer comes once, in the order of their first lines. The offsets ascend."""
    lowest = int(writers.min()) if len(writers) else 0
    slots = writers.astype(np.intp) - lowest
    lines = np.bincount(slots)
    firsts, lasts = np.full(len(lines), 1 << 62), np.zeros(len(lines), np.int64)
    np.minimum.at(firsts, slots, offsets)
    np.maximum.at(lasts, slots, offsets)
    used = np.flatnonzero(lines)
    used = used[firsts[used].argsort()]
    return LineTally(used + lowest, lines[used], firsts[used], lasts[used])


def interleaved(by_writer: Iterable[WriterLines]) -> bool:
    spans = sorted((written.first, written.last) for written in by_writer)
    return any(after[0] < before[1] for before, after in pairwise(spans))


class WriterCorrection(NamedTuple):
    """An event shows who wrote one of its lines better than the line itself does."""

    was: int
    writer: int


@dataclass(frozen=True)
class LineCounts:
    writers: list[Writer]
    by_writer: list[WriterLines]

    def __iter__(self) -> Iterator[tuple[Writer, WriterLines]]:
        """The writers that have lines."""
        return (pair for pair in zip(self.writers, self.by_writer, strict=True) if pair[1].lines)

    def between(self, starts: Sequence[int], ends: Sequence[int]) -> LineCounts:
        """Of a writer that also wrote outside these offsets, the figures are only bounds."""

        def clipped(writer: Writer, written: WriterLines) -> WriterLines:
            first = max(written.first, starts[writer.source])
            last = min(written.last, ends[writer.source] - 1)
            return WriterLines(written.lines if first <= last else 0, first, last)

        return LineCounts(self.writers, list(map(clipped, self.writers, self.by_writer)))

    def corrected(
        self, writers: list[Writer], corrections: Mapping[Place, WriterCorrection]
    ) -> LineCounts:
        """`writers` also holds those that the corrections added."""
        by_writer = self.by_writer + [WriterLines(0, 0, 0)] * (len(writers) - len(self.by_writer))
        for (_, offset), (was, writer) in corrections.items():
            line = WriterLines(1, offset, offset)
            by_writer[writer] = by_writer[writer] | line if by_writer[writer].lines else line
            by_writer[was] = by_writer[was]._replace(lines=max(by_writer[was].lines - 1, 0))
        return LineCounts(writers, by_writer)
