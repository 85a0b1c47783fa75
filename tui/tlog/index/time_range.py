"""The records between two times. One without a stamp has the last stamp before it in its file."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from tlog.columns import Array
from tlog.index.index import Index
from tlog.index.view import View
from tlog.labels.labeller import Labeller
from tlog.labels.rows import NO_TIME, STAMPED
from tlog.labels.times import DAY, Calendar, aligned, elapsed, has_date, parse_time
from tlog.labels.writers import WriterTable
from tlog.rules import Format


class TimeRange:
    """Both ends count, to the precision typed: until 10:15 takes in 10:15:59."""

    def __init__(self, since: str | None, until: str | None) -> None:
        self._typed = since, until
        self._since, self._until = _ends(since, until, Calendar())
        self._labeller: Labeller | None = None
        self._latest: dict[int, int] = {}  # by source
        self.saw_stamp = False

    def holds(self, index: Index, formats: Sequence[Format], start: int) -> Array:
        """For each settled row from `start`, where the last call ended."""
        if self._labeller is None or self._labeller.parser is not index.parser:
            self._labeller = (self._labeller or Labeller(formats)).with_parser(index.parser)
        if not self.saw_stamp:
            self._choose_days(index, start)
        inside, table = np.zeros(index.settled - start, bool), WriterTable()
        first = bisect_right(index.blocks, start, key=lambda each: each.first) - 1
        for block in index.blocks[first:]:
            if block.first >= index.settled:
                break
            positions = np.arange(max(start - block.first, 0), len(block.starts) - 1)
            if not (count := len(positions)):
                continue
            times = np.full(count + 1, NO_TIME)
            times[0] = self._latest.get(block.source, NO_TIME)
            skipped = int(block.starts[positions[0]])
            length = int(block.starts[-1]) - skipped
            if data := index.logs[block.source].read(block.offset + skipped, length):
                own = self._labeller.label(table, block.source, data, timed=True).times
                if own is not None and len(own) == count:
                    times[1:] = own
            stamped = np.where(times == NO_TIME, 0, np.arange(count + 1))
            times = times[np.maximum.accumulate(stamped)[1:]]
            self._latest[block.source] = int(times[-1])
            inside[index.rows_in(block, positions) - start] = self._within(times)
        return inside

    def _within(self, times: Array) -> Array:
        inside = np.ones(len(times), bool)
        if self._since is not None:
            inside &= (times != NO_TIME) & (_after(self._since, times) >= 0)
        if self._until is not None:
            inside &= (times == NO_TIME) | (_after(self._until, times) <= 0)
        return inside

    def _choose_days(self, index: Index, start: int) -> None:
        stamped = np.flatnonzero(index.flags(start, index.settled) & STAMPED)
        if not len(stamped):
            return
        self.saw_stamp = True
        first, last = (View(index).time_at(start + int(row)) or 0 for row in stamped[[0, -1]])
        self._since, self._until = _ends(*self._typed, index.parser.calendar)
        if has_date(min(first, last)):
            self._since = within_log(self._since, first, last)
            self._until = within_log(self._until, max(first, self._since or 0), last)


def _ends(
    since: str | None, until: str | None, calendar: Calendar
) -> tuple[int | None, int | None]:
    return (
        None if since is None else parse_time(since, calendar),
        None if until is None else parse_time(until, calendar, end=True),
    )


def within_log(time: int | None, first: int, last: int) -> int | None:
    """A time of day is its first occurrence within the log, or else the nearest."""
    if time is None:
        return None
    if has_date(time):
        return aligned(time, (first + last) // 2)
    ahead = (time - first) % DAY
    return first + ahead - DAY * (ahead - elapsed(first, last) > DAY - ahead)


def _after(time: int, stamps: Array) -> Array:
    """Stamps with no date go round."""
    within_day = (stamps - time + DAY // 2) % DAY - DAY // 2
    return np.where(has_date(np.minimum(stamps, time)), stamps - time, within_day)
