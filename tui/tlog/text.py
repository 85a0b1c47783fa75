"""Log bytes to text that is safe to show. Everything that reaches a screen passes through here.

`plain` and `inert` also hide secrets. Only what shows the log itself may use the functions that
keep them: `verbatim`, `coloured` and `printable`.
"""

from __future__ import annotations

import re
from itertools import pairwise

from tlog.secrets import hide_secrets

# No escape sequence may swallow a line break, and an unfinished one swallows nothing.
ESCAPE_PATTERN = (
    r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\r\n]{0,2048}(?:\x07|\x1b\\)|[()][0-B])"
)
_ESCAPE = re.compile(ESCAPE_PATTERN)
_COLOUR = re.compile(r"(\x1b\[[0-9;:]{0,64}m)")
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_BAR = re.compile(r"\d%\||\| *\d+/\d+|it/s|s/it|B/s|\d ?%|\d/\d+ \[|━━|ETA")
_TQDM_END = re.compile(r"\[[\d:]+(?:<[\d:?]+)?, [^\]]{0,400}\]")
# A state that ends inside the bar's drawing, perhaps with the first bytes of a block character
_CUT_BAR = re.compile(r"[^|]{0,200}\d%\|[ #\d█-▏]*(?:\\xe2(?:\\x96)?)?")
_NUMBER = re.compile(r"([0-9]{1,40})")
_DIGITS = re.compile(r"[\d\s.]+")


def decode(raw: bytes) -> str:
    """UTF-8. A byte that isn't stays visible, as `\\xe9`."""
    return raw.decode("utf-8", "backslashreplace")


def inert(text: str) -> str:
    """One line for a report: `printable`, with its secrets hidden."""
    return hide_secrets(printable(text))


def printable(text: str) -> str:
    """One line with no power over a terminal: escapes dropped, other controls made visible."""
    if text.isprintable():
        return text
    return _CONTROL.sub(_picture, _ESCAPE.sub("", text))


def plain(raw: bytes) -> str:
    """A record for a report: `verbatim`, with its secrets hidden."""
    return hide_secrets(verbatim(raw))


def verbatim(raw: bytes) -> str:
    """A record as a terminal would have shown it, without colours."""
    return printable(_settle(decode(raw)))


def coloured(raw: bytes) -> str:
    """As `verbatim`, but the log's own colour codes stay."""
    parts = _COLOUR.split(_settle(decode(raw)))
    parts[::2] = map(printable, parts[::2])
    return "".join(parts)


def natural_key(path: str) -> tuple[list[str | int], str]:
    """Sorts `rank2` before `rank10`, and keeps a folder's files together."""
    parts = _NUMBER.split(path.replace("/", "\0"))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path


def _picture(control: re.Match[str]) -> str:
    code = ord(control[0])
    if code in (0, 0xFEFF):  # padding from a crashed NFS client, or a byte order mark
        return ""
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def _settle(text: str) -> str:
    """Drop the states that a `\\r` bar drew over, and keep whatever else the line holds."""
    text = text.rstrip("\r\n")
    if "\r" not in text:
        return text
    states = [state for state in text.split("\r") if _ESCAPE.sub("", state).strip()]
    if len(states) > 1 and _CUT_BAR.fullmatch(states[-1]) and _TQDM_END.search(states[-2]):
        states.pop()
    kept = [state for state, following in pairwise(states) if not _is_redrawn(state, following)]
    return " ".join(kept + states[-1:])


def _is_redrawn(state: str, following: str) -> bool:
    if end := _TQDM_END.search(state):
        glued = _ESCAPE.sub("", state[end.end() :]).strip(" ]")
        return not glued and _BAR.search(following) is not None
    is_cut_to_width = len(state) == len(following) and "%|" in state and "%|" in following
    return is_cut_to_width or _shape(state) == _shape(following)


def _shape(state: str) -> str:
    return _DIGITS.sub("", state).translate(_BAR_FILL)


_BAR_FILL = dict.fromkeys(map(ord, "#=>-|/\\█▉▊▋▌▍▎▏━╸╺─"))
