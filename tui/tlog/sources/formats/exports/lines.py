"""Records to lines: oldest first, parts joined, and each line after its stamp."""

from __future__ import annotations

import io
import re
from functools import lru_cache
from itertools import pairwise

from tlog.sources.formats.exports.order import (
    MOST_HELD,
    TOO_LARGE,
    TimeDirectionCounts,
    steps_of,
    tell_newest_first,
    traceback_steps,
)
from tlog.sources.formats.exports.records import ExportRecord
from tlog.sources.formats.file_state import FileState

# A line that is still unfinished at this size is broken there, to bound memory.
LONGEST_LINE = 4 << 20
_RECORD_BYTES = 250  # what a record takes in memory besides its text
_DOCKER_PART = 4096  # Docker cuts lines at 16 KB, which is at least this many characters


class LineWriter:
    def __init__(self, state: FileState, *, is_document: bool) -> None:
        self._state = state
        self._is_document = is_document  # its records may be in groups, or in no order at all
        self._is_holding: bool | None = None
        self._held: list[ExportRecord] = []
        self._held_bytes = 0
        self._earliest = ""  # of the part of a followed document that was written last
        self._hosts: set[str] = set()
        self._has_newlines = False
        self._unfinished: dict[tuple[str, str], tuple[ExportRecord, io.StringIO]] = {}

    def write(self, records: list[ExportRecord], *, is_last: bool) -> str:
        records = self._in_order(records, is_last)
        if len(self._hosts) < 2:
            self._hosts.update(record.host for record in records if record.host)
        self._has_newlines = self._has_newlines or any(r.text.endswith("\n") for r in records)
        lines = [self._lines(whole) for record in records if (whole := self._joined(record))]
        if is_last:
            lines += (self._lines(self._finished(key)) for key in list(self._unfinished))
        return "".join(lines)

    def _in_order(self, records: list[ExportRecord], is_last: bool) -> list[ExportRecord]:
        if self._state.is_live:
            if self._is_document and records:
                records = self._sorted(records)
                is_backwards = "" < records[-1].stamp < self._earliest
                self._earliest = records[0].stamp
            else:
                is_backwards = _steps(records).is_newest_first
            if is_backwards:
                tell_newest_first(self._state, is_reversed=False)
            return records
        if self._is_holding is None:
            steps = _steps(records)
            self._is_holding = self._is_document or steps.forward <= steps.back * 4
        if not self._is_holding:
            return records
        self._held += records
        self._held_bytes += sum(len(record.text) + _RECORD_BYTES for record in records)
        if self._held_bytes > MOST_HELD:
            steps = _steps(self._held)
            if steps.back * 4 > steps.forward:
                self._state.remark(TOO_LARGE, warning=True)
            self._is_holding = False
        elif is_last:
            self._held = self._sorted(self._held)
        else:
            return []
        records, self._held = self._held, []
        return records

    def _sorted(self, records: list[ExportRecord]) -> list[ExportRecord]:
        """The order of records with one time is decided apart from that of the times."""
        times = _steps(records)
        ties = traceback_steps((a.text, b.text) for a, b in pairwise(records) if a.stamp == b.stamp)
        is_newest_first = times.back > times.forward
        if ties.back != ties.forward:
            are_ties_reversed = ties.back > ties.forward
        else:
            are_ties_reversed = is_newest_first and not any(r.is_search_hit for r in records)
        if is_newest_first or are_ties_reversed:
            tell_newest_first(self._state, is_reversed=True)
        if are_ties_reversed:
            records.reverse()
        has_positions = all(record.position is not None for record in records if record.stamp)
        keys = [("", 0)]
        for record in records:  # one without a time stays after the one before it
            position = (record.position or 0) * has_positions
            keys.append((record.stamp, position) if record.stamp else keys[-1])
        return [records[at - 1] for at in sorted(range(1, len(keys)), key=keys.__getitem__)]

    def _joined(self, record: ExportRecord) -> ExportRecord | None:
        """A line that came in parts has the time of the first."""
        is_partial = record.is_partial
        if is_partial is None:
            is_partial = self._has_newlines or len(record.text) >= _DOCKER_PART
        if not is_partial and not self._unfinished:
            return record
        key = record.host, record.stream
        _, text = self._unfinished.setdefault(key, (record, io.StringIO(newline="")))
        text.write(record.text)
        return None if is_partial and text.tell() < LONGEST_LINE else self._finished(key)

    def _finished(self, key: tuple[str, str]) -> ExportRecord:
        first, text = self._unfinished.pop(key)
        return first._replace(text=text.getvalue())

    def _lines(self, record: ExportRecord) -> str:
        header = record.header or (record.stamp and record.stamp + " ")
        if record.host and len(self._hosts) > 1:
            header = _host_label(record.host) + header
        text = record.text.removesuffix("\n")
        return header + (text.replace("\n", "\n" + header) if header else text) + "\n"


def _steps(records: list[ExportRecord]) -> TimeDirectionCounts:
    return steps_of(pairwise(record.stamp for record in records if record.stamp))


@lru_cache(maxsize=4096)
def _host_label(host: str) -> str:
    """As `kubectl logs --prefix` writes it."""
    return "[pod/{}/log] ".format(re.sub(r"[^\w.-]+", "-", host, flags=re.ASCII).strip("-")[-63:])
