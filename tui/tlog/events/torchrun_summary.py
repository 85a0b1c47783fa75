"""The summary that torchrun prints when a worker has failed."""

from __future__ import annotations

import re

from tlog.events.model import Event, EventKind
from tlog.events.progress import ProgressReader
from tlog.events.tracebacks import HEADER, TracebackBuilder
from tlog.labels.line import Line

_FIELD = re.compile(r"\s*(time|host|rank|exitcode|error_file|traceback) *: (.*)")
_FURNITURE = re.compile(
    r"\s*(?:={20,}|-{20,}|\[\d+\]:|Failures:|<NO_OTHER_FAILURES>|\S+ FAILED)\s*$"
)
_VALUES = {
    "time": re.compile(r"(?P<time>\S+)"),
    "host": re.compile(r"(?P<host>\S+)"),
    "rank": re.compile(r"(?P<rank>\d{1,6}) \(local_rank: (?P<local_rank>\d{1,6})\)"),
    "exitcode": re.compile(r"(?P<code>-?\d{1,6}) \(pid: (?P<pid>\d{1,9})\)"),
}
ROOT_CAUSE = "Root Cause (first observed failure)"


def starts_summary(line: Line) -> bool:
    text = line.message.strip()
    return text in ("Failures:", f"{ROOT_CAUSE}:") or text.endswith(".py FAILED")


class SummaryBuilder:
    """Gives an event for each worker, and one for each traceback that `@record` kept."""

    def __init__(self, progress: ProgressReader) -> None:
        self._progress = progress
        self.lines: list[Line] = []
        self._events: list[Event] = []
        self._entry: Event | None = None
        self._traceback: TracebackBuilder | None = None
        self._is_root = False

    def take(self, line: Line) -> bool:
        text = line.body
        field = _FIELD.match(text)
        if ROOT_CAUSE in text or _FURNITURE.match(text):
            self._end_entry()
            self._is_root = ROOT_CAUSE in text or (self._is_root and "FAILED" not in text)
        elif self._traceback and (not line.header or line.continues):
            self._traceback.offer(line.with_message(line.message.removeprefix("  ")))
        elif field:
            self._read(line, field[1], field[2])
        elif text.strip():
            return False
        self.lines.append(line)
        return True

    def finish(self) -> list[Event]:
        self._end_entry()
        return self._events

    def _read(self, line: Line, name: str, value: str) -> None:
        if self._entry is None:
            self._entry = Event(
                EventKind.EXIT, line.writer_id, [], values={"root": "1" * self._is_root}
            )
        self._entry.lines.append(line)
        if name in _VALUES and (found := _VALUES[name].match(value)):
            self._entry.values |= found.groupdict()
        elif HEADER in value:
            self._traceback = TracebackBuilder(line, self._progress)

    def _end_entry(self) -> None:
        if self._entry and "code" in self._entry.values:
            self._events.append(self._entry)
            if self._traceback and (event := self._traceback.finish()).chain:
                event.values = {k: v for k, v in self._entry.values.items() if k != "code"}
                event.uncaught = event.relayed = True
                self._events.append(event)
        self._entry = self._traceback = None
