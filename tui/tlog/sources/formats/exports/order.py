"""Tells whether a log runs from its newest line to its oldest."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from tlog.sources.formats.file_state import FileState
from tlog.stamps import Stamp, stamp_at

# To be put in order, a log must be held in memory.
MOST_HELD = 256 << 20
TOO_LARGE = f"is not oldest first, and too large to put in order (over {MOST_HELD >> 20} MB)"

_SAMPLE = 1000  # lines
_TRACEBACK = "Traceback (most recent call last)"


class TimeDirectionCounts(NamedTuple):
    """How often time moves each way from one line to the next."""

    forward: int
    back: int

    @property
    def may_be_newest_first(self) -> bool:
        return self.forward * 10 <= self.back

    @property
    def is_newest_first(self) -> bool:
        return self.back > 2 and self.may_be_newest_first


def steps_of(pairs: Iterable[tuple[str, str]]) -> TimeDirectionCounts:
    moves = [earlier < later for earlier, later in pairs if earlier != later]
    return TimeDirectionCounts(sum(moves), len(moves) - sum(moves))


def text_steps(text: str) -> TimeDirectionCounts | None:
    """None unless most lines start with a stamp. Dates are not compared, only times in one day."""
    sample = text.split("\n", _SAMPLE)
    steps = _steps_between(sample[:_SAMPLE])
    if len(sample) > _SAMPLE and steps is not None and steps.may_be_newest_first:
        return _steps_between(text.split("\n"))
    return steps


def _steps_between(lines: Sequence[str]) -> TimeDirectionCounts | None:
    times = [_day_and_time(stamp) for line in lines if (stamp := _leading_stamp(line))]
    if len(times) < max(2, (len(lines) - 1) / 2):
        return None
    return steps_of((a[1], b[1]) for a, b in pairwise(times) if a[0] == b[0])


def _leading_stamp(line: str) -> Stamp | None:
    stamp = stamp_at(line[:64].lstrip('"[').encode(errors="replace"))
    is_dated = stamp and (stamp.has("epoch") or (stamp.has("day") and stamp.has("second")))
    return stamp if is_dated else None


def _day_and_time(stamp: Stamp) -> tuple[bytes, str]:
    """The time is text that sorts."""
    day = stamp.text[: stamp.layout.digits.get("hour", [0])[0]]
    seconds = (stamp.part("hour") * 60 + stamp.part("minute")) * 60 + stamp.part("second")
    return day, f"{seconds + stamp.part('epoch'):010}{stamp.fraction:0<9}"


def traceback_steps(neighbours: Iterable[tuple[str, str]]) -> TimeDirectionCounts:
    """Which way tracebacks read, for lines whose times don't tell."""
    forward = back = 0
    for first, second in neighbours:
        forward += _TRACEBACK in first and ' File "' in second
        back += _TRACEBACK in second and ' File "' in first
    return TimeDirectionCounts(forward, back)


def reversed_text(text: str) -> str:
    """A line without a stamp stays after the stamped line above it, and a title stays on top."""
    lines = text.removesuffix("\n").split("\n")
    starts = [at for at, line in enumerate(lines) if _leading_stamp(line)]
    entries = [lines[start:end] for start, end in pairwise([*starts, len(lines)])]
    return "\n".join(chain(lines[: starts[0]], *reversed(entries))) + "\n"


def tell_newest_first(state: FileState, *, is_reversed: bool) -> None:
    if is_reversed:
        state.remark("has its newest line first, and is shown with the oldest first")
    else:
        state.remark(
            "has its newest line first, which misleads the verdict; to have it put in order, "
            "open it as a file and without -f",
            warning=True,
        )
