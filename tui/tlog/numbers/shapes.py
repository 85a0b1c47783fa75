"""Sort a chunk's lines by shape, and convert the numbers of one shape all at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from tlog.columns import Array, distinct
from tlog.numbers.skeleton import TO_SHAPE

Spans = list[tuple[int, int]]

COMMON = 6  # lines of one shape that make NumPy quicker than Python
_MANY = 256  # lines of one length that are worth comparing all at once
_ZERO, _COMMA, _MINUS = b"0,-"
_MOST_DIGITS = 15  # that a float holds exactly
_WORTHS = [10**power for power in range(_MOST_DIGITS)]


def by_shape(
    text: bytes, record_starts: Array, marks: Array | None = None
) -> Iterator[tuple[bytes, Array | list[int]]]:
    """Each shape, and where its lines start. Every state of a bar counts as a line.

    With `marks`, only the lines that hold one of those offsets.
    """
    edges = record_starts
    if b"\r" in text:
        redraws = np.flatnonzero(np.frombuffer(text, np.uint8) == 13) + 1
        edges = np.sort(np.concatenate([record_starts, redraws]), kind="stable")
    starts, lengths = edges[:-1], np.diff(edges)
    if marks is not None:
        marked = distinct(edges.searchsorted(marks, "right") - 1)
        starts, lengths = starts[marked], lengths[marked]
    is_left = lengths > 2
    short = lengths.clip(0, 1023).astype(np.uint16)
    order, bounds = short.argsort(kind="stable"), np.append(0, np.bincount(short).cumsum())
    for length in np.flatnonzero(np.diff(bounds[:1024])[3:] >= _MANY) + 3:
        # Where many lines have one length, most of them often have one shape.
        lines = order[bounds[length] : bounds[length + 1]]
        while len(lines) >= _MANY // 8:
            first = starts[lines[0]]
            shape = text[first : first + length].translate(TO_SHAPE)
            is_same = _has_shape(text, starts[lines], shape)
            same, lines = (
                (lines, lines[:0]) if is_same is None else (lines[is_same], lines[~is_same])
            )
            is_left[same] = False
            if len(same):
                yield shape, starts[same]
            if len(same) * 8 < len(lines):
                break
    if is_left.any():
        yield from _the_rest(text, starts[is_left].tolist(), (starts + lengths)[is_left].tolist())


def _the_rest(text: bytes, starts: list[int], ends: list[int]) -> Iterator[tuple[bytes, list[int]]]:
    groups: defaultdict[bytes, list[int]] = defaultdict(list)
    blanked = text.translate(TO_SHAPE) if starts else b""
    for start, end in zip(starts, ends, strict=True):
        groups[blanked[start:end]].append(start)
    return iter(groups.items())


def _matrix(text: bytes, starts: Array, width: int) -> Array:
    """A row of bytes from each start."""
    every = np.ndarray((len(text) - width + 1,), f"V{width}", text, 0, (1,))
    rows: Array = every[starts].view(np.uint8).reshape(-1, width)
    return rows


def _has_shape(text: bytes, starts: Array, shape: bytes) -> Array | None:
    """None if all have."""
    wanted = np.frombuffer(shape, np.uint8)
    rows = _matrix(text, starts, len(shape))
    rows -= wanted
    differs: Array = rows > np.where(wanted == _ZERO, 9, 0).astype(np.uint8)
    return np.asarray(~differs.any(axis=1)) if differs.any() else None


class Converter:
    """Reads the numbers that lie at some spans in lines of one shape."""

    def __init__(self, shape: bytes, spans: Spans) -> None:
        self._shape, self._spans = shape, spans

    def one(self, text: bytes, at: int) -> list[float]:
        return [float(text[at + start : at + end].replace(b",", b"")) for start, end in self._spans]

    def many(self, text: bytes, starts: Array) -> Array:
        """A row of values for each span, with a column for each line."""
        low, width, digits, worths, scales, others = self._layout
        letters = _matrix(text, starts + low, width)
        # Each sum is a whole number that a float holds exactly, so only the division rounds.
        values: Array = (worths @ (letters.T[digits] - _ZERO).astype(float))[:, 0] / scales
        for row, kept in others:
            values[row] = letters.take(kept, axis=1).view(f"S{len(kept)}").ravel().astype(float)
        return values

    @cached_property
    def _layout(self) -> tuple[int, int, Array, Array, Array, list[tuple[int, Array]]]:
        """The place and worth of each digit of the plain numbers, and where the others lie."""
        shape, spans = self._shape, self._spans
        low, high = min(start for start, _ in spans), max(end for _, end in spans)
        digits = np.zeros((len(spans), _MOST_DIGITS), np.intp)
        worths, scales, others = np.zeros(digits.shape), np.ones((len(spans), 1)), []
        for row, (start, end) in enumerate(spans):
            number = shape[start:end]
            if number.strip(b"-0,.") or len(number) > _MOST_DIGITS:
                kept = [at - low for at in range(start, end) if shape[at] != _COMMA]
                others.append((row, np.array(kept)))
                continue
            own = [at - low for at in reversed(range(start, end)) if shape[at] == _ZERO]
            digits[row, : len(own)], worths[row, : len(own)] = own, _WORTHS[: len(own)]
            scales[row] = 10 ** len(number.partition(b".")[2]) * (-1 if number[0] == _MINUS else 1)
        used = np.count_nonzero(worths.any(axis=0))
        return (
            low,
            high - low,
            digits[:, :used].copy(),
            worths[:, None, :used].copy(),
            scales,
            others,
        )
