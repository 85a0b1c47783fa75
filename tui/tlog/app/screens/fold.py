"""The lines behind a fold."""

from __future__ import annotations

from rich.text import Text

from tlog.app.draw.cells import clipped, short_count
from tlog.app.draw.gutter import Gutter, name_width
from tlog.app.model.workspace import Workspace
from tlog.app.screens.page import Page
from tlog.app.widgets.row_list import Row, RowList
from tlog.columns import Array
from tlog.index.index import Index


class FoldScreen(Page):
    enter_does = "unfold and go there"

    def __init__(self, workspace: Workspace, index: Index, rows: Array) -> None:
        super().__init__(workspace)
        self._index = index
        self._rows = rows
        self._gutter = Gutter.sized(name_width(index.roster), len(index), times=False)

    def draw(self) -> None:
        self.title = f"{short_count(len(self._rows), 'line')} in this fold"
        self.query_one(RowList).show(len(self._rows), self._row)

    def choose(self, row: Row) -> None:
        self.workspace.folded = False
        self.workspace.sync()
        super().choose(row)

    def _row(self, number: int) -> Row:
        record, width = self._index.line(int(self._rows[number])), self.text_width
        text = self._gutter.of(record, None, self.palette) + Text(record.verbatim_message[:width])
        return Row(clipped(text, width), record.place)
