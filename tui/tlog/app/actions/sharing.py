"""Copying lines, saving them to a file, and piping them to a command."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from tlog.app.actions.base import LogActions
from tlog.app.draw.cells import short_count
from tlog.app.model.export import MAX_OUTPUT, CommandResult, pipe, raw_lines, save
from tlog.app.screens.output import OutputScreen
from tlog.app.widgets.footer import Prompt
from tlog.errors import TlogError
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
        self.ask(Prompt(f"Save the {self._what} as ", self._save, "a new file"))

    def action_ask_pipe(self) -> None:
        label, history = f"Pipe the {self._what} to ", self.histories["commands"]
        self.ask(Prompt(label, self._pipe, "a shell command", history=history))

    @property
    def _what(self) -> str:
        return "selection" if self.workspace.pane.selected_from else "view"

    def _take_lines(self) -> tuple[Iterator[bytes], str]:
        pane = self.workspace.pane
        chosen = pane.selection or range(len(pane.lines))
        pane.selected_from = None
        return raw_lines(pane.lines, chosen), short_count(len(chosen), "line")

    def _save(self, name: str) -> None:
        if not name:
            return
        path = Path(os.path.expanduser(name))
        try:  # now, while the prompt can still say what is wrong with the name
            path.touch(exist_ok=False)
            path.unlink()
        except OSError as error:
            raise TlogError(error.strerror or "can't be written") from None
        pieces, count = self._take_lines()

        def done(trouble: str) -> None:
            self.say(f"Not saved: {trouble}." if trouble else f"Saved {count} to {path}.")

        self.start_task("Saving", lambda: save(pieces, path), done)

    def _pipe(self, command: str) -> None:
        if not command.strip():
            return
        pieces, count = self._take_lines()

        def done(result: CommandResult) -> None:
            lines = [verbatim(line) for line in result.output.removesuffix(b"\n").split(b"\n")]
            if len(lines) > _MOST_OUTPUT_LINES or len(result.output) >= MAX_OUTPUT:
                lines[_MOST_OUTPUT_LINES:] = ["… The rest is not shown; add > FILE to keep it."]
            outcome = f"{count} piped" + f", but {result.trouble}" * bool(result.trouble)
            if len(lines) == 1 and len(outcome) + len(lines[0]) < self.width - 4:
                self.say(f"{outcome}: {lines[0].strip()}" if lines[0] else f"{outcome}.")
            else:
                self.app.push_screen(OutputScreen(self.workspace, f"{outcome}: {command}", lines))

        self.start_task(f"Running {command}", lambda: pipe(pieces, command), done)
