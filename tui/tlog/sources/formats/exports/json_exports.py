"""Finds the records in JSON, wherever in a document they are."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from tlog.sources.formats.content import Content
from tlog.sources.formats.exports import field_names as names
from tlog.sources.formats.exports.containers import docker_records
from tlog.sources.formats.exports.export import Export
from tlog.sources.formats.exports.field_names import name_of
from tlog.sources.formats.exports.json_values import JsonSplitter, JsonValue, first_value
from tlog.sources.formats.exports.notebooks import cell_text, output_text
from tlog.sources.formats.exports.pages import Pages
from tlog.sources.formats.exports.record_times import stamp_of
from tlog.sources.formats.exports.records import (
    ExportRecord,
    Fields,
    RecordReader,
    flattened,
    host_of,
    is_jobs_own,
    is_whole_log,
    keys_of,
    message_key,
    time_key,
)
from tlog.sources.formats.exports.sniff import OUTPUT_LINE

_DEEPEST = 12
_STRINGS_AROUND = 20  # an export has about this many besides its records: a status, a query, tokens
_LIST_OF_RECORDS = re.compile(r'(?:\A|":)\s*\[\s*(?:\[\s*)?[\[{]\s*"')


def content_of_json(text: str) -> Content:
    """Judges by the first value, so that a log which merely starts with JSON is read in place."""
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


class JsonExport(Export):
    def __init__(self, reader: RecordReader) -> None:
        super().__init__(reader)
        self._splitter, self._pages = JsonSplitter(), Pages()
        # Lines with a message and other fields may be a job's own logger's. They are a collector's
        # if some message looks like one line of a job's output.
        self._may_be_logger = self._has_output_lines = False
        self._is_certain = False
        self._wrapping_keys: tuple[str, ...] = ()  # of the last line that a collector wrote
        self._columns: list[str] = []
        self._host = ""  # that a document names ahead of a group of records
        self._timed = self._fields = self._other_strings = 0

    @property
    def is_export(self) -> bool:
        if self._is_certain or (self._may_be_logger and self._has_output_lines):
            return True
        is_mostly_records = self._other_strings <= max(_STRINGS_AROUND, self._fields)
        is_log = (self._timed or self._records > 4) and self._records > self._other_lines
        return bool(self.is_document and is_mostly_records and is_log)

    def read(self, text: str, *, is_last: bool) -> list[ExportRecord] | None:
        start, end = text.find("\n") + 1, text.rfind("\n") + 1
        if self.is_document or not (middle := docker_records(text[start:end])):
            return self._read(text, is_last)
        self._is_certain = True
        before, after = self._read(text[:start], False), self._read(text[end:], is_last)
        return [*(before or ()), *middle, *(after or ())]

    def _read(self, text: str, is_last: bool) -> list[ExportRecord] | None:
        self._has_output_lines = self._has_output_lines or bool(OUTPUT_LINE.search(text))
        values = self._splitter.split(text, is_last=is_last)
        records = [record for value in values for record in self._in_top_value(value)]
        if self._splitter.is_damaged:
            self._report_damage()
        if is_last and self.is_export and (missing := self._pages.missing()):
            self._reader.state.report_loss(missing)
        return records if values else None

    def _in_top_value(self, top: JsonValue) -> list[ExportRecord]:
        value, text = top
        if value is None:
            self._other_lines += 1
            return [ExportRecord(text)]
        if not text or type(value) is list:
            self.is_document = True
            is_lines = bool(text and value) and not self._as_row(value)
            return list(
                self._in_value(value, "lines" if is_lines and type(value[0]) is str else "", 0)
            )
        fields = flattened(value)
        if self._may_hold_records(fields):
            before = self._records, len(self._unread)
            records = list(self._in_value(value, "", 0))
            if (self._records, len(self._unread)) != before or self.is_document:
                self.is_document = True
                self._pages.add(fields, len(records) + len(self._unread) - before[1])
                return records
        if record := self._record(fields):
            self._may_be_logger = True
            if (keys := tuple(fields)) != self._wrapping_keys:
                if not _is_collectors(fields):
                    return [record if self._has_output_lines else _unchanged(top, record.stamp)]
                self._is_certain |= not is_jobs_own(fields)
                self._wrapping_keys = keys
            return [record]
        self._keep_unread(fields)
        return [_unchanged(top)]

    def _in_value(self, value: Any, key: str, depth: int) -> Iterator[ExportRecord]:
        """`key` is the value's key in its object. It is empty for an item of a list."""
        if type(value) is str:
            self._other_strings += 1
        elif depth > _DEEPEST:
            return
        elif type(value) is list:
            yield from self._in_list(value, key, depth + 1)
        elif type(value) is dict:
            yield from self._in_object(value, key, depth + 1)

    def _in_object(self, value: dict[str, Any], key: str, depth: int) -> Iterator[ExportRecord]:
        if type(value.get("cell_type", value.get("output_type"))) is str:
            self._is_certain = True
            self._records += 1
            text = cell_text(value) if "cell_type" in value else output_text(value)
            yield from [ExportRecord(text)] * bool(text)
            return
        fields = flattened(value)
        has_lists = list in map(type, fields.values())
        if not key and (not has_lists or self._is_record(fields)):
            if record := self._record(fields):
                yield record
                return
            self._keep_unread(fields)
            if self._records and time_key(fields):
                yield ExportRecord(json.dumps(value, ensure_ascii=False))
                return
        self._host = host_of(fields) or self._host
        before = self._records
        for name, inner in sorted(value.items(), key=lambda item: item[0] in ("rows", "values")):
            yield from self._in_value(inner, name, depth)
        if not key and has_lists and before == self._records and (record := self._record(fields)):
            yield record

    def _in_list(self, items: list[Any], key: str, depth: int) -> Iterator[ExportRecord]:
        first = items[0] if items else None
        is_column = type(first) is dict and first.keys() == {"name", "type"}
        if is_column or (key and name_of(key) in names.COLUMNS):
            self._columns = [str(c.get("name") if type(c) is dict else c) for c in items]
        elif type(first) is dict and (pairs := _as_object(items)):
            yield from self._in_object(pairs, key, depth)
        elif type(first) is not list and not key and (row := self._as_row(items)):
            if record := self._record(flattened(row), is_row=True):
                self._is_certain = True
                yield record
            else:
                self._keep_unread(row)
        elif name_of(key) in names.LINES and first and all(type(each) is str for each in items):
            self._records += len(items)
            yield from map(ExportRecord, items)
        else:
            for item in items:
                yield from self._in_value(item, "", depth)

    def _as_row(self, items: list[Any]) -> dict[str, Any] | None:
        if len(items) == len(self._columns) > 0 and type(items[0]) is not dict:
            return dict(zip(self._columns, items, strict=True))
        is_pair = len(items) in (2, 3) and type(items[1]) is str and stamp_of(items[0])
        return {"time": items[0], "line": items[1]} if is_pair else None

    def _may_hold_records(self, fields: Fields) -> bool:
        """Among JSON lines, a value with a time is one more record, whatever lists it has."""
        if list not in map(type, fields.values()) or self._is_record(fields):
            return False
        return self.is_document or not self._records or time_key(fields) is None

    def _is_record(self, fields: Fields) -> bool:
        """It needs a time beside its message, since a document may have a status message too."""
        if "insertId" in fields:  # Google's entries may hold a payload in place of a message
            return True
        key = self._reader.guessed_key or message_key(fields, is_timed=True)
        return key in fields and time_key(fields) is not None

    def _record(self, fields: Fields, *, is_row: bool = False) -> ExportRecord | None:
        record = self._reader.read(fields, self._host, is_row=is_row)
        if record:
            self._records += 1
            self._timed += bool(record.stamp)
            self._fields += len(fields)
        return record


def _unchanged(top: JsonValue, stamp: str = "") -> ExportRecord:
    """The whole value, on one line."""
    is_one_line = "\n" not in top.text.strip()
    return ExportRecord(
        top.text if is_one_line else json.dumps(top.value, ensure_ascii=False), stamp
    )


def _is_collectors(fields: Fields) -> bool:
    """Whether a collector wrote the record, or it says no more than a stamped line would."""
    layout, time = keys_of(tuple(fields)), time_key(fields)
    key = message_key(fields, is_timed=time is not None) or ""
    if layout.by_collector or is_whole_log(key, fields.get(key)):
        return True
    is_collected = name_of(key.rpartition(".")[2]) in names.COLLECTED_MESSAGE
    is_bare = not set(fields) - {key, time, *layout.host, *layout.stream}
    # A file of settings may have a `log` too, and a logger's line may have just a time.
    return is_collected + is_bare + (time is not None) >= 2


def _as_object(items: list[Any]) -> dict[str, Any] | None:
    """`[{"field": "@message", "value": "x"}]` stands for `{"@message": "x"}`."""
    for name in names.PAIR_NAME:
        if items and all(type(each) is dict and each.keys() == {name, "value"} for each in items):
            return {str(each[name]): _plain(each["value"]) for each in items}
    return None


def _plain(value: Any) -> Any:
    """OpenTelemetry puts a value under the name of its type."""
    return next(iter(value.values())) if type(value) is dict and len(value) == 1 else value
