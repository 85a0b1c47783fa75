"""The ranked failures. The window follows the one that the user is at."""

from __future__ import annotations

from rich.text import Text
from textual import events

from tlog.app.draw.cells import clipped, rule
from tlog.app.draw.failures import failure_rows
from tlog.app.draw.theme import BOLD
from tlog.app.model.workspace import Workspace
from tlog.app.widgets.panel import Panel
from tlog.diagnosis.verdict import Failure


class FailureList(Panel):
    _first = 0

    def draw(self, workspace: Workspace, width: int, room: int) -> int:
        every = workspace.occurrences.failures
        if not workspace.options.failures or not every or room < 2:
            return self.show([])
        height = min(room - 1, len(every))
        current = workspace.current.number if workspace.current else -1
        state = workspace.occurrences, current, width, height
        return self.show_for(state, lambda: self._lay_out(every, *state[1:]))

    def _lay_out(
        self, every: tuple[Failure, ...], current: int, width: int, height: int
    ) -> list[Text]:
        palette = self.palette
        if current >= 0:
            self._first = max(min(self._first, current), current - height + 1)
        self._first = max(min(self._first, len(every) - height), 0)
        shown = every[self._first : self._first + height]
        draw = failure_rows(every[:20] + shown, width - 2, palette)
        title = Text("Warnings" if every[0].survived else "Failures", BOLD)
        more = f"{len(every) - height:,} more · Tab next · o all" if len(every) > height else ""
        rows = [rule(title, Text(more, palette.quiet), width, palette.rule)]
        for number, failure in enumerate(shown, self._first):
            rows.append(clipped(Text("▶" if number == current else " ") + draw(failure), width))
        return rows

    async def on_click(self, event: events.Click) -> None:
        if event.y == 0:
            await self.run_action("screen.open_page('overview')")
            return
        await self.run_action(f"screen.to_failure({self._first + event.y - 1})")
        if event.chain > 1:
            await self.run_action("screen.open_line")

    async def on_mouse_scroll_down(self) -> None:
        await self.run_action("screen.step_failure(1)")

    async def on_mouse_scroll_up(self) -> None:
        await self.run_action("screen.step_failure(-1)")
