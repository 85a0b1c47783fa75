"""A view with its lines folded, and the text and label of each folded line.

Streams are aligned as in a diff, so the lines that name a rank are that rank's log in its order.
Every row of the view belongs to exactly one folded line.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tlog.columns import Array, distinct
from tlog.compare.fold.groups import group
from tlog.compare.fold.number_ranges import extremes, with_ranges
from tlog.compare.ordering import grouped
from tlog.compare.templates import Masker
from tlog.index.batches import batches, number_streams
from tlog.index.view import View
from tlog.ranks.roster import Stream, StreamKind
from tlog.ranksets import format_ranks

_TOO_MANY_TO_DRAW = 256  # the text of a line with more members is worked out in advance
_BATCH = 1 << 16


@dataclass(frozen=True)
class FoldedLine:
    row: int  # its first member
    count: int  # members
    streams: tuple[Stream, ...]  # in the roster's order
    text: str  # without labels, safe for a terminal, and with `low…high` where numbers differ
    rare: bool  # few ranks say it; or, without ranks, it has no copy where many lines have

    @property
    def ranks(self) -> tuple[int, ...]:
        return tuple(stream.rank for stream in self.streams if stream.rank is not None)

    @property
    def who(self) -> str:
        """`0-6`, `launcher` or `3 streams`. Empty for unlabelled lines."""
        if ranks := self.ranks:
            return format_ranks(ranks, most=8)
        if len(self.streams) > 1:
            return f"{len(self.streams)} streams"
        return "" if self.streams[0].kind is StreamKind.UNLABELLED else self.streams[0].name

    @property
    def times(self) -> str:
        """How often each stream said it: `40×`, or `~40×` if not equally often. Empty for once."""
        each, rest = divmod(self.count, len(self.streams))
        return f"~{self.count / len(self.streams):.0f}×" if rest else f"{each}×" * (each > 1)

    @property
    def label(self) -> str:
        """`[0-6]`, `[3] 40×`, `2×`, or nothing for one unlabelled line."""
        who = self.who
        return f"[{who}] {self.times}".rstrip() if who else self.times


class Folded:
    def __init__(self, view: View, masker: Masker) -> None:
        self.view = view
        self._masker = masker
        self._streams, of_writer = number_streams(view.index.roster)
        rows = range(len(view)) if view.rows is None else view.rows
        self._grouping = group(masker, rows, of_writer, self._streams)
        self._members, self._bounds = grouped(self._grouping.positions, len(self._grouping.rare))
        large = np.flatnonzero(np.diff(self._bounds) > _TOO_MANY_TO_DRAW)
        self._texts = dict(zip(large.tolist(), self._texts_of(large), strict=True))

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def lines(self, start: int, stop: int) -> Iterator[FoldedLine]:
        for first in range(start, min(stop, len(self)), _BATCH):
            positions = range(first, min(first + _BATCH, stop, len(self)))
            texts = self._texts_of(np.array([p for p in positions if p not in self._texts], int))
            for position in positions:
                members = self._within_view(position)
                streams = self._grouping.streams[members]
                large = len(members) > _TOO_MANY_TO_DRAW
                numbers = distinct(streams) if large else streams
                text = self._texts[position] if large else next(texts)
                yield FoldedLine(
                    self.view.row(int(members[0])),
                    len(members),
                    tuple(self._streams[number] for number in sorted(set(numbers.tolist()))),
                    text,
                    bool(self._grouping.rare[position] and text),
                )

    def members(self, position: int) -> Array:
        """Rows of the index, ascending."""
        return self._rows(self._within_view(position))

    def position(self, row: int) -> int:
        """The folded line of the row. A row outside the view counts as the next, or the last."""
        at = min(self.view.position(row), len(self.view) - 1)
        return int(self._grouping.positions[at]) if at >= 0 else 0

    def _within_view(self, position: int) -> Array:
        return self._members[self._bounds[position] : self._bounds[position + 1]]

    def _rows(self, within_view: Array) -> Array:
        return within_view if self.view.rows is None else self.view.rows[within_view]

    def _texts_of(self, positions: Array) -> Iterator[str]:
        """The text of each folded line. All their members are read in the same batches."""
        counts = self._bounds[positions + 1] - self._bounds[positions]
        if not len(positions):
            return
        rows = self._rows(np.concatenate([self._within_view(each) for each in positions.tolist()]))
        wanted = iter(counts.tolist())
        kept: list[bytes] = []
        missing = 0
        for batch in batches(self.view.index, rows, most_bytes=2 << 20):
            self._masker.check()
            bodies, at = self._masker.bodies(batch), 0
            while at < len(batch):
                missing = missing or next(wanted)
                taken = min(missing, len(batch) - at)
                kept += extremes(self._masker, bodies, at, at + taken)
                at, missing = at + taken, missing - taken
                if not missing:
                    yield with_ranges(self._masker, kept)
                    kept = []


def fold(view: View, cancelled: Callable[[], bool] = bool) -> Folded:
    """Reads every row of the view once. Raises Cancelled soon after `cancelled()` is true."""
    masker = Masker(view.index, cancelled)
    folded = Folded(view, masker)
    masker.cancelled = bool  # drawing is never cancelled
    return folded
