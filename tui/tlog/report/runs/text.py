"""What `tlog runs` and `tlog failures --each` print, for a terminal or as Markdown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from tlog.report import markdown
from tlog.report.runs.tables import (
    CAUSE_COLUMNS,
    HOST_COLUMNS,
    RUN_COLUMNS,
    TableColumn,
    TableLayout,
    headline,
    host_caveat,
    host_finding,
)
from tlog.report.terminal import paint
from tlog.runs.ranking import Survey

_MOST_CAUSES = 15
_MOST_HOSTS = 8
_MOST_RUNS = 20

_Table = tuple[Sequence[TableColumn[Any]], Sequence[Any]]


def survey_text(survey: Survey, width: int, everything: bool, colour: bool) -> Iterator[str]:
    yield paint(headline(survey), "bold", colour)
    yield from filter(None, [host_finding(survey)])
    tables, remarks = _contents(survey, everything)
    for columns, items in tables:
        layout = TableLayout(columns, items, width)
        yield from ("", paint(layout.headings(), "bold", colour), *map(layout.row, items))
    yield from ("", *remarks) if remarks else ()


def survey_markdown(survey: Survey, everything: bool) -> Iterator[str]:
    yield f"**{headline(survey)}** {markdown.escaped(host_finding(survey) or '')}".rstrip()
    tables, remarks = _contents(survey, everything)
    for columns, items in tables:
        used = [column for column in columns if any(map(column.text, items))]
        rows = ([column.text(item).strip() for column in used] for item in items)
        yield from ("", *markdown.table([column.heading for column in used], rows))
    yield from ("", *remarks) if remarks else ()


def _contents(survey: Survey, everything: bool) -> tuple[list[_Table], list[str]]:
    """The tables that have rows, and the remarks that go below them."""
    causes = survey.causes if everything else survey.causes[:_MOST_CAUSES]
    hosts = survey.hosts if everything else [h for h in survey.hosts if h.blamed][:_MOST_HOSTS]
    runs = survey.runs if everything or len(survey.runs) <= _MOST_RUNS else ()
    tables: list[_Table] = [
        (CAUSE_COLUMNS, [*causes, *survey.other_groups]),
        (HOST_COLUMNS, hosts),
        (RUN_COLUMNS, runs),
    ]
    remarks = [caveat] if hosts and (caveat := host_caveat(survey)) else []
    if len(causes) < len(survey.causes) or not runs:
        remarks.append("--all lists every cause, host and run.")
    return [table for table in tables if table[1]], remarks
