"""CSV and its kin: a row of column names, then a record to each row."""

from __future__ import annotations

import csv
import io

from tlog.sources.formats.exports.export import Export
from tlog.sources.formats.exports.json_values import LONGEST_VALUE
from tlog.sources.formats.exports.records import ExportRecord, RecordReader, time_key
from tlog.sources.formats.exports.sniff import CsvHeader


class TableExport(Export):
    def __init__(self, header: CsvHeader, reader: RecordReader) -> None:
        super().__init__(reader)
        self._header = header
        self._rest: str | None = None  # none before the header
        csv.field_size_limit(max(csv.field_size_limit(), 4 * LONGEST_VALUE))

    @property
    def is_export(self) -> bool:
        return self._records > self._other_lines / 9

    def read(self, text: str, *, is_last: bool) -> list[ExportRecord] | None:
        records: list[ExportRecord] = []
        if self._rest is None:
            above = text[: self._header.end].splitlines()[:-1]
            title = (line for line in above if line.removeprefix("sep=").strip(",;\t "))
            records += (ExportRecord(line, is_continuation=True) for line in title)
            self._rest, text = "", text[self._header.end :]
        text = self._rest + text
        end = len(text) if is_last or len(text) > LONGEST_VALUE else _last_row_end(text)
        self._rest = text[end:]
        lines = io.StringIO(text[:end].replace("\0", ""), newline="")
        rows = csv.reader(lines, delimiter=self._header.delimiter)
        records += (record for row in rows if any(row) and (record := self._record(row)))
        ends_in_part_of_a_row = records and records[-1].is_continuation and text[-1:] not in "\r\n"
        if is_last and ends_in_part_of_a_row and self._other_lines == 1:
            self._report_damage()
        return records or None

    def _record(self, row: list[str]) -> ExportRecord | None:
        columns, delimiter, _ = self._header
        if tuple(row) == columns:  # several exports in one file
            return None
        last = len(columns) - 1
        # A message in the last column is often left unquoted, and empty cells are left out.
        fields = dict(zip(columns, [*row[:last], delimiter.join(row[last:])], strict=False))
        is_whole = len(row) >= len(columns)
        if (is_whole or time_key(fields)) and (record := self._reader.read(fields, is_row=True)):
            self._records += 1
            return record
        if is_whole:
            self._keep_unread(fields)
        else:
            self._other_lines += 1
        return ExportRecord(delimiter.join(row), is_continuation=not is_whole)


def _last_row_end(text: str) -> int:
    """After the last newline that is outside quotes."""
    end = text.rfind("\n") + 1
    quotes = text.count('"', 0, end)
    while quotes % 2:
        start = text.rfind("\n", 0, end - 1) + 1
        quotes, end = quotes - text.count('"', start, end), start
    return end
