"""Find the name and unit of each number in a skeleton."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tlog.numbers.skeleton import NONFINITE, WHOLE

MARK = re.compile("[\x01-\x03]")
IN_NAME = "0"  # stands for a number that is part of a name, as in `top5`

_IN_NAME = re.compile(
    r"(?<=[A-Za-z_@])(?<![Ss]tep)(?<![Ii]ter)(?<![Ee]poch)\x01"
    r"|(?<=[A-Za-z][-./])\x01(?=[./_][A-Za-z]|['\"]?[:=] ?['\"]?[\x01-\x03])"
    r"|(?<![\w.])\x01(?=[Dd][ _][A-Za-z])"
    r"|(?<=[Ll]oss )\x01(?=: [\x02\x03])"
    r"|(?<=[A-Za-z]\()[\x01\x02](?=\)[:=])"
)
# Both are matched against reversed text, since a name is known by how it ends.
_SEPARATOR = re.compile(
    r" *(?:\([\w.]+|[\[(#] *)?['\"]?\\? *(?:(?P<sign>[:=]) *|(?P<verb>si ))?"
    r"(?:\)(?P<unit>[^()]{1,16})\( ?)?['\"]?\\?"
)
_WORDS = re.compile(r"[\w@][\w@/.-]*(?: (?:[\w@][\w@/.-]*|\x03)){0,5}")
_UNIT = re.compile(
    r"(?P<space> ?)(?P<unit>[A-Za-z]{0,8}/(?:s|sec|second)(?:/\w+)?"
    r"|m?s(?:ec)?/(?:it|iter|step|batch)"
    r"|[mµu]?s|secs?|seconds|min|[KMGT]i?B|%|(?<! )(?:[kKMGBmh]|it))(?![A-Za-z_/])"
)
_NAMES = re.compile(r"(?:^|[^\w ]|[\x01-\x03]) *([A-Za-z]\w*(?:, ?[A-Za-z]\w*)+) ?[:=] *$")
_MORE_VALUES = re.compile(r"(?:, ?[\x02\x03])+")
_NEXT_VALUE = re.compile(r"['\"]? *[:=]| +[\x01-\x03]")
_NOT_ALONE = re.compile(r"[-:.][\x01\x02]|%\|")  # a time, date or version; a bar's percentage
_ENDS_IN_WORD = re.compile(r"[A-Za-z] $")
_ENDS_IN_FOLDER = re.compile(r"[A-Za-z]/$")
_QUALIFIERS = (
    " train training val valid validation eval test avg average mean running total global best lm"
    " grad gradient loss data epoch step iter batch learning max peak forward backward per tokens "
)
_PROSE = " a an and are as at after by every for from has in is of on or than the to was with "


@dataclass
class Number:
    index: int  # among the line's numbers
    at: int  # in the skeleton
    mark: str
    name: str  # empty if it has none
    name_at: int
    unit: str
    has_sign: bool  # a `:` or `=` ties it to its name
    follows_word: bool = False  # as `steps` does in `warmup steps = 5`
    total: int | None = None  # the index of the 50 in `7/50`


def hide_numbers_in_names(skeleton: str) -> str:
    return _IN_NAME.sub(IN_NAME, skeleton)


def numbers_in(text: str, indexes: dict[int, int], start: int, stop: int) -> Iterator[Number]:
    """`indexes` gives each number's index by its place in the text."""
    last: Number | None = None
    listed: list[str] = []  # the names of the next numbers
    for found in MARK.finditer(text, start, stop):
        at, end = found.span()
        gap = text[max(start, at - 100) : at]
        if last and gap.strip() in ("/", "of"):
            last.total, start = indexes[at] if found[0] == WHOLE else None, end
            continue
        name, length, unit, has_sign = _name_before(gap)
        if listed := listed or _listed_names(gap, text, end):
            name, has_sign = listed.pop(0), True
        if found[0] == NONFINITE and not name:
            continue  # a word, as in `number of nan iterations`
        after = _UNIT.match(text, end)
        if after and not (name and after["space"] and _NEXT_VALUE.match(text, after.end())):
            unit, start = after["unit"], after.end()
        else:
            start, unit = end, unit if name else ""
        is_glued = start == end and text[end : end + 1].isalpha()
        is_folder = _ENDS_IN_FOLDER.search(gap) and text.startswith("/", end)
        if is_glued or is_folder or _NOT_ALONE.match(text, end) or gap in (":", "-", "."):
            last = None
            continue
        follows_word = _ENDS_IN_WORD.search(gap, 0, len(gap) - length) is not None
        last = Number(indexes[at], at, found[0], name, at - length, unit, has_sign, follows_word)
        yield last


def _listed_names(gap: str, text: str, end: int) -> list[str]:
    """As in `loss, acc = 0.5, 0.9`, where the name beside the first number is not its own."""
    if not ((more := _MORE_VALUES.match(text, end)) and (found := _NAMES.search(gap))):
        return []
    names, count = re.split(", ?", found[1]), 1 + more[0].count(",")
    return names[-count:] if len(names) >= count else []


def _name_before(gap: str) -> tuple[str, int, str, bool]:
    """The name, how far back it starts, a unit in brackets after it, and if it has a sign."""
    backwards = gap[::-1]
    separator = _SEPARATOR.match(backwards)
    assert separator
    found = _WORDS.match(backwards, separator.end())
    if not found:
        return "", 0, "", False
    words = found[0][::-1].replace(NONFINITE, "nan").split(" ")
    if f" {words[-1].lower()} " in _PROSE or not words[-1].strip("0_@/.-"):
        return "", 0, "", False
    kept = len(words)
    # Only a colon ends a name of several free words, and `train_loss` is whole by itself.
    if separator["sign"] != ":" or "_" in words[-1]:
        kept = 1
        while kept < len(words) and f" {words[-kept - 1].lower()} " in _QUALIFIERS:
            kept += 1
    name = " ".join(words[-kept:]).lstrip("-/")
    unit = (separator["unit"] or "")[::-1]
    unit = "" if f" {unit} " in _QUALIFIERS else unit  # `Epoch(train)`
    length = separator.end() + len(name) - 2 * (NONFINITE in found[0][: len(name)])
    return name, length, unit, bool(separator["sign"] or separator["verb"])
