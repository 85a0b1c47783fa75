"""Lines that hold more than one record: text after a progress bar, or after another writer's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.labels.prefix import LABEL_LAYERS, MAX_PREFIX, Prefix, PrefixField, PrefixParser
from tlog.labels.templates import MatchedTemplates
from tlog.labels.writers import IDENTITY_GROUPS, naming_fields
from tlog.rules import Layer
from tlog.stamps import BLANK_DIGITS

_LABELS = (
    r"\[(?:rank|default)\d+\]:",
    r"\[\d+,\d+\]<std(?:out|err)>:",
    r"\([A-Za-z_][\w.]*(?:\[rank=\d+\])? (?:rank=\d+ )?pid=\d+[,)]",
)
_STAMP = r"\[20\d\d-\d\d-\d\d[ T]\d\d:\d\d"
# After a space or a colon this is a message about some rank, often within a sub-group.
_RANK_HEADER = r"\[(?:rank|Rank|RANK) \d+\] "
_BAR_END = r"(?:[a-zB]/s|s/it|s/step|s/batch)(?:, [^\[\]\r\n]*)?\]"
_AFTER_RETURN = r"(?:20\d\d-\d\d-\d\d |\d\d:\d\d:\d\d|\[[A-Za-z]|INFO|WARN|ERROR|Traceback )"
_SLURM_NOTICE = r"slurmstepd[\w.-]*: error: \*\*\* "  # it comes whenever the job's time is up
# MPICH labels each write. Unbuffered, Python writes separators and newlines on their own.
_OWN_WRITE = r"\[\d+\] (?:[ :]|Traceback |\r?$)"

# What the bulk scan looks for. It may find more than `split_line` takes.
CANDIDATES = (
    *_LABELS[:2],
    r" pid=\d+[,)]",
    rf"[^\n -]{_STAMP}|  {_STAMP}",
    rf"[^\n :]{_RANK_HEADER}",
    _BAR_END + r"[^\s\]]",
    r"\r" + _AFTER_RETURN,
    rf"[^\n]{_SLURM_NOTICE}",
)
# Only where there are MPICH's labels, because `] ` is so common that it slows the scan by a tenth.
MPICH_CANDIDATE = rf"[^\n]{_OWN_WRITE}"
_IN_PREFIX = re.compile(rb"\[(?:rank|Rank|RANK|default|0000-|0+\] )|<std|pid=|\r(?=.)")
_TEAR = re.compile(
    (
        r"(?=[\[(/\r]|slurm)(?:"  # a quick way past most characters
        rf"(?<![\"'`])(?<!\\n)(?P<label>{'|'.join(_LABELS)})"
        rf"|(?:(?<=[^ \"'-])|(?<=  ))(?P<stamp>{_STAMP})"
        rf"|(?<=[^ :\"'(\]])(?P<rank>{_RANK_HEADER})"
        rf"|(?:(?<=[^ \"'`])|(?<=  ))(?P<notice>{_SLURM_NOTICE})"
        r"|(?:(?<=[a-zB])/s|(?<=s)/(?:it|step|batch))(?:, [^\[\]\r\n]{0,400})?\]"
        r"(?P<bar>)(?=[^\s\]])"
        rf"|\r(?P<redraw>)(?={_AFTER_RETURN}))"
    )
    .encode()
    .replace(b"20", b"00")  # it reads lines whose digits are blanked
)
_HAS_OWN_WRITE = re.compile(_OWN_WRITE.encode())
_MPICH_LABEL = re.compile(rb"\[\d{1,5}\] ")
_DEPTH = {layer: depth for depth, layer in enumerate(Layer)}


def hide_prefixes(matched: MatchedTemplates, shapes: Sequence[bytes], starts: Array) -> None:
    """Overwrite a byte of each line's own labels, so that `CANDIDATES` hit only torn lines."""
    spots = {number: _bytes_to_hide(shapes[number]) for number in matched.used.tolist()}
    for nth in range(max(map(len, spots.values()))):
        spot = np.zeros(len(shapes), np.int64)  # 0 is the newline before the line
        for number, each in spots.items():
            spot[number] = each[nth] if nth < len(each) else 0
        matched.padded[starts[:-1] + spot[matched.templates]] = 10


@lru_cache(maxsize=4096)
def _bytes_to_hide(shape: bytes) -> list[int]:
    return [found.start() + 1 for found in _IN_PREFIX.finditer(shape)]


class MidlinePart(NamedTuple):
    """A record that starts in mid-line."""

    start: int
    prefix: Prefix
    naming: tuple[PrefixField, ...]  # within the line: its own, and the labels that still apply


def split_line(parser: PrefixParser, line: bytes, first: Prefix) -> tuple[MidlinePart, ...]:
    """The records of a line, apart from its first."""
    if label := label_of_each_write(line, first):
        return _split_writes(parser, line, first, label)
    return _split_shape(parser, line.translate(BLANK_DIGITS), first)


def without_repeated_label(text: bytes, prefix: Prefix, start: int) -> bytes:
    """The text from `start`, as it was written: `ValueError[1] : [1] bad` loses its labels."""
    label = label_of_each_write(text, prefix)
    return text[start:].replace(label, b"") if label else text[start:]


def mpich_label(line: bytes, prefix: Prefix) -> re.Match[bytes] | None:
    task = prefix.find("maybe_task")
    return _MPICH_LABEL.match(line, task.start - 1) if task and task.start else None


def label_of_each_write(line: bytes, first: Prefix) -> bytes | None:
    """MPICH's label, if the rest of the line shows that it is not on whole lines only."""
    label = mpich_label(line, first)
    return label[0] if label and _HAS_OWN_WRITE.search(line, label.end()) else None


def _split_writes(
    parser: PrefixParser, line: bytes, first: Prefix, label: bytes
) -> tuple[MidlinePart, ...]:
    pieces = []
    outer = [field for field in naming_fields(first) if field.layer is Layer.CONTAINER]
    for found in _MPICH_LABEL.finditer(line, first.label_end):
        if found[0] != label:
            label, start = found[0], found.start()
            prefix = parser.parse(line[start : start + MAX_PREFIX].removesuffix(b"\n"))
            pieces.append(MidlinePart(start, prefix, (*outer, *naming_fields(prefix, start))))
    return tuple(pieces)


def _split_shape(parser: PrefixParser, shape: bytes, first: Prefix) -> tuple[MidlinePart, ...]:
    pieces = []
    naming, at = naming_fields(first), first.end
    while found := _TEAR.search(shape, at):
        start = found.start(found.lastgroup or 0)
        head = shape[start : start + MAX_PREFIX].removesuffix(b"\n")
        prefix = parser.parse(head, sure=True)
        names_writer = any(field.group in IDENTITY_GROUPS for field in prefix.fields)
        is_record = names_writer or found.lastgroup in ("bar", "notice") or _is_header(head, prefix)
        at = found.end()
        if start and is_record:
            own = naming_fields(prefix, shift=start)
            depth = min((_DEPTH[field.layer] for field in own), default=len(Layer))
            outer = [f for f in naming if f.layer in LABEL_LAYERS and _DEPTH[f.layer] < depth]
            naming, at = (*outer, *own), max(at, start + prefix.end)
            pieces.append(MidlinePart(start, prefix, naming))
    return tuple(pieces)


def _is_header(head: bytes, prefix: Prefix) -> bool:
    return prefix.find("level") is not None or head.startswith(b"Traceback ")
