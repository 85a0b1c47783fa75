"""google-re2, which takes linear time whatever a pack or a log holds.

Its wrapper converts every offset in Python when it is given `str`, so it is only given bytes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import re2

from tlog.errors import TlogError

_PATTERN_MEMORY = 8 << 20
_SET_MEMORY = 64 << 20


class PatternError(Exception):
    """Why a pattern can't be used."""


class Found(NamedTuple):
    start: int  # in bytes
    end: int
    values: dict[str, str]


class Regex:
    def __init__(self, pattern: str) -> None:
        try:
            self._compiled = re2.compile(encode(pattern), _options(_PATTERN_MEMORY))
        except re2.error as error:
            reason = error.args[0]
            text = reason.decode(errors="replace") if isinstance(reason, bytes) else str(reason)
            raise PatternError(text) from None
        self.groups: dict[str, int] = {
            name.decode(): number for name, number in self._compiled.groupindex.items()
        }

    def search(self, text: bytes) -> Found | None:
        return self._found(self._compiled.search(text))

    def match(self, text: bytes) -> Found | None:
        return self._found(self._compiled.match(text))

    def match_spans(self, text: bytes) -> tuple[int, dict[str, tuple[int, int]]] | None:
        """Where a match at the start of the text ends, and where its named groups lie."""
        found = self._compiled.match(text)
        if found is None:
            return None
        spans = {name: found.span(number) for name, number in self.groups.items()}
        return found.end(), {name: span for name, span in spans.items() if span[0] >= 0}

    def spans(self, text: bytes) -> list[tuple[int, int]]:
        return [found.span() for found in self._compiled.finditer(text)]

    def _found(self, found: re2._Match | None) -> Found | None:
        if found is None:
            return None
        values = {
            name: value.decode(errors="replace")
            for name, number in self.groups.items()
            if (value := found[number]) is not None
        }
        start, end = found.span()
        return Found(start, end, values)


class ByteRegex:
    """For a pattern over bytes, not characters. re2 skips to its first literal at memchr speed."""

    def __init__(self, pattern: bytes) -> None:
        options = _options(_SET_MEMORY)
        options.encoding = re2.Options.Encoding.LATIN1
        try:
            self._compiled = re2.compile(pattern, options)
        except re2.error:
            raise TlogError("the rule packs' formats are too large to compile together") from None

    def start(self, data: memoryview, position: int) -> int | None:
        """Of the first match from `position` on."""
        found = self._compiled.search(data, position) if position < len(data) else None
        return None if found is None else int(found.start())


def compile_set(patterns: Iterable[str]) -> Callable[[bytes], list[int] | None]:
    """A function that says, in one pass, which of the patterns occur in a text."""
    together = re2.Set.SearchSet(_options(_SET_MEMORY))
    try:
        for pattern in patterns:
            together.Add(encode(pattern))
        together.Compile()
    except re2.error:
        raise TlogError("the rule packs' patterns are too large to compile together") from None
    which: Callable[[bytes], list[int] | None] = together.Match
    return which


def encode(text: str) -> bytes:
    """UTF-8 with one character for each of the text's, even for a lone surrogate."""
    return text.encode("utf-8", "replace")


def _options(memory: int) -> re2.Options:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = memory
    return options
