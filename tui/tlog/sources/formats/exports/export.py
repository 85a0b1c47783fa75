"""What the readers of JSON and of tables have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod

from tlog.sources.formats.exports.record_times import stamp_of
from tlog.sources.formats.exports.records import (
    ExportRecord,
    Fields,
    RecordReader,
    is_jobs_own,
    time_key,
)

_SAMPLE = 1000  # records that are kept, to guess at a message that has no known name


class Export(ABC):
    is_document = False  # its records lie inside a larger value, not one after another

    def __init__(self, reader: RecordReader) -> None:
        self._reader = reader
        self._records = self._other_lines = 0
        self._unread: list[Fields] = []  # records without a message

    @abstractmethod
    def read(self, text: str, *, is_last: bool) -> list[ExportRecord] | None:
        """None until a value or a row is complete."""

    @property
    @abstractmethod
    def is_export(self) -> bool:
        """Whether what has been read so far comes from a log service."""

    def likely_message_key(self, *, has_output_lines: bool) -> str | None:
        """Where no record has a message by a known name: the field with most varied words."""
        records = self._unread
        if self._records or len(records) <= max(1, 9 * self._other_lines):
            return None
        if is_jobs_own(records[0]) or not (has_output_lines or time_key(records[0])):
            return None
        sizes = {}
        for key in records[0]:
            texts = [text for record in records if type(text := record.get(key)) is str]
            worded = {text for text in texts if " " in text and not stamp_of(text)}
            if len(worded) > max(1, len(records) / 10):
                sizes[key] = sum(map(len, worded))
        return max(sizes, key=sizes.__getitem__, default=None)

    def _report_damage(self) -> None:
        if self.is_export:
            self._reader.state.report_loss("is cut off or damaged; records may be missing")

    def _keep_unread(self, fields: Fields) -> None:
        if len(self._unread) < _SAMPLE:
            self._unread.append(fields)
