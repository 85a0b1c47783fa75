"""Walking through the failures, and opening them."""

from __future__ import annotations

from itertools import islice

from tlog.app.actions.base import LogActions
from tlog.app.screens.event import EventScreen
from tlog.app.screens.line import LineScreen
from tlog.app.screens.lines import FoldScreen


class FailureActions(LogActions):
    def action_to_cause(self) -> None:
        snapshot = self.snapshot
        place = self.workspace.answer or (snapshot.stall and snapshot.stall.last)
        if place and not (snapshot.verdict and snapshot.verdict.failures):
            self.workspace.reveal(place)
        else:
            self.action_to_failure(0)

    def action_to_failure(self, number: int) -> None:
        if self._has_failures():
            occurrences = self.workspace.occurrences
            number %= len(occurrences.failures)
            self.workspace.visit(next(each for each in occurrences.all if each.number == number))

    def action_step_failure(self, by: int) -> None:
        current = self.workspace.current
        self.action_to_failure(current.number + by if current else by - (by > 0))

    def action_step_occurrence(self, by: int) -> None:
        """In ranked order, and among those that the filters show, if any."""
        if not self._has_failures():
            return
        workspace = self.workspace
        every = workspace.occurrences.all[:: 1 if by > 0 else -1]
        here = next((n for n, each in enumerate(every) if each is workspace.current), -1)
        onward = every[here + 1 :] + every[: here + 1]
        shown = (each for each in onward if any(p.lines.shows(each.place) for p in workspace.panes))
        found = [onward[0], *islice(shown, abs(by))][-1]
        failure, kept = found.failure, len(found.failure.occurrences)
        among = f" (the first and last of {failure.count:,})" if failure.count > kept else ""
        self.say(f"{found.nth + 1:,} of {kept:,}{among}: {failure.title}")
        workspace.visit(found)

    def action_to_stall(self) -> None:
        if stall := self.workspace.snapshot.stall:
            self.workspace.reveal(stall.last)
        else:
            self.say("No rank is stalled.")

    def action_open_line(self) -> None:
        workspace, pane = self.workspace, self.workspace.pane
        if not (record := pane.record):
            return
        members = pane.lines.folded.members(pane.viewport.cursor) if pane.lines.folded else None
        if members is not None and len(members) > 1:
            self.app.push_screen(FoldScreen(workspace, pane.lines.view.index, members))
        elif occurrence := workspace.occurrences.around(record.place):
            self.app.push_screen(EventScreen(workspace, occurrence))
        else:
            self.action_explain_line()

    def action_explain_line(self) -> None:
        if record := self.workspace.pane.record:
            self.app.push_screen(LineScreen(self.workspace, record))

    def action_collapse(self) -> None:
        self.workspace.collapses = not self.workspace.collapses
        if self.workspace.collapses:
            self.say("Library frames, repeated tracebacks and compiler dumps take one line each.")

    def _has_failures(self) -> bool:
        workspace = self.workspace
        if not workspace.occurrences.all:
            waiting = "Still reading." if workspace.is_reading else "There is no verdict."
            self.say("No failure found." if workspace.snapshot.verdict else waiting)
        return bool(workspace.occurrences.all)
