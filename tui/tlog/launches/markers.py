"""Find the lines of a log that may begin a launch: its own first lines again, and known ones."""

from __future__ import annotations

import re
from itertools import islice
from typing import NamedTuple

from tlog.launches.passages import LineKind, Passages, opening_words
from tlog.masks import TIME
from tlog.rules import Trait
from tlog.sources import Log

_OPENING_LINES = 3
_HEAD = 4 << 10  # bytes in which they are looked for
_SHORTEST, _LONGEST = 8, 32  # of the text that is searched for
_MOST_REPEATS = 20_000  # a line that comes more often is no part of a start-up
_BLOCK = 4 << 20


class Marker(NamedTuple):
    offset: int
    name: str  # the same for each occurrence of one line
    is_known: bool  # a rule says that a program prints this once, as it starts
    is_first_line: bool = False


class OpeningSearch:
    """Where a log repeats one of its first lines. Each byte is searched once as the log grows."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._texts: list[bytes] = []
        self._found: dict[bytes, list[int]] = {}
        self._searched = 0

    def markers(self, passages: Passages) -> list[Marker]:
        if self._searched < _HEAD:
            self._texts, self._searched = _opening_texts(passages), 0
            self._found = {text: [] for text in self._texts}
        while self._texts and self._searched < passages.size:
            self._search(self._searched, min(self._searched + _BLOCK, passages.size))
        return [
            Marker(offset, repr(text), False, number == 0)
            for number, text in enumerate(self._texts)
            for offset in self._found.get(text, ())
        ]

    def _search(self, start: int, end: int) -> None:
        data = self._log.read(start, end - start)
        for text, offsets in list(self._found.items()):
            at = data.find(text)
            while at >= 0 and len(offsets) <= _MOST_REPEATS:
                offsets.append(start + at)
                at = data.find(text, at + len(text))
            if len(offsets) > _MOST_REPEATS:
                del self._found[text]
        self._searched = end


def _opening_texts(passages: Passages) -> list[bytes]:
    """The longest fixed part of each. What follows a launcher's first line is each worker's."""
    texts: dict[bytes, None] = {}
    for line, kind in islice(passages.lines(0, _HEAD), 40):
        if kind is LineKind.TRAINING or line.has(Trait.START) or len(texts) == _OPENING_LINES:
            break
        if kind is LineKind.WORK and passages.is_numbered_round(line):
            break
        if kind in (LineKind.PLAIN, LineKind.WORK, LineKind.TRACKER) and opening_words(line):
            fixed = re.split(r"\S*\d\S*", TIME.sub("0", line.message[:160]))
            parts = (part.strip(" =-*#|+") for part in fixed)
            text = max(parts, key=len).encode()[:_LONGEST]
            if len(text) >= _SHORTEST and text in line.raw and not line.message[0].isspace():
                texts[text] = None
    return list(texts)
