"""The runs browser: causes, hosts and runs, which fill in as the runs are read."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from rich.text import Text

from tlog.app import keys
from tlog.app.background import is_cancelled, report, run_in_thread
from tlog.app.draw.cells import clipped, wrapped
from tlog.app.draw.theme import BOLD, PLAIN
from tlog.app.screens.runs.changes import ChangesScreen, compare
from tlog.app.screens.runs.curves import MOST_RUNS, CurvesScreen, read_curves
from tlog.app.screens.runs.opening import OpenRun, show_run
from tlog.app.screens.table import Table, TablePage
from tlog.errors import TlogError
from tlog.report.runs import tables
from tlog.runs.ranking import HostRecord, RunGroup, Survey
from tlog.runs.states import HUNG, QUIET
from tlog.runs.summary import UNREADABLE, RunSummary
from tlog.signs import SIGN_OF
from tlog.text import inert

ReadRuns = Callable[[Callable[[], bool]], Generator[tuple[int, RunSummary]]]
_SHORTEST_REST = 0.2  # seconds between redraws while runs come in
_DETAIL_ROWS = 3
_ROOMY_HEIGHT = 16


class RunsScreen(TablePage):
    keymap = keys.RUNS
    follows = False

    def __init__(self, name: str, total: int, read: ReadRuns | None, open_run: OpenRun) -> None:
        super().__init__()
        self.title, self._total, self._read, self._open_run = name, total, read, open_run
        self._survey = Survey(())
        self._trouble = ""
        self._tabs: list[Table[Any]] = [
            Table("Causes", tables.CAUSE_COLUMNS, _groups, _cause, lambda g: g.signature or ""),
            Table("Hosts", tables.HOST_COLUMNS, lambda each: each.hosts, lambda host: host.name),
            runs_table("Runs", lambda survey: survey.runs),
        ]
        self.table = self._tab = self._tabs[0]  # the table may be the runs of a row of the tab
        self._good: RunSummary | None = None  # for a comparison

    def on_mount(self) -> None:
        run_in_thread(self, self._read_all)

    def draw(self) -> None:
        headings, done = self.fill(self._survey, self.text_width), len(self._survey.runs)
        if done < self._total:
            self.remark = f"{self.remark}  read {done:,} of {self._total:,}".lstrip()
        is_roomy = self.app.size.height >= _ROOMY_HEIGHT
        above = [*self._summary() * is_roomy, self._tabs_row(), Text(headings, BOLD)]
        self.above.show([clipped(row, self.width) for row in above])
        self.below.show(self._detail_rows() * is_roomy)

    def styled(self, row: str, item: RunGroup | HostRecord | RunSummary) -> Text:
        if isinstance(item, HostRecord):
            return Text(row, self.palette.of("guilty") if item.is_suspect else PLAIN)
        text = Text(row, self.palette.hit if self._is_good(item) else PLAIN)
        state = item.shown_state if isinstance(item, RunSummary) else item.state
        if sign := SIGN_OF.get(state):
            tone = "silent" if state in (QUIET, HUNG) else state
            text.highlight_regex(f"(?:^|(?<=  ))[{sign}] ", self.palette.of(tone))
        return text

    def text_to_copy(self) -> Iterable[str]:
        item = self.item
        return [each.name for each in (item.runs if isinstance(item, RunGroup) else [item]) if each]

    def on_row_list_highlighted(self) -> None:
        self.redraw_soon()

    def action_choose(self) -> None:
        item, tab = self.item, self._tab
        if isinstance(item, RunSummary):
            show_run(self, self._open_run, item, follow=self.follows)
        elif item:
            chosen = tab.identity(item)

            def runs(survey: Survey) -> list[RunSummary]:
                return [r for x in tab.source(survey) if tab.identity(x) == chosen for r in x.runs]

            self._go(runs_table(item.title if isinstance(item, RunGroup) else item.name, runs))

    def action_tab(self, title: str) -> None:
        self._tab = next(tab for tab in self._tabs if tab.title == title)
        self._go(self._tab)

    def action_next_tab(self, by: int) -> None:
        self.action_tab(self._tabs[(self._tabs.index(self._tab) + by) % len(self._tabs)].title)

    def action_back(self) -> None:
        if self.long_task:
            self.cancel_task()
        elif self.table.query:
            self.table.query = ""
        elif self.table is not self._tab:
            self._go(self._tab)
        else:
            self._good, self.picked = None, frozenset()

    def action_close(self) -> None:
        if self.table is self._tab:
            self.leave()
        else:
            self._go(self._tab)

    def action_pick(self) -> None:
        if self._readable_run():
            super().action_pick()

    def action_curves(self) -> None:
        """Of the picked runs, or else of those that the cursor's row stands for."""
        item = self.item
        runs = [run for run in self._survey.runs if run.name in self.picked]
        runs = runs or ([item] if isinstance(item, RunSummary) else item.runs if item else [])
        if not 0 < len(runs) <= MOST_RUNS:
            self.say(f"Pick up to {MOST_RUNS} runs with Space; 3 lists all the runs.")
        else:
            work = partial(read_curves, self._open_run, runs)
            self._open("Reading the numbers", work, partial(CurvesScreen, self._open_run, runs))

    def action_compare(self) -> None:
        if not (run := self._readable_run()):
            return
        if not self._good or self._is_good(run):
            self._good = None if self._good else run
            self.say(
                "This is the good run. Press = on another to see what changed." * bool(self._good)
            )
        elif self._good:
            pair = self._open_run, self._good, run
            self._open("Comparing", partial(compare, *pair), partial(ChangesScreen, *pair))

    def _open(self, doing: str, work: Callable[[], Any], screen: Callable[[Any], Any]) -> None:
        self.start_task(doing, work, lambda result: self.app.push_screen(screen(result)))

    def _readable_run(self) -> RunSummary | None:
        if isinstance(run := self.item, RunSummary) and run.outcome != UNREADABLE:
            return run
        self.say("Go to a run that could be read: 3 lists all the runs.")
        return None

    def _is_good(self, item: object) -> bool:
        return isinstance(item, RunSummary) and item.name == (self._good and self._good.name)

    def _go(self, table: Table[Any]) -> None:
        self.table.cursor, self.table = self.rows.cursor, table

    def _summary(self) -> list[Text]:
        survey, palette = self._survey, self.palette
        rows = [Text(f" {tables.headline(survey) if survey.runs else 'Reading…'}", BOLD)]
        if finding := self._trouble or tables.host_finding(survey):
            is_alarming = self._trouble or any(host.is_suspect for host in survey.hosts)
            style = palette.error if is_alarming else palette.quiet
            rows += wrapped(Text(f" {finding}", style), self.width, 2, 1)
        return [*rows, Text()]

    def _tabs_row(self) -> Text:
        row = Text()
        for number, tab in enumerate(self._tabs, 1):
            style = BOLD + self.palette.selected if tab is self._tab else self.palette.quiet
            row.append(" ").append(f" {number} {tab.title} ", style)
        return row.append(f" › {self.table.title}" * (self.table is not self._tab), BOLD)

    def _detail_rows(self) -> list[Text]:
        item, texts = self.item, []
        if isinstance(item, RunSummary):
            place = f"{item.file}:{item.line or '?'}" if item.file else item.name
            texts = [item.sentence, *item.warnings[:1], place]
        elif self.table is self._tabs[1]:
            texts = [tables.host_caveat(self._survey) or ("" if item else "No log names a host.")]
        elif item:
            texts = [item.runs[-1].sentence, item.signature or ""]
        if self._good:
            texts.insert(0, f"= compares with {self._good.name}")
        rows = [row for text in texts for row in wrapped(Text(f" {text}"), self.width, 2, 1)]
        return [Text("─" * self.width, self.palette.rule), *(rows + [Text()] * 3)[:_DETAIL_ROWS]]

    def _read_all(self) -> None:
        assert self._read  # a subclass without one reads in its own way
        done: dict[int, RunSummary] = {}
        shown, due = 0, 0.0

        def show_and_check() -> bool:
            nonlocal shown, due
            if len(done) > shown and (started := time.monotonic()) > due:
                survey = Survey(done[number] for number in sorted(done))
                _ = survey.causes, survey.hosts  # worked out here, and not between two keys
                report(setattr, self, "_survey", survey)
                shown, due = len(done), started + _SHORTEST_REST + len(done) / 2000
            return is_cancelled()

        try:
            with closing(self._read(show_and_check)) as summaries:
                for number, summary in summaries:
                    done[number] = summary
        except TlogError as error:
            report(setattr, self, "_trouble", inert(str(error)))
        due = 0.0
        show_and_check()


def runs_table(
    title: str,
    source: Callable[[Survey], Sequence[RunSummary]],
    columns: Sequence[tables.TableColumn[RunSummary]] = tables.RUN_COLUMNS,
) -> Table[RunSummary]:
    def more_words(run: RunSummary) -> str:
        return " ".join([run.sentence, run.signature or "", *run.hosts])

    return Table(title, columns, source, lambda run: run.name, more_words)


def _groups(survey: Survey) -> list[RunGroup]:
    return [*survey.causes, *survey.other_groups]


def _cause(group: RunGroup) -> tuple[str | None, ...]:
    return group.state, group.signature, group.title
