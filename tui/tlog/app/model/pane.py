"""One window on the run: which streams it shows, and the user's place in them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from textual.screen import Screen

from tlog.app.background import RepeatedWork
from tlog.app.model.collapsing import Collapsed
from tlog.app.model.pane_lines import PaneLines
from tlog.app.model.search import SearchResult, Term
from tlog.app.model.viewport import Viewport
from tlog.columns import Array
from tlog.index.index import Index, IndexedLine
from tlog.index.selector import ContextRows
from tlog.index.view import Filter, View, select
from tlog.labels.levels import Level
from tlog.labels.rows import Place
from tlog.ranks.roster import Roster, StreamKey, StreamKind

Streams = frozenset[StreamKey] | None  # None for all


class PaneFilter(NamedTuple):
    """All that decides which rows are shown."""

    rows: Filter
    terms: tuple[Term, ...] = ()
    context: int = 0
    collapsed: Collapsed | None = None


class Pane:
    """The place is that of the last line the user chose, so filters can come and go over it."""

    def __init__(self, screen: Screen[Any], index: Index, streams: Streams = None) -> None:
        self.streams = streams
        self.streams_before: Streams = None
        self.with_unlabelled = False
        self.filter = PaneFilter(Filter())
        self.lines = PaneLines(View(index))
        self.viewport = Viewport()
        self.viewport.count = len(self.lines)
        self.place: Place | None = None
        self.selected_from: Place | None = None
        self.after_gaps: Array = np.zeros(0, np.uint32)  # with context, the first row of each group
        self.column = 0
        self.following = False
        self.seen: int | None = None  # rows of the index when the user was last at its end
        self.seek_hit = False  # scroll sideways to the cursor's search hit, when next drawn
        self._view = self.lines.view  # ahead of that of the lines, while that is being folded
        self._row = 0  # of the window, where the cursor should be
        self.folding = RepeatedWork(screen)
        self._hits: tuple[SearchResult, PaneLines, Array] | None = None

    @property
    def record(self) -> IndexedLine | None:
        return self.lines.record(self.viewport.cursor) if len(self.lines) else None

    @property
    def is_folding(self) -> bool:
        return self.folding.worker is not None and self.lines.folded is None

    @property
    def new_lines(self) -> int:
        if self.seen is None or self.following:
            return 0
        return max(len(self._view) - self._view.position(self.seen), 0)

    @property
    def selection(self) -> range:
        if self.selected_from is None:
            return range(0)
        ends = self.lines.position_of(self.selected_from), self.viewport.cursor
        return range(min(ends), max(ends) + 1)

    def hits(self, found: SearchResult) -> Array:
        """For each line, whether it holds a search hit. It may stop short of the end."""
        if not self._hits or self._hits[:2] != (found, self.lines):
            self._hits = found, self.lines, self.lines.gather(found.within(self.lines.view))
        return self._hits[2]

    def update(
        self,
        index: Index,
        level: Level,
        matches: SearchResult | None,
        context: int,
        collapsed: Collapsed | None,
        folded: bool,
    ) -> None:
        terms = matches.terms if matches else ()
        context *= any(term.wanted for term in terms)
        wanted = PaneFilter(Filter(self._keys(index.roster), level), terms, context, collapsed)
        is_new = wanted != self.filter
        if is_new or index is not self._view.index:
            self.filter = wanted
            self._view = self._select(index, matches, is_new)
        if is_new or not folded:
            self.folding.cancel()
        is_stale = self.lines.view is not self._view
        if is_new or (not folded if self.lines.folded is not None else is_stale):
            self._show(PaneLines(self._view))
        if folded:
            self.folding.run(self._view, partial(PaneLines.folding, self._view), self._show)

    def fit(self, height: int, rows_of: Callable[[int], int]) -> None:
        """The window's size has changed, or the way that lines are drawn."""
        self.viewport.height, self.viewport.rows_of = max(height, 1), rows_of
        self._put(self.viewport.cursor)

    @contextmanager
    def moving(self) -> Iterator[Viewport]:
        """For the user's own moves, which set the place and stop the following."""
        yield self.viewport
        self._note_place()
        self._row = self.viewport.cursor_row

    def go(self, position: int, row: int | None = None) -> None:
        """By default a line that is in sight stays where it is, and another goes mid-window."""
        if row is None:
            shown = [each.position for each in self.viewport.rows()]
            row = shown.index(position) if position in shown else self.viewport.height // 2
        self._row = row
        self.viewport.put(position, row)
        self._note_place()

    def go_to_place(self, place: Place, row: int | None = None) -> None:
        self.go(self.lines.position_of(place), row)
        self.place = place

    def follow(self) -> None:
        self.following = True
        self._put(0)

    def _select(self, index: Index, matches: SearchResult | None, is_new: bool) -> View:
        wanted, _, context, collapsed = self.filter
        among = (matches.allowed if context else matches.mask) if matches else None
        if collapsed:
            among = collapsed.shown(index) if among is None else collapsed.shown(index) & among
        if matches and context:
            candidates = select(index, wanted, 0, among)
            rows, after_gap = ContextRows(context).around(candidates, matches.mask[candidates])
            self.after_gaps = rows[after_gap]
            return View(index, rows)
        return View.of(index, wanted, among) if is_new else self._view.grown(index, wanted, among)

    def _note_place(self) -> None:
        if self.following and self.seen is not None:
            self.seen = len(self._view.index)
        self.following = False
        if record := self.record:
            self.place = record.place

    def _show(self, lines: PaneLines) -> None:
        position = lines.position_of(self.place) if self.place else 0
        grew = position == self.viewport.cursor and len(lines) >= len(self.lines)
        top, viewport = self.viewport.top, self.viewport
        self.lines, viewport.count = lines, len(lines)
        self._put(position)
        if grew and not self.following and top.position == position and top.part:
            viewport.scroll(top.part)  # part of the way through a tall line

    def _put(self, position: int) -> None:
        if self.following:
            self.viewport.to_end()
        else:
            self.viewport.put(position, self._row)

    def _keys(self, roster: Roster) -> Streams:
        """Lines of no known rank count as around a rank if they share its file and its host."""
        if self.streams is None or not self.with_unlabelled:
            return self.streams
        chosen = [stream for key in self.streams if (stream := roster.find(key))]
        sources = {last.source for stream in chosen for last in stream.lasts}
        hosts = {stream.host for stream in chosen}
        return self.streams | {
            stream.key
            for stream in roster.streams[len(roster.ranks) :]
            if stream.kind is not StreamKind.LAUNCHER
            and (stream.host is None or None in hosts or stream.host in hosts)
            and any(last.source in sources for last in stream.lasts)
        }
