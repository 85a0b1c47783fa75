"""The header that torch's logger repeats on every line of a message, and the compile id in it.

`[8/1]` is the ninth function that Dynamo met, on its first recompile. The header is looked for
anywhere in a line: in a paste, or after a progress bar, other text comes first.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tlog.index.search import SearchPattern
from tlog.labels.escapes import visible
from tlog.labels.line import Line
from tlog.labels.times import read_time

MOST_IDS = 30  # in one pattern
_TYPED = re.compile(r"\[(!?[0-9]{1,9}(?:/[0-9]{1,9}){1,2})\]")
_ID = rb"(?: \[(?P<id>!?\d{1,9}(?:/\d{1,9}){0,2})(?:_\d+)?\])?"
_SINCE_2_3 = re.compile(
    rb"(?P<level>[VIWEC])(?P<time>\d{4} \d\d:\d\d:\d\d\.\d{6})"
    rb"(?P<tail> +\d+ \S{1,400}:\d+\]%b(?: \[__\w+\])?)" % _ID
)
_UNTIL_2_2 = re.compile(
    rb"\[(?P<time>\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3})"
    rb"(?P<tail>\]%b torch\.[\w.]+: \[(?P<level>[DIWEC])[A-Z]+\])" % _ID
)


class TorchHeader(NamedTuple):
    start: int
    end: int
    tail: bytes  # all that follows the time
    stamp: bytes
    compile_id: str | None  # `8/1`, also for the retry `[8/1_1]`
    is_warning: bool  # or worse

    @property
    def time(self) -> int | None:
        return read_time(self.stamp)


def find_header(line: bytes) -> TorchHeader | None:
    found = _SINCE_2_3.search(line) or _UNTIL_2_2.search(line)
    if not found:
        return None
    tail, stamp, compile_id, level = found.group("tail", "time", "id", "level")
    name = compile_id.decode() if compile_id else None
    return TorchHeader(found.start(), found.end(), tail, stamp, name, level in b"WEC")


def compile_id_of(line: Line) -> str | None:
    header = find_header(visible(line.raw))
    return header.compile_id if header else None


def search_for_ids(compile_ids: Sequence[str]) -> SearchPattern:
    """Their lines, and those of their retries such as `[8/1_1]`."""
    choice = compile_ids[0] if len(compile_ids) == 1 else f"({'|'.join(compile_ids[:MOST_IDS])})"
    return SearchPattern(rf"\[{choice}(_\d+)?\]")


def search_for_typed_id(text: str) -> SearchPattern | None:
    """None unless the text is one id in its brackets."""
    found = _TYPED.fullmatch(text)
    return search_for_ids([found[1]]) if found else None
