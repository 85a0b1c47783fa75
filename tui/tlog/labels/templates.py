"""Find every line's prefix at once.

Lines that differ only in their digits share a template. One binary search over all lines finds
each line's longest known template, and one re2 pass then checks that no further label follows it.
Only the lines that fail that check reach the parser, which learns their templates.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tlog import __version__
from tlog.columns import Array, Column
from tlog.labels.prefix import (
    MAX_PREFIX,
    NO_PREFIX,
    NUMBER_IN_BRACKETS,
    Prefix,
    PrefixParser,
    PrefixStage,
)
from tlog.matching import cache
from tlog.matching.regex import ByteRegex, encode
from tlog.matching.translate import scan_pattern
from tlog.stamps import BLANK_DIGITS

WIDTHS = (32, 64, MAX_PREFIX + 1)  # so that a few long templates don't slow down every line
MAX_TEMPLATES = 4096
_DEEPER = -1
_PATIENCE = 24  # lines that are parsed for nothing new, before others are skipped
_FIRST_STRIDE = 512  # bytes
_MANY_LINES = 512
_MARK = 1


class MatchedTemplates(NamedTuple):
    templates: Array  # for each line
    used: Array  # each template that occurs
    padded: Array  # the text from offset 1, with room to take `WIDTHS[-1]` bytes at any line


class NextLabelPatterns:
    """Patterns for a text in which a mark stands just before each place to be tried."""

    def __init__(self, parser: PrefixParser) -> None:
        self._steps = parser.steps
        self._forms = _forms([step.pattern for step in parser.steps])
        self._by_stage: dict[int, ByteRegex] = {}
        own = [self._forms[step.pattern] for step in parser.steps if step.own_format]
        self.own_formats = _after_mark(own, rb"[^\n\x01]*") if own else None
        collectors = [_form(pattern) for pattern in parser.collectors]
        self.collectors = _after_mark(collectors) if collectors else None

    def after(self, stage: int) -> ByteRegex:
        if stage not in self._by_stage:
            forms = (self._forms[step.pattern] for step in self._steps if stage in step.stages)
            self._by_stage[stage] = _after_mark(forms)
        return self._by_stage[stage]


def _forms(patterns: Sequence[str]) -> dict[str, bytes]:
    """The patterns as byte regexes. They are cached: translating is a tenth of a small run."""
    cacheable = [pattern for pattern in dict.fromkeys(patterns) if "<inferred_" not in pattern]
    key = cache.key(b"probes", __version__.encode(), *map(encode, cacheable))
    if (stored := cache.read(key)) is None:
        cache.write(key, stored := b"\n".join(map(_form, cacheable)))
    forms = dict(zip(cacheable, stored.split(b"\n"), strict=True))
    return forms | {pattern: _form(pattern) for pattern in patterns if pattern not in forms}


def _form(pattern: str) -> bytes:
    # The `@` keeps a pattern's optional start from being trimmed. A line's end may be marked.
    return scan_pattern(f"@(?:{pattern})")[1:].replace(rb"$|[\r\x1b]", rb"[\r\n\x01]")


def _after_mark(forms: Iterable[bytes], gap: bytes = b"") -> ByteRegex:
    return ByteRegex(rb"\x01%s(?:%s)" % (gap, b"|".join(dict.fromkeys(forms))))


def windows(padded: Array, starts: Array, width: int) -> Array:
    """The first `width` bytes of each line, as a matrix."""
    every = np.ndarray((len(padded) - width,), f"V{width}", padded, 1, (1,))
    rows: Array = every[starts].view(np.uint8).reshape(-1, width)
    return rows


class PrefixTemplates:
    """The templates that one thread has seen so far."""

    def __init__(self, parser: PrefixParser, probes: NextLabelPatterns) -> None:
        self._parser = parser
        self._probes = probes
        self.prefixes: list[Prefix] = []
        self.shapes: list[bytes] = []
        self._numbers: dict[bytes, int] = {}
        self._ends = Column(np.int64)
        self._stages = Column(np.uint8)
        self._is_own = Column(np.bool_)
        self._is_collected = Column(np.bool_)
        self._tables = [_SortedTemplates(width) for width in WIDTHS]
        self._first_tier = 0
        self._learn(b"", NO_PREFIX)

    def match(self, text: bytes, starts: Array) -> MatchedTemplates:
        """`starts` has an extra entry for the end of the text."""
        padded = np.empty(1 + len(text) + WIDTHS[-1], np.uint8)
        padded[0] = padded[1 + len(text) :] = 10
        padded[1 : 1 + len(text)] = np.frombuffer(text, np.uint8)
        patience = _PATIENCE
        while True:
            templates = self._longest(padded, starts[:-1], self._first_tier)
            known, is_all = len(self.prefixes), True
            for regex, marks in self._probes_for(starts[:-1], templates):
                saved = padded[marks]
                padded[marks] = _MARK
                is_all &= self._correct(templates, regex, padded, text, starts, known, patience)
                padded[marks] = saved
            if is_all:
                counts = np.bincount(templates, minlength=len(self.shapes))
                long_ones = counts[self._ends.values > WIDTHS[0]].sum()
                self._first_tier = int(2 * long_ones > len(templates))
                return MatchedTemplates(templates, np.flatnonzero(counts), padded)
            patience *= 4

    def _correct(
        self,
        templates: Array,
        regex: ByteRegex,
        marked: Array,
        text: bytes,
        starts: Array,
        known: int,
        patience: int,
    ) -> bool:
        """Parse the lines whose prefix goes on past their template. False if some were left out.

        Where line after line has a template newer than `known`, matching again is quicker.
        """
        at, stride, spare, is_all = 0, _FIRST_STRIDE, patience, True
        while (mark := regex.start(marked.data, at)) is not None:
            line, count = int(starts[:-1].searchsorted(mark, "right")) - 1, len(self.prefixes)
            templates[line] = template = self._parse(text[starts[line] : starts[line + 1]])
            at = mark + 1
            if template == count:
                stride = _FIRST_STRIDE
            elif template >= known and (spare := spare - 1) < 0:
                at, stride, is_all = at + stride, 2 * stride, False
        return is_all

    def _parse(self, line: bytes) -> int:
        line = line[: MAX_PREFIX + 1].removesuffix(b"\n")
        prefix = self._parser.parse(line)
        shape = line[: prefix.end]
        # A word or number could have gone on, and a format may have needed the line to end.
        may_be_index = NUMBER_IN_BRACKETS.search(shape) is not None
        if shape[-1:].isalnum() or shape == line or may_be_index:
            undecided = b"\r" if may_be_index else (b".", b",", b":") * shape[-1:].isdigit()
            extra = 1 + line.startswith(undecided, prefix.end)
            shape = (line + b"\n")[: min(prefix.end + extra, WIDTHS[-1])]
        return self._learn(shape.translate(BLANK_DIGITS), prefix)

    def _learn(self, shape: bytes, prefix: Prefix) -> int:
        number = self._numbers.get(shape)
        if number is None or self.prefixes[number] != prefix:
            number = self._numbers[shape] = len(self.prefixes)
            self.prefixes.append(prefix)
            self.shapes.append(shape)
            self._ends.extend([prefix.end])
            self._stages.extend([prefix.stage])
            self._is_own.extend([prefix.own_format])
            self._is_collected.extend([prefix.collector_end > 0])
            for table in self._tables:
                table.add(shape, number)
        return number

    def _longest(self, padded: Array, starts: Array, tier: int) -> Array:
        rows = windows(padded, starts, WIDTHS[tier])
        digits = rows - np.uint8(48)
        digits *= (digits < 10).view(np.uint8)
        rows -= digits
        templates = self._tables[tier].longest(rows)
        deeper = np.flatnonzero(templates == _DEEPER)
        if len(deeper):
            templates[deeper] = self._longest(padded, starts[deeper], tier + 1)
        return templates

    def _probes_for(self, starts: Array, templates: Array) -> list[tuple[ByteRegex, Array]]:
        """What could follow the lines' templates, and where."""
        ends, stages = starts + self._ends.values[templates], self._stages.values[templates]
        present = stages.tobytes()
        tries = [
            (self._probes.after(stage), ends[stages == stage])
            for stage in range(PrefixStage.START, PrefixStage.DONE)
            if stage in present
        ]
        if self._probes.own_formats:
            # The user's formats win even where they reach past a built-in template.
            tries.append((self._probes.own_formats, starts[~self._is_own.values[templates]]))
        if self._probes.collectors:  # so does a collector's text
            tries.append((self._probes.collectors, starts[~self._is_collected.values[templates]]))
        return [(regex, marks) for regex, marks in tries if len(marks)]


class _SortedTemplates:
    """Sorted edges, and the longest template that starts any text between two of them."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._edges = [b""]
        self._owners = [(0, 0)]  # from each edge on: a template's length and its number
        self._arrays: tuple[Array, Array] | None = None

    def add(self, shape: bytes, number: int) -> None:
        owner = (len(shape), number) if len(shape) <= self._width else (self._width + 1, _DEEPER)
        shape = shape[: self._width]
        first, last = self._edge_at(shape), shape.rstrip(b"\xff")
        end = self._edge_at(last[:-1] + bytes([last[-1] + 1])) if last else len(self._edges)
        self._owners[first:end] = [max(each, owner) for each in self._owners[first:end]]
        self._arrays = None

    def longest(self, rows: Array) -> Array:
        """For lines' first bytes, with their digits blanked."""
        if self._arrays is None:
            numbers = np.array([number for _, number in self._owners], np.int64)
            self._arrays = np.array(self._edges[1:], f"S{self._width}"), numbers
        edges, numbers = self._arrays
        heads = rows.view(edges.dtype).ravel()
        if len(heads) >= _MANY_LINES and self._width <= 64:
            # A line often starts as the one above it does, which is ten times as quick to see.
            words, each = rows.view(np.uint64).ravel(), self._width // 8
            differs = (words[each:] != words[:-each]).view(f"u{each}") != 0
            firsts = np.concatenate([[0], np.flatnonzero(differs) + 1])
            if 4 * len(firsts) < 3 * len(heads):
                found: Array = numbers[edges.searchsorted(heads[firsts], "right")]
                return found.repeat(np.diff(firsts, append=len(heads)))
        templates: Array = numbers[edges.searchsorted(heads, "right")]
        return templates

    def _edge_at(self, edge: bytes) -> int:
        at = bisect_right(self._edges, edge)
        if self._edges[at - 1] == edge:
            return at - 1
        self._edges.insert(at, edge)
        self._owners.insert(at, self._owners[at - 1])
        return at
