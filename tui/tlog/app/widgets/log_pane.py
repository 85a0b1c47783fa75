"""The log itself. Only the lines in the window are ever read or drawn.

Textual's Log and RichLog keep every line in memory, and a ScrollView must know the height of all
its rows, which for wrapped lines means reading the whole log.
"""

from __future__ import annotations

from contextlib import nullcontext
from itertools import zip_longest

import numpy as np
from rich.segment import Segment
from rich.text import Text
from textual import events, on
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tlog.app.draw.cache import PaintCache
from tlog.app.draw.cells import strip_of, wrapped
from tlog.app.draw.pane_edges import cells_of, cells_with, pane_title, scrollbar
from tlog.app.draw.ranks import describe
from tlog.app.draw.theme import PLAIN, palette_of
from tlog.app.model.pane import Pane
from tlog.app.model.viewport import WindowRow
from tlog.app.model.workspace import Workspace
from tlog.columns import Array
from tlog.ranksets import format_ranks
from tlog.signs import SIGN_OF

_WHEEL: dict[type, int] = {events.MouseScrollDown: 1, events.MouseScrollUp: -1}
_WHEEL |= {events.MouseScrollRight: 1, events.MouseScrollLeft: -1}
_WHEEL_ROWS = 3


class LogPane(Widget):
    ALLOW_SELECT = False  # it selects whole lines, as the log has them
    workspace: Workspace  # once it has been drawn

    def __init__(self, side: int) -> None:
        super().__init__()
        self.display = False
        self._side = side
        self._cache: PaintCache | None = None
        self._window: list[WindowRow] = []
        self._strips: list[Strip] = []
        self._style = PLAIN
        self._dragging: str | None = None

    @property
    def _pane(self) -> Pane:
        return self.workspace.panes[min(self._side, len(self.workspace.panes) - 1)]

    def draw(self, workspace: Workspace, width: int, height: int) -> None:
        self.workspace, palette = workspace, palette_of(self.app)
        if self.display != (is_shown := width > 0 and height > 1):
            self.display = is_shown
        if not is_shown:
            return
        pane = self._pane
        if not self._cache or self._cache.pane is not pane:
            self._cache = PaintCache(workspace, pane, palette)
        self.styles.width = width
        self._cache.prepare(width - 2, height - 1, palette)
        self._window = list(pane.viewport.rows())
        rows = self._lines(self._cache) if self._window else self._empty(width - 1)
        rows += [Strip([])] * (height - 1 - len(rows))
        bar = scrollbar(pane.viewport, palette, self._scrollbar_signs())
        before, self._strips = self._strips, [strip_of(pane_title(workspace, pane, width, palette))]
        for row, cell in zip(rows, bar, strict=False):
            self._strips.append(Strip([*row.adjust_cell_length(width - 1), cell], width))
        pairs = enumerate(zip_longest(before, self._strips, fillvalue=Strip([])))
        if changed := [Region(0, y, width, 1) for y, (old, new) in pairs if list(old) != list(new)]:
            self.refresh(*changed)

    def render_lines(self, crop: Region) -> list[Strip]:
        self._style = self.rich_style  # too slow to work out for each row
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        row = self._strips[y] if y < len(self._strips) else Strip([])
        return row.apply_style(self._style).adjust_cell_length(self.size.width, self._style)

    def _lines(self, cache: PaintCache) -> list[Strip]:
        pane, palette = self._pane, palette_of(self.app)
        cursor, selection, width = pane.viewport.cursor, pane.selection, cache.painter.width
        longest = max(cache.painted(row.position).rows[0].cell_length for row in self._window)
        if pane.seek_hit and (hit := cache.painted(cursor).hit):
            start, end = hit
            if not pane.column <= start < end < pane.column + width:
                pane.column = 0 if end < width else max(start - width // 3, 0)
        pane.seek_hit = False
        widest = max(longest - width + 1, 0)
        if len(self.workspace.panes) == 1:
            pane.column = min(pane.column, widest)
        marks = self.workspace.marks.items()
        shown = ((key, place) for key, place in marks if key.isalpha() and pane.lines.shows(place))
        letters = {pane.lines.position_of(place): key for key, place in shown}
        rows = []
        for position, part in self._window:
            painted = cache.painted(position)
            if heading := cache.heading(position):
                part -= 1
                if part < 0:
                    rows.append(heading)
                    continue
            text = painted.rows[part]
            column = 0 if len(painted.rows) > 1 or cache.painter.wrap else pane.column
            if text.cell_length > column + width:
                text = Strip([*text.crop(column, column + width - 1), Segment("›", palette.quiet)])
            else:
                text = text.crop(column, column + width).adjust_cell_length(width)
            gutter = cache.blank if part else painted.gutter
            row = Strip([Segment(" " if part else self._sign(position, letters)), *gutter, *text])
            if position in selection:
                row = row.apply_style(palette.selected)
            elif position == cursor and pane is self.workspace.pane:
                row = row.apply_style(palette.cursor)
            rows.append(row)
        return rows

    def _sign(self, position: int, letters: dict[int, str]) -> str:
        pane, comparison = self._pane, self.workspace.comparison
        if position == pane.viewport.cursor:
            return "▶" if pane is self.workspace.pane else "▷"
        if position in letters:
            return letters[position]
        if pane.filter.context and pane.lines.row(position) in pane.after_gaps:
            return SIGN_OF["gap"]
        if self.workspace.is_reading and pane.lines.row(position) == pane.lines.view.index.settled:
            return SIGN_OF["unread"]
        if comparison:
            view = comparison.diff.views[self._side]
            at = view.position(pane.lines.row(position))
            if at < len(view) and comparison.diff.differs(at, self._side):
                return SIGN_OF["differs"]
        return " "

    def _empty(self, width: int) -> list[Strip]:
        workspace, pane, roster = self.workspace, self._pane, self.workspace.snapshot.roster
        if not len(workspace.snapshot.index):
            waits = workspace.is_live or workspace.is_reading
            text = "Waiting for the first line…" if waits else "This log is empty."
        elif pane.streams and not any(stream.key in pane.streams for stream in roster.streams):
            known = format_ranks(roster.ranks, most=6)
            text = f"No line from {describe(pane.streams, workspace.snapshot.roster)}. "
            text += f"The log has ranks {known}." if known else "No line has a rank."
            text += " Esc shows all."
        else:
            text = "No line passes these filters. Esc lifts the last one."
        rows = [Text(), *(Text("  ") + row for row in wrapped(Text(text), width - 4))]
        return [strip_of(row) for row in rows]

    def _scrollbar_signs(self) -> dict[str, Array]:
        """The cells of each sign, the least important first."""
        workspace, pane = self.workspace, self._pane
        lines, height, occurrences = pane.lines, pane.viewport.height, workspace.occurrences
        signs = {}
        if occurrences.epoch == lines.view.index.epoch:
            later = np.array([at for at in lines.launch_starts(occurrences.launches) if at], int)
            signs["launch"] = cells_of(later, len(lines), height)
            for word, rows in occurrences.rows.items():
                signs[word] = cells_of(lines.positions(rows), len(lines), height)
        if workspace.search.done and not workspace.search.is_new:
            signs["hit"] = cells_with(pane.hits(workspace.search.done), len(lines), height)
        return dict(sorted(signs.items(), key=lambda each: each[0] == "cause"))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.workspace.pane, self._pane.selected_from = self._pane, None
        self._dragging = "bar" if event.x == self.size.width - 1 else "lines"
        self.capture_mouse()
        with self.workspace.jumping() if self._dragging == "bar" else nullcontext():
            self._drag_to(event.y - 1)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if not self._dragging:
            return
        start = self._pane.place
        self._drag_to(event.y - 1)
        if self._dragging == "lines" and self._pane.place != start:
            self._pane.selected_from = self._pane.selected_from or start

    def on_mouse_up(self) -> None:
        self._dragging = None
        self.release_mouse()

    async def on_click(self, event: events.Click) -> None:
        if event.chain == 2 and event.x < self.size.width - 1:
            await self.run_action("screen.open_line")

    @on(events.MouseEvent)
    async def turn_wheel(self, event: events.MouseEvent) -> None:
        if direction := _WHEEL.get(type(event)):
            self.workspace.pane = self._pane
            if event.shift or isinstance(event, events.MouseScrollLeft | events.MouseScrollRight):
                await self.run_action(f"screen.sideways({direction})")
            elif not (self._pane.following and direction > 0):
                self.workspace.move(lambda viewport: viewport.scroll(direction * _WHEEL_ROWS))

    def _drag_to(self, y: int) -> None:
        last_row = self._pane.viewport.height - 1
        if self._dragging == "bar":
            position = (len(self._pane.lines) - 1) * y // max(last_row, 1)
            self.workspace.move(lambda viewport: viewport.put(position, last_row // 2))
        elif 0 <= y < len(self._window):
            position = self._window[y].position
            self.workspace.move(lambda viewport: viewport.point(position))
        elif self._pane.selected_from:
            self.workspace.move(lambda viewport: viewport.step(-1 if y < 0 else 1))
