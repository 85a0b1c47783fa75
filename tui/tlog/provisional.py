"""A first verdict from the ends of the logs, where the cause nearly always is."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from tlog.analysis import Analyser
from tlog.diagnosis.verdict import Verdict
from tlog.events.skimming import mild_kinds
from tlog.labels.writers import WriterTable
from tlog.scan.scan import CompiledRules, Scan
from tlog.sources import Log, LogExtent
from tlog.sources.log import END_BYTES, SHORTEST_END

# Less than this, in fewer files than that, is all read and diagnosed in a moment.
MANY_BYTES = 32 << 20
MANY_FILES = 32
_MOST_JUDGED = 16  # files; the diagnosis takes milliseconds for each
_SHORTEST_JUDGED = 16 << 10
_SEARCHED_AT_ONCE = 256


def provisional_sentence(
    extents: Sequence[LogExtent], compiled: CompiledRules, ranks_per_node: int | None
) -> str | None:
    """Only a sentence, since the lines that it rests on have no place in the index yet."""
    if not (filled := [extent for extent in extents if extent.size]):
        return None
    length, scan = END_BYTES // len(filled), Scan(compiled)
    judged = filled
    if len(filled) > _MOST_JUDGED:
        tails = [_tail(extent, max(length, SHORTEST_END)) for extent in filled]
        judged = [filled[number] for number in _most_telling(tails, scan)]
    deque(scan.advance([_tail(each, max(length, _SHORTEST_JUDGED)) for each in judged]), 0)
    sentence = _sentence(Analyser(ranks_per_node).analyse(scan.so_far()).verdict)
    files = sum(bool(extent.size or extent.log.skipped) for extent in extents)
    return f"In {len(judged)} of {files:,} files: " * (len(judged) < files) + sentence


def _sentence(verdict: Verdict) -> str:
    """An end can show that a job is in trouble, but never that it isn't."""
    if verdict.failed or verdict.hang or verdict.loss_went_bad:
        return verdict.sentence
    return "No failure shows there, but one may lie earlier."


def _most_telling(tails: Sequence[LogExtent], scan: Scan) -> list[int]:
    """A few files of each kind of ending, rare kinds first: the culprit is seldom in the crowd.

    Of a kind, those that fell silent first and last are the best to have.
    """
    alike: defaultdict[frozenset[int], list[int]] = defaultdict(list)
    for number, kinds in enumerate(_grave_kinds(tails, scan)):
        alike[kinds].append(number)
    order = []
    for numbers in alike.values():
        numbers.sort(key=lambda number: tails[number].log.modified or 0)
        last = len(numbers) - 1
        order += [(min(2 * at, 2 * (last - at) + 1), last, n) for at, n in enumerate(numbers)]
    return sorted(number for *_, number in sorted(order)[:_MOST_JUDGED])


def _grave_kinds(tails: Sequence[LogExtent], scan: Scan) -> Iterator[frozenset[int]]:
    """What is hit in each. They are searched as one text, as each search has a fixed cost."""
    mild = frozenset(mild_kinds(scan.so_far()))
    for first in range(0, len(tails), _SEARCHED_AT_ONCE):
        texts = [e.log.read(0, e.size) + b"\n" for e in tails[first : first + _SEARCHED_AT_ONCE]]
        rows = scan.compiled.labeller.label(WriterTable(), 0, b"".join(texts))
        kinds, hit_rows = scan.compiled.finder.find(rows)
        bounds = rows.starts[hit_rows].searchsorted(list(accumulate(map(len, texts[:-1]))))
        yield from (frozenset(each.tolist()) - mild for each in np.split(kinds, bounds))


def _tail(extent: LogExtent, length: int) -> LogExtent:
    log, start = extent.log, max(extent.size - length, 0)
    start += log.read(start, length).find(b"\n") + 1 if start else 0
    tail = _Tail(log.name, log.host, log.generation, log.skipped + start, log.modified, log, start)
    return LogExtent(tail, extent.size - start, complete=True)


@dataclass(frozen=True)
class _Tail:
    name: str
    host: str | None
    generation: int
    skipped: int
    modified: float | None
    whole: Log
    start: int
    is_other_half: bool = False
    is_partial: bool = False
    was_replaced: bool = False

    def read(self, offset: int, length: int) -> bytes:
        return self.whole.read(self.start + offset, length)
