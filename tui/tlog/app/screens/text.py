"""Some text to read, copy or save: the incident report, or what a command printed."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from tlog.app import keys
from tlog.app.draw.lines import MAX_SHOWN
from tlog.app.screens.page import Page
from tlog.app.widgets.row_list import Row


class TextScreen(Page):
    keymap = keys.TEXT
    has_cursor = False

    def __init__(self, title: str, lines: list[str], file_name: str = "") -> None:
        super().__init__()
        self.title, self._lines, self._file_name = title, lines, file_name

    def paragraphs(self) -> Iterator[Row]:
        return (Row(Text(line[:MAX_SHOWN])) for line in self._lines)

    def text_to_copy(self) -> list[str]:
        return self._lines

    def action_ask_save(self) -> None:
        self.ask_to_save(
            "it", lambda: (f"{line}\n".encode() for line in self._lines), self._file_name
        )
