"""Labels and signatures are read from text without colour codes, NULs and byte order marks."""

from __future__ import annotations

import re

import numpy as np

from tlog.columns import Array
from tlog.text import ESCAPE_PATTERN

_BOM = b"\xef\xbb\xbf"
_NO_BREAK_SPACE = b"\xc2\xa0"
_STRETCH = 16 << 10
_ESCAPE = re.compile(ESCAPE_PATTERN.encode())
_INVISIBLE = re.compile(ESCAPE_PATTERN.encode() + rb"|\x00+|" + _BOM)


def visible(raw: bytes) -> bytes:
    """`raw` without escapes. Every newline stays, so both have the same lines."""
    raw = _with_plain_spaces(raw)
    if b"\0" in raw or (b"\xef" in raw and _BOM in raw):
        return _INVISIBLE.sub(b"", raw)
    return _ESCAPE.sub(b"", raw) if b"\x1b" in raw else raw


def line_starts(text: bytes) -> Array:
    """Where each line starts, and then where the text ends."""
    newlines = np.flatnonzero(np.frombuffer(text, np.uint8) == 10)
    starts = np.empty(len(newlines) + 1 + (not text.endswith(b"\n")), np.int64)
    starts[0], starts[-1] = 0, len(text)
    np.add(newlines, 1, out=starts[1 : len(newlines) + 1])
    return starts


def visible_lines(raw: bytes, starts: Array) -> tuple[bytes, Array]:
    """`visible(raw)` and its line starts. Only the stretches that hide something are rewritten."""
    marks = [b"\x1b", b"\0", *(mark for mark in (_NO_BREAK_SPACE, _BOM) if _holds(raw, mark))]
    ahead = {mark: at for mark in marks if (at := raw.find(mark)) >= 0}
    if not ahead:
        return raw, starts
    whole, done = memoryview(raw), 0
    parts: list[bytes | memoryview] = []
    while ahead:
        at = min(ahead.values())
        start = raw.rfind(b"\n", 0, at) + 1
        end = raw.find(b"\n", at + _STRETCH) + 1 or len(raw)
        parts += whole[done:start], visible(raw[start:end])
        done = end
        ahead = {
            m: n for m, at in ahead.items() if (n := at if at >= end else raw.find(m, end)) >= 0
        }
    text = b"".join([*parts, whole[done:]])
    text_starts = line_starts(text)
    if len(text_starts) < len(starts):  # nothing is left of an unfinished last line
        text_starts = np.append(text_starts, len(text))
    return text, text_starts


def _holds(raw: bytes, mark: bytes) -> bool:
    """`mark in raw`, by its first byte, which is ten times as fast."""
    at = raw.find(mark[:1])
    for _ in range(256):
        if at < 0 or raw.startswith(mark, at):
            return at >= 0
        at = raw.find(mark[:1], at + 1)
    return mark in raw


def raw_offsets(raw: bytes, offsets: list[int]) -> list[int]:
    """Where ascending offsets into `visible(raw)` lie in `raw`. Escapes go with what follows."""
    hidden, result = 0, []
    gaps = _INVISIBLE.finditer(_with_plain_spaces(raw))
    gap = next(gaps, None)
    for offset in offsets:
        while gap and gap.start() < offset + hidden:
            hidden += gap.end() - gap.start()
            gap = next(gaps, None)
        result.append(offset + hidden)
    return result


def _with_plain_spaces(raw: bytes) -> bytes:
    """A log copied from a browser may have no-break spaces. The length stays the same."""
    return raw.replace(_NO_BREAK_SPACE, b"\0 ") if b"\xc2" in raw else raw
