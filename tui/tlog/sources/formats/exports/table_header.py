"""Recognises the row of column names that a CSV file of log records starts with."""

from __future__ import annotations

import re
from typing import NamedTuple

from tlog.sources.formats.exports import field_names as names

_TITLE_LINES = 6
_CELL = re.compile(r'"?(?: ?[A-Za-z_@#][\w@./()\[\]-]*(?: [\w()\[\]]+){0,2})? *"?')
_ONLY_COLUMN = re.compile(r'"?(?:@?[Mm]essage|_raw|textPayload)"?')
_ANY_NAME = re.compile(r"(?i)message|time|date|\bts\b|line|log|_raw|payload")


class CsvHeader(NamedTuple):
    columns: tuple[str, ...]
    delimiter: str
    end: int  # where the rows start


def find_header(text: str) -> CsvHeader | None:
    """The header among the first lines, as a title may stand above it."""
    end = 0
    for number, line in enumerate(
        re.split(r"(?<=\n)|(?<=\r)(?!\n)", text, maxsplit=_TITLE_LINES)[:-1]
    ):
        end, line = end + len(line), line.rstrip("\r\n")
        if not number and _ONLY_COLUMN.fullmatch(line):
            return CsvHeader((line.strip('"'),), ",", end)
        delimiter = max(",;\t", key=line.count)
        cells = line.split(delimiter)
        if len(cells) < 2 or not _ANY_NAME.search(line) or not all(map(_CELL.fullmatch, cells)):
            continue
        columns = tuple(cell.strip(' "') for cell in cells)
        known = {names.name_of(column) for column in columns}
        has_time = not known.isdisjoint(names.TIME)
        has_message = not known.isdisjoint((*names.COLLECTED_MESSAGE, *names.MESSAGE))
        if has_message or (has_time and (not number or not known.isdisjoint(names.LOOSE_MESSAGE))):
            return CsvHeader(columns, delimiter, end)
    return None
