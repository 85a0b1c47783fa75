"""Find the records that hold a text or a regular expression, a block at a time.

NumPy finds plain text and Hyperscan finds expressions, both in linear time. Python sees only the
hits that might be wrong: in a torn line, under a redrawn progress bar, or where Hyperscan's form
of the expression is looser than the real one.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import hyperscan
import numpy as np

from tlog.columns import Array
from tlog.errors import TlogError
from tlog.index.index import Block, Index, IndexedLine
from tlog.labels.escapes import visible
from tlog.matching.literals import find_literal
from tlog.matching.regex import PatternError, Regex, encode
from tlog.matching.scanner import Scanner
from tlog.matching.translate import can_be_empty, scan_pattern

MAX_PATTERN = 1000  # characters
_NEWLINE, _RETURN = b"\n\r"
_SPECIAL = re.compile(r"[\\\[\](){}|.^$*+?]")
_MEANT_AS_REGEX = re.compile(r"[|\\]|^\^|\$$|[.\])][*+?{]|\(\?|\[\^|\[\w-\w")
_NOT_LETTERS = re.compile(r"\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\.|\(\?P")
_LOOSENED = re.compile(r"(?<!\[)\^|[${]|\\[AzbBC]")
_ANCHORED = re.compile(r"(?<!\[)\^|\\A")


@dataclass(frozen=True)
class SearchPattern:
    """Case matters only if it has a capital. `^` also matches after a line's labels and header."""

    text: str
    regex: bool = True

    def __post_init__(self) -> None:
        if len(self.text) > MAX_PATTERN:
            raise TlogError(f"a pattern can have at most {MAX_PATTERN:,} characters")
        try:
            _ = self._compiled
        except PatternError as error:
            raise TlogError(f"{self.text!r} is not a regular expression: {error}") from None

    @classmethod
    def guess(cls, text: str, regex: bool | None = None) -> SearchPattern:
        """`[rank3]` is text and `a|b` is an expression. A half-typed expression is text."""
        text = text[:MAX_PATTERN]
        try:
            return cls(text, _MEANT_AS_REGEX.search(text) is not None if regex is None else regex)
        except TlogError:
            return cls(text, regex=False)

    def spans(self, text: str, reach: int = 40_000) -> list[tuple[int, int]]:
        """Where it matches, in characters. Gives up `reach` bytes after the first match."""
        data = encode(text)
        first = self._compiled.search(data)
        if first is None:
            return []
        near = data[: first.end + reach]
        found = self._compiled.spans(near) if reach else [(first.start, first.end)]
        spans = [(start, end) for start, end in found if start < end]
        if len(data) == len(text):
            return spans
        starts = np.flatnonzero(np.frombuffer(near, np.uint8) >> 6 != 2)
        return [(start, end) for start, end in starts.searchsorted(spans).tolist()]

    def matches(self, line: IndexedLine) -> bool:
        if self._compiled.search(encode(line.verbatim)):
            return True
        return self._is_anchored and any(
            self._compiled.search(encode(part))
            for part in (line.header + line.verbatim_message, line.verbatim_message)
        )

    @cached_property
    def _ignores_case(self) -> bool:
        letters = _NOT_LETTERS.sub("", self.text) if self.regex else self.text
        return letters == letters.lower()

    @cached_property
    def _expression(self) -> str:
        body = self.text if self.regex else _SPECIAL.sub(r"\\\g<0>", self.text)
        return "(?i)" * self._ignores_case + body

    @cached_property
    def _compiled(self) -> Regex:
        return Regex(self._expression)

    @cached_property
    def _is_anchored(self) -> bool:
        return self.regex and _ANCHORED.search(self.text) is not None

    @cached_property
    def _is_literal(self) -> bool:
        simple = self.text.isascii() and self.text.isprintable() and bool(self.text)
        return simple and not (self.regex and _SPECIAL.search(self.text))

    @cached_property
    def _is_exact(self) -> bool:
        """Whether a hit in a line of plain ASCII is sure to be a match."""
        loosened = self.regex and _LOOSENED.search(self.text)
        return self._is_literal or not (loosened or self._scanner is None)

    @cached_property
    def _scanner(self) -> Scanner | None:
        """Hits once a line, at its end. None if any line may match."""
        if can_be_empty(self._expression):
            return None
        database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
        expression = b"(?:%b)" % scan_pattern(self._expression)
        # Hyperscan allows `$` only at the very end.
        ending = b"" if b"$|" in expression else rb"[^\n]*\n"
        try:
            database.compile(expressions=[expression + ending], flags=[hyperscan.HS_FLAG_MULTILINE])
        except hyperscan.error:
            return None
        return Scanner(database)

    def _hits(self, text: bytes) -> Array:
        """Ascending offsets, at least one in each line that matches."""
        if self._is_literal:
            return find_literal(text, self.text.encode(), self._ignores_case)
        text = text if text.endswith(b"\n") else text + b"\n"
        if self._scanner is None:
            return np.flatnonzero(np.frombuffer(text, np.uint8) == _NEWLINE)
        return self._scanner.scan(text)[1] - 1


def search(index: Index, pattern: SearchPattern, start: int = 0) -> Array:
    """The rows from `start` on that match, ascending."""
    return in_order(list(search_blocks(index, pattern, start)))


def search_blocks(index: Index, pattern: SearchPattern, start: int = 0) -> Iterator[Array]:
    """As `search`, but a block's rows at a time, so that the caller can stop or show progress.

    Blocks of merged files overlap; `in_order` joins them.
    """
    blocks = index.blocks
    was_merged = start < len(index.merged)
    first = 0 if was_merged else max(bisect_right(blocks, start, key=lambda b: b.first) - 1, 0)
    for block in blocks[first:]:
        rows = _search_block(index, block, pattern)
        yield rows[rows >= start].astype(np.uint32)


def in_order(parts: list[Array]) -> Array:
    rows = np.concatenate([np.zeros(0, np.uint32), *parts])
    if (rows[1:] < rows[:-1]).any():
        rows.sort()
    return rows


def _search_block(index: Index, block: Block, pattern: SearchPattern) -> Array:
    data = index.read(block)
    text = visible(data)
    hits = pattern._hits(text)
    count = len(block.starts) - 1
    torn = np.zeros(count, bool)
    torn[block.midline] = torn[block.midline - 1] = True
    if not len(hits) and (pattern._is_exact or not len(block.midline)):
        return hits

    continues = np.zeros(count, bool)
    continues[block.midline] = True
    if len(text) == len(data):
        line_starts = block.starts[:-1][~continues].astype(np.int64)
    else:
        ends = np.flatnonzero(np.frombuffer(text, np.uint8) == _NEWLINE) + 1
        line_starts = np.full(count - len(block.midline), len(text) + 1)
        line_starts[0] = 0
        line_starts[1 : len(ends) + 1] = ends[: len(line_starts) - 1]
    line_of = (~continues).cumsum() - 1 if len(block.midline) else slice(None)

    found = _lines_with(hits, line_starts)[line_of]
    if pattern._is_exact:
        doubtful = found & (torn | _lines_with(_oddities(text, pattern), line_starts)[line_of])
    else:
        doubtful = found | torn  # a torn record ends where its line doesn't
    positions = np.flatnonzero(doubtful)
    found[positions] = _confirm(index, block, data, positions, pattern)
    return index.rows_in(block, np.flatnonzero(found))


def _confirm(
    index: Index, block: Block, data: bytes, positions: Array, pattern: SearchPattern
) -> list[bool]:
    """A record of plain ASCII is its own text, and needn't be parsed."""
    verdicts = []
    starts, ends = block.starts[positions].tolist(), block.starts[positions + 1].tolist()
    for row, start, end in zip(index.rows_in(block, positions).tolist(), starts, ends, strict=True):
        raw = data[start:end].rstrip(b"\r\n")
        if raw.isascii() and raw.decode().isprintable():
            found = pattern._compiled.search(raw) is not None
            if found or not pattern._is_anchored:
                verdicts.append(found)
                continue
        verdicts.append(pattern.matches(index.line(row)))
    return verdicts


def _lines_with(offsets: Array, line_starts: Array) -> Array:
    if len(offsets) > len(line_starts):
        return np.diff(offsets.searchsorted(line_starts), append=len(offsets)) > 0
    lines = np.zeros(len(line_starts), bool)
    lines[line_starts.searchsorted(offsets, "right") - 1] = True
    return lines


def _oddities(text: bytes, pattern: SearchPattern) -> Array:
    """Where the bytes differ from the text that a reader sees, in a way that may fake a hit."""
    codes = np.frombuffer(text, np.uint8)
    if not pattern._is_literal:
        return np.flatnonzero((codes.view(np.int8) < 32) & (codes != _NEWLINE))
    if b"\r" not in text:
        return np.zeros(0, np.int64)
    return np.flatnonzero((codes[:-1] == _RETURN) & (codes[1:] != _NEWLINE))
