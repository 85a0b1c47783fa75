"""The files that container runtimes write: containerd's and CRI-O's, and Docker's."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from tlog.sources.formats.exports.json_values import LONGEST_VALUE
from tlog.sources.formats.exports.records import ExportRecord
from tlog.sources.formats.exports.sniff import CRI_HEADER

_CRI_PART = re.compile(r" std(?:out|err) P")
_DOCKER_LINE = re.compile(
    r'^\{"log":(".*\\n"),"stream":"(stdout|stderr)","time":"([\dT:-]{19})\.?(\d{0,9})Z"\}$',
    re.MULTILINE | re.ASCII,
)


def cri_records(batches: Iterator[tuple[str, bool]]) -> Iterator[list[ExportRecord]]:
    """Lines keep their headers, which the labels read. Only the parts of long lines need work."""
    rest, is_open = "", dict[str, bool]()  # for each stream, whether its last line goes on
    for more, is_last in batches:
        text = rest + more
        end = len(text) if is_last or len(text) > LONGEST_VALUE else text.rfind("\n") + 1
        text, rest = text[:end], text[end:]
        if text and (any(is_open.values()) or _CRI_PART.search(text)):
            records = [_cri_record(line) for line in text.removesuffix("\n").split("\n")]
            is_open.update((record.stream, bool(record.is_partial)) for record in records)
            yield records
        elif text:
            yield [ExportRecord(text)]


def _cri_record(line: str) -> ExportRecord:
    if not (found := CRI_HEADER.match(line)):
        return ExportRecord(line)
    text, header = line[found.end() :], f"{found[1]} F "
    return ExportRecord(text, stream=found[2], is_partial=found[3] == "P", header=header)


def docker_records(text: str) -> list[ExportRecord] | None:
    """The records that the general reader would give, four times as fast.

    None unless every line is exactly as Docker writes it.
    """
    if not _DOCKER_LINE.match(text) or len(found := _DOCKER_LINE.findall(text)) != text.count("\n"):
        return None
    try:
        messages = json.loads("[" + ",".join(each[0] for each in found) + "]")
        return [
            ExportRecord(message, f"{time}.{fraction:0<9}Z", "", stream, message[-1] != "\n")
            for message, (_, stream, time, fraction) in zip(messages, found, strict=True)
        ]
    except (ValueError, RecursionError):
        return None
