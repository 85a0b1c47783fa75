"""Find what a collector has put before every line: a stamp, a host, a quoting mark.

The lines are stripped of one shared field after another, until what is left starts as a program's
lines do: with a label, a logger's stamp or a traceback's frame.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from tlog.labels.inference.rank_fields import starts_with_rank
from tlog.labels.prefix import LABEL_LAYERS, PrefixParser
from tlog.labels.writers import IDENTITY_GROUPS
from tlog.rules import Layer
from tlog.stamps import BLANK_DIGITS, stamp_layout

_MOST_FIELDS = 12
_FEWEST_LINES = 3
_FRAME = re.compile(rb'  File "')
_TABLE_ROW = re.compile(rb"\| .* \| \|\s*$")
# Airflow and its like pass a job's lines on at INFO. Other levels are the job's own,
# unless they fill a column before the stamp, as Google Cloud's do.
_LEVEL_BUT_INFO = re.compile(rb"\W{0,3}(?:DEBUG|WARN|ERROR|CRITICAL|FATAL)(?!\w*\t\d)")
_SYSLOG = re.compile(rb"\S+ [^\s\[\]]+\[\d+\]:(?: |$)")
_WORD = re.compile(rb" *\S+(?:[ \t]|$)")
_GLUED = re.compile(rb"(?:\d+|[^\s:]*[./][^\s:]*):(?!\s)|\[[^\]]*\](?![\s:])")  # grep's, or `[a]`
_LINE_NUMBER = re.compile(rb" *(\d{1,12}):(?!\d\d:\d\d)(\s|$)?")
_RUN = re.compile(r"[\w./@-]+|\s+|.", re.ASCII)
_NAME = r"[\w./@-]*[\d-][\w./@-]*"  # of a machine, a pod or a stream


class _Field(NamedTuple):
    pattern: str
    separator: str = ""
    is_evident: bool = False  # it is no part of a message, whatever follows
    is_stamp: bool = False

    def matches(self, rests: Sequence[bytes]) -> list[re.Match[bytes] | None]:
        return list(map(re.compile(_joined([self]).encode()).match, rests))


class _Start(Enum):
    FRAME = auto()
    LABELLED_FRAME = auto()
    LABEL = auto()
    TORCH_LABEL = auto()  # which loggers imitate
    DOUBTFUL_LABEL = auto()
    DATED_HEADER = auto()
    LABELLED_HEADER = auto()
    WRITERS_HEADER = auto()
    OTHER = auto()


# What a doubtful label is, by what it stands before.
_AROUND = {
    _Start.FRAME: _Start.LABELLED_FRAME,
    _Start.LABEL: _Start.LABEL,
    _Start.TORCH_LABEL: _Start.LABEL,
    _Start.DATED_HEADER: _Start.LABELLED_HEADER,
}


def infer_collector(lines: Sequence[bytes], parser: PrefixParser) -> str | None:
    """A pattern for the collector's text, unless there is none or a format reads it already."""
    lines = [line for line in lines if line.strip()]
    if len(lines) < _FEWEST_LINES:
        return None
    if sum(map(bool, map(_TABLE_ROW.match, lines))) >= 0.3 * len(lines):
        return r"\| "  # a table copied from a browser, among the rest of the page
    if not (fields := _collectors_fields(lines, parser)):
        return None
    pattern = _joined(fields)
    found = list(filter(None, map(re.compile(pattern.encode()).match, lines)))
    is_known = all(parser.parse(each[0], sure=True).label_end == each.end() for each in found[:16])
    return None if is_known else pattern


def _collectors_fields(lines: list[bytes], parser: PrefixParser) -> list[_Field]:
    fields: list[_Field] = []
    evident: list[_Field] = []
    rests = lines
    while rests and len(fields) < _MOST_FIELDS:
        field = _indentation_or_line_number(rests, is_first=not fields)
        if field is None:
            starts = _count_starts(rests, parser)
            if fields and _are_whole_lines(starts, fields):
                return fields
            is_writers = starts[_Start.OTHER] + starts[_Start.FRAME] < 0.7 * len(rests)
            if is_writers or not (field := _shared_field(rests, is_first=not fields)):
                break
        if field.is_evident and evident == fields and _is_on_every_line(field, rests, parser):
            evident.append(field)
        fields.append(field)
        rests = [found.string[found.end() :] for found in field.matches(rests) if found]
        rests = [rest for rest in rests if rest.strip()]
    return evident


def _indentation_or_line_number(rests: Sequence[bytes], is_first: bool) -> _Field | None:
    """Both look like srun's label, but its numbers repeat and start at 0."""
    if is_first and all(rest.startswith(b"    ") for rest in rests):  # as in Markdown
        return _Field("   ", " ", is_evident=True)
    numbered = list(takewhile(bool, map(_LINE_NUMBER.match, rests)))
    numbers = [0, *(int(found[1]) for found in numbered if found)]
    if len(numbered) < len(rests) or any(before >= after for before, after in pairwise(numbers)):
        return None
    return _Field(r" *\d+:", " " * all(found and found[2] is not None for found in numbered))


def _count_starts(rests: Sequence[bytes], parser: PrefixParser) -> Counter[_Start]:
    shapes = Counter(rest[:72].translate(BLANK_DIGITS) for rest in rests)
    starts: Counter[_Start] = Counter()
    for shape, count in shapes.items():
        starts[_start_of(shape, parser)] += count
    if any(rest.startswith(b"Traceback (") for rest in rests):  # pasting may drop the indentation
        starts[_Start.FRAME] += any(rest.startswith(b'File "') for rest in rests)
    if starts[_Start.DOUBTFUL_LABEL] < 0.3 * len(rests):
        starts[_Start.OTHER] += starts.pop(_Start.DOUBTFUL_LABEL, 0)
    if starts[_Start.DATED_HEADER] >= 0.3 * len(rests):  # on every line, it is the next field
        is_inner = _FEWEST_LINES <= len(rests) - starts[_Start.DATED_HEADER] >= 0.1 * len(rests)
        starts[_Start.OTHER] += starts[_Start.DATED_HEADER]
        starts[_Start.DATED_HEADER] *= is_inner
    return starts


@lru_cache(maxsize=4096)
def _start_of(shape: bytes, parser: PrefixParser) -> _Start:
    if _FRAME.match(shape):
        return _Start.FRAME
    step, length, groups = parser.first_step(shape)
    if step and step.doubtful:
        return _AROUND.get(_start_of(shape[length:], parser), _Start.DOUBTFUL_LABEL)
    if step and step.layer in LABEL_LAYERS and step.layer is not Layer.CONTAINER:
        return _Start.TORCH_LABEL if step.layer is Layer.PROCESS else _Start.LABEL
    if "time" in groups and "level" in groups:
        return _Start.LABEL  # torch's own headers are as telling
    if "time" in groups and not shape.lstrip(b"[").startswith(b"00:"):
        return _Start.DATED_HEADER
    is_writers = step and step.layer is not Layer.CONTAINER and groups & IDENTITY_GROUPS
    if is_writers or _LEVEL_BUT_INFO.match(shape) or starts_with_rank(shape):
        return _Start.WRITERS_HEADER
    return _Start.OTHER


def _are_whole_lines(starts: Counter[_Start], fields: Sequence[_Field]) -> bool:
    """Whether the rests start as a program's own lines do."""
    after_level = any("INFO" in field.pattern for field in fields)
    after_evident = any(field.is_evident for field in fields)
    signs = (
        starts[_Start.LABEL]
        + starts[_Start.DOUBTFUL_LABEL] * fields[-1].is_evident  # or `Epoch 3: ` would have one
        + starts[_Start.TORCH_LABEL] * (not after_level)
        + (starts[_Start.DATED_HEADER] + starts[_Start.LABELLED_HEADER]) * after_evident
    )
    return bool(starts[_Start.FRAME] + starts[_Start.LABELLED_FRAME]) or signs >= 2


def _is_on_every_line(field: _Field, rests: Sequence[bytes], parser: PrefixParser) -> bool:
    """A logger's stamp doesn't count: a level or name follows it, and tracebacks lack it."""
    matches = field.matches(rests)
    missed = [rest for rest, found in zip(rests, matches, strict=True) if not found]
    if len(missed) > max(0.03 * len(rests), len(rests) > 8 and 3) or any(map(_FRAME.match, missed)):
        return False
    some = list(filter(None, matches))[:: len(rests) // 8 + 1]
    return not field.is_stamp or sum(_is_loggers(each, parser) for each in some) < 0.3 * len(some)


def _is_loggers(stamp: re.Match[bytes], parser: PrefixParser) -> bool:
    head = stamp.string[: stamp.end() + 40]
    has_second_stamp = "time" in parser.first_step(head[stamp.end() :])[2]
    return parser.parse(head).header_end > stamp.end() and not has_second_stamp


def _shared_field(rests: Sequence[bytes], is_first: bool) -> _Field | None:
    some = rests[len(rests) // 16 :: len(rests) // 8 + 1]
    for field in dict.fromkeys(field for rest in some for field in _possible_fields(rest)):
        # A pipe to `ts` may have missed stderr, and a quoted log has prose around it.
        share = 0.5 if is_first and field.is_evident else 0.9
        if sum(map(bool, field.matches(some))) < (share - 0.25) * len(some):
            continue
        texts = [found[0] for found in field.matches(rests) if found]
        shapes = {text.translate(BLANK_DIGITS) for text in texts}
        recurs = field.is_evident or len(shapes) <= max(len(texts) // 3, 2)
        if len(texts) >= max(share * len(rests), _FEWEST_LINES) and recurs:
            return _with_host(field, rests)
    return None


def _possible_fields(rest: bytes) -> Iterator[_Field]:
    """What the text may start with, the most telling first."""
    if stamp := _stamp_field(rest):
        yield stamp
    elif rest.startswith(b"[pod/"):
        yield _Field(r"\[pod/(?P<host>[\w.-]+)/[\w.-]+\]", " ", is_evident=True)
    elif _SYSLOG.match(rest):
        yield _Field(r"(?:[\w.-]+) [^\s\[\]]+(?:\[\d+\])?:", " ", is_evident=True)
    elif rest.startswith(b">"):
        yield _Field(">", " ", is_evident=True)
        yield _Field(">")
    elif re.match(rb" *\d+\t", rest):
        yield _Field(r" *\d+", r"\t", is_evident=True)
    else:
        if b"\t" in rest[:120]:
            yield _Field(r"[^\t]*", r"\t")
        if rest.startswith(b" "):
            yield _Field("", " ")
        if glued := _GLUED.match(rest):
            yield _Field(_generalised(glued[0].decode(errors="replace")))
        if word := _WORD.match(rest):
            text = word[0].decode(errors="replace")
            yield _Field(_generalised(text.rstrip()), r"\t" if text.endswith("\t") else " ")


def _stamp_field(rest: bytes) -> _Field | None:
    opened = rest.startswith((b"[", b"(", b"<"))
    layout = stamp_layout(rest[opened:])
    if not layout or not layout.digits.keys() & {"second", "day", "epoch"}:
        return None
    stamp = rest[opened : opened + layout.length].decode()
    after = re.match(rb"([\])>]?[:,;|]?)([ \t]?)", rest[opened + layout.length :])
    if not after or not after[0] or ("epoch" in layout.digits and stamp[0] not in "12"):
        return None
    # Some collectors drop a fraction of zero, and the days of a month differ in width.
    stamp = re.sub(r"(?<=:\d\d)\.\d+", "", stamp, count=1)
    runs = re.findall(r"\d+|[A-Za-z]{2,}| +|.", stamp)
    parts = [
        r"\d+"
        if run.isdigit()
        else " +"
        if run[0] == " "
        else "[A-Za-z]+"
        if run[1:]
        else re.escape(run)
        for run in runs
    ]
    time = "".join(parts).replace(r":\d+:\d+", r":\d+:\d+(?:\.\d+)?", 1)
    if "epoch" in layout.digits:
        time = r"\d{10}[\d.]*"
    pattern = f"{re.escape(rest[:opened].decode())}(?P<time>{time}){re.escape(after[1].decode())}"
    return _Field(pattern, after[2].decode().replace("\t", r"\t"), is_evident=True, is_stamp=True)


def _generalised(text: str) -> str:
    """A pattern for the same field on other lines."""

    def pattern_of(run: str) -> str:
        if run.isspace():
            return " *"
        if run[0].isdigit() and run.replace(".", "").isdigit():
            return r"[\d.]+"
        if run in ("stdout", "stderr"):
            return "std(?:out|err)"
        return f"(?:{_NAME})" if len(run) > 1 and re.search(r"[\d-]", run) else re.escape(run)

    padding = " *" if re.fullmatch(r" *(?:\||\d+:?)", text) else ""
    return padding + "".join(map(pattern_of, _RUN.findall(text.lstrip() if padding else text)))


def _with_host(field: _Field, rests: Sequence[bytes]) -> _Field:
    """A name that differs between lines tells machines apart. One that doesn't says nothing."""
    pattern = re.sub(r"\(\?:(?=\[\\w)", "(?P<host>", field.pattern, count=1)
    if pattern == field.pattern:
        return field
    named = field._replace(pattern=pattern)
    hosts = Counter(found["host"] for found in named.matches(rests) if found)
    are_names = all(host[:1].isalpha() for host in hosts)
    return named if are_names and 1 < len(hosts) <= hosts.total() / 3 else field


def _joined(fields: Sequence[_Field]) -> str:
    """The fields as one pattern, which captures only the first time and the first host."""
    *earlier, last = fields
    pattern = "".join(field.pattern + field.separator for field in earlier) + last.pattern
    if last.separator:  # an empty line may have lost it
        pattern += rf"(?:{last.separator}|\r?$)" if pattern else last.separator
    for group in ("(?P<time>", "(?P<host>"):
        before, first, after = pattern.partition(group)
        pattern = before + first + after.replace(group, "(?:")
    return pattern
