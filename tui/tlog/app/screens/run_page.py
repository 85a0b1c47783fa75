"""Screens that show one run."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from tlog.app.background import RepeatedWork, saying_errors
from tlog.app.model.answer import frame_at, frame_named, frame_of_cause
from tlog.app.model.editor import edit, find_file
from tlog.app.model.workspace import Workspace
from tlog.app.screens.base import BaseScreen
from tlog.app.screens.page import Page, TextScreen
from tlog.events.frames import Frame
from tlog.labels.rows import Place
from tlog.report.failures.markdown import verdict_markdown
from tlog.run import Snapshot

_SHORTEST_REST = 0.25  # seconds between two loads


class RunScreen(BaseScreen):
    """It can hand its run on: to an editor, or as a report."""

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
