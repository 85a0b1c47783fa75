"""Any number of rows with a cursor. Only those in sight are ever made.

DataTable and OptionList take all their rows at once. For 16,384 ranks that is 4 s and 0.7 s, and
a fold can hold millions of lines.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.reactive import reactive
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip

from tlog.app.draw.cells import strip_of
from tlog.app.draw.theme import palette_of

MARGINS = 3  # columns: the cursor's, a gap, and the scrollbar
_MOST_SELECTED = 5000  # rows


class Row(NamedTuple):
    text: Text
    target: Any = None  # what Enter opens: most often a Place
    indent: int = 0  # of the rows after the first, if it is wrapped


class RowList(ScrollView, can_focus=False):
    cursor = reactive(0, init=False)

    class Highlighted(Message):
        pass

    class DoubleClicked(Message):
        pass

    def __init__(self, has_cursor: bool = True) -> None:
        super().__init__()
        self.has_cursor = has_cursor
        self.count = 0
        self._row_at: Callable[[int], Row] = lambda number: Row(Text())

    @property
    def row(self) -> Row:
        return self._row_at(self.cursor) if self.count else Row(Text())

    def show(self, count: int, row_at: Callable[[int], Row]) -> None:
        self.count, self._row_at, self.virtual_size = count, row_at, Size(0, count)
        self.cursor = self.cursor
        self.refresh()

    def validate_cursor(self, cursor: int) -> int:
        return max(min(cursor, self.count - 1), 0)

    def watch_cursor(self) -> None:
        self._scroll_to_cursor()
        self.post_message(self.Highlighted())

    def render_line(self, y: int) -> Strip:
        number, palette = y + self.scroll_offset.y, palette_of(self.app)
        if number >= self.count:
            return Strip.blank(self.size.width, self.rich_style)
        is_cursor = self.has_cursor and number == self.cursor
        text = Text("▶" if is_cursor else " ") + self._row_at(number).text
        if span := self.text_selection and self.text_selection.get_span(number):
            text.stylize(palette.selected, span[0], None if span[1] < 0 else span[1])
        style = self.rich_style + palette.cursor if is_cursor else self.rich_style
        strip = strip_of(text).apply_style(style).adjust_cell_length(self.size.width, style)
        return strip.apply_offsets(0, number)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        first = selection.start.y if selection.start else 0
        lines = []
        for number in range(first, min(first + _MOST_SELECTED, self.count)):
            if span := selection.get_span(number):
                text = f" {self._row_at(number).text.plain}"
                lines.append(text[max(span[0], 1) : None if span[1] < 0 else span[1]].rstrip())
        return "\n".join(lines), "\n"

    def step(self, rows: int) -> None:
        if self.has_cursor:
            self.cursor += rows
        else:
            self._scroll_by(rows)

    def page(self, windows: float) -> None:
        rows = round(self.size.height * windows)
        self._scroll_by(rows)
        self.cursor += rows * self.has_cursor

    def on_resize(self) -> None:
        self._scroll_to_cursor()

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()  # a double click would select all the text
        number = self.scroll_offset.y + event.y
        if self.has_cursor and number < self.count:
            self.cursor = number
            if event.chain == 2:
                self.post_message(self.DoubleClicked())

    def _scroll_to_cursor(self) -> None:
        if self.has_cursor and self.size.height:
            row = self.cursor - self.scroll_offset.y
            self._scroll_by(min(row, 0) + max(row - self.size.height + 1, 0))

    def _scroll_by(self, rows: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + rows, animate=False, force=True)
