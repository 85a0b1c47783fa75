"""Copying lines, saving them to a file, and piping them to a command."""

from __future__ import annotations

from collections.abc import Iterator

from tlog.app.actions.base import LogActions
from tlog.app.draw.cells import short_count
from tlog.app.model.export import MAX_OUTPUT, CommandResult, pipe, raw_lines
from tlog.app.screens.page import TextScreen
from tlog.app.widgets.footer import Prompt
from tlog.text import verbatim

_MOST_OUTPUT_LINES = 5000


class SharingActions(LogActions):
    def action_select(self) -> None:
        pane = self.workspace.pane
        record = None if pane.selected_from else pane.record
        pane.selected_from = record.place if record else None
        if record:
            self.say("Move to select lines; y copies them, S saves them, | pipes them.")

    def action_copy_lines(self) -> None:
        pane = self.workspace.pane
        if len(pane.lines):
            chosen = pane.selection or [pane.viewport.cursor]
            records = pane.lines.view.index.lines(pane.lines.rows(chosen[0], chosen[-1]))
            if self.copy(record.verbatim for record in records):
                pane.selected_from = None

    def action_copy_event(self) -> None:
        record = self.workspace.pane.record
        if occurrence := self.workspace.occurrences.around(record.place) if record else None:
            self.copy(line.body for line in occurrence.event.lines)
        else:
            self.say("This line is in no failure; y copies it.")

    def action_ask_save(self) -> None:
        self.ask_to_save(self._what, self._take_lines)

    def action_ask_pipe(self) -> None:
        label, history = f"Pipe {self._what} to ", self.histories["commands"]
        self.ask(Prompt(label, self._pipe, "a shell command", history=history))

    @property
    def _what(self) -> str:
        return short_count(len(self.workspace.pane.selection or self.workspace.pane.lines), "line")

    def _take_lines(self) -> Iterator[bytes]:
        """The selection, or else the view."""
        pane = self.workspace.pane
        chosen, pane.selected_from = pane.selection or range(len(pane.lines)), None
        return raw_lines(pane.lines, chosen)

    def _pipe(self, command: str) -> None:
        if not command.strip():
            return
        count, pieces = self._what, self._take_lines()

        def done(result: CommandResult) -> None:
            lines = [verbatim(line) for line in result.output.removesuffix(b"\n").split(b"\n")]
            if len(lines) > _MOST_OUTPUT_LINES or len(result.output) >= MAX_OUTPUT:
                lines[_MOST_OUTPUT_LINES:] = ["… The rest is not shown; add > FILE to keep it."]
            outcome = f"{count} piped" + f", but {result.trouble}" * bool(result.trouble)
            if len(lines) == 1 and len(outcome) + len(lines[0]) < self.width - 4:
                self.say(f"{outcome}: {lines[0].strip()}" if lines[0] else f"{outcome}.")
            else:
                self.app.push_screen(TextScreen(f"{outcome}: {command}", lines))

        self.start_task(f"Running {command}", lambda: pipe(pieces, command), done)
