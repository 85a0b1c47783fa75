"""Some lines of the log, listed: those behind a fold, or behind a row of another page."""

from __future__ import annotations

from rich.text import Text

from tlog.app import keys
from tlog.app.draw.cells import clipped, short_count
from tlog.app.draw.gutter import Gutter, name_width
from tlog.app.model.workspace import Workspace
from tlog.app.screens.run_page import RunPage
from tlog.app.widgets.row_list import Row
from tlog.columns import Array
from tlog.index.index import Index, IndexedLine


class LinesPage(RunPage):
    def __init__(self, workspace: Workspace, index: Index, rows: Array | list[int]) -> None:
        super().__init__(workspace)
        self._index, self._numbers = index, rows
        self._gutter = Gutter.sized(name_width(index.roster), len(index), times=False)

    def line(self, number: int) -> IndexedLine:
        return self._index.line(int(self._numbers[number]))

    def tag(self, line: IndexedLine) -> str:
        """It goes before the line's message."""
        return ""

    def draw(self) -> None:
        self.rows.show(len(self._numbers), self._row)

    def _row(self, number: int) -> Row:
        line, width = self.line(number), self.text_width
        gutter, tag = (
            self._gutter.of(line, None, self.palette),
            (self.tag(line), self.palette.quiet),
        )
        text = Text.assemble(gutter, tag, line.verbatim_message[:width])
        return Row(clipped(text, width), line.place)


class FoldScreen(LinesPage):
    keymap = keys.FOLD

    def on_mount(self) -> None:
        self.title = f"{short_count(len(self._numbers), 'line')} in this fold"

    def action_choose(self) -> None:
        self.workspace.folded = False
        self.workspace.sync()
        super().action_choose()
