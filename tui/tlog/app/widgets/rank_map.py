"""Every rank's state at a glance. With many ranks, a sign stands for the worst of several."""

from __future__ import annotations

from itertools import count

import numpy as np
from rich.style import Style
from rich.text import Text
from textual import events

from tlog.app.draw.cells import rule
from tlog.app.draw.ranks import STATES, rank_states
from tlog.app.draw.theme import BOLD
from tlog.app.model.workspace import Workspace
from tlog.app.widgets.panel import Panel
from tlog.ranksets import format_ranks
from tlog.signs import SIGN_OF

_SHOWN = Style(reverse=True)
_FEW = 32  # ranks that each get their number


class RankMap(Panel):
    """Its legend is never left out. With no room for the signs, the legend is the map."""

    _targets: dict[tuple[int, int], int]  # the rank at each clickable cell

    def draw(self, workspace: Workspace, width: int, room: int) -> int:
        roster, stall = workspace.snapshot.roster, workspace.snapshot.stall
        if not workspace.options.rank_map or room < 1:
            return self.show([])
        quiet, chosen = (
            stall and (stall.ranks, stall.first_quiet),
            [p.streams for p in workspace.panes],
        )
        news = roster.ranks, roster.inferred_ranks, workspace.occurrences, quiet, chosen
        return self.show_for((news, width, room), lambda: self._lay_out(workspace, width, room))

    async def on_click(self, event: events.Click) -> None:
        rank = self._targets.get((event.x, event.y))
        action = "open_page('rank_table')" if rank is None else f"only_rank({rank})"
        await self.run_action(f"screen.{action}")

    def _lay_out(self, workspace: Workspace, width: int, room: int) -> list[Text]:
        roster, states = workspace.snapshot.roster, rank_states(workspace.snapshot)
        if not (ranks := sorted({*roster.ranks, *states})):
            return []
        self._ranks, self._targets = np.array(ranks), {}
        self._severity = np.array([STATES.index(states.get(rank, "fine")) for rank in ranks])
        shown = (key.rank for pane in workspace.panes for key in pane.streams or ())
        self._is_shown = np.isin(ranks, [rank for rank in shown if rank is not None])
        style, title = self.palette.rule, Text.assemble(("Ranks", BOLD))
        if len(ranks) <= _FEW:
            named, legend = title.copy(), self._legend(counts=False)
            for number in range(len(ranks)):
                sign, its_style, rank = self._sign(slice(number, number + 1))
                start, inferred = (
                    len(named) + 3,
                    SIGN_OF["inferred"] * (rank in roster.inferred_ranks),
                )
                named.append(" ").append(f"{inferred}{rank}{sign}", its_style)
                self._targets |= {(x, 0): rank for x in range(start, len(named) + 2)}
            if named.cell_len + legend.cell_len + 7 <= width:
                return [rule(named, legend, width, style)]
            self._targets = {}
        rows, each = self._grid(width, room - 1) if room > 1 else ([], 1)
        title.append(f", the worst of each {each}" * (each > 1), self.palette.quiet)
        return [rule(title, self._legend(counts=True), width, style), *rows]

    def _grid(self, width: int, height: int) -> tuple[list[Text], int]:
        """Groups of signs, each led by its first rank."""
        ranks, digits = self._ranks, len(str(self._ranks[-1]))
        each, group, across = next(
            (1 << power, group, across)
            for power in count()
            for group in (8, 16, 32, 64)
            if (across := max((width - 1) // (group + digits + 2), group == 8))
            and (across * group * height) << power >= len(ranks)
        )
        rows: list[Text] = []
        for number, start in enumerate(range(0, len(ranks), each * group)):
            if number % across == 0:
                rows.append(Text())
            row = rows[-1].append(f" {ranks[start]:>{digits}} ", self.palette.quiet)
            for first in range(start, min(start + each * group, len(ranks)), each):
                sign, style, worst = self._sign(slice(first, first + each))
                self._targets[len(row), len(rows)] = worst
                row.append(sign, style)
        return rows, each

    def _sign(self, some: slice) -> tuple[str, Style, int]:
        worst = some.start + self._severity[some].argmax()
        state = STATES[self._severity[worst]]
        style = self.palette.of(state) + (_SHOWN if self._is_shown[some].any() else None)
        return SIGN_OF[state], style, int(self._ranks[worst])

    def _legend(self, counts: bool) -> Text:
        """Guilty and missing ranks are named, if they are one or two spans."""
        parts = []
        for severity, state in reversed(list(enumerate(STATES))):
            ranks, words = self._ranks[self._severity == severity], state
            if counts and state in ("guilty", "missing") and (np.diff(ranks) > 1).sum() < 2:
                words += f": rank{'s' * (len(ranks) > 1)} {format_ranks(ranks.tolist())}"
            elif counts:
                words = f"{len(ranks):,} {state}{'s' * (state == 'victim' and len(ranks) > 1)}"
            if len(ranks):
                parts.append(self.palette.sign(state).append(f" {words}", self.palette.quiet))
        return Text("  ").join(parts)
