"""The filters in force, where any one can be lifted."""

from __future__ import annotations

from collections.abc import Iterator

from tlog.app import keys
from tlog.app.draw.filters import filters_in_force
from tlog.app.screens.page import fields
from tlog.app.screens.run_page import RunPage
from tlog.app.widgets.row_list import Row


class FiltersScreen(RunPage):
    TITLE = "Filters in force"
    keymap = keys.FILTERS
    most_rows = 1

    def paragraphs(self) -> Iterator[Row]:
        every = list(filters_in_force(self.workspace))
        rows = fields(((each.kind, each.value or " ") for each in every), self.palette)
        return (Row(row.text, each.lift) for row, each in zip(rows, every, strict=True))

    def action_choose(self) -> None:
        if lift := self.rows.row.target:
            lift()
        self.workspace.sync()
        if not any(filters_in_force(self.workspace)):
            self.leave()
