"""Moving through the log."""

from __future__ import annotations

import re

from tlog.app.actions.base import LogActions
from tlog.app.model.viewport import Viewport
from tlog.app.widgets.footer import Prompt, Question
from tlog.errors import TlogError
from tlog.index.time_range import within_log
from tlog.labels.rows import Place
from tlog.labels.times import format_time, has_date, parse_time

_LINE = re.compile(r"(?:(?P<file>.*[^\d:\s-].*):)?(?P<line>[0-9][0-9,]{0,15})")
_SHARE = re.compile(r"([0-9]{1,16})%")
_STEP = re.compile(r"(?i)step *([0-9][0-9,]{0,15})")
_SIDEWAYS = 20  # columns


class MovingActions(LogActions):
    def action_step(self, lines: int) -> None:
        self.workspace.move(lambda viewport: viewport.step(lines))

    def action_page(self, windows: float) -> None:
        rows = round(self.workspace.pane.viewport.height * windows)
        move = Viewport.page if abs(windows) <= 1 else Viewport.step  # which measures no lines
        self.workspace.move(lambda viewport: move(viewport, rows))

    def action_to_top(self) -> None:
        with self.workspace.jumping():
            self.workspace.move(lambda viewport: viewport.put(0, 0))

    def action_to_end(self) -> None:
        workspace = self.workspace
        with workspace.jumping():
            workspace.move(Viewport.to_end)
        if workspace.is_live or workspace.is_reading:
            workspace.pane.follow()
            workspace.align()

    def action_follow(self) -> None:
        self.action_to_end()
        if not self.workspace.is_live:
            follows = self.request.follow
            self.say("The log has ended." if follows else "To follow a file, open it with -f.")

    def action_sideways(self, direction: int) -> None:
        if self.workspace.options.wrap:
            self.say("Lines are wrapped; w unwraps them.")
            return
        column = max(self.workspace.pane.column + _SIDEWAYS * direction, 0)
        for pane in self.workspace.panes:
            pane.column = column

    def action_set_mark(self) -> None:
        def answer(letter: str) -> None:
            if letter.isalpha() and (record := self.workspace.pane.record):
                self.workspace.marks[letter] = record.place
                trouble = self.saved.save_mark(self.snapshot.index, letter, record.place)
                until = f" until you quit ({trouble})" * bool(trouble)
                self.say(f"Marked{until}. '{letter} comes back here.")

        self.ask(Question("Mark this line with a letter.", [], answer))

    def action_to_mark(self) -> None:
        marks = self.workspace.marks

        def answer(letter: str) -> None:
            if letter in marks:
                self.workspace.reveal(marks[letter])
            elif letter.isalpha() or letter == "'":
                self.say(
                    "No jump yet." if letter == "'" else f"No mark {letter}; m{letter} sets it."
                )

        letters = "".join(sorted(filter(str.isalpha, marks)))
        hints = [f"{letters} a mark"] * bool(letters) + ["' where the last jump started"]
        self.ask(Question("Go to", hints, answer))

    def action_step_launch(self, by: int) -> None:
        """Backwards, the first step is to the start of the cursor's own launch."""
        pane = self.workspace.pane
        starts = sorted(
            pane.lines.launch_starts(self.workspace.occurrences.launches), reverse=by < 0
        )
        if ahead := [at for at in starts if (at - pane.viewport.cursor) * by > 0]:
            self.workspace.jump(ahead[: abs(by)][-1], 0)
        else:
            self.say(f"No {'later' if by > 0 else 'earlier'} launch starts in these lines.")

    def action_ask_where(self, typed: str = "") -> None:
        hint = "120, file:120, 50%, step 37 or 10:15:02"
        self.ask(Prompt("Go to ", self.go_to_typed, hint, typed, self.histories["places"]))

    def go_to_typed(self, where: str) -> None:
        workspace, where = self.workspace, where.strip()
        if step := _STEP.fullmatch(where):
            self._go_to_step(int(step[1].replace(",", "")))
        elif not where or not len(workspace.pane.lines):
            return
        elif share := _SHARE.fullmatch(where):
            workspace.jump((len(workspace.pane.lines) - 1) * int(share[1]) // 100)
        else:
            try:
                time = parse_time(where, workspace.snapshot.index.parser.calendar)
            except TlogError:
                if not (found := _LINE.fullmatch(where)):
                    raise TlogError("write 120, 50%, step 37 or 10:15:02") from None
                workspace.go_to_line(found["file"], int(found["line"].replace(",", "")))
            else:
                workspace.jump(self._position_of_time(time))

    def _go_to_step(self, step: int) -> None:
        def find() -> Place | None:
            from tlog.app.model.plots import place_of_step  # slow to import

            return place_of_step(self.workspace, step)

        def arrive(place: Place | None) -> None:
            if place:
                self.workspace.reveal(place)
            else:
                self.say(f"No line has step {step:,} or a later one.")

        self.workspace.has_moved = True
        self.start_task(f"Looking for step {step:,}", find, arrive)

    def _position_of_time(self, time: int) -> int:
        lines, view = self.workspace.pane.lines, self.workspace.pane.lines.view
        if (last := view.time_at(len(view) - 1)) is None:
            raise TlogError("these lines have no times")
        if has_date(min(first := view.first_time() or 0, last)):
            time = within_log(time, first, last) or time
        at = view.position_at(time)
        if at == len(view):
            self.say(f"The last time is {format_time(last)}.")
        return lines.position(view.row(min(at, len(view) - 1)))
