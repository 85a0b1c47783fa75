"""The top row: what is open, how big it is, and whether it is still being read."""

from __future__ import annotations

import time

from rich.text import Text

from tlog.app.draw.cells import short_count, spread, tail
from tlog.app.draw.ranks import missing_ranks
from tlog.app.draw.theme import BOLD
from tlog.app.model.workspace import Workspace
from tlog.app.widgets.panel import Panel
from tlog.labels.times import format_duration
from tlog.sources.appender import display_name
from tlog.text import inert

_BAR = 12
_QUIET = 10  # seconds; the age of the last line is told in these steps


class Header(Panel):
    def draw(self, workspace: Workspace, width: int) -> None:
        snapshot, palette = workspace.snapshot, self.palette
        roster, names = snapshot.roster, {log.name for log in snapshot.logs}
        facts = [short_count(len(names), "file")] if len(names) > 1 else []
        if missing := len(missing_ranks(snapshot)):
            facts.append(f"{len(roster.ranks):,} of {len(roster.ranks) + missing:,} ranks")
        elif roster.ranks:
            facts.append(short_count(len(roster.ranks), "rank"))
        facts.append(short_count(roster.lines, "line"))
        sizes = Text("".join(f"   {fact}" for fact in facts), palette.quiet)
        status = self._status(workspace)
        name = tail(_title(names), width - sizes.cell_len - status.cell_len - 2)
        self.show([spread(Text.assemble(" ", (name, BOLD), sizes), status, width)])

    def _status(self, workspace: Workspace) -> Text:
        snapshot, palette = workspace.snapshot, self.palette
        if workspace.is_reading and snapshot.size:
            share = min(snapshot.read / snapshot.size, 0.99)
            done = round(share * _BAR)
            rest = ("┄" * (_BAR - done), palette.rule)
            return Text.assemble(" reading ", "━" * done, rest, f" {share:3.0%} ")
        if workspace.is_live:
            if snapshot.troubles:
                return Text(" ○ interrupted ", palette.warning)
            age = time.time() - (snapshot.last_written or time.time())
            if quiet := max(age, 0) // _QUIET * _QUIET:
                return Text.assemble(
                    (" ● live", palette.good), f", quiet for {format_duration(quiet)} "
                )
            return Text(" ● live ", palette.good)
        return Text(" ended " * workspace.request.follow, palette.quiet)


def _title(names: set[str]) -> str:
    if len(names) == 1:
        return inert(display_name(*names))
    if len(stems := {name.rpartition(".")[0] for name in names}) == 1 and "" not in stems:
        return inert(f"{stems.pop()}.*")
    folder = min(names, default="").rpartition("/")[0]
    while not max(names, default="").startswith(f"{folder}/") and folder:
        folder = folder.rpartition("/")[0]
    return inert(folder or " ".join(sorted(names)[:3]) + " …" * (len(names) > 3)) or "tlog"
