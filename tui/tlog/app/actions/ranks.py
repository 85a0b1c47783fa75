"""Choosing which streams a pane shows."""

from __future__ import annotations

from tlog.app.actions.base import LogActions
from tlog.app.draw.ranks import rank_keys
from tlog.app.widgets.footer import Prompt
from tlog.errors import TlogError
from tlog.ranksets import format_ranks, parse_ranks


class RankActions(LogActions):
    def action_isolate_rank(self) -> None:
        pane = self.workspace.pane
        if pane.streams is not None and len(pane.streams) == 1:
            self.workspace.choose(pane.streams_before)
            pane.streams_before = None
        elif record := pane.record:
            pane.streams_before = pane.streams
            self.workspace.choose(frozenset([record.stream.key]))

    def action_step_rank(self, direction: int) -> None:
        """From several streams, the first step is to the one under the cursor."""
        streams = self.workspace.pane.streams
        keys = [stream.key for stream in self.workspace.snapshot.roster.streams]
        if streams is None or len(streams) > 1:
            self.action_isolate_rank()
        elif keys:
            (key,) = streams
            number = keys.index(key) + direction if key in keys else 0
            self.workspace.choose(frozenset([keys[number % len(keys)]]))

    def action_only_rank(self, rank: int) -> None:
        """Or all again, if that is the one shown."""
        streams = rank_keys([rank])
        self.workspace.choose(None if self.workspace.pane.streams == streams else streams)

    def action_ask_ranks(self) -> None:
        hint = "0,8-15, launcher, or nothing for all"
        self.ask(Prompt("Ranks ", self._choose_typed, hint, history=self.histories["ranks"]))

    def action_unlabelled(self) -> None:
        pane = self.workspace.pane
        if pane.streams is None:
            self.say("All lines are shown. Pick a rank with r, and U adds those of no rank.")
        else:
            pane.with_unlabelled = not pane.with_unlabelled

    def _choose_typed(self, text: str) -> None:
        workspace, roster, text = self.workspace, self.workspace.snapshot.roster, text.strip()
        if text in ("", "all"):
            return workspace.choose(None)
        if stream := roster.named(text):
            return workspace.choose(frozenset([stream.key]))
        try:
            ranks = parse_ranks(text)
        except TlogError:
            raise TlogError("write a set like 0,8-15") from None
        if not workspace.is_live and not workspace.is_reading:
            ranks &= frozenset(roster.ranks)
        if not ranks:
            known = format_ranks(roster.ranks, most=4)
            raise TlogError(f"the ranks are {known}" if known else "no line has a rank")
        return workspace.choose(rank_keys(ranks))
