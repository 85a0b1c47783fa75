"""The lines of a pane: a view's rows, or the folds that they collapse into."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tlog.app.background import check_cancelled, is_cancelled
from tlog.columns import Array
from tlog.index.index import IndexedLine
from tlog.index.view import View
from tlog.labels.rows import Place

if TYPE_CHECKING:
    from tlog.compare.fold import Folded, FoldedLine


@dataclass(frozen=True, eq=False)
class PaneLines:
    view: View
    folded: Folded | None = None
    _holders: Array | None = None  # for each position in the view, that of its fold

    @classmethod
    def folding(cls, view: View) -> PaneLines:
        from tlog.compare.fold import fold  # slow to import

        folded = fold(view, is_cancelled)
        by_row = np.zeros(len(view.index), np.uint32)
        for position in range(len(folded)):
            check_cancelled()
            by_row[folded.members(position)] = position
        return cls(view, folded, by_row if view.rows is None else by_row[view.rows])

    def __len__(self) -> int:
        return len(self.view if self.folded is None else self.folded)

    def row(self, position: int) -> int:
        return int(self.folded.members(position)[0]) if self.folded else self.view.row(position)

    def rows(self, first: int, last: int) -> Array:
        """All that some lines stand for."""
        if self._holders is None:
            return self.view.between(first, last + 1)
        inside = (self._holders >= first) & (self._holders <= last)
        rows: Array = self.view.between(0, len(self.view))[inside]
        return rows

    def record(self, position: int) -> IndexedLine:
        return self.view.index.line(self.row(position))

    def fold_at(self, position: int) -> FoldedLine | None:
        return next(self.folded.lines(position, position + 1)) if self.folded else None

    def position(self, row: int) -> int:
        """Of the line that holds the row, or else the next, or else the last."""
        if self.folded:
            return self.folded.position(row)
        return max(min(self.view.position(row), len(self.view) - 1), 0)

    def position_of(self, place: Place) -> int:
        return self.position(self.view.index.row_at(place)) if len(self) else 0

    def shows(self, place: Place) -> bool:
        row = self.view.index.row_at(place)
        at = self.view.position(row)
        return at < len(self.view) and self.view.row(at) == row

    def launch_starts(self, launches: dict[int, int]) -> dict[int, int]:
        """Given the row at which each launch starts: its number, by the position of its first."""
        starts = {number: self.position(row) for number, row in launches.items() if len(self)}
        return {at: number for number, at in starts.items() if self.row(at) >= launches[number]}

    def positions(self, rows: Array) -> Array:
        """Of those of the rows that it shows."""
        shown = self.view.rows
        if shown is None:
            found = rows[rows < len(self.view)]
        else:
            found = shown.searchsorted(rows)
            inside = found < len(shown)
            found = found[inside][shown[found[inside]] == rows[inside]]
        return found if self._holders is None else self._holders[found]

    def gather(self, mask: Array) -> Array:
        """Turn a mask over the view into one over the lines."""
        if self._holders is None:
            return mask
        lines = np.zeros(len(self), bool)
        lines[self._holders[: len(mask)][mask]] = True
        return lines
