"""Find every line's prefix at once.

Lines that differ only in their digits share a template. One binary search over all lines finds
each line's longest known template, and one re2 pass then checks that no further label follows it.
Only the lines that fail that check reach the parser, which learns their templates.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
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
_FIRST_BATCH = 32  # lines parsed before all are matched again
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
        self._tables: list[tuple[Array, Array]] = []
        self._first_tier = 0
        self._learn(b"", NO_PREFIX)

    def match(self, text: bytes, starts: Array) -> MatchedTemplates:
        """`starts` has an extra entry for the end of the text."""
        padded = np.empty(1 + len(text) + WIDTHS[-1], np.uint8)
        padded[0] = padded[1 + len(text) :] = 10
        padded[1 : 1 + len(text)] = np.frombuffer(text, np.uint8)
        batch = _FIRST_BATCH
        while True:
            templates = self._longest(padded, starts[:-1], self._first_tier)
            unknown, is_all = self._probe(padded, starts, templates, batch)
            for line in unknown:
                templates[line] = self._parse(text[starts[line] : starts[line + 1]])
            if is_all:
                counts = np.bincount(templates, minlength=len(self.shapes))
                long_ones = counts[self._ends.values > WIDTHS[0]].sum()
                self._first_tier = int(2 * long_ones > len(templates))
                return MatchedTemplates(templates, np.flatnonzero(counts), padded)
            batch *= 3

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
            self._tables = []
        return number

    def _longest(self, padded: Array, starts: Array, tier: int) -> Array:
        if not self._tables:
            self._tables = [_table(self._numbers, width) for width in WIDTHS]
        edges, owners = self._tables[tier]
        rows = windows(padded, starts, WIDTHS[tier])
        digits = rows - np.uint8(48)
        digits *= (digits < 10).view(np.uint8)
        rows -= digits
        templates: Array = owners[edges.searchsorted(rows.view(edges.dtype).ravel(), "right")]
        deeper = np.flatnonzero(templates == _DEEPER)
        if len(deeper):
            templates[deeper] = self._longest(padded, starts[deeper], tier + 1)
        return templates

    def _probe(
        self, padded: Array, starts: Array, templates: Array, most: int
    ) -> tuple[set[int], bool]:
        """Some lines whose prefix goes on past their template, and whether that is all of them."""
        ends = starts[:-1] + self._ends.values[templates]
        stages = self._stages.values[templates]
        tries = [
            (self._probes.after(stage), ends[stages == stage])
            for stage in np.bincount(stages)[: PrefixStage.DONE].nonzero()[0].tolist()
        ]
        if self._probes.own_formats:
            # The user's formats win even where they reach past a built-in template.
            is_own = np.array([prefix.own_format for prefix in self.prefixes])[templates]
            tries.append((self._probes.own_formats, starts[:-1][~is_own]))
        if self._probes.collectors:  # so does a collector's text
            is_bare = np.array([not prefix.collector_end for prefix in self.prefixes])[templates]
            tries.append((self._probes.collectors, starts[:-1][is_bare]))
        found = [
            _marks_that_match(regex, padded, marks, most) for regex, marks in tries if len(marks)
        ]
        lines = starts[:-1].searchsorted([at for each in found for at in each], "right") - 1
        return set(lines.tolist()), all(len(each) < most for each in found)


def _marks_that_match(regex: ByteRegex, padded: Array, marks: Array, most: int) -> list[int]:
    saved = padded[marks]
    padded[marks] = _MARK
    found = regex.starts(padded.data, most)
    padded[marks] = saved
    return found


def _table(numbers: dict[bytes, int], width: int) -> tuple[Array, Array]:
    """Sorted edges, and the longest template that starts any text between two of them."""
    cut = {shape[:width]: _DEEPER for shape in numbers if len(shape) > width}
    edges, owners = zip(*_intervals(numbers | cut, width), strict=True)
    return np.array(edges[1:], f"S{width}"), np.array(owners, np.int64)


def _intervals(numbers: dict[bytes, int], width: int) -> Iterator[tuple[bytes, int]]:
    enclosing: list[bytes] = []
    for shape in [*sorted(shape for shape in numbers if len(shape) <= width), None]:
        while len(enclosing) > 1 and not (shape or b"").startswith(enclosing[-1]):
            closed = enclosing.pop().rstrip(b"\xff")
            yield closed[:-1] + bytes([closed[-1] + 1]), numbers[enclosing[-1]]
        if shape is not None:
            enclosing.append(shape)
            yield shape, numbers[shape]
