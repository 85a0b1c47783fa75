"""A line without its numbers.

Its *shape* has every digit turned to 0, so lines of one shape have their numbers in the same
places. Its *skeleton* has one mark for each number, so lines of one skeleton read alike.
"""

from __future__ import annotations

import re
from itertools import accumulate

from tlog.text import ESCAPE_PATTERN, decode

WHOLE, NONFINITE = "\x01", "\x03"  # and \x02 marks any other number
TO_SHAPE = bytes.maketrans(b"123456789\x01\x02\x03", b"000000000   ")
_MOST_DIGITS = 15  # that a float holds exactly

_NUMBER = re.compile(
    rb"(?=[-0.nNiI])((?:(?<![\w)\]%])-)?"
    rb"(?:(?:(?<![\w.,])(?<!0:)0{1,3}(?:,000)+(?!,?0)|0+)(?:\.0+)?|(?<![\w.])\.0+)(?:[eE][-+]?0+)?"
    rb"|(?<!\w)-?(?i:nan|inf(?:inity)?)(?!\w))"
)
_HEX = re.compile(rb"(?<![\w.])(?:0x[0a-f]+|(?=[a-f]*0)(?=[0e]*[a-df]|0*e0*e)[0a-f]{6,})(?![\w.])")
_ESCAPE = re.compile(ESCAPE_PATTERN.encode())
_FILL = re.compile(r"[▉-▏█━╸╺#=>.]{3,}|[█-▏━╸╺]+")
_SPACES = re.compile(r"\s\s+|\t")


def take_apart(shape: bytes) -> tuple[str, list[tuple[int, int]]]:
    """The skeleton, and where each number lies."""
    if b"\x1b" in shape:
        shape = _ESCAPE.sub(lambda found: bytes(len(found[0])), shape)
    parts = _NUMBER.split(_HEX.sub(lambda found: b"?".ljust(len(found[0]), b"\0"), shape))
    ends = list(accumulate(map(len, parts)))
    parts[1::2] = map(_mark, parts[1::2])
    text = decode(b"".join(parts)).replace("\0", "").replace("\xa0", " ")
    return _SPACES.sub("  ", _FILL.sub("|", text)), list(zip(ends[::2], ends[1::2], strict=False))


def _mark(number: bytes) -> bytes:
    if number[-1] != 48:
        return b"\x03"
    return b"\x02" if number.strip(b"0,") or len(number) > _MOST_DIGITS else b"\x01"
