"""One record in full: who wrote it, how that is known, and what the rules make of it."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from tlog.app import keys
from tlog.app.draw.lines import MAX_SHOWN
from tlog.app.draw.theme import BOLD
from tlog.app.model.workspace import Workspace
from tlog.app.screens.page import GAP, fields, section, where
from tlog.app.screens.run_page import RunPage
from tlog.app.widgets.row_list import Row
from tlog.index.index import IndexedLine
from tlog.labels.times import format_time
from tlog.rules import fill_hint


class LineScreen(RunPage):
    keymap = keys.LINE
    has_cursor = False

    def __init__(self, workspace: Workspace, record: IndexedLine) -> None:
        super().__init__(workspace)
        self._record = record

    def text_to_copy(self) -> list[str]:
        return [self._record.verbatim]

    def paragraphs(self) -> Iterator[Row]:
        record, palette = self._record, self.palette
        self.title = where(record.file, record.number)
        stream, time = record.stream, record.time
        facts = {
            "Writer": stream.name + (", inferred" if record.inferred else ""),
            "Because": record.why,
            "Host": stream.host,
            "File": record.file,
            "Time": None if time is None else format_time(time),
            "Level": record.level.name.lower() if record.level else None,
        }
        yield from fields(facts.items(), palette)
        for match in self.snapshot.rules.matches(record.message)[:1]:
            signature = match.rule
            kind = (f"  {signature.role.value} · {signature.id}", palette.quiet)
            yield GAP
            yield Row(Text.assemble((signature.title, BOLD), kind))
            if hint := " ".join(fill_hint(signature, match.values).split()):
                yield Row(Text(hint))
        yield from section("As written", [Row(Text(record.verbatim[: 2 * MAX_SHOWN]))])
