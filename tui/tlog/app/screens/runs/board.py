"""The live board: the runs browser, with a watcher in place of one reading."""

from __future__ import annotations

import time
from collections.abc import Callable

from rich.text import Text

from tlog.app.background import is_cancelled, report
from tlog.app.draw.theme import BOLD
from tlog.app.screens.runs.browser import RunsScreen, runs_table
from tlog.app.screens.runs.opening import OpenRun
from tlog.report.runs.board import BOARD_COLUMNS, board_headline, in_trouble_first
from tlog.runs.ranking import Survey
from tlog.runs.summary import RunSummary

_SHORTEST_REST = 0.3  # seconds between redraws
# Follows the runs for one round. Gives their summaries, what is wrong, and the seconds to rest.
Round = Callable[[], tuple[list[RunSummary], str, float]]


class BoardScreen(RunsScreen):
    follows = True

    def __init__(self, name: str, one_round: Round, open_run: OpenRun) -> None:
        super().__init__(name, 0, None, open_run)
        self._round = one_round
        board = runs_table("Runs", lambda survey: in_trouble_first(survey.runs), BOARD_COLUMNS)
        self.table = self._tab = self._tabs[2] = board

    def draw(self) -> None:
        super().draw()
        self.remark = f"{self.remark}  {'○ interrupted' if self._trouble else '● live'}".lstrip()

    def _summary(self) -> list[Text]:
        headline = board_headline(self._survey.runs) or "No runs yet."
        return [Text(f" {headline}", BOLD), *super()._summary()[1:]]

    def _read_all(self) -> None:
        shown, due = None, 0.0
        while not is_cancelled():
            runs, trouble, rest = self._round()
            if (runs, trouble) != shown and time.monotonic() > due:
                shown, due = (runs, trouble), time.monotonic() + _SHORTEST_REST + len(runs) / 1000
                report(setattr, self, "_trouble", trouble)
                report(setattr, self, "_survey", Survey(runs))
            time.sleep(rest)
