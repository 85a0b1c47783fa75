"""Every stream with its state, host, line count and last line; a place to choose them."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from tlog.app import keys
from tlog.app.draw.cells import short_count
from tlog.app.draw.lines import long_message
from tlog.app.draw.ranks import STATES, missing_ranks, rank_states
from tlog.app.draw.theme import BOLD
from tlog.app.model.workspace import Workspace
from tlog.app.screens.run_page import RunPage
from tlog.app.screens.table import Table, TablePage
from tlog.ranks.roster import Stream, StreamKey, StreamKind
from tlog.report.runs.tables import TableColumn
from tlog.signs import SIGN_OF
from tlog.text import natural_key

_LOOK_BACK = 64  # rows


class RankTableScreen(TablePage, RunPage):
    keymap = keys.RANK_TABLE

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        columns: Sequence[TableColumn[Stream]] = (
            TableColumn("Stream", _name, lambda stream: natural_key(stream.name), least_width=10),
            TableColumn("State", self._state_words, lambda s: -["", *STATES].index(self._state(s))),
            TableColumn("Host", lambda s: s.host or "", lambda s: s.host or "", least_width=10),
            TableColumn("Lines", lambda s: f"{s.lines:,}", lambda s: s.lines, is_number=True),
        )
        self.table = Table("", columns, self._streams, lambda stream: stream.key)
        here = record.stream.key if (record := workspace.pane.record) else None
        self.table.cursor = next((n for n, s in enumerate(self._streams()) if s.key == here), 0)

    def draw(self) -> None:
        headings = self.fill(
            (self.snapshot.roster, self.workspace.occurrences), self.width * 2 // 3
        )
        self.title = short_count(self.rows.count, "stream")
        self.above.show([Text(f"{headings}  Last line", BOLD)])

    def styled(self, row: str, item: Stream) -> Text:
        text = Text(f"{row}  {self._last_words(item) if item.lasts else ''}")
        text.stylize(self.palette.of_stream(item), 0, len(row.partition("  ")[0]))
        if state := self._state(item):
            start = row.rfind(words := self._state_words(item))
            text.stylize(self.palette.of(state), start, start + len(words))
        return text

    def action_choose(self) -> None:
        if chosen := self.picked or (self.item and {self.item.key}):
            self.workspace.choose(frozenset(chosen))
            self.back_to_log()

    def action_show_all(self) -> None:
        self.workspace.choose(None)
        self.back_to_log()

    def _streams(self, _: object = None) -> list[Stream]:
        roster, self._states = self.snapshot.roster, rank_states(self.snapshot)
        missing = [
            Stream(StreamKey(n), StreamKind.RANK, f"rank {n}", False, roster.host_of(n), 0, ())
            for n in missing_ranks(self.snapshot)
        ]
        return sorted([*roster.streams, *missing], key=lambda each: (each.kind, each.rank or 0))

    def _state(self, stream: Stream) -> str:
        return "" if stream.rank is None else self._states.get(stream.rank, "fine")

    def _state_words(self, stream: Stream) -> str:
        state = self._state(stream)
        return f"{SIGN_OF[state]} {state}" if state else ""

    def _last_words(self, stream: Stream) -> str:
        """A C++ stack, among much else, ends with an empty line."""
        index = self.snapshot.index
        last = max(index.row_at(place) for place in stream.lasts)
        records = index.lines(range(last, max(last - _LOOK_BACK, -1), -1))
        own = (record for record in records if record.stream.key == stream.key)
        texts = (long_message(record)[: self.text_width].strip() for record in own)
        return next(filter(None, texts), "")


def _name(stream: Stream) -> str:
    return stream.name.replace(" ", " ~") if stream.inferred else stream.name
