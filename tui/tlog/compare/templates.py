"""The shapes of many lines at once: a hash of each without its labels and variable parts.

Times, addresses and pids are noise. Other numbers are masked too, but can be shown as ranges.
Counters, such as a step or a source line, say *where* a rank is, so they keep lines apart.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.compare.bodies import Bodies, BodyReader, blanks
from tlog.compare.ordering import counting_up
from tlog.errors import Cancelled
from tlog.index.batches import batches
from tlog.index.index import Index
from tlog.labels.levels import Level
from tlog.labels.rows import LEVEL

# A line's kind
FRAME = 1  # `File "a.py", line 3` or `frame #3`
INDENTED = 2
ALARMING = 4  # an error, or the start of a traceback

# These patterns see the text of `blanks`: every digit is 0, and `0x` is `0X`. Each starts with a
# literal, which `re` finds many times faster than it tries alternatives.
_VARIABLE = re.compile(
    rb"0(?:(?P<noise>"
    rb"(?:000? 0|000[-/]00[-/]00[ T_]0|0[-/]00 0)?0?:00:00(?:[.,]0+)?"
    rb"(?: +0+(?= \S{1,200}:0+\]))?"  # glog puts a pid after the time
    rb"|(?<=[\[<]0)0:00(?=[<,])"  # a progress bar's clocks
    rb"|(?<![0.]0)X0+"
    rb"|0?0?\.00?0?\.00?0?\.00?0?(?:\]?:0+|<0+>)?"
    rb"|(?i:(?<=[^a-z]pid[ =:]0)|(?<=pid: 0)|(?<=pid\": 0)|(?<=^pid[ =:]0))0*"
    rb"|(?<=:0)0{0,9}:0+(?= \[0+\] NCCL)"
    rb")|0*(?:\.0+)?(?:e[-+]?0{1,3}(?!\w))?)"
)
_ADDRESS = re.compile(rb"0X(?<!\w0X)[0a-fA-F]+")
_RANDOM_NAME = re.compile(rb"t(?<=/t)(?:mp|orchelastic_)[a-z0_]{8}(?![^\W_])")
_BAR = re.compile(rb"\|(?<=%\|)[^|]{1,600}\|")
_AS_HEX = bytes.maketrans(b"0abcdef" + b"h", b"h" * 7 + b"g")
_HASH = re.compile(rb"hhhhhhhh(?<![^\W_]h{8})(?<!h\.h{8})(?:(?:-hhhh){3}-)?h*(?![^\W_])")
_LOWER_X = bytes.maketrans(b"X", b"x")
_MINUS = re.compile(rb"(?<![\w.\])-])-")
_COUNTED = tuple(b"step iter iteration epoch line frame seqnum .py .cpp .cc .cu .hpp .h".split())
_LAST_WORD = re.compile(rb"(?:per[ _]|[./])?[a-z]+$")  # `per step` and `ms/step` count nothing
_DURATION = re.compile(rb" ?[mun]?s\b")
_FRAME = re.compile(rb'\s*(?:File "|frame #0)')
_MOST_TEMPLATES = 1 << 16
_LONGEST_TEMPLATE = 1024
# Arbitrary bits. Weights from a formula would let the digits of different numbers add up alike.
_WEIGHTS = np.frombuffer(hashlib.shake_128().digest(8 * 4093), np.int64)
_DIGITS_APART = 64


class LineMask(NamedTuple):
    """The shape of all lines of one layout, and where their numbers lie."""

    shape: int
    kind: int
    counters: tuple[slice, ...]
    numbers: tuple[slice, ...]


class Masked(NamedTuple):
    """Columns with an entry for each row."""

    shapes: Array  # a hash of the text, with every number masked
    keys: Array  # of the shape and the counters
    kinds: Array
    writers: Array


class Masker:
    def __init__(self, index: Index, cancelled: Callable[[], bool] = bool) -> None:
        self.index = index
        self.cancelled = cancelled
        self.bodies = BodyReader(index).read
        self._templates: dict[bytes, LineMask] = {}

    def check(self) -> None:
        if self.cancelled():
            raise Cancelled

    def mask(self, rows: Array | range) -> Masked:
        types = np.int64, np.int64, np.uint8, np.uint32
        masked = Masked(*(np.empty(len(rows), each) for each in types))
        for here, part in self.parts(rows):
            for column, values in zip(masked, part, strict=True):
                column[here] = values
        return masked

    def parts(self, rows: Array | range) -> Iterator[tuple[slice, Masked]]:
        """Like `mask`, but gives the rows in parts, each with its slice of the whole."""
        done = 0
        for batch in batches(self.index, rows, most_bytes=2 << 20):
            self.check()
            bodies = self.bodies(batch)
            masks = self.templates(bodies.samples)
            shapes = np.array([mask.shape for mask in masks], np.int64)[bodies.layouts]
            kinds = np.array([mask.kind for mask in masks], np.uint8)[bodies.layouts]
            kinds[batch.flags & LEVEL >= Level.ERROR] |= ALARMING
            masked = Masked(shapes, shapes + _counter_hashes(bodies, masks), kinds, batch.writers)
            yield slice(done, done := done + len(batch)), masked

    def templates(self, bodies: list[bytes]) -> list[LineMask]:
        known = self._templates.get
        return [known(blank) or self._learn(blank) for blank in blanks(bodies)]

    def _learn(self, blank: bytes) -> LineMask:
        evened = _as_addresses(blank)
        template = self._templates.get(evened) or _template(evened)
        if len(self._templates) >= _MOST_TEMPLATES:
            self._templates.clear()
        if len(blank) <= _LONGEST_TEMPLATE:
            self._templates[blank] = self._templates[evened] = template
        return template


def _counter_hashes(bodies: Bodies, masks: list[LineMask]) -> Array:
    """For each row, a hash of the digits of its counters; 0 if it has none."""
    spans = [(each.start, each.stop) for mask in masks for each in mask.counters]
    if not spans:
        return np.zeros(len(bodies.layouts), np.int64)
    # A table of the digits of every layout: where each lies in the body, and what it weighs.
    starts, stops = np.array(spans).T
    counters = np.array([len(mask.counters) for mask in masks])
    ordinals, digits = counting_up(counters).repeat(stops - starts), counting_up(stops - starts)
    places = starts.repeat(stops - starts) + digits
    weights = _WEIGHTS[(_DIGITS_APART * ordinals + digits) % len(_WEIGHTS)]
    bounds = np.append(0, (stops - starts).cumsum())[np.append(0, counters.cumsum())]
    counts = np.diff(bounds)[bodies.layouts]
    entries = bounds[bodies.layouts].repeat(counts) + counting_up(counts)
    codes = np.frombuffer(bodies.data, np.uint8)[bodies.starts.repeat(counts) + places[entries]]
    sums = np.append(0, (codes * weights[entries]).cumsum())
    hashes: Array = np.diff(sums[np.append(0, counts.cumsum())])
    return hashes


def _template(blank: bytes) -> LineMask:
    words: list[bytes] = []
    numbers, at = [], 0
    for found in _VARIABLE.finditer(blank):
        start, end = found.span()
        is_number = found.lastgroup is None
        if is_number:
            start -= start > 0 and _MINUS.match(blank, start - 1) is not None
            numbers.append(slice(start, end))
        words += blank[at:start], b"\1" if is_number else b"\2"
        at = end
    return LineMask(
        hash(b"".join([*words, blank[at:]]).translate(_LOWER_X, b" \t")),  # padding varies
        (ALARMING if b"Traceback (most recent call" in blank else 0)
        | (FRAME if _FRAME.match(blank) else 0)
        | (INDENTED if blank[:1].isspace() else 0),
        tuple(each for each in numbers if _is_counter(blank, each)),
        tuple(numbers),
    )


def _is_counter(blank: bytes, number: slice) -> bool:
    before = blank[max(number.start - 32, 0) : number.start].lower().rstrip(b" :=#[\"'")
    if not before.endswith(_COUNTED) or not blank[number].isdigit():
        return False
    word = _LAST_WORD.findall(before)[0]
    is_counted = word in _COUNTED or word.removeprefix(b".") in _COUNTED
    return is_counted and not _DURATION.match(blank, number.stop)


def _as_addresses(blank: bytes) -> bytes:
    """Hashes, random names and the fill of bars all become `0X00…`, each at its own length."""

    def address(found: re.Match[bytes]) -> bytes:
        return b"0X".ljust(len(found[0]), b"0")

    for pattern in (_ADDRESS, _RANDOM_NAME, _BAR):
        blank = pattern.sub(address, blank)
    pieces: list[bytes] = []
    at = 0
    for found in _HASH.finditer(blank.translate(_AS_HEX)):
        word = blank[found.start() : found.end()]
        if b"0" in word and not word.isdigit():
            pieces += blank[at : found.start()], address(found)
            at = found.end()
    return b"".join([*pieces, blank[at:]])
