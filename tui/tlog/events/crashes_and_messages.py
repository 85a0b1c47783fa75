"""Native crashes, and single records with the lines that continue them."""

from __future__ import annotations

import re

from tlog.events.frames import Frame, read_frame
from tlog.events.model import Event, EventKind, ParsedException
from tlog.events.progress import ProgressReader
from tlog.events.tracebacks import HEADER
from tlog.labels.levels import Level
from tlog.labels.line import Line
from tlog.rules import Trait

FATAL_ERROR = "Fatal Python error: "  # faulthandler writes this, and then the signal's name
CRASH = re.compile(
    r"terminate called (?:after throwing an instance of '(?P<type>[^']*)'|without|recursively)"
    r"|^\s*what\(\): |Fatal Python error: |^(?:Program|Thread \d+ \S+) received signal SIG"
)
_STACK = re.compile(
    r"\s*(?:frame #\d+|#\d+ |Exception raised from |(?:Current t|T)hread 0x|File \"|\(gdb\) "
    r"|Extension modules: |\[ ?\d+\] \S+\(|(?:at|from) \S+$|<no Python frame>|0x[0-9a-f]+ in |$)"
)
_NATIVE_HEADER = re.compile(r"\.(?:cpp|cc|hpp|cu):\d+\]")
_UNFINISHED = re.compile(r"^.{50,80}(?:[a-z]|,) ?$")
_SEQUEL = re.compile(r'["a-z].*[.:,]\s*$')
_MOST_FREE_LINES = 8
_MOST_LINES = 400


class RecordBuilder:
    def __init__(self, first: Line, progress: ProgressReader) -> None:
        self._progress = progress
        crash = CRASH.search(first.message)
        self.event = Event(EventKind.CRASH if crash else EventKind.LINE, first.writer_id, [first])
        self._type = (crash and crash["type"]) or ""
        self._awaits_what = bool(self._type)
        self._message = [first]
        self._frames: list[Frame] = []
        self._in_current_thread = True
        # C++ writes a message of several lines in one piece, with no header on the later ones.
        native = first.level >= Level.WARNING and _NATIVE_HEADER.search(first.header)
        self._free_lines = _MOST_FREE_LINES if native or "what():" in first.message else 0
        if first.matches and first.message.rstrip().endswith(":"):
            self._free_lines = max(self._free_lines, 1)
        # A launcher may wrap its sentence, at any word.
        is_launchers = first.writer.launcher or first.has(Trait.FATAL)
        self._is_wrapped = bool(is_launchers and _UNFINISHED.search(first.message))

    def offer(self, line: Line) -> bool:
        """False if the line is not taken, which ends the record."""
        text = line.message
        first = self.event.lines[0]
        same_process = line.writer.labels in (first.writer.labels, first.writer.wrapper.labels)
        if line.header or not same_process or len(self.event.lines) >= _MOST_LINES:
            return False
        if self._is_wrapped and len(self.event.lines) == 1 and _SEQUEL.match(text):
            self._message.append(line)
        elif self._awaits_what and "what():" in text:
            self._message, self._awaits_what, self._free_lines = [line], False, _MOST_FREE_LINES
        elif HEADER in text or CRASH.search(text) or line.writer.launcher or line.has(Trait.EXIT):
            return False
        elif _STACK.match(text) and (self.event.kind is EventKind.CRASH or "File" not in text):
            self._read_stack(line)
        elif line.continues or (self._free_lines and not self._progress.is_work(line)):
            self._free_lines = max(self._free_lines - 1, 0)
            self._message.append(line)
        else:
            return False
        self.event.lines.append(line)
        return True

    def finish(self) -> Event:
        while len(self.event.lines) > 1 and not self.event.lines[-1].message.strip():
            self.event.lines.pop()
        self.event.chain = [ParsedException(self._type, self._message, self._frames[::-1])]
        return self.event

    def _read_stack(self, line: Line) -> None:
        if "hread 0x" in line.message:
            self._in_current_thread = "Current" in line.message
        elif frame := read_frame(line, line.message):
            self._frames += [frame] * self._in_current_thread
        elif line.message.strip():
            self._free_lines = 0
