"""Whether a text's first bytes could be an export's. Every file comes here, so it must be quick."""

from __future__ import annotations

import re

from tlog.sources.formats.content import Content
from tlog.sources.formats.exports.order import text_steps
from tlog.sources.formats.exports.table_header import find_header

CRI_HEADER = re.compile(
    r"(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+) (stdout|stderr)) ([PF])(?: |\r?$)", re.M
)
JSON_START = re.compile(r'[\s\x1e]*(?:\[\s*){0,3}(?:\{\s*"|\[\s*")')
# What comes along when JSON is copied: a code fence, a comment or the command that printed it.
JSON_TITLE = re.compile(
    rf"(?:(?:.{{0,300}}\n){{0,4}}?(?:```|//|#|\$ ).{{0,1000}}\n)??(?={JSON_START.pattern})"
)
YAML_START = re.compile(r"(?:.*\n)??---\r?\n(?:[\w -].*\n){0,60}?(?:text|json)Payload:")
_LIST_OF_RECORDS = re.compile(r'(?:\A|":)\s*\[\s*(?:\[\s*)?[\[{]\s*"')
# A string that starts like a line of a job's output. A logger writes whole messages instead.
OUTPUT_LINE = re.compile(
    r""":\ ?"(?: \ +File\ \\" | Traceback\ \(most\ recent\ call\ last\):(?:\\n)?"
    | \[(?:rank|default)?\d+[\],] | \ {0,4}\d+:\  | \[?[WEIF]\d{3,4}\ \d\d:
    | srun:\  | slurmstepd )""",
    re.VERBOSE,
)
LONGEST_HEAD = 64 << 10


def content_of_text(head: bytes) -> Content:
    text = _as_text(head)
    if CRI_HEADER.match(text):
        return Content.WRAPPED
    if title := JSON_TITLE.match(text):
        return _content_of_json(text[title.end() :].lstrip("\x1e"))
    if find_header(text) or YAML_START.match(text) or ends_lines_in_cr(text):
        return Content.ENCODED
    steps = text_steps(text)
    if steps is None or not steps.may_be_newest_first:
        return Content.PLAIN
    return Content.ENCODED if steps.is_newest_first else Content.UNKNOWN_ORDER


def ends_lines_in_cr(text: str) -> bool:
    """A progress bar also writes CRs and no LF, but between them the same words."""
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


def _content_of_json(text: str) -> Content:
    from tlog.sources.formats.exports.json_values import first_value
    from tlog.sources.formats.exports.records import (
        flattened,
        is_jobs_own,
        keys_of,
        message_key,
        time_key,
    )

    try:
        found = first_value(text)
    except ValueError:  # an export may be damaged near its start
        return Content.ENCODED if _LIST_OF_RECORDS.search(text, 0, 1000) else Content.PLAIN
    if found is None:
        return Content.ENCODED
    value, end = found
    is_only_json = text[end:].lstrip()[:1] in ("", "{", "[", "`", "\x1e")
    if type(value) is list:
        return Content.ENCODED if is_only_json else Content.PLAIN
    fields = flattened(value)
    if is_jobs_own(fields) and not keys_of(tuple(fields)).by_collector:
        return Content.PLAIN
    is_timed = time_key(fields) is not None
    key = message_key(fields, is_timed=is_timed)
    if key and is_jobs_own(fields, key.rpartition(".")[0]) and not is_only_json:
        return Content.PLAIN
    if key and "\n" not in text[:end].strip():
        return Content.WRAPPED
    has_list = list in map(type, fields.values())
    may_hold_records = key or is_timed or has_list or OUTPUT_LINE.search(text)
    return Content.ENCODED if is_only_json and may_hold_records else Content.PLAIN
