"""What changed between two of the browser's runs."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from tlog.app import keys
from tlog.app.background import is_cancelled
from tlog.app.screens.page import Page
from tlog.app.screens.runs.opening import OpenRun, read_to_the_end, show_run
from tlog.app.widgets.row_list import Row
from tlog.report.diff.against import change_rows
from tlog.runs.changes import Changes, find_changes
from tlog.runs.summary import RunSummary


def compare(open_run: OpenRun, good: RunSummary, run: RunSummary) -> Changes:
    """In a worker."""
    with open_run(good) as before, open_run(run) as after:
        return find_changes(read_to_the_end(before), read_to_the_end(after), is_cancelled)


class ChangesScreen(Page):
    TITLE = "What changed"
    keymap = keys.CHANGES
    most_rows = 3
    _shows_all = False

    def __init__(
        self, open_run: OpenRun, good: RunSummary, run: RunSummary, changes: Changes
    ) -> None:
        super().__init__()
        self._open_run, self._good, self._run, self._changes = open_run, good, run, changes

    def paragraphs(self) -> Iterator[Row]:
        for row in change_rows(self._changes, self.text_width, self._shows_all):
            yield Row(Text(row.text, self.palette.of(row.style)), row, 6)

    def action_choose(self) -> None:
        row = self.rows.row.target
        show_run(self, self._open_run, self._good if row.is_in_good else self._run, row.place)

    def action_show_all(self) -> None:
        self._shows_all = not self._shows_all
