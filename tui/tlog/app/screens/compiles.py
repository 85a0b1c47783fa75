"""Recompiles, graph breaks and failed compiles. Every row leads to its lines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.text import Text

from tlog.app import keys
from tlog.app.background import check_cancelled, is_cancelled
from tlog.app.draw.cells import short_count
from tlog.app.model.search import Term
from tlog.app.model.workspace import Workspace
from tlog.app.screens.lines import LinesPage
from tlog.app.screens.run_page import RunPage
from tlog.app.widgets.row_list import Row
from tlog.compiles.header import MOST_IDS, compile_id_of, search_for_ids
from tlog.compiles.model import Mentions
from tlog.index.index import IndexedLine
from tlog.labels.rows import Place
from tlog.report.compiles import compiles_in
from tlog.report.compiles.passages import CompilesReport, Passage
from tlog.run import Snapshot


class CompilesScreen(RunPage):
    TITLE = "torch.compile"
    keymap = keys.COMPILES
    most_rows = 12
    _passages: Sequence[Passage] = [Passage("Reading the log…", "quiet")]

    def load(self, snapshot: Snapshot) -> None:
        found = compiles_in(snapshot, is_cancelled)
        check_cancelled()
        self._passages = list(CompilesReport(found, everything=True).paragraphs())

    def paragraphs(self) -> Iterator[Row]:
        self.remark = "still reading the log" * self.workspace.is_reading
        for text, tone, indent, mentions, _ in self._passages:
            whole = Text.assemble(" " * indent, (text, self.palette.of(tone)))
            yield Row(whole, mentions, indent and indent + 2)

    def action_choose(self) -> None:
        if mentions := self._chosen():
            self.go_to(mentions.places[0])

    def action_list(self) -> None:
        if mentions := self._chosen():
            self.app.push_screen(MessagesScreen(self.workspace, mentions))

    def action_filter(self) -> None:
        if mentions := self._chosen():
            _filter_on(self, list(mentions.compile_ids), mentions.places[0])

    def _chosen(self) -> Mentions | None:
        mentions: Mentions | None = self.rows.row.target
        if mentions and mentions.places:
            return mentions
        self.say("This row has no lines of its own.")
        return None


class MessagesScreen(LinesPage):
    """The first line of each message behind a row."""

    keymap = keys.MESSAGES

    def __init__(self, workspace: Workspace, mentions: Mentions) -> None:
        index, count, total = (
            workspace.snapshot.index,
            len(mentions.places),
            mentions.counts.total(),
        )
        super().__init__(workspace, index, sorted(map(index.row_at, mentions.places)))
        title = short_count(count, "message")
        self.title = f"The first {title} of {total:,}" if total > count else title

    def tag(self, line: IndexedLine) -> str:
        return f"[{compile_id}] " if (compile_id := compile_id_of(line)) else ""

    def action_filter(self) -> None:
        compile_id = compile_id_of(line := self.line(self.rows.cursor))
        _filter_on(self, [compile_id] if compile_id else [], line.place)


def _filter_on(page: RunPage, compile_ids: Sequence[str], place: Place) -> None:
    if not compile_ids:
        page.say("This row has no compile id.")
        return
    page.workspace.filters.want((Term(search_for_ids(compile_ids)),))
    page.workspace.sync()
    page.go_to(place)
    if len(compile_ids) > MOST_IDS:
        page.workspace.say(f"Showing the first {MOST_IDS} of its compile ids.")
