"""What a line's prefix says besides its writer: its time, and its row's flags."""

from __future__ import annotations

from tlog.labels.json_lines.fields import JsonLine
from tlog.labels.levels import read_level
from tlog.labels.prefix import LABEL_LAYERS, Prefix, PrefixField
from tlog.labels.rows import MAY_CONTINUE, STAMPED
from tlog.labels.times import Calendar, read_time
from tlog.stamps import stamp_layout

IS_JSON = 0x80  # a flag only while labelling


def time_in(line: bytes, prefix: Prefix, calendar: Calendar = Calendar()) -> int | None:  # noqa: B008
    return read_time(stamp, calendar) if (stamp := stamp_in(line, prefix)) else None


def stamp_in(line: bytes, prefix: Prefix) -> bytes | None:
    if field := time_field(prefix):
        return line[field.start : field.end]
    start = prefix.find("json")
    return JsonLine(line[start.start :]).stamp if start else None


def time_field(prefix: Prefix) -> PrefixField | None:
    """A collector's stamp comes before the writer's own, because it is one clock for all lines."""
    for field in prefix.fields:
        if field.group == "time" and field.layer in LABEL_LAYERS:
            return field
    return prefix.find("time") or prefix.find("stated_time")


def flags_of(line: bytes, prefix: Prefix) -> int:
    level, time = prefix.find("level"), time_field(prefix)
    is_redrawn = b"\r" in line[: prefix.label_end]  # a progress bar wipes itself with spaces
    return (
        (read_level(line[level.start : level.end].decode("latin-1")) if level else 0)
        | (STAMPED if time and stamp_layout(line[time.start : time.end]) else 0)
        | (MAY_CONTINUE if prefix.find("continues") and not is_redrawn else 0)
        | (IS_JSON if prefix.find("json") else 0)
    )
