"""Rows of text that are already fitted to the screen."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.widgets import Static

from tlog.app.draw.cells import safe
from tlog.app.draw.theme import Palette, palette_of


class Panel(Static):
    ALLOW_SELECT = False
    _text: Text | None = None
    _laid_out: tuple[object, Sequence[Text]] = (None, ())

    @property
    def palette(self) -> Palette:
        return palette_of(self.app)

    def show(self, rows: Sequence[Text]) -> int:
        """Returns the height, which is that of the rows. Rows that are on screen cost nothing."""
        text = Text("\n").join(map(safe, rows))
        if text != self._text:
            self._text = text
            self.update(text, layout=False)
        if self.display != bool(rows):
            self.display = bool(rows)
        self.styles.height = len(rows)
        return len(rows)

    def show_for(self, state: object, lay_out: Callable[[], Sequence[Text]]) -> int:
        """For rows that take long to make: they are kept until the state or the theme changes."""
        if self._laid_out[0] != (state := (state, self.palette)):
            self._laid_out = state, lay_out()
        return self.show(self._laid_out[1])
