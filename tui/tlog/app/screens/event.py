"""One occurrence of a failure, whole and apart from the other ranks' lines."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from tlog.app import keys
from tlog.app.draw.cells import clipped
from tlog.app.draw.lines import MAX_SHOWN, with_short_path
from tlog.app.draw.theme import BOLD
from tlog.app.model.collapsing import library_frames
from tlog.app.model.occurrences import RankedOccurrence
from tlog.app.model.workspace import Workspace
from tlog.app.screens.page import GAP, remarks, section, where
from tlog.app.screens.run_page import RunPage
from tlog.app.widgets.row_list import Row
from tlog.ranksets import name_ranks
from tlog.report.failures import wording
from tlog.signs import SIGN_OF

_YOURS = "  ← your code"
_IN_SIGHT = 12  # lines of an event


class EventScreen(RunPage):
    keymap = keys.EVENT

    def __init__(self, workspace: Workspace, shown: RankedOccurrence) -> None:
        super().__init__(workspace)
        self._shown = shown
        self._all_frames = False

    def text_to_copy(self) -> Iterator[str]:
        return (line.body for line in self._shown.event.lines)

    def action_all_frames(self) -> None:
        self._all_frames = not self._all_frames

    def action_step_occurrence(self, by: int) -> None:
        if every := self.workspace.occurrences.all:
            here = next((n for n, each in enumerate(every) if each.place == self._shown.place), -1)
            self._shown = every[(here + by) % len(every)]
            self.workspace.visit(self._shown)
            self.rows.cursor = 0

    def paragraphs(self) -> Iterator[Row]:
        failure, palette = self._shown.failure, self.palette
        occurrence = failure.occurrences[self._shown.nth]
        role, line = self._shown.role, occurrence.line
        who = name_ranks(occurrence.ranks) if occurrence.ranks else occurrence.stream.name
        nth = f" · {self._shown.nth + 1:,} of {len(failure.occurrences):,}" * (failure.count > 1)
        self.title = f"{who} · {where(line.file, line.number)}{nth}"
        heading = Text.assemble(
            (f"{SIGN_OF[role.value]} {failure.title}", palette.of(role.value)),
            (f"  {wording.role(failure)}", palette.quiet),
        )
        yield Row(heading, line.place, 2)
        if line not in occurrence.event.lines[:_IN_SIGHT]:  # an error ends its traceback
            error = clipped(Text(f"  {line.message.strip()}", BOLD), 2 * self.text_width - 16)
            yield Row(error, line.place, 2)
        if failure.hint:
            yield Row(Text(f"  {failure.hint}"), line.place, 2)
        yield GAP
        yield from self._lines()
        verdict = self.snapshot.verdict
        yield from section("Evidence", remarks(verdict.evidence if verdict else (), palette))

    def _lines(self) -> Iterator[Row]:
        event, palette, width = self._shown.event, self.palette, self.text_width
        frames = {line: frame for frame in event.frames for line in frame.lines}
        innermost = event.user_frame
        for summary, lines in library_frames(self._shown):
            if summary and not self._all_frames:
                yield Row(Text(f"    {summary}", palette.quiet), lines[0].place, 6)
                continue
            for line in lines:
                frame = frames.get(line)
                text = Text.assemble("  ", (line.header, palette.quiet), line.message[:MAX_SHOWN])
                text = with_short_path(text, width - len(_YOURS) * (frame is innermost), palette)
                if text.cell_len > width and not line.message.strip(" ^~"):
                    continue  # once wrapped, these marks would point at nothing
                if line.place == self._shown.place:
                    text.stylize(palette.of(self._shown.role.value))
                elif summary:
                    text.stylize(palette.quiet)
                elif frame and line is frame.lines[0]:
                    text.stylize_before(palette.own_code)
                    if frame is innermost:
                        text = Text.assemble("→", text[1:], (_YOURS, palette.quiet))
                yield Row(text, line.place, 2)
