"""Screens of a title and rows, and the parts that they are written with."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text
from textual.app import ComposeResult

from tlog.app import keys
from tlog.app.draw.cells import rule, wrapped
from tlog.app.draw.lines import MAX_SHOWN
from tlog.app.draw.theme import BOLD, Palette
from tlog.app.screens.base import BaseScreen
from tlog.app.widgets.panel import Panel
from tlog.app.widgets.row_list import MARGINS, Row, RowList
from tlog.labels.line import Line
from tlog.remarks import Remark

GAP = Row(Text())
_MOST_REMARKS = 50


class Page(BaseScreen):
    """A subclass gives `paragraphs`, or else fills the rows and panels in `draw`."""

    has_cursor = True
    most_rows = 150  # of one paragraph
    remark = ""  # at the right of the title

    def __init__(self) -> None:
        super().__init__()
        self._title_bar, self.above, self.below = Panel(), Panel(), Panel()
        self.rows = RowList(self.has_cursor)

    @property
    def text_width(self) -> int:
        return self.width - MARGINS

    def compose(self) -> ComposeResult:
        yield from (self._title_bar, self.above, self.rows, self.below, self.footer)

    def paragraphs(self) -> Iterable[Row]:
        return ()

    def wrapped_paragraphs(self) -> list[Row]:
        return [
            Row(row, target)
            for text, target, indent in self.paragraphs()
            for row in wrapped(text, self.text_width, self.most_rows, indent)
        ]

    def draw(self) -> None:
        rows = self.wrapped_paragraphs()
        self.rows.show(len(rows), rows.__getitem__)

    def redraw(self) -> None:
        super().redraw()
        title, remark = Text(self.title or self.keymap.title, BOLD), self.remark
        palette = self.palette
        self._title_bar.show([rule(title, Text(remark, palette.quiet), self.width, palette.rule)])

    def after_action(self, key: keys.Key) -> None:
        if key.action in ("step", "page"):  # the rows stay as they are
            self.draw_footer()
        else:
            self.redraw()

    def text_to_copy(self) -> Iterable[str]:
        """If none is selected."""
        return [self.rows.row.text.plain.strip()]

    def action_step(self, rows: int) -> None:
        self.rows.step(rows)

    def action_page(self, windows: float) -> None:
        self.rows.page(windows)

    def action_to_top(self) -> None:
        self.rows.step(-self.rows.count)

    def action_to_end(self) -> None:
        self.rows.step(self.rows.count)

    def action_copy(self) -> None:
        selected = self.get_selected_text()
        self.copy(selected.split("\n") if selected else self.text_to_copy())
        self.clear_selection()

    def action_close(self) -> None:
        self.leave()

    def on_row_list_double_clicked(self) -> None:
        if self.is_active and (key := self.keymap.by_name.get("enter")):
            self.act(key)


class TextScreen(Page):
    """Some text to read, copy or save."""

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


def section(title: str, paragraphs: Iterable[Row]) -> list[Row]:
    """Nothing, if it would be empty."""
    body = list(paragraphs)
    return [GAP, Row(Text(title, BOLD)), *body] if body else []


def cited(text: Text, line: Line | None, indent: int, palette: Palette) -> Row:
    if line and line.number:
        text.append(f"  {where(line.file, line.number)}", palette.quiet)
    return Row(text, line.place if line else None, indent)


def remarks(some: Sequence[Remark], palette: Palette) -> Iterator[Row]:
    return (cited(Text(f"• {text}"), line, 2, palette) for text, line in some[:_MOST_REMARKS])


def fields(rows: Iterable[tuple[str, str | None]], palette: Palette) -> Iterator[Row]:
    """Names and values in two columns. Those with no value are left out."""
    known = [(name, value) for name, value in rows if value]
    width = max([0, *(len(name) for name, _ in known)]) + 2
    for name, value in known:
        yield Row(Text.assemble((name.ljust(width), palette.quiet), value), indent=width)


def where(file: str, line: int | None) -> str:
    return f"{file.rpartition('/')[2]}:{line or '?'}"
