"""The keys of the screen below: as a sheet, and as a search."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

from rich.text import Text
from textual.app import ComposeResult

from tlog.app import keys
from tlog.app.draw.cells import clipped
from tlog.app.draw.theme import BOLD
from tlog.app.screens.base import BaseScreen
from tlog.app.screens.page import GAP, Page
from tlog.app.widgets.footer import LineInput
from tlog.app.widgets.row_list import Row
from tlog.signs import SIGNS

_COLUMN = 38


class AboutScreen(Page):
    def __init__(self, subject: BaseScreen) -> None:
        super().__init__()
        self.subject = subject

    def on_mount(self) -> None:
        self.title = f"{self.keymap.title}: {self.subject.keymap.title}"


class HelpScreen(AboutScreen):
    keymap = keys.HELP
    has_cursor = False

    def paragraphs(self) -> Iterator[Row]:
        """Each group goes into the column that is shortest so far."""
        keymap, width = self.subject.keymap, self.text_width
        first, *rest = [
            (title, [(key.label, key.description) for key in group])
            for title, group in keymap.groups.items()
        ]
        signs = [(title, [(s.symbol, s.meaning) for s in some]) for title, some in SIGNS.items()]
        groups = [first, signs[0], *rest, *signs[1:] * (keymap is keys.LOG)]
        count = max(min(width // _COLUMN, 4), 1)
        columns: list[list[Text]] = [[] for _ in range(count)]
        for title, items in groups:
            widest = max(len(label) for label, _ in items if len(label) < 9)  # longer ones jut out
            rows = (Text.assemble((label.ljust(widest), BOLD), " ", does) for label, does in items)
            min(columns, key=len).extend([Text(title, self.palette.quiet), *rows, Text()])
        yield from (Row(Text(keymap.about)), GAP)
        each = min(width // count, _COLUMN + 8)
        for row in zip_longest(*columns, fillvalue=Text()):
            yield Row(Text.assemble(*(clipped(cell, each, pad=True) for cell in row)))


class CommandsScreen(AboutScreen):
    """Textual's CommandPalette crashes on quick keys and clicks."""

    AUTO_FOCUS = "CommandsScreen > LineInput"
    keymap = keys.COMMANDS

    def compose(self) -> ComposeResult:
        title, *rest = super().compose()
        self._input = LineInput("Type some words of a command")
        yield from (title, self._input, *rest)

    def paragraphs(self) -> Iterator[Row]:
        words = self._input.value.lower().split()
        found = [
            (group, key)
            for group, some in self.subject.keymap.groups.items()
            for key in some
            if all(word in f"{key.description} {group}".lower() for word in words)
        ]
        found.sort(key=lambda each: " ".join(words) not in each[1].description.lower())
        for group, key in found:
            parts = f"{key.description:34}", (f"{key.label:18}", BOLD), (group, self.palette.quiet)
            yield Row(clipped(Text.assemble(*parts), self.text_width), key)

    def action_choose(self) -> None:
        if key := self.rows.row.target:
            while self.app.screen is not self.subject:
                self.app.pop_screen()
            self.subject.call_later(self.subject.act, key)

    def on_input_changed(self) -> None:
        self.rows.cursor = 0
        self.draw()
