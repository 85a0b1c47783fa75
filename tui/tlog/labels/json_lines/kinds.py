"""Sorts JSON lines into kinds that say the same about their writer, so that one of each is parsed.

A logger writes the same keys on every line. Their places follow from counting quotes, which NumPy
does for all lines at once.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tlog.columns import Array
from tlog.labels.json_lines.fields import LABEL_KEYS, TIME_KEYS, JsonLine
from tlog.labels.templates import windows
from tlog.stamps import BLANK_DIGITS

_MOST_TRIES = 16  # sets of keys in one chunk; lines with yet others are each a kind of their own
_FEWEST_LINES = 16
_LONGEST_VALUE = 128
_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_COLON = re.compile(rb" *:")


class JsonKinds:
    def __init__(self, text: bytes, starts: Array, ends: Array, origins: Array) -> None:
        """A line runs from its `{` to its end. Lines of different `origins` are never of a kind."""
        self._text, self._starts, self._ends = text, starts, ends
        self._padded = np.frombuffer(b"".join([b"\0", text, bytes(_LONGEST_VALUE + 8)]), np.uint8)
        self._bytes = self._padded[1:]
        self._hashes = np.arange(len(starts), dtype=np.uint64)
        self._time_starts = starts.copy()  # of the value that holds the time
        if len(starts) >= _FEWEST_LINES:
            self._hash_lines(origins.astype(np.uint64))
        _, self.of_line = np.unique(self._hashes, return_inverse=True)
        self.examples = np.empty(self.of_line.max() + 1, np.int64)  # each kind's first line
        self.examples[self.of_line[::-1]] = np.arange(len(starts))[::-1]

    def parse(self, line: int) -> JsonLine:
        return JsonLine(self._text[self._starts[line] : self._ends[line]])

    def stamps(self, of_examples: Sequence[bytes | None]) -> Iterator[tuple[Array, Array]]:
        """Lines whose stamps have one shape, and those stamps as the rows of a matrix."""
        shapes: dict[bytes, int] = {}
        shape_of, offsets = np.full(len(of_examples), -1), np.zeros(len(of_examples), np.int64)
        for kind, stamp in enumerate(of_examples):
            if not stamp:
                continue
            start, end = self._time_starts[self.examples[kind]], self._ends[self.examples[kind]]
            found = self._text.find(stamp, start, min(end, start + _LONGEST_VALUE))
            if found >= 0 and b"," not in self._text[start:found]:
                offsets[kind] = found - start
                shape_of[kind] = shapes.setdefault(stamp.translate(BLANK_DIGITS), len(shapes))
                continue
            for line in np.flatnonzero(self.of_line == kind).tolist():
                yield np.array([line]), np.frombuffer(self.parse(line).stamp or b"", np.uint8)[None]
        shape_of = shape_of[self.of_line]
        for shape, number in shapes.items():
            lines = np.flatnonzero(shape_of == number)
            starts = self._time_starts[lines] + offsets[self.of_line[lines]]
            yield lines, windows(self._padded, starts, len(shape))

    def _hash_lines(self, origins: Array) -> None:
        quotes = np.flatnonzero(self._bytes == ord('"'))
        if b"\\" in self._text:
            quotes = quotes[self._bytes[quotes - 1] != ord("\\")]
        firsts = quotes.searchsorted(self._starts)
        counts = quotes.searchsorted(self._ends) - firsts
        closing = self._ends - 1
        for space in b"\n\r":
            closing -= self._bytes[closing] == space
        counts[(self._bytes[closing] != ord("}")) | (counts % 2 == 1)] = 0
        for attempt in range(1, _MOST_TRIES + 1):
            frequencies = np.bincount(counts, minlength=2)[1:]
            if frequencies.max() < _FEWEST_LINES:
                return
            count = int(frequencies.argmax()) + 1
            lines = np.flatnonzero(counts == count)
            seeds = _mixed(origins[lines], attempt << 32)
            counts[self._hash_alike(lines, quotes, firsts[lines], count, seeds)] = 0

    def _hash_alike(
        self, lines: Array, quotes: Array, firsts: Array, count: int, hashes: Array
    ) -> Array:
        """Hash the lines that have the same keys as the first, and return them."""
        text, own = self._text, quotes[firsts[0] : firsts[0] + count].tolist()
        keys = [at for at in range(0, count, 2) if _COLON.match(text, own[at + 1] + 1)]
        is_alike = np.ones(len(lines), bool)
        for at in keys:
            starts, length = quotes[firsts + at], min(own[at + 1] + 2 - own[at], _LONGEST_VALUE)
            for offset, words in self._words(starts, length):
                words = words & _FIRST_BYTES[min(length - offset, 8)]
                is_alike &= words == words[0]
        lines, firsts, hashes = lines[is_alike], firsts[is_alike], hashes[is_alike]
        example = self.parse(lines[0])
        if not example.is_valid:
            return lines[:1]
        fits = np.ones(len(lines), bool)
        time_starts = self._starts[lines]
        for at, following in reversed(list(zip(keys, [*keys[1:], None], strict=False))):
            key = text[own[at] + 1 : own[at + 1]].decode(errors="replace")
            if key not in LABEL_KEYS and key not in TIME_KEYS:
                continue
            starts = quotes[firsts + at + 1] + 1
            ends = self._ends[lines] if following is None else quotes[firsts + following]
            lengths = ends - starts
            fits &= lengths <= _LONGEST_VALUE
            longest, shortest = min(lengths.max(), _LONGEST_VALUE), lengths.min()
            for offset, words in self._words(starts, longest, blank_digits=key in TIME_KEYS):
                if offset + 8 > shortest:
                    words = words & _FIRST_BYTES.take(lengths - offset, mode="clip")
                hashes = _mixed(hashes, words)
            if key in TIME_KEYS and example.stamp and example.stamp in text[starts[0] : ends[0]]:
                time_starts = starts
        self._hashes[lines[fits]] = hashes[fits]
        self._time_starts[lines] = time_starts
        return lines

    def _words(
        self, starts: Array, length: int, blank_digits: bool = False
    ) -> Iterator[tuple[int, Array]]:
        """What stands at each start, eight bytes at a time, and at which offset."""
        width = -(-length // 8) * 8
        texts = windows(self._padded, starts, width)
        if blank_digits:
            digits = texts - np.uint8(ord("0"))
            texts -= digits * (digits < 10)
        return zip(range(0, width, 8), texts.view("<u8").T, strict=True)


def _mixed(hashes: Array, words: Array | int) -> Array:
    hashes = (hashes ^ words) * _SPREAD
    mixed: Array = hashes ^ (hashes >> np.uint64(29))
    return mixed
