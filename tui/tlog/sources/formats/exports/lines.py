"""Writes records as lines: the parts of a long line are joined, and each line gets its stamp."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tlog.sources.formats.exports.records import ExportRecord

LONGEST_LINE = 4 << 20  # a line that is still unfinished at this size is broken, to bound memory
_DOCKER_PART = 4096  # Docker cuts lines at 16 KB, which is at least this many characters


class LineWriter:
    def __init__(self) -> None:
        self._hosts: set[str] = set()
        self._has_newlines = False
        self._unfinished: dict[tuple[str, str], tuple[ExportRecord, io.StringIO]] = {}

    def write(self, batches: Iterable[list[ExportRecord]]) -> Iterator[str]:
        for records in batches:
            if len(self._hosts) < 2:
                self._hosts.update(record.host for record in records if record.host)
            self._has_newlines = self._has_newlines or any(r.text.endswith("\n") for r in records)
            yield "".join(map(self._lines, filter(None, map(self._joined, records))))
        for key in list(self._unfinished):
            yield self._lines(self._finished(key))

    def _joined(self, record: ExportRecord) -> ExportRecord | None:
        """None while the line is unfinished. A joined line has the time of its first part."""
        is_partial = record.is_partial
        if is_partial is None:
            is_partial = self._has_newlines or len(record.text) >= _DOCKER_PART
        if not is_partial and not self._unfinished:
            return record
        key = record.host, record.stream
        _, text = self._unfinished.setdefault(key, (record, io.StringIO(newline="")))
        text.write(record.text)
        return None if is_partial and text.tell() < LONGEST_LINE else self._finished(key)

    def _finished(self, key: tuple[str, str]) -> ExportRecord:
        first, text = self._unfinished.pop(key)
        return first._replace(text=text.getvalue())

    def _lines(self, record: ExportRecord) -> str:
        header = record.header or (record.stamp and record.stamp + " ")
        if record.host and len(self._hosts) > 1:
            header = _host_label(record.host) + header
        text = record.text.removesuffix("\n")
        return header + (text.replace("\n", "\n" + header) if header else text) + "\n"


@lru_cache(maxsize=4096)
def _host_label(host: str) -> str:
    """As `kubectl logs --prefix` writes it."""
    return "[pod/{}/log] ".format(re.sub(r"[^\w.-]+", "-", host, flags=re.ASCII).strip("-")[-63:])
