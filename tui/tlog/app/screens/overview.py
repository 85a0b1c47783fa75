"""The verdict in full, every failure, and what happened to the sources."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from tlog.app import keys
from tlog.app.draw.failures import failure_rows, verdict_text
from tlog.app.draw.theme import BOLD
from tlog.app.screens.page import GAP, fields, remarks, section
from tlog.app.screens.run_page import RunPage
from tlog.app.widgets.row_list import Row
from tlog.diagnosis.advice import label_advice
from tlog.report.failures.wording import detail_rows, launch_remarks, reasons
from tlog.text import inert

_MOST_NOTICES = 100


class OverviewScreen(RunPage):
    keymap = keys.OVERVIEW

    def draw(self) -> None:
        """The failures come last and are drawn as they are needed, since there may be thousands."""
        rows, failures = self.wrapped_paragraphs(), self.workspace.occurrences.failures
        draw = failure_rows(failures[:200], self.text_width, self.palette)

        def row_at(number: int) -> Row:
            if number < len(rows):
                return rows[number]
            failure = failures[number - len(rows)]
            return Row(draw(failure), failure.first.line.place)

        self.rows.show(len(rows) + len(failures), row_at)

    def paragraphs(self) -> Iterator[Row]:
        snapshot, every, palette = self.snapshot, self.workspace.occurrences.all, self.palette
        if verdict := snapshot.verdict:
            yield Row(verdict_text(verdict, palette), self.workspace.answer, 2)
            for failure in verdict.failures[:1]:
                if failure.hint:
                    yield Row(Text(f"  {failure.hint}"), failure.first.line.place, 2)
            yield from section("Next", [Row(Text(verdict.next.text))] if verdict.next else ())
            yield from section("What happened", remarks(verdict.chain, palette))
            yield from section("Evidence", remarks(reasons(verdict), palette))
            yield from section("The run", fields(detail_rows(verdict), palette))
            yield from section("Launches", remarks(launch_remarks(verdict), palette))
            yield from section("Waste", remarks([each.remark for each in verdict.notices], palette))
            yield from section("Doubts", remarks(verdict.doubts, palette))
            yield from section("Notes", remarks(verdict.notes, palette))
        else:
            yield Row(Text(inert(snapshot.bug or "The verdict comes when all has been read.")))
        if advice := label_advice(snapshot.roster):
            yield from section("Rank labels", [Row(Text(advice))])
        news = [*snapshot.troubles, *(notice.text for notice in snapshot.notices[-_MOST_NOTICES:])]
        yield from section("Sources", (Row(Text(f"• {inert(n)}"), None, 2) for n in news))
        if every:
            yield from (GAP, Row(Text("Failures", BOLD)))
