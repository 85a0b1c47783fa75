"""Moving through the log."""

from __future__ import annotations

import re

from tlog.app.actions.base import LogActions
from tlog.app.model.viewport import Viewport
from tlog.app.widgets.footer import Prompt, Question
from tlog.errors import TlogError
from tlog.index.index import Index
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
                self.say(f"Marked. '{letter} comes back here.")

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

    def action_ask_where(self, typed: str = "") -> None:
        hint = "120, file:120, 50%, step 37 or 10:15:02"
        self.ask(Prompt("Go to ", self.go_to_typed, hint, typed, self.histories["places"]))

    def go_to_typed(self, where: str) -> None:
        workspace, where = self.workspace, where.strip()
        if step := _STEP.fullmatch(where):
            self._go_to_step(int(step[1].replace(",", "")))
        elif where and len(workspace.pane.lines):
            position = self._position_of(where)
            with workspace.jumping():
                workspace.pane.go(position)
            workspace.align()

    def _go_to_step(self, step: int) -> None:
        def find() -> Place | None:
            from tlog.app.screens.metrics_reading import place_of_step  # slow to import

            return place_of_step(self.workspace, step)

        def arrive(place: Place | None) -> None:
            if place:
                self.workspace.reveal(place)
            else:
                self.say(f"No line has step {step:,} or a later one.")

        self.workspace.has_moved = True
        self.start_task(f"Looking for step {step:,}", find, arrive)

    def _position_of(self, where: str) -> int:
        if share := _SHARE.fullmatch(where):
            return (len(self.workspace.pane.lines) - 1) * int(share[1]) // 100
        try:
            time = parse_time(where, self.workspace.snapshot.index.parser.calendar)
        except TlogError:
            if found := _LINE.fullmatch(where):
                return self._position_of_line(found["file"], int(found["line"].replace(",", "")))
            raise TlogError("write 120, 50%, step 37 or 10:15:02") from None
        return self._position_of_time(time)

    def _position_of_line(self, file: str | None, number: int) -> int:
        workspace, lines = self.workspace, self.workspace.pane.lines
        index, here = lines.view.index, lines.record(workspace.pane.viewport.cursor)
        source = _source(index, file) if file else here.place.source
        record = index.line(index.row_of_line(source, number))
        if (record.number or 0) < number:
            so_far = " so far" * (workspace.is_reading or workspace.is_live)
            self.say(f"The last line{so_far} is {record.number or 0:,}.")
        elif not lines.shows(record.place):
            self.say(f"Line {number:,} is hidden; this is the nearest.")
        return lines.position(record.row)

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


def _source(index: Index, name: str) -> int:
    found = [number for number, log in enumerate(index.logs) if log.name.endswith(name)]
    if len({index.logs[number].name for number in found}) != 1:
        raise TlogError(f"{'several files end' if found else 'no file ends'} in that name")
    return found[-1]
