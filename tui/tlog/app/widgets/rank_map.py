"""Every rank's state at a glance. With many ranks, a sign stands for the worst of several."""

from __future__ import annotations

from itertools import count

import numpy as np
from rich.style import Style
from rich.text import Text
from textual import events

from tlog.app.draw.cells import rule
from tlog.app.draw.ranks import rank_states
from tlog.app.draw.theme import BOLD, SEVERITY, STATES, Absence
from tlog.app.model.workspace import Workspace
from tlog.app.widgets.panel import Panel
from tlog.diagnosis.verdict import RankState
from tlog.ranksets import format_ranks
from tlog.signs import SIGN_OF

_NAMED = RankState.GUILTY, Absence.MISSING  # in the legend, if they are one or two spans
_SHOWN = Style(reverse=True)
_FEW = 32  # ranks that each get their number


class RankMap(Panel):
    _read_for: object = None
    _drawn_for: object = None
    _rows: list[Text]
    _targets: dict[tuple[int, int], int]  # the rank at each clickable cell

    def draw(self, workspace: Workspace, width: int, room: int) -> int:
        if not workspace.options.rank_map or room < 1:
            return self.show([])
        roster, stall = workspace.snapshot.roster, workspace.snapshot.stall
        quiet = stall and (stall.ranks, stall.first_quiet)
        if self._read_for != (news := (roster.ranks, workspace.occurrences, quiet)):
            self._read_for, self._drawn_for = news, None
            states = rank_states(workspace.snapshot)
            ranks = sorted({*roster.ranks, *states})
            self._ranks = np.array(ranks, int)
            self._severity = np.array([SEVERITY[states.get(r, RankState.FINE)] for r in ranks], int)
        self._inferred, chosen = roster.inferred_ranks, [pane.streams for pane in workspace.panes]
        if self._drawn_for != (wanted := (width, room, self.palette, self._inferred, chosen)):
            self._drawn_for, self._targets = wanted, {}
            shown = [key.rank for keys in chosen for key in keys or () if key.rank is not None]
            self._is_shown = np.isin(self._ranks, shown)
            self._rows = self._lay_out(width, room) if len(self._ranks) else []
        return self.show(self._rows)

    async def on_click(self, event: events.Click) -> None:
        rank = self._targets.get((event.x, event.y))
        action = "open_page('rank_table')" if rank is None else f"only_rank({rank})"
        await self.run_action(f"screen.{action}")

    def _lay_out(self, width: int, room: int) -> list[Text]:
        style, title = self.palette.rule, Text("Ranks", BOLD)
        if len(self._ranks) <= _FEW:
            named, legend = self._named(), self._legend(counts=False)
            if named.cell_len + 4 <= width:
                fits = named.cell_len + legend.cell_len + 7 <= width
                return [rule(named, legend if fits else Text(), width, style)]
            self._targets = {}
        rows, each = self._grid(width, room - 1) if room > 1 else ([], 1)
        if each > 1:
            title.append(f" {each} to a sign", self.palette.quiet + Style(bold=False))
        return [rule(title, self._legend(counts=True), width, style), *rows]

    def _named(self) -> Text:
        text, inferred = Text.assemble(("Ranks", BOLD)), self._inferred
        for number in range(len(self._ranks)):
            sign, style, rank = self._sign(slice(number, number + 1))
            start = len(text) + 3
            text.append(" ").append(f"{'~' * (rank in inferred)}{rank}{sign}", style)
            self._targets |= {(x, 0): rank for x in range(start, len(text) + 2)}
        return text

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
        style = self.palette.of(state.value) + (_SHOWN if self._is_shown[some].any() else None)
        return SIGN_OF[state.value], style, int(self._ranks[worst])

    def _legend(self, counts: bool) -> Text:
        palette, parts = self.palette, []
        for state in reversed(STATES):
            ranks, words = self._ranks[self._severity == SEVERITY[state]], state.value
            if not len(ranks):
                continue
            if counts and state in _NAMED and np.count_nonzero(np.diff(ranks) > 1) < 2:
                words += f": {format_ranks(ranks.tolist())}"
            elif counts:
                words = (
                    f"{len(ranks):,} {words}{'s' * (state is RankState.VICTIM and len(ranks) > 1)}"
                )
            sign = SIGN_OF[state.value], palette.of(state.value)
            parts.append(Text.assemble(sign, (f" {words}", palette.quiet)))
        return Text("  ").join(parts)
