"""Where a few plain texts, which differ from log to log, occur in it."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field

from tlog.matching.scanner import literal_scanner

MOST_REPEATS = 20_000  # a text that comes more often is given up


@dataclass
class Repeats:
    """Of the texts in one log, from `start` on."""

    start: int
    offsets: dict[bytes, list[int] | None] = field(default_factory=dict)  # none if given up

    @property
    def sought(self) -> tuple[bytes, ...]:
        return tuple(text for text, found in self.offsets.items() if found is not None)

    def add(self, texts: Sequence[bytes], found: Sequence[list[int]]) -> None:
        """With what `find_texts` gave for the next bytes."""
        for text, more in zip(texts, found, strict=True):
            if (offsets := self.offsets[text]) is not None:
                offsets += more
                self.offsets[text] = offsets if len(offsets) <= MOST_REPEATS else None

    def copy(self) -> Repeats:
        return Repeats(self.start, {text: copy.copy(at) for text, at in self.offsets.items()})


def find_texts(texts: tuple[bytes, ...], data: bytes, offset: int) -> list[list[int]]:
    """Where each starts, in a log in which `data` lies at `offset`."""
    if not texts:
        return []
    which, ends = literal_scanner(texts).scan(data)
    return [
        (ends[which == number][: MOST_REPEATS + 1] + (offset - len(text))).tolist()
        for number, text in enumerate(texts)
    ]
