"""Two ranks side by side, where they differ, and what they all say alike."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from tlog.app.actions.base import LogActions
from tlog.app.background import is_cancelled
from tlog.app.draw.ranks import STATES, rank_states
from tlog.app.model.pane import Pane
from tlog.app.model.workspace import Comparison, Workspace
from tlog.ranks.roster import Stream, StreamKey

if TYPE_CHECKING:  # slow to import, and seldom needed
    from tlog.compare.diff import Diff, RankPair

_TOO_FEW = "It takes two ranks to compare, and this log doesn't tell two apart."


class ComparingActions(LogActions):
    def action_split(self) -> None:
        workspace = self.workspace
        if len(workspace.panes) > 1:
            workspace.unsplit()
        elif len(streams := _candidates(workspace)) < 2:
            self.say(_TOO_FEW)
        else:
            left = _suspect(workspace, streams)
            _split(workspace, left, _healthiest(workspace, [s for s in streams if s is not left]))

    def action_fold(self) -> None:
        self.workspace.folded = not self.workspace.folded
        self.workspace.has_moved = True

    def action_diff(self) -> None:
        """First go to where the panes part ways, then to each next difference."""
        workspace = self.workspace
        if workspace.comparison:
            _next_difference(workspace, workspace.comparison.diff)
        elif len(workspace.panes) > 1:
            self._diff_panes()
        elif len(workspace.snapshot.roster.comparable()) < 2:
            self.say(_TOO_FEW)
        else:
            self._find_odd_one()

    def _find_odd_one(self) -> None:
        from tlog.compare.diff import odd_one_out

        workspace, snapshot = self.workspace, self.workspace.snapshot
        blamed = snapshot.verdict.blamed if snapshot.verdict else ()

        def found(pair: RankPair | None) -> None:
            if pair:
                if len(workspace.panes) == 1:
                    _split(workspace, pair.odd, pair.peer)
                self._diff_panes()

        work = partial(odd_one_out, snapshot.index, blamed, is_cancelled)
        self.start_task("Looking for the odd rank out", work, found)

    def _diff_panes(self) -> None:
        from tlog.compare.diff import diff

        workspace = self.workspace
        left, right = (pane.lines.view for pane in workspace.panes)
        filters = [pane.filter for pane in workspace.panes]

        def found(result: Diff) -> None:
            if filters != [pane.filter for pane in workspace.panes]:
                return
            workspace.comparison = Comparison(result, filters)
            if result.parting_number is None:
                self.say("They say the same, times and other variable parts aside.")
            else:
                _show_difference(workspace, result, result.parting_number, "They part ways here.")

        self.start_task("Comparing", lambda: diff(left, right, is_cancelled), found)


def _candidates(workspace: Workspace) -> list[Stream]:
    roster = workspace.snapshot.roster
    return streams if len(streams := roster.comparable()) > 1 else list(roster.streams)


def _suspect(workspace: Workspace, streams: list[Stream]) -> Stream:
    """The rank that the user picked, or else the guilty one, or else the cursor's."""
    verdict, pane = workspace.snapshot.verdict, workspace.pane
    names = list(pane.streams) if pane.streams and len(pane.streams) == 1 else []
    names += [StreamKey(rank) for rank in verdict.blamed[:1]] if verdict else []
    names += [record.stream.key] if (record := pane.record) else []
    by_name = {stream.key: stream for stream in streams}
    return next((by_name[name] for name in names if name in by_name), streams[0])


def _healthiest(workspace: Workspace, streams: list[Stream]) -> Stream:
    """Of equals, not rank 0, which logs more than the others."""
    states = {StreamKey(n): STATES.index(x) for n, x in rank_states(workspace.snapshot).items()}
    return min(streams, key=lambda stream: (states.get(stream.key, 0), stream.rank == 0))


def _split(workspace: Workspace, left: Stream, right: Stream) -> None:
    first = workspace.pane
    second = Pane(workspace.screen, first.lines.view.index, frozenset([right.key]))
    second.streams_before = first.streams_before = first.streams
    second.viewport.height, second.seen = first.viewport.height, first.seen
    first.streams = frozenset([left.key])
    workspace.panes, workspace.has_moved = [first, second], True
    workspace.sync()
    workspace.align()


def _next_difference(workspace: Workspace, result: Diff) -> None:
    record, side = workspace.pane.record, workspace.panes.index(workspace.pane)
    if record and len(result.hunks):
        position = result.views[side].position(record.row)
        number = int(result.hunks[:, 2 * side].searchsorted(position, "right"))
        _show_difference(workspace, result, number % len(result.hunks))


def _show_difference(workspace: Workspace, result: Diff, number: int, lead: str = "") -> None:
    hunk = result.hunk(number)
    with workspace.jumping():
        for pane, view, lines in zip(workspace.panes, result.views, hunk, strict=True):
            if len(view):
                row = view.row(min(lines.start, len(view) - 1))
                pane.go(pane.lines.position(row), pane.viewport.height // 3)
        workspace.pane = workspace.panes[0 if hunk.left else 1]
    which = f"Difference {number + 1:,} of {len(result.hunks):,}"
    workspace.say(f"{lead} {which}; D goes to the next.".lstrip())
