"""Everything that the log screen shows. Actions change it, and `sync` works out what follows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from textual.screen import Screen

from tlog.app.background import RepeatedWork, is_cancelled
from tlog.app.model.collapsing import Collapsed, collapse
from tlog.app.model.occurrences import Occurrences, RankedOccurrence
from tlog.app.model.options import DisplayOptions
from tlog.app.model.pane import Pane, PaneFilter, Streams
from tlog.app.model.search import BackgroundSearch, RowTest, Term
from tlog.app.model.viewport import Viewport
from tlog.index.search import SearchPattern
from tlog.labels.levels import Level
from tlog.labels.rows import Place
from tlog.ranks.roster import StreamKey
from tlog.rules import Role
from tlog.run import Snapshot

if TYPE_CHECKING:
    from tlog.compare.against import GoodRunComparison
    from tlog.compare.diff import Diff
    from tlog.sources.slurm import SlurmJob


class Comparison(NamedTuple):
    diff: Diff
    filters: list[PaneFilter]


@dataclass(frozen=True)
class ViewRequest:
    """What the command line asks for, besides the sources."""

    follow: bool = False
    ranks: frozenset[int] | None = None
    against: GoodRunComparison | None = None
    ssh_command: str | None = None
    slurm_job: SlurmJob | None = None
    pipe_is_open: Callable[[], bool] = bool
    start_at: Place | None = None  # instead of the cause


class Workspace:
    def __init__(
        self,
        screen: Screen[Any],
        say: Callable[[str], None],
        snapshot: Snapshot,
        request: ViewRequest,
    ) -> None:
        self.screen = screen
        self.say = say
        self.snapshot = snapshot
        self.occurrences = Occurrences(None, None)
        self.options = DisplayOptions()
        self.request = request
        streams = None if request.ranks is None else frozenset(map(StreamKey, request.ranks))
        self.panes = [Pane(screen, snapshot.index, streams)]
        self.pane = self.panes[0]
        self.pane.following = request.follow
        self.level = Level.NONE
        self.folded = False
        self.collapses = False
        self.context = 0  # lines around a filter's hits
        self.filters = BackgroundSearch(screen)
        self.against: Term | None = None  # the filter that leaves out what a good run also says
        if request.against:
            new_rows = partial(request.against.new_rows, cancelled=is_cancelled)
            self.against = Term(RowTest("not in the good run", new_rows))
            self.filters.want((self.against,))
        self.search = BackgroundSearch(screen)
        self.preview: SearchPattern | None = None  # what is being typed
        self.comparison: Comparison | None = None
        self.current: RankedOccurrence | None = None  # the one last gone to
        self.marks: dict[str, Place] = {}  # by letter; `'` is where the last jump started
        self.pending: Callable[[], bool] | None = None  # tried at each sync, until it succeeds
        self.trouble = ""  # what ended the reading early
        self.notices_read = 0
        self.advice_read = False
        self.has_moved = False
        self._collapsed: Collapsed | None = None
        self._collapsing = RepeatedWork(screen)
        self._had_verdict = False

    @property
    def is_live(self) -> bool:
        return self.request.follow and not self.snapshot.ended and not self.trouble

    @property
    def is_reading(self) -> bool:
        return not self.snapshot.caught_up and not self.trouble

    @property
    def highlight(self) -> SearchPattern | None:
        sought = self.search.terms[0].pattern if self.search.terms else None
        return self.preview or (sought if isinstance(sought, SearchPattern) else None)

    def receive(self, snapshot: Snapshot, occurrences: Occurrences) -> None:
        known = {failure.signature for failure in self.occurrences.failures if not failure.survived}
        if occurrences is not self.occurrences and self.current:
            self.current = occurrences.at.get(self.current.place)
        if snapshot.stall and not self.snapshot.stall and self.is_live and self._had_verdict:
            self.screen.app.bell()
        self.snapshot, self.occurrences = snapshot, occurrences
        self.sync()
        if not (verdict := snapshot.verdict):
            return
        is_first, self._had_verdict = not self._had_verdict, True
        for pane in self.panes:
            if pane.seen is None and self.is_live:
                pane.seen = len(snapshot.index)
        news = [failure for failure in verdict.failures if failure.signature not in known]
        if news and not is_first and not known:
            self.screen.app.bell()
        if snapshot.ended and not self.has_moved and self.request.start_at:
            self.reveal(self.request.start_at)
        elif snapshot.ended and not self.has_moved:
            shown = (each for each in occurrences.all if self.pane.lines.shows(each.place))
            if verdict.failures and (answer := next(shown, None)):  # chosen ranks stay as they are
                self.say("")
                self.visit(answer)
            elif is_first:
                self.pane.go(0)
        elif news and is_first:
            self.say("The job has failed. c goes to the cause.")
        elif news and (not known or news[0].role is Role.CAUSE):
            self.say(f"New failure: {news[0].title}. c goes to the cause.")

    def sync(self) -> None:
        self.filters.catch_up(self.snapshot.index)
        matches = self.filters.done
        index = matches.index if matches else self.snapshot.index
        collapsed = self._keep_collapsing() if self.collapses else None
        if collapsed and collapsed.epoch != index.epoch:
            collapsed = None
        for pane in self.panes:
            pane.update(index, self.level, matches, self.context, collapsed, self.folded)
        self.search.catch_up(index)
        if self.comparison and (
            self.comparison.filters != [pane.filter for pane in self.panes]
            or self.comparison.diff.views[0].index.epoch != index.epoch
        ):
            self.comparison = None
        if self.pending and self.pending():
            self.pending = None

    def choose(self, streams: Streams) -> None:
        pane = self.pane
        if pane.place is None and not pane.following and (record := pane.record):
            pane.place = record.place
        pane.streams, self.has_moved = streams, True

    def unsplit(self) -> None:
        for pane in self.panes:
            pane.folding.cancel()
        self.panes = [self.pane]
        self.pane.streams, self.pane.streams_before = self.pane.streams_before, None

    def move(self, change: Callable[[Viewport], None]) -> None:
        with self.pane.moving() as viewport:
            change(viewport)
        self.has_moved, self.pending = True, None
        self.align()

    @contextmanager
    def jumping(self) -> Iterator[None]:
        """Around a move from which `''` comes back."""
        before = self.pane.record
        yield
        if before and (after := self.pane.record) and after.place != before.place:
            self.marks["'"] = before.place
        self.has_moved, self.pending = True, None

    def visit(self, occurrence: RankedOccurrence) -> None:
        self.current = occurrence
        self.reveal(occurrence.place)

    def reveal(self, place: Place) -> None:
        """Go to a line, and lift the filters that hide it."""
        with self.jumping():
            showing = [pane for pane in (self.pane, *self.panes) if pane.lines.shows(place)]
            pane = self.pane = showing[0] if showing else self.pane
            if not showing:
                line = self.snapshot.index.line_at(place)
                if pane.streams is not None and line.stream.key not in pane.streams:
                    pane.streams = frozenset([line.stream.key])
                if self._collapsed and line.row in self._collapsed.hidden:
                    self.collapses = False
                self.sync()
            if not pane.lines.shows(place):
                self.level = Level.NONE
                self.filters.want(())
                self.say("Filters cleared, to show this line.")
                self.sync()
            pane.column = 0
            # Low in the window, since an error ends its traceback.
            pane.go_to_place(place, pane.viewport.height * 2 // 3)
        self.align()

    def align(self) -> None:
        """Bring the other pane to the moment that this one is at."""
        ours = self.pane
        for side, other in enumerate(self.panes):
            if other is ours or not len(ours.lines) or not len(other.lines):
                continue
            other.column = ours.column
            if ours.following:
                other.follow()
                continue
            facing = self._facing(ours.lines.row(ours.viewport.cursor), side)
            other.go(other.lines.position(facing), ours.viewport.cursor_row)

    def _facing(self, row: int, side: int) -> int:
        """The row on a side that goes with one on the other."""
        if self.comparison:
            diff = self.comparison.diff
            view, theirs = diff.views[side], diff.views[1 - side]
            if len(view) and (at := theirs.position(row)) < len(theirs):
                return view.row(min(diff.across(at, 1 - side), len(view) - 1))
        view, theirs = self.panes[side].lines.view, self.panes[1 - side].lines.view
        return view.row(view.beside(theirs, theirs.position(row)))

    def _keep_collapsing(self) -> Collapsed | None:
        def finish(collapsed: Collapsed) -> None:
            self._collapsed = self._collapsed if collapsed == self._collapsed else collapsed

        subject = self.occurrences, self.snapshot.index
        self._collapsing.run(subject, partial(collapse, *subject, self.snapshot.rules), finish)
        return self._collapsed
