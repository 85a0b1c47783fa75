"""Puts text or records that run from newest to oldest in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from tlog.sources.formats.file_state import FileState
from tlog.stamps import Stamp, stamp_at

if TYPE_CHECKING:
    from tlog.sources.formats.exports.records import ExportRecord

MOST_HELD = 256 << 20  # to be put in order, a log must be held in memory
_RECORD_BYTES = 250  # what a record takes in memory besides its text
_SAMPLE = 1000  # lines
_TRACEBACK = "Traceback (most recent call last)"

_TOO_LARGE = f"is not oldest first, and too large to put in order (over {MOST_HELD >> 20} MB)"
_REVERSED = "has its newest line first, and is shown with the oldest first"
_NOT_REVERSED = (
    "has its newest line first, which misleads the verdict; to have it put in order, "
    "open it as a file and without -f"
)

_Part = TypeVar("_Part")


class Direction(NamedTuple):
    """How often time moves each way from one line to the next."""

    forward: int
    back: int

    @property
    def may_be_newest_first(self) -> bool:
        return self.forward * 10 <= self.back

    @property
    def is_newest_first(self) -> bool:
        return self.back > 2 and self.may_be_newest_first


_FORWARD = Direction(forward=1, back=0)


def text_in_order(texts: Iterator[str], state: FileState) -> Iterator[str]:
    text = next(texts)
    start = text_direction(text)
    if state.is_live and start.is_newest_first:
        state.remark(_NOT_REVERSED, warning=True)
    elif not state.is_live and start.may_be_newest_first:
        held, is_whole = _hold(chain([text], texts), len)
        text = "".join(held)
        held.clear()
        if is_whole and _is_backwards(text):
            state.remark(_REVERSED)
            text = _reversed_text(text)
        elif not is_whole and start.is_newest_first:
            state.remark(_TOO_LARGE, warning=True)
    yield text
    yield from texts


def records_in_order(
    batches: Iterator[list[ExportRecord]], state: FileState, *, is_document: bool
) -> Iterator[list[ExportRecord]]:
    """A document's records are always sorted, since they may come in groups or in no order."""
    records = next(batches)
    start = _record_direction(records)
    if is_document or start.forward <= start.back * 4:
        held, is_whole = _hold(chain([records], batches), _bytes_in_memory)
        records = list(chain.from_iterable(held))
        if is_whole:
            records = _sorted(records, state)
        elif (so_far := _record_direction(records)).forward < so_far.back * 4:
            state.remark(_TOO_LARGE, warning=True)
    yield records
    yield from batches


def followed_records(
    batches: Iterator[list[ExportRecord]], state: FileState, *, is_document: bool
) -> Iterator[list[ExportRecord]]:
    """No batch can wait for a later one, so only each document can be sorted, by itself."""
    earliest = ""  # in the batch before
    for records in batches:
        if is_document and records:
            records = _sorted(records, state)
            is_backwards = "" < records[-1].stamp < earliest
            earliest = records[0].stamp
        else:
            is_backwards = _record_direction(records).is_newest_first
        if is_backwards:
            state.remark(_NOT_REVERSED, warning=True)
        yield records


def text_direction(text: str) -> Direction:
    """Text counts as running forward unless most of its lines start with a stamp."""
    sample = text.split("\n", _SAMPLE)
    direction = _line_direction(sample[:_SAMPLE])
    if len(sample) > _SAMPLE and direction.may_be_newest_first:
        return _line_direction(text.split("\n"))
    return direction


def _hold(parts: Iterator[_Part], size_of: Callable[[_Part], int]) -> tuple[list[_Part], bool]:
    """Returns the parts up to the limit on memory, and whether they are all there are."""
    held, size = [], 0
    for part in parts:
        held.append(part)
        size += size_of(part)
        if size > MOST_HELD:
            return held, False
    return held, True


def _bytes_in_memory(records: list[ExportRecord]) -> int:
    return sum(len(record.text) + _RECORD_BYTES for record in records)


def _sorted(records: list[ExportRecord], state: FileState) -> list[ExportRecord]:
    """Records with one time go by position, by their tracebacks, or else as the times run."""
    times = _record_direction(records)
    ties = _traceback_direction(
        (a.text, b.text) for a, b in pairwise(records) if a.stamp == b.stamp
    )
    is_newest_first = times.back > times.forward
    if ties.back != ties.forward:
        are_ties_reversed = ties.back > ties.forward
    else:
        are_ties_reversed = is_newest_first and not any(r.is_search_hit for r in records)
    if is_newest_first or are_ties_reversed:
        state.remark(_REVERSED)
    title, entries = _entries(records, lambda record: not record.is_continuation)
    if are_ties_reversed:
        entries.reverse()
    has_positions = all(record.position is not None for record in records if record.stamp)
    keys = [("", 0)]
    for first, *_ in entries:  # one without a time stays after the one before it
        position = (first.position or 0) * has_positions
        keys.append((first.stamp, position) if first.stamp else keys[-1])
    order = sorted(range(len(entries)), key=lambda at: keys[at + 1])
    return [*title, *(record for at in order for record in entries[at])]


def _is_backwards(text: str) -> bool:
    times = text_direction(text)
    if not times.may_be_newest_first:
        return False
    tracebacks = _traceback_direction(pairwise(text.split("\n")))
    return times.is_newest_first or tracebacks.back > tracebacks.forward


def _reversed_text(text: str) -> str:
    title, entries = _entries(text.removesuffix("\n").split("\n"), _leading_stamp)
    return "\n".join(chain(title, *reversed(entries))) + "\n"


def _entries(
    lines: list[_Part], starts_entry: Callable[[_Part], object]
) -> tuple[list[_Part], list[list[_Part]]]:
    """Returns the lines above the first entry, and the lines of each entry."""
    bounds = [*(at for at, line in enumerate(lines) if starts_entry(line)), len(lines)]
    return lines[: bounds[0]], [lines[start:end] for start, end in pairwise(bounds)]


def _record_direction(records: list[ExportRecord]) -> Direction:
    stamps = (record.stamp for record in records if record.stamp)
    moves = [earlier < later for earlier, later in pairwise(stamps) if earlier != later]
    return Direction(sum(moves), len(moves) - sum(moves))


def _line_direction(lines: Sequence[str]) -> Direction:
    """Only times within one day are compared, since a date's spelling may not sort."""
    pairs = forward = back = 0
    times = map(_day_and_time, filter(None, map(_leading_stamp, lines)))
    for (day, time), (next_day, next_time) in pairwise(times):
        pairs += 1
        forward += day == next_day and time < next_time
        back += day == next_day and time > next_time
        if forward * 10 > len(lines):  # the other lines could not outweigh these
            return _FORWARD
    return Direction(forward, back) if pairs + 1 >= max(2, (len(lines) - 1) / 2) else _FORWARD


def _traceback_direction(neighbours: Iterable[tuple[str, str]]) -> Direction:
    """Which way tracebacks read, for lines whose times don't tell."""
    forward = back = 0
    for first, second in neighbours:
        forward += _TRACEBACK in first and ' File "' in second
        back += _TRACEBACK in second and ' File "' in first
    return Direction(forward, back)


def _leading_stamp(line: str) -> Stamp | None:
    stamp = stamp_at(line[:64].lstrip('"[').encode(errors="replace"))
    is_dated = stamp and (stamp.has("epoch") or (stamp.has("day") and stamp.has("second")))
    return stamp if is_dated else None


def _day_and_time(stamp: Stamp) -> tuple[bytes, str]:
    """The time is text that sorts."""
    day = stamp.text[: stamp.layout.digits.get("hour", [0])[0]]
    seconds = (stamp.part("hour") * 60 + stamp.part("minute")) * 60 + stamp.part("second")
    return day, f"{seconds + stamp.part('epoch'):010}{stamp.fraction:0<9}"
