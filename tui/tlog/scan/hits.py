"""Where signatures and the marks of events occur, in bounded memory.

Hits are grouped by pattern and writer. Each group keeps its count and its first and last few
hits: a storm of one complaint costs no more than a single one, and can't push out a rare error.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tlog.columns import Array, distinct
from tlog.labels.rows import Rows
from tlog.rules import Role, RuleSet

_BUDGET = 1024  # hits kept at each end, shared among the groups
_FEWEST, _MOST = 1, 128
_AROUND = np.arange(-16, 24)
_WEIGHTS = np.arange(1, 2 * len(_AROUND), 2) ** 3
_VARIETIES = 4093


class EventPatterns(NamedTuple):
    """Hyperscan patterns for lines to look at, though no signature may know them."""

    lone: Sequence[bytes]  # the lines around them are of no interest
    plain: Sequence[bytes]
    varied: Sequence[bytes]  # their hits are also grouped by the words around them


class Hits(NamedTuple):
    groups: Array  # kind << 32 | writer; a signature's kind is its index in the rule set
    offsets: Array
    counts: Array  # how many hits each stands for

    @classmethod
    def of(cls, kinds: Array, writers: Array, offsets: Array) -> Hits:
        return cls(kinds << 32 | writers, offsets, np.ones_like(offsets))

    def renumbered(self, numbers: Array) -> Hits:
        """`numbers` gives each writer's new number."""
        return self._replace(groups=self.kinds << 32 | numbers[self.writers])

    @property
    def writers(self) -> Array:
        return self.groups & 0xFFFFFFFF

    @property
    def kinds(self) -> Array:
        return self.groups >> 32


class HitFinder:
    def __init__(self, rules: RuleSet, marks: EventPatterns) -> None:
        # Harmless signatures only ever veto others, so looking for them would be wasted work.
        wanted = [
            (index, pattern)
            for index, pattern in rules.scan_patterns
            if rules.signatures[index].role is not Role.HARMLESS or rules.signatures[index].traits
        ]
        wanted += enumerate([*marks.lone, *marks.plain, *marks.varied], len(rules.signatures))
        self._first_varied = len(rules.signatures) + len(marks.lone) + len(marks.plain)
        self._kinds = np.array([kind for kind, _ in wanted], np.int64)
        self.patterns = [pattern for _, pattern in wanted]

    def find(self, rows: Rows) -> tuple[Array, Array]:
        """The kind and the row of each hit, once for each pair."""
        patterns, ends = rows.hits
        if not len(ends):
            return patterns, ends
        kinds = self._kinds[patterns]
        found = rows.text_starts.searchsorted(ends - 1, "right") - 1
        if len(varied := np.flatnonzero(kinds >= self._first_varied)):
            row = found[varied, None]
            around = (ends[varied, None] + _AROUND).clip(
                rows.text_starts[row], rows.text_starts[row + 1] - 1
            )
            letters = np.frombuffer(rows.text, np.uint8)[around]
            letters *= letters > 64
            kinds[varied] = self._first_varied + letters @ _WEIGHTS % _VARIETIES
        pairs = distinct(found << 32 | kinds)
        return pairs & 0xFFFFFFFF, pairs >> 32


class HitTable:
    def __init__(self) -> None:
        empty = np.zeros(0, np.int64)
        self._parts = [Hits(empty, empty, empty)]
        self._waiting = 0

    def add(self, hits: Hits) -> None:
        if len(hits.groups):
            self._parts.append(hits)
            self._waiting += len(hits.groups)
            if self._waiting > 100_000 + len(self._parts[0].groups):
                self.kept()

    def kept(self) -> Hits:
        if len(self._parts) > 1:
            hits = Hits(*map(np.concatenate, zip(*self._parts, strict=True)))
            self._parts, self._waiting = [trimmed(hits)], 0
        return self._parts[0]


def trimmed(hits: Hits) -> Hits:
    """The first and last few of each group.

    Trimming parts before the whole changes nothing, as the number kept per group only ever falls.
    """
    if not len(hits.groups):
        return hits
    order = hits.groups.argsort(kind="stable")
    groups, offsets = hits.groups[order], hits.offsets[order]
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    sizes = np.diff(firsts, append=len(groups))
    each_end = min(max(_BUDGET // len(firsts), _FEWEST), _MOST)
    places = np.arange(len(groups)) - firsts.repeat(sizes)
    keep = (places < each_end) | (places >= sizes.repeat(sizes) - each_end)
    standing = np.ones_like(offsets)
    standing[firsts] += np.add.reduceat(hits.counts[order], firsts) - sizes.clip(0, 2 * each_end)
    return Hits(groups[keep], offsets[keep], standing[keep])
