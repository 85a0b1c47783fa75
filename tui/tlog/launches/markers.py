"""Find the lines of a log that may begin a launch: its own first lines again, and known ones."""

from __future__ import annotations

import re
from typing import NamedTuple

from tlog.launches.passages import LineKind, Passages
from tlog.masks import TIME
from tlog.rules import Trait
from tlog.scan.chunks import read_chunk
from tlog.scan.repeats import MOST_REPEATS, Repeats, find_texts
from tlog.scan.scan import ScanResult
from tlog.sources import Log, LogExtent

_OPENING_LINES = 3
_HEAD = 4 << 10  # bytes in which they are looked for
_SHORTEST, _LONGEST = 8, 32  # of the text that is searched for


class Marker(NamedTuple):
    offset: int
    name: str  # the same for each occurrence of one line
    is_known: bool  # a rule says that a program prints this once, as it starts
    is_first_line: bool = False
    was_single: bool = False  # the first launch printed it only once, so no rank copies it


class OpeningSearch:
    """Where a log repeats one of the first lines from `start`.

    The scan searches a large log as it reads it. What it left out is searched here, and only once.
    """

    def __init__(self, log: Log, start: int) -> None:
        self._log, self._start = log, start
        self._texts: list[bytes] = []
        self._own = Repeats(0)
        self._searched = start

    def markers(self, passages: Passages, by_scan: Repeats | None) -> list[Marker]:
        if self._searched < self._start + _HEAD:
            self._texts, self._searched = _opening_texts(passages, self._start), self._start
            self._own = Repeats(0, {text: [] for text in self._texts})
        if not by_scan or not by_scan.offsets.keys() >= {*self._texts}:
            by_scan = Repeats(passages.size, {text: [] for text in self._texts})
        unread = LogExtent(self._log, by_scan.start, complete=True)
        while self._own.sought and (data := read_chunk(unread, self._searched)):
            self._own.add(self._own.sought, find_texts(self._own.sought, data, self._searched))
            self._searched += len(data)
        markers = []
        for number, text in enumerate(self._texts):
            early, late = self._own.offsets[text], by_scan.offsets[text]
            if early is not None and late is not None and len(early + late) <= MOST_REPEATS:
                markers += [Marker(at, repr(text), False, number == 0) for at in early + late]
        return markers


def opening_texts(scanned: ScanResult, source: int) -> list[bytes]:
    """For the scan, which a fault here must not stop: the diagnosis will report the same one."""
    try:
        return _opening_texts(Passages(scanned, source), 0)
    except Exception:
        return []


def _opening_texts(passages: Passages, start: int) -> list[bytes]:
    """The longest fixed part of each. What follows a launcher's first line is each worker's.

    Under one `nohup`, only the very first line can tell a loop's next process from its next round.
    """
    texts: dict[bytes, None] = {}
    head = list(passages.lines(start, start + _HEAD))
    is_started = False
    for line, kind in head[:40]:
        if kind is LineKind.TRAINING or len(texts) == _OPENING_LINES:
            break
        if line.has(Trait.STARTS_WORKERS):
            break
        if is_started and len(texts) > 1:
            break
        is_started = is_started or line.has(Trait.START)
        if kind is LineKind.TRACEBACK or passages.is_numbered_round(line):
            break
        if kind in (LineKind.PLAIN, LineKind.WORK, LineKind.TRACKER) and line.opening_words:
            fixed = re.split(r"=\S+|[^\s=]*\d\S*", TIME.sub("0", line.message[:160]))
            parts = [part.strip(" =-*#|+") for part in fixed]
            if passages.rules.says("progress.arguments", line.message):
                parts = parts[:1]  # the rest may differ from launch to launch
            text = max(parts, key=len).encode()[:_LONGEST]
            # An indented line may be source under a warning, or a key that a dump has often.
            is_detail = line.body[0].isspace() and (
                bool(texts) or sum(text in each.raw for each, _ in head) > 1
            )
            if len(text) >= _SHORTEST and text in line.raw and not is_detail:
                texts[text] = None
    return list(texts)
