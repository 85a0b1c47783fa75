"""A record's time, in whatever spelling, as a stamp of one width. Such stamps sort as text."""

from __future__ import annotations

import re
from datetime import datetime, timedelta

from tlog.stamps import Stamp, stamp_at

# Nearly every export has this form, which only needs padding.
_UTC = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?Z", re.ASCII)
_ZONE_NAME = re.compile(rb"(?: ?[A-Z]{3,5})?")
_EPOCH = datetime(1970, 1, 1)
_LIKELY_SECONDS = range(10**9, 4 * 10**9)  # from 2001 to 2096


def stamp_of(value: object) -> str:
    """`2025-03-04T10:15:02.123456789Z`, with no `Z` if the zone is unknown. Empty if no time."""
    text = str(value).strip()
    if found := _UTC.fullmatch(text):
        return f"{found[1]}.{found[2] or '':0<9}Z"
    if not (stamp := _whole_stamp(text)):
        return ""
    if (seconds := stamp.part("epoch")) in _LIKELY_SECONDS:
        time = _EPOCH + timedelta(seconds=seconds)
    elif (written := stamp.as_written(stamp.part("month") > 12)) and _has_likely_year(stamp):
        time = written - timedelta(minutes=stamp.minutes_east)
    else:
        return ""
    return f"{time.isoformat()}.{stamp.fraction:0<9.9}{'Z' * abs(stamp.layout.zone_sign)}"


def is_ambiguous(value: object) -> bool:
    """Whether the day could be the month. With AM or PM, the month comes first."""
    stamp = _whole_stamp(str(value).strip())
    if not stamp or not stamp.layout.either_order or stamp.layout.half:
        return False
    return len({stamp.as_written(), stamp.as_written(day_first=True)} - {None}) == 2


def _whole_stamp(text: str) -> Stamp | None:
    data = text[:80].replace("\u202f", " ").encode(errors="replace")  # browsers' space before PM
    stamp = stamp_at(data)
    return stamp if stamp and _ZONE_NAME.fullmatch(data, len(stamp.text)) else None


def _has_likely_year(stamp: Stamp) -> bool:
    return stamp.has("short_year") or 1 < stamp.part("year") < 9999
