"""Screens of a title and rows, and the parts that they are written with."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult

from tlog.app import keys
from tlog.app.background import RepeatedWork, saying_errors
from tlog.app.draw.cells import rule, wrapped
from tlog.app.draw.lines import MAX_SHOWN
from tlog.app.draw.theme import BOLD, Palette
from tlog.app.model.answer import frame_at, frame_named, frame_of_cause
from tlog.app.model.editor import edit, find_file
from tlog.app.model.workspace import Workspace
from tlog.app.screens.base import BaseScreen
from tlog.app.widgets.panel import Panel
from tlog.app.widgets.row_list import MARGINS, Row, RowList
from tlog.events.frames import Frame
from tlog.labels.line import Line
from tlog.labels.rows import Place
from tlog.remarks import Remark
from tlog.report.markdown import verdict_markdown
from tlog.run import Snapshot

GAP = Row(Text())
_MOST_REMARKS = 50
_SHORTEST_REST = 0.25  # seconds between two loads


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


class RunScreen(BaseScreen):
    """It shows one run, and can hand it on: to an editor, or as a report."""

    workspace: Workspace

    @property
    def snapshot(self) -> Snapshot:
        return self.workspace.snapshot

    def frame_at_cursor(self) -> Frame | None:
        record = self.workspace.pane.record
        return frame_at(record, self.workspace.occurrences) if record else None

    def action_edit(self) -> None:
        def open_editor(path: Path) -> None:
            with self.app.suspend():
                trouble = edit(path, line)
            self.say(trouble or f"Opened {path}:{line}")

        if not (frame := self.frame_at_cursor() or frame_of_cause(self.snapshot.verdict)):
            self.say("Neither this line nor the verdict names a file.")
        elif self.workspace.request.pipe_is_open():
            self.say(f"Keys in an editor could stop the job on this pipe. See {frame.place}.")
        else:
            line = frame.line or 1
            self.start_task(f"Looking for {frame.place}", partial(find_file, frame), open_editor)

    def action_report(self) -> None:
        if not (verdict := self.snapshot.verdict):
            self.say("There is no verdict yet.")
            return
        lines = verdict_markdown(verdict, everything=False)
        page = TextScreen("Incident report", lines, "incident.md")
        self.copy(lines)
        page.message, self.message = f"{self.message} S saves it.", ""
        self.app.push_screen(page)


class RunPage(Page, RunScreen):
    """It covers the log, shows something of its run, and leads back to its lines."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._loading = RepeatedWork(self, _SHORTEST_REST)

    def frame_at_cursor(self) -> Frame | None:
        text, place, _ = self.rows.row
        line = self.snapshot.index.line_at(place) if isinstance(place, Place) else None
        return frame_named(text.plain) if not line else frame_at(line, self.workspace.occurrences)

    def load(self, snapshot: Snapshot) -> None:
        """Slow work for `draw`, in a worker: at first, and again for later snapshots."""

    def catch_up(self) -> None:
        def load(snapshot: Snapshot) -> None:
            with saying_errors(self.say):
                self.load(snapshot)

        subject = self.snapshot.index, self.workspace.occurrences
        self._loading.run(subject, partial(load, self.snapshot), lambda _: self.catch_up())

    def go_to(self, place: Place) -> None:
        self.workspace.reveal(place)
        self.back_to_log()

    def back_to_log(self) -> None:
        while isinstance(self.app.screen, RunPage):
            self.app.pop_screen()

    def action_choose(self) -> None:
        if place := self.rows.row.target:
            self.go_to(place)

    def on_screen_resume(self) -> None:
        self.catch_up()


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
