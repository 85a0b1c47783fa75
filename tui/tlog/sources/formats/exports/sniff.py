"""Whether a text's first bytes could be an export's. Every file comes here, so it must be quick."""

from __future__ import annotations

import re
from typing import NamedTuple

from tlog.sources.formats.content import Content
from tlog.sources.formats.exports import field_names as names
from tlog.sources.formats.exports.order import text_direction

CRI_HEADER = re.compile(
    r"(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+) (stdout|stderr)) ([PF])(?: |\r?$)", re.M
)
JSON_START = re.compile(r'[\s\x1e]*(?:\[\s*){0,3}(?:\{\s*"|\[\s*")')
# What comes along when JSON is copied: a code fence, a comment or the command that printed it.
JSON_TITLE = re.compile(
    rf"(?:(?:.{{0,300}}\n){{0,4}}?(?:```|//|#|\$ ).{{0,1000}}\n)??(?={JSON_START.pattern})"
)
YAML_START = re.compile(r"(?:.*\n)??---\r?\n(?:[\w -].*\n){0,60}?(?:text|json)Payload:")
# A string that starts like a line of a job's output. A logger writes whole messages instead.
OUTPUT_LINE = re.compile(
    r""":\ ?"(?: \ +File\ \\" | Traceback\ \(most\ recent\ call\ last\):(?:\\n)?"
    | \[(?:rank|default)?\d+[\],] | \ {0,4}\d+:\  | \[?[WEIF]\d{3,4}\ \d\d:
    | srun:\  | slurmstepd )""",
    re.VERBOSE,
)
LONGEST_HEAD = 64 << 10

_TITLE_LINES = 6
_CELL = re.compile(r'"?(?: ?[A-Za-z_@#][\w@./()\[\]-]*(?: [\w()\[\]]+){0,2})? *"?')
_ONLY_COLUMN = re.compile(r'"?(?:@?[Mm]essage|_raw|textPayload)"?')
_ANY_NAME = re.compile(r"(?i)message|time|date|\bts\b|line|log|_raw|payload")


class CsvHeader(NamedTuple):
    columns: tuple[str, ...]
    delimiter: str
    end: int  # where the rows start


def content_of_text(head: bytes) -> Content:
    text = _as_text(head)
    if CRI_HEADER.match(text):
        return Content.WRAPPED
    if title := JSON_TITLE.match(text):
        from tlog.sources.formats.exports.json_exports import content_of_json

        return content_of_json(text[title.end() :].lstrip("\x1e"))
    if find_header(text) or YAML_START.match(text) or ends_lines_in_cr(text):
        return Content.ENCODED
    direction = text_direction(text)
    if direction.is_newest_first:
        return Content.ENCODED
    return Content.UNKNOWN_ORDER if direction.may_be_newest_first else Content.PLAIN


def find_header(text: str) -> CsvHeader | None:
    """A table's row of column names. It is among the first lines, as a title may stand above."""
    *lines, _ = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text, maxsplit=_TITLE_LINES)
    end = 0
    for number, line in enumerate(lines):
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


def ends_lines_in_cr(text: str) -> bool:
    """A progress bar also has CRs and no LF, but it repeats the same words between them."""
    if "\n" in text:
        return False
    lines = re.sub(r"[^A-Za-z\r]+", "", text[:LONGEST_HEAD]).split("\r")
    return len(set(lines)) > 4 and not text.startswith("\r")


def is_unfinished_json(head: bytes) -> bool:
    text = _as_text(head)
    if not JSON_START.match(text):
        return not text.strip("[{ \r\n")
    from tlog.sources.formats.exports.json_values import first_value

    try:
        return not first_value(text)
    except ValueError:
        return False


def _as_text(head: bytes) -> str:
    return head[:LONGEST_HEAD].decode("utf-8-sig", "replace")
