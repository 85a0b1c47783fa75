"""The year and the zone of a run, from those of its stamps that state them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from time import gmtime
from typing import NamedTuple

from tlog.labels.times import (
    COMMON_YEAR,
    DAY,
    HOUR,
    LEAP_YEAR,
    MINUTE,
    SECOND,
    Calendar,
    elapsed,
    has_date,
    has_year,
    read_time,
)
from tlog.stamps import Stamp, stamp_at

_HOURS_EAST = (*range(-11, 15), -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 9.5, 10.5)
_ZONES = [int(hours * HOUR) for hours in _HOURS_EAST]
_NEARLY_AT_ONCE = 5 * MINUTE


class _Time(NamedTuple):
    time: int  # in UTC, or as written
    is_zoned: bool


def infer_calendar(samples: Sequence[Sequence[bytes]]) -> Calendar:
    """`samples` holds some stamps of each source, in order."""
    by_source = [list(filter(None, map(stamp_at, sample))) for sample in samples]
    stamps = [stamp for source in by_source for stamp in source]
    if not stamps:
        return Calendar()
    calendar = _with_year(stamps)
    zoned = next((stamp for stamp in stamps if stamp.layout.zone_sign), None)
    if zoned is None:
        return calendar._replace(zone=None)
    times = [
        [_Time(read_time(text, calendar) or 0, layout.zone_sign != 0) for text, layout in source]
        for source in by_source
    ]
    return _with_zone(calendar, list(filter(None, times)), zoned.minutes_east * MINUTE)


def _with_year(stamps: Sequence[Stamp]) -> Calendar:
    read = Calendar(LEAP_YEAR, day_first=_is_day_first(stamps))
    times = [time for each in stamps if has_date(time := read_time(each.text, read) or 0)]
    if not times:
        return Calendar()
    if stated := list(filter(has_year, times)):
        date = gmtime(sorted(stated)[(len(stated) - 1) // 2] // SECOND)
        return read._replace(year=date.tm_year, month=date.tm_mon)
    dates = [gmtime(time // SECOND)[1:3] for time in times]
    month = dates[len(dates) // 2][0]
    year = LEAP_YEAR - (month > 8) if (2, 29) in dates else COMMON_YEAR - (month > 8)
    return read._replace(year=year, month=month)


def _is_day_first(stamps: Sequence[Stamp]) -> bool:
    """03/04 is in April if a first number can't be a month, or if the run then lasts only days."""
    doubtful = [each for each in stamps if each.layout.either_order]
    if any(each.part("month") > 12 or each.part("day") > 12 for each in doubtful):
        return any(each.part("month") > 12 for each in doubtful)

    def span(calendar: Calendar) -> int:
        times = [time for each in stamps if has_date(time := read_time(each.text, calendar) or 0)]
        return max((abs(elapsed(times[0], time)) for time in times), default=0)

    return bool(doubtful) and span(Calendar(day_first=True)) < min(span(Calendar()), 28 * DAY)


def _with_zone(calendar: Calendar, sources: Sequence[Sequence[_Time]], written: int) -> Calendar:
    """Stamps with a zone and without, written at nearly one moment, show the zone of the latter."""
    mixed = [pair for each in sources for pair in pairwise(each) if _is_mixed(*pair)]
    ends = [(each[at], other[at]) for each in sources for other in sources for at in (0, -1)]
    zone = _commonest_zone(mixed or [pair for pair in ends if _is_mixed(*pair)])
    if zone is not None or not mixed:
        return calendar._replace(zone=written if zone is None else zone)
    if all(0 <= _gap(*pair, written) < HOUR - _NEARLY_AT_ONCE for pair in mixed):
        return calendar._replace(zone=written)
    kinds = Counter(time.is_zoned for each in sources for time in each)
    if kinds[True] > kinds[False]:
        return calendar._replace(zone=written, trusts_local=False)
    return calendar._replace(zone=None)


def _is_mixed(one: _Time, other: _Time) -> bool:
    return one.is_zoned != other.is_zoned


def _gap(earlier: _Time, later: _Time, zone: int) -> int:
    return elapsed(earlier.time + zone * earlier.is_zoned, later.time + zone * later.is_zoned)


def _commonest_zone(pairs: Iterable[tuple[_Time, _Time]]) -> int | None:
    gaps = [_gap(a, b, 0) if a.is_zoned else _gap(b, a, 0) for a, b in pairs]
    votes = Counter(zone for gap in gaps for zone in _ZONES if abs(gap - zone) < _NEARLY_AT_ONCE)
    return votes.most_common(1)[0][0] if votes else None
