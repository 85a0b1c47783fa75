"""Everything that the log screen shows. Actions change it, and `sync` works out what follows."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from textual.screen import Screen

from tlog.app.background import RepeatedWork, is_cancelled
from tlog.app.model.answer import place_of_answer
from tlog.app.model.collapsing import Collapsed, collapse
from tlog.app.model.occurrences import Occurrences, RankedOccurrence
from tlog.app.model.options import DisplayOptions
from tlog.app.model.pane import Pane, PaneFilter, Streams
from tlog.app.model.search import BackgroundSearch, RowTest, Term
from tlog.app.model.viewport import Viewport
from tlog.errors import TlogError
from tlog.index.index import Index
from tlog.index.search import SearchPattern
from tlog.labels.levels import Level
from tlog.labels.rows import Place
from tlog.ranks.roster import StreamKey
from tlog.run import Snapshot

if TYPE_CHECKING:
    from tlog.attach.session import LiveStacks
    from tlog.compare.against import GoodRunComparison
    from tlog.compare.diff import Diff
    from tlog.sources.slurm import SlurmJob


class Comparison(NamedTuple):
    diff: Diff
    filters: list[PaneFilter]


class TakenStacks(NamedTuple):
    live: LiveStacks
    clock: str

    def applied_to(self, snapshot: Snapshot) -> Snapshot:
        from tlog.attach.of_run import with_live_stacks  # slow to import

        return with_live_stacks(snapshot, self.live)


@dataclass(frozen=True)
class ViewRequest:
    """What the command line asks for."""

    sources: Sequence[str] = ()  # under which marks are saved
    follow: bool = False
    ranks: frozenset[int] | None = None
    against: GoodRunComparison | None = None
    ssh_command: str | None = None
    slurm_job: SlurmJob | None = None
    pipe_is_open: Callable[[], bool] = bool
    start_at: Place | tuple[str, int] | None = None  # or a file and line, instead of the cause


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
        self.stacks: TakenStacks | None = None
        self.notice = ""  # of saved marks that are lost, until the next key
        self.notices_read = 0
        self.advice_read = False
        self.has_moved = False
        self._collapsed: Collapsed | None = None
        self._collapsing = RepeatedWork(screen)
        self._without_stacks = snapshot
        self._stacks_hold_for: object = None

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

    @property
    def answer(self) -> Place | None:
        return place_of_answer(self.snapshot)

    def receive(self, snapshot: Snapshot, occurrences: Occurrences) -> None:
        if occurrences is not self.occurrences and self.current:
            self.current = occurrences.at.get(self.current.place)
        if self.stacks and self._stacks_hold_for != _progress(snapshot, self.stacks):
            self.stacks = None
        self._without_stacks, self.occurrences = snapshot, occurrences
        self.snapshot = self.stacks.applied_to(snapshot) if self.stacks else snapshot
        self.sync()
        for pane in self.panes:
            if pane.seen is None and self.is_live and snapshot.caught_up:
                pane.seen = len(snapshot.index)

    def keep_stacks(self, stacks: TakenStacks) -> None:
        """They stay in the verdict until the job moves on."""
        snapshot = self._without_stacks
        self.stacks, self._stacks_hold_for = stacks, _progress(snapshot, stacks)
        self.receive(snapshot, copy(self.occurrences))  # a new one has the panels drawn again

    def go_to_line(self, file: str | None, number: int, lifts_filters: bool = False) -> None:
        """By default, in the cursor's file."""
        index, here = self.pane.lines.view.index, self.pane.record
        source = _source(index, file) if file else here.place.source if here else 0
        record = index.line(index.row_of_line(source, number))
        if lifts_filters:
            self.reveal(record.place)
        else:
            self.jump(self.pane.lines.position(record.row))
        if (record.number or 0) < number:
            so_far = " so far" * (self.is_reading or self.is_live)
            self.say(f"The last line{so_far} is {record.number or 0:,}.")
        elif not self.pane.lines.shows(record.place):
            self.say(f"Line {number:,} is hidden; this is the nearest.")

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

    def jump(self, position: int, row: int | None = None) -> None:
        with self.jumping():
            self.pane.go(position, row)
        self.align()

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


def _progress(snapshot: Snapshot, stacks: TakenStacks) -> object:
    """It changes when the job moves on: with its last step, or else with a line of a stuck rank."""
    if snapshot.verdict and (last := snapshot.verdict.progress.last):
        return last.line.place
    hang = stacks.live.dumps.hang
    stuck = [each.lines for each in snapshot.roster.streams if hang and each.rank in hang.ranks]
    return stuck or snapshot.roster.lines


def _source(index: Index, name: str) -> int:
    """The log of that name, or else the one that ends in it."""
    names = [os.path.normpath(log.name) for log in index.logs]
    name = os.path.normpath(name)
    found = {name} if name in names else {each for each in names if each.endswith(name)}
    if len(found) != 1:
        raise TlogError(f"{'several files end' if found else 'no file ends'} in that name")
    return max(number for number, each in enumerate(names) if each in found)
