"""Find NCCL's reports and the debug server's tables, in a log or in a text file beside it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from tlog.dumps.stack_locations import places_of
from tlog.errors import TlogError
from tlog.events.regions import lines_in
from tlog.labels.line import Line
from tlog.scan.scan import ScanResult
from tlog.sources import Log
from tlog.text import decode, inert

_LONGEST = 64 << 20
_Report = TypeVar("_Report")
_parsed: WeakKeyDictionary[Log, dict[tuple[int, int], Any]] = WeakKeyDictionary()


def last_two(
    scanned: ScanResult,
    marks: tuple[bytes, ...],
    read: Callable[[str, Line | None], _Report],
    warnings: list[str],
) -> list[_Report]:
    """Each starts on a line that has one of the marks. Files count as written in their order."""
    places = places_of(scanned, marks)[-2:]
    reports = []
    for source, at in places:
        log, line = scanned.logs[source], next(lines_in(scanned, source, [(at, at + 1)]), None)
        start = line.place.offset if line else at
        later = [offset for other, offset in places if other == source and offset > at]
        end = min(*later, scanned.sizes[source], start + _LONGEST)
        known = _parsed.setdefault(log, {})
        try:
            if (start, end) not in known:
                for outdated in list(known)[:-1]:
                    del known[outdated]
                known[start, end] = read(decode(log.read(start, end - start)), line)
            reports.append(known[start, end])
        except TlogError as error:
            warnings.append(f"The report in {inert(log.name)} could not be read: {error}.")
    return reports
