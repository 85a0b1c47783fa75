"""A time is milliseconds since 1970 on the run's own clock, which is that of one zone.

Stamps in other zones are converted, and those without a year get the run's. A run that names no
year is put in the 1970s, and a stamp with no date is below `DAY`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from time import gmtime, mktime, strftime
from typing import Any, NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.errors import TlogError
from tlog.labels.rows import NO_TIME
from tlog.stamps import StampLayout, stamp_at, stamp_layout

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
# Stand-ins for a year that the log doesn't give.
COMMON_YEAR, LEAP_YEAR = 1974, 1976
_FIRST_DATE = 365 * DAY  # a merge counts on past midnight from stamps with no date
_FIRST_REAL_YEAR = 3652 * DAY  # 1980


class Calendar(NamedTuple):
    """The year, zone and order of day and month, for the stamps of a run that lack them."""

    year: int = COMMON_YEAR
    month: int = 6  # with `year`: a stamp without a year is within six months of this
    zone: int | None = 0  # milliseconds east of UTC. If unknown, a stamp with a zone has no time.
    trusts_local: bool = True  # stamps without a zone are known to be in that one
    day_first: bool = False

    def time(self, layout: StampLayout, stamp: bytes) -> int:
        return int(self._read(layout, [code - ord("0") for code in stamp]))

    def times(self, layout: StampLayout, stamps: Array) -> Array:
        """`stamps` is a matrix of bytes, with a row for each."""
        times: Array = self._read(layout, (stamps.T - np.uint8(ord("0"))).astype(np.int64, "C"))
        return times

    def _read(self, layout: StampLayout, digits: Sequence[int] | Array) -> Any:
        """`digits[n]` is the digit at position n of one stamp, or a column of them for many."""

        def number(part: str, most: int | None = None) -> Any:
            value: Any = 0
            for at in layout.digits.get(part, [])[:most]:
                value = value * 10 + digits[at]
            return value

        hour = number("hour")
        if layout.half:
            hour = hour % 12 + 12 * (layout.half == b"PM")
        seconds = number("epoch") + (hour * 60 + number("minute")) * 60 + number("second")
        scale = 10 ** max(3 - len(layout.digits.get("fraction", ())), 0)
        time = seconds * SECOND + number("fraction", 3) * scale
        if "day" in layout.digits:
            month, day = layout.month or number("month"), number("day")
            if layout.either_order and self.day_first:
                month, day = day, month
            year = number("year") if "year" in layout.digits else self._year_of(month)
            time += _days(year, month, day) * DAY
        if layout.zone_sign and self.zone is not None:
            own_zone = number("zone_hour") * HOUR + number("zone_minute") * MINUTE
            time += self.zone - layout.zone_sign * own_zone
        is_known = self.zone is not None if layout.zone_sign else self.trusts_local
        return (time - NO_TIME) * ((time >= 0) & is_known) + NO_TIME

    def to_epoch(self, time: int, now: float) -> float | None:
        """Seconds to compare with the clock. What the log doesn't say is as it is here and now."""
        if not has_date(time):
            return None
        if not has_year(time):
            time = aligned(time, int(now * SECOND) - 180 * DAY)
        if self.zone is None:
            return mktime((*gmtime(time // SECOND)[:8], -1)) + time % SECOND / SECOND
        return (time - self.zone) / SECOND

    def _year_of(self, month: Any) -> Any:
        return self.year + (month < self.month - 6) - (month > self.month + 6)


@lru_cache(maxsize=256)
def read_time(text: bytes, calendar: Calendar = Calendar()) -> int | None:  # noqa: B008
    layout = stamp_layout(text)
    time = calendar.time(layout, text) if layout else NO_TIME
    return None if time == NO_TIME else time


def parse_time(text: str, calendar: Calendar = Calendar(), end: bool = False) -> int:  # noqa: B008
    """A time that a user typed. The `end` of 10:15 is its last millisecond."""
    typed = text.strip().encode(errors="replace")
    stamp, time = stamp_at(typed), read_time(typed, Calendar(LEAP_YEAR, zone=calendar.zone or 0))
    if not stamp or time is None or stamp.text != typed or not stamp.as_written():
        raise TlogError(f"{text!r} is not a time; write one like 10:15:02 or '03-04 10:15'")
    has_seconds = stamp.has("second") or stamp.has("epoch")
    unit: int = 10 ** max(3 - len(stamp.fraction), 0) if has_seconds else MINUTE
    return time + (unit - 1) * end


def has_date(time: Any) -> Any:
    return time >= _FIRST_DATE


def has_year(time: Any) -> Any:
    return time >= _FIRST_REAL_YEAR


def aligned(time: int, other: int) -> int:
    """The time on the day, or in the year, that is nearest to the other, if either lacks one."""
    if not has_date(min(time, other)):
        return other + (time - other + DAY // 2) % DAY - DAY // 2
    if has_year(min(time, other)):
        return time
    date, year = gmtime(time // SECOND), gmtime(other // SECOND).tm_year
    days = (_days(each, date.tm_mon, date.tm_mday) for each in (year - 1, year, year + 1))
    return int(min((day * DAY + time % DAY for day in days), key=lambda each: abs(each - other)))


def elapsed(earlier: int, later: int) -> int:
    """Milliseconds. Unlike subtracting, it also works where a time lacks its date or year."""
    if has_year(later) and not has_year(earlier):
        return later - aligned(earlier, later)
    return aligned(later, earlier) - earlier


def format_time(time: int, with_year: bool = False) -> str:
    """Only the parts that are known: `10:15:02`, `03-04 10:15:02` or `2026-03-04 10:15:02`."""
    date = "%Y-%m-%d " if with_year and has_year(time) else "%m-%d " if has_date(time) else ""
    return strftime(f"{date}%H:%M:%S", gmtime(time // SECOND))


def format_duration(seconds: float) -> str:
    whole = round(seconds)
    if whole < 120:
        return f"{whole} s"
    return f"{whole // 60} min" if whole < 7200 else f"{whole // 3600} h {whole // 60 % 60} min"


def _days(year: Any, month: Any, day: Any) -> Any:
    """Since 1970, for numbers or arrays. Counted from March, a year ends with its leap day."""
    year, month = year - (month < 3), (month + 9) % 12
    leap_days = year // 4 - year // 100 + year // 400
    return 365 * year + leap_days + (153 * month + 2) // 5 + day - 719_469
