"""Paints a pane's lines as they are needed, and remembers the recent ones."""

from __future__ import annotations

from rich.text import Text
from textual.strip import Strip

from tlog.app.draw.cells import rule, strip_of
from tlog.app.draw.failures import verdict_text
from tlog.app.draw.gutter import Gutter, name_width
from tlog.app.draw.lines import LineStyle, Painted, Painter
from tlog.app.draw.theme import Palette
from tlog.app.draw.tracebacks import traceback_part
from tlog.app.model.options import Prefixes, Times
from tlog.app.model.pane import Pane
from tlog.app.model.workspace import Workspace
from tlog.index.index import IndexedLine
from tlog.labels.rows import STAMPED
from tlog.labels.times import elapsed
from tlog.signs import SIGN_OF

_KEPT = 600  # lines
_ROOM_FOR_TIMES = 110  # columns
_SAMPLE = 1 << 16  # rows in which to look for a time


class PaintCache:
    def __init__(self, workspace: Workspace, pane: Pane, palette: Palette) -> None:
        self.pane = pane
        self._workspace = workspace
        self._has_times = False
        self._height = 0
        self._occurrences = workspace.occurrences
        self._lines = pane.lines
        self._launches: dict[int, int] = {}  # by the position of each one's first line
        self._by_position: dict[int, Painted] = {}
        self._by_record: dict[object, Painted] = {}  # outlives snapshots
        self.painter = self._painter(80, palette)
        self.blank = strip_of(self.painter.gutter.blank(palette))

    def prepare(self, width: int, height: int, palette: Palette) -> None:
        painter, occurrences = self._painter(width, palette), self._workspace.occurrences
        if painter != self.painter:
            self._by_record.clear()
            self.blank = strip_of(painter.gutter.blank(palette))
        if (painter, height, occurrences) != (self.painter, self._height, self._occurrences):
            self.painter, self._height, self._occurrences = painter, height, occurrences
            self._by_position.clear()
            self.pane.fit(height, self._height_of)

    def painted(self, position: int) -> Painted:
        if self._lines is not self.pane.lines or len(self._by_position) > _KEPT:
            self._lines = self.pane.lines
            self._by_position.clear()
        if not self._by_position:
            self._launches = self._lines.launch_starts(self._occurrences.launches)
        if position not in self._by_position:
            self._by_position[position] = self._paint(position)
        return self._by_position[position]

    def heading(self, position: int) -> Strip | None:
        """The row above a launch's first line. Ask after `painted`."""
        number, verdict = self._launches.get(position), self._occurrences.verdict
        if not number or not verdict:
            return None
        palette, its = self.painter.palette, verdict.launches[number - 1].verdict
        style, outcome = palette.of("launch"), verdict_text(its, palette) if its else ""
        title = f"{SIGN_OF['launch']} Launch {number:,} of {len(verdict.launches):,}  ", style
        width = self.painter.width + self.painter.gutter.width + 1
        return strip_of(rule(Text.assemble(title, outcome), Text(), width, style))

    def _height_of(self, position: int) -> int:
        return len(self.painted(position).rows) + (position in self._launches)

    def _paint(self, position: int) -> Painted:
        record, fold = self._lines.record(position), self._lines.fold_at(position)
        style = self._style(record)
        key = record.place, len(record.raw), record.number, record.stream.name, record.inferred
        if len(self._by_record) > _KEPT:
            self._by_record.clear()
        if painted := None if fold else self._by_record.get((key, style)):
            return painted
        part = traceback_part(self._lines.view.index, record)
        painted = self.painter.paint(record, style._replace(part=part), fold)
        if not fold:
            self._by_record[key, style] = painted
        return painted

    def _style(self, record: IndexedLine) -> LineStyle:
        view, row, gap = self._lines.view, record.row, None
        if self.painter.gutter.shows_gaps and (time := record.time) is not None:
            before = view.time_at(view.position(row) - 1)
            gap = None if before is None else elapsed(before, time)
        matches, (_, _, context, collapsed) = self._workspace.filters.done, self.pane.filter
        found = self._occurrences.at.get(record.place)
        return LineStyle(
            role=found.role if found else None,
            whole=bool(found and found.is_whole),
            gap=gap,
            is_context=bool(context and matches and not matches.mask[row : row + 1].any()),
            summary=collapsed.summaries.get(row) if collapsed and not found else None,
        )

    def _painter(self, width: int, palette: Palette) -> Painter:
        workspace, options, lines = self._workspace, self._workspace.options, self.pane.lines
        index = lines.view.index
        if not self._has_times:
            self._has_times = bool((index.flags(0, min(len(index), _SAMPLE)) & STAMPED).any())
        has_room = width >= _ROOM_FOR_TIMES and options.prefixes is Prefixes.FOLDED
        times = options.times is not Times.IF_ROOM or (self._has_times and has_room)
        name = name_width(index.roster)
        if lines.folded is not None:
            name = max(name + 1, min(4 * name, 12) * (len(index.roster.ranks) > 1))
        elif len(workspace.panes) > 1 and len(self.pane.filter.rows.streams or ()) == 1:
            name *= bool(index.roster.inferred_ranks)  # else the title says it all
        gutter = Gutter.sized(
            name, len(index) * options.numbers, times, options.times is Times.GAPS
        )
        return Painter(
            workspace.snapshot.rules,
            palette,
            gutter,
            max(width - gutter.width, 4),
            options.wrap,
            options.prefixes,
            workspace.highlight,
            workspace.preview is not None,
        )
