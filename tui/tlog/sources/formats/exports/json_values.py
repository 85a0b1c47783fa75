"""Splits JSON into values as it arrives: one to a line, or whole documents.

A document that is damaged, or too long to parse at once, is searched for the records inside it.
"""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

LONGEST_VALUE = 64 << 20
_MOST_ERRORS = 1000  # in one batch; each costs as much as the text before it

_parse = json.JSONDecoder().raw_decode
_START = re.compile(r'[ \t\x1e\ufeff]*(?=\{\s*(?:["}]|\Z)|\[\s*(?:[\[\]{"]|\Z))')
_LINE_END = re.compile(r"[ \t\r,]*(?:\n|\Z|(?=[{\[]))")
_BARE_BRACKET = re.compile(r"[\[{]\s*\n")
_INNER_VALUE = re.compile(r'(?:\[\s*)?[\[{]\s*"')  # a string would have `\"`
_WORDS = re.compile(r"[^\s:,\[{] +[^\s:\]}]")


class JsonValue(NamedTuple):
    value: Any  # None for a line that is not JSON
    text: str  # empty for a value that was found inside a damaged or very long document


def first_value(text: str) -> tuple[Any, int] | None:
    """The value and its end, or None if it is unfinished. Raises ValueError if it is not JSON."""
    try:
        return _parse(text, len(text) - len(text.lstrip()))
    except (ValueError, RecursionError) as error:
        if _is_unfinished(text, error):
            return None
        raise ValueError from None


class JsonSplitter:
    def __init__(self) -> None:
        self.is_damaged = False
        self._is_inside_document = False
        self._pending: list[str] = []
        self._size = 0  # of the pending text
        self._size_when_tried = 0  # parsing is tried again only if it may now succeed
        self._is_by_line = False
        self._errors = 0

    def split(self, more: str, *, is_last: bool) -> list[JsonValue]:
        self._pending.append(more)
        self._size += len(more)
        is_worth_trying = self._size_when_tried < 1 << 16 or self._size >= 2 * self._size_when_tried
        if not (is_last or is_worth_trying or more[-64:].rstrip().endswith(("}", "]"))):
            return []
        text, at, self._errors = "".join(self._pending), 0, 0
        values: list[JsonValue] = []
        while at < len(text):
            step = self._inner_value if self._is_inside_document else self._outer_value
            end = step(text, at, not is_last and len(text) - at < LONGEST_VALUE, values)
            if end is None:
                break
            at = end
        self._pending, self._size = [text[at:]], len(text) - at
        self._size_when_tried = self._size
        return values

    def _outer_value(
        self, text: str, at: int, can_wait: bool, values: list[JsonValue]
    ) -> int | None:
        """Adds the next top-level value or plain line. Returns its end, or None to wait."""
        if not (start := _START.match(text, at)):
            return _line(text, at, can_wait, values)
        is_line = self._is_by_line and not _BARE_BRACKET.match(text, start.end())
        part, offset = (text[at : _line_end(text, at)], at) if is_line else (text, 0)
        try:
            value, end = _parse(part, start.end() - offset)
        except (ValueError, RecursionError) as error:
            is_unfinished = _is_unfinished(part, error)
            if is_unfinished and can_wait:
                return None
            is_too_long = is_unfinished and len(part) + offset - at >= LONGEST_VALUE
            self.is_damaged |= not is_too_long and (not is_line or text.startswith('{"', at))
            if is_line and not is_too_long:
                return _line(text, at, can_wait, values)
            self._is_inside_document = True
            return start.end() + 1
        if not (line_end := _LINE_END.match(text, end + offset)):
            return _line(text, at, can_wait, values)
        values.append(JsonValue(value, text[at : end + offset]))
        self._is_by_line = "\n" not in values[-1].text
        return line_end.end()

    def _inner_value(
        self, text: str, at: int, can_wait: bool, values: list[JsonValue]
    ) -> int | None:
        """The same inside a document. Words between values may be a damaged record's, and stay."""
        found = _INNER_VALUE.search(text, at) if self._errors < _MOST_ERRORS else None
        start = found.start() if found else len(text)
        if not found and can_wait:  # brackets at the end may open a value
            start = text.rfind("\n", at, len(text.rstrip("[{ \t\r\n")) + 1) + 1
            if start <= at:
                return None
        if start > at:
            lines = filter(_WORDS.search, text[at:start].split("\n"))
            values += (JsonValue(None, line) for line in lines)
            return start
        try:
            value, end = _parse(text, at)
        except (ValueError, RecursionError) as error:
            is_unfinished = _is_unfinished(text, error)
            if is_unfinished and can_wait:
                return None
            self.is_damaged |= not is_unfinished or len(text) - at < LONGEST_VALUE
            self._errors += 1
            return at + 1
        values.append(JsonValue(value, ""))
        if text[at - 1 : at] == "\n" == text[end : end + 1]:  # the next document, or JSON lines
            self._is_inside_document = False
        return end


def _is_unfinished(text: str, error: Exception) -> bool:
    return isinstance(error, json.JSONDecodeError) and text.find("\n", error.pos) < 0


def _line_end(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)


def _line(text: str, at: int, can_wait: bool, values: list[JsonValue]) -> int | None:
    line = text[at : _line_end(text, at)]
    if can_wait and not line.endswith("\n"):
        return None
    if line.strip(" \t\r\n,") or (values and values[-1].value is None):
        values.append(JsonValue(None, line))
    return at + len(line)
