"""The one grammar of time stamps: how they are spelled, and where in one each part lies."""

from __future__ import annotations

import re
from datetime import datetime
from functools import cache, lru_cache
from typing import NamedTuple

BLANK_DIGITS = bytes.maketrans(b"0123456789", b"0" * 10)

_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_NAMED = rf"(?P<name>(?i:{'|'.join(_MONTHS)}))[a-z]{{0,6}}\.?"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )"
_YEAR = r"(?:(?P<year>\d{4})|(?P<short_year>\d\d))"
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\." + _YEAR,
    rf"(?P<month>\d\d?)(?P<either_order>[-/])(?P<day>\d\d?)(?:[-/]{_YEAR})?",
    r"(?P<month>\d\d?)(?P<day>\d\d)",
    _NAMED + r"[ -]+(?P<day>\d\d?)(?:,?[ -](?P<year>\d{4}))?",
    r"(?P<day>\d\d?)[-/ ]" + _NAMED + r"(?:[-/ ](?P<year>\d{4}))?",
    r"(?P<year>\d{4})[-/ ]" + _NAMED + r"[-/ ](?P<day>\d\d?)",
)
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,:](?P<fraction>\d+))?)?"
    r"(?: ?(?P<half>[AP]M|[ap]m\b))?"
    r"(?: ?(?P<utc>Z|UTC|GMT))?"
    r"(?: ?(?P<sign>[+-])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)?"
    r"(?: (?:UTC|[ECMP][SD]T|[CEW]ES?T|[BIJK]ST|AE[SD]T)\b)?"  # most of these names are ambiguous
)
_SPELLINGS = (
    *(rf"{_WEEKDAY}?{date}(?:[T_:,-]|,? +(?:@ |at )?){_CLOCK}" for date in _DATES),
    rf"{_WEEKDAY}{_NAMED} +(?P<day>\d\d?) {_CLOCK} (?P<year>\d{{4}})(?![-/\d])",
    r"(?P<epoch>\d{10})(?P<fraction>(?:\d{3}){0,3}(?:[.,]\d+)?)",  # seconds to nanoseconds
    _CLOCK,
)
_MAY_BE_STAMP = re.compile(
    rf"0{{10}}|(?:0|{_WEEKDAY}|(?i:{'|'.join(_MONTHS)})).{{0,40}}?:00".encode()
)
_LEAP_YEAR = 2000  # in which any day is valid


class StampLayout(NamedTuple):
    """How to read every stamp of one shape."""

    length: int
    digits: dict[str, list[int]]  # the positions of each part: `year`, `hour`…
    month: int  # if it is named
    half: bytes  # AM, PM or nothing
    zone_sign: int  # 0 if it has no zone
    either_order: bool  # 03/04 is in March or in April


class Stamp(NamedTuple):
    """One stamp. `labels.times` reads many at once, and adds what a run's stamps leave unsaid."""

    text: bytes
    layout: StampLayout

    def has(self, part: str) -> bool:
        return part in self.layout.digits

    def part(self, name: str, default: int = 0) -> int:
        at = self.layout.digits.get(name)
        return int(self.text[at[0] : at[-1] + 1]) if at else default

    @property
    def fraction(self) -> str:
        """The digits after the seconds."""
        return bytes(map(self.text.__getitem__, self.layout.digits.get("fraction", ()))).decode()

    @property
    def minutes_east(self) -> int:
        return self.layout.zone_sign * (self.part("zone_hour") * 60 + self.part("zone_minute"))

    def as_written(self, day_first: bool = False) -> datetime | None:
        """To the second, and in its own zone. None for a day or an hour that doesn't exist."""
        month, day = self.layout.month or self.part("month", 1), self.part("day", 1)
        if day_first and self.layout.either_order:
            month, day = day, month
        year, hour = self.part("year", _LEAP_YEAR + self.part("short_year")), self.part("hour")
        if self.layout.half:
            hour = hour % 12 + 12 * (self.layout.half == b"PM")
        try:
            return datetime(year, month, day, hour, self.part("minute"), self.part("second"))
        except ValueError:
            return None


def stamp_at(text: bytes) -> Stamp | None:
    """The longest stamp that starts the text."""
    layout = stamp_layout(text)
    return Stamp(text[: layout.length], layout) if layout else None


def stamp_layout(text: bytes) -> StampLayout | None:
    shape = text[:64].translate(BLANK_DIGITS)
    return _layout(shape) if _MAY_BE_STAMP.match(shape) else None


@lru_cache(maxsize=512)
def _layout(shape: bytes) -> StampLayout | None:
    readings = filter(None, (_compiled(spelling).match(shape) for spelling in _likely(shape)))
    found = max(readings, key=re.Match.end, default=None)
    if found is None:
        return None
    parts = {part: text for part, text in found.groupdict().items() if text}
    has_year = "year" in parts or "short_year" in parts
    is_zoned = "epoch" in parts or (has_year and ("utc" in parts or "sign" in parts))
    return StampLayout(
        length=found.end(),
        digits={
            part: [at for at in range(*found.span(part)) if shape[at] == ord("0")]
            for part, text in parts.items()
            if text.endswith(b"0")
        },
        month=_MONTHS.index(parts["name"].decode().title()) + 1 if "name" in parts else 0,
        half=parts.get("half", b"").upper(),
        zone_sign=is_zoned * (-1 if parts.get("sign") == b"-" else 1),
        either_order="either_order" in parts,
    )


def _likely(shape: bytes) -> tuple[str, ...]:
    """Compiling every spelling takes 10 ms, and nearly all logs need only one."""
    for start, spelling in ((b"0000-00-", 0), (b"000 00:", 4), (b"0000 00:", 4), (b"00:", -1)):
        if shape.startswith(start):
            return (_SPELLINGS[spelling],)
    return _SPELLINGS


@cache
def _compiled(spelling: str) -> re.Pattern[bytes]:
    return re.compile(spelling.encode())
