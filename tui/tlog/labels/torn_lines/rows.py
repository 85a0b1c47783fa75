"""Add a row for each record that starts in mid-line."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.labels.escapes import raw_offsets, visible
from tlog.labels.prefix import Prefix, PrefixField, PrefixParser
from tlog.labels.rows import MAY_CONTINUE, MIDLINE, NO_TIME, Rows
from tlog.labels.time_and_flags import IS_JSON, flags_of, time_in
from tlog.labels.times import Calendar
from tlog.labels.torn_lines.finding import label_of_each_write, split_line
from tlog.labels.writers import WriterTable, label_values, writer_from
from tlog.stamps import BLANK_DIGITS

_MOST_REMEMBERED = 4 << 20  # bytes of lines


class _Record(NamedTuple):
    """A record that starts in mid-line, as it lies in every line of one shape."""

    raw_start: int
    start: int
    prefix: Prefix
    flags: int
    naming: tuple[PrefixField, ...]
    names: list[slice]
    writers: dict[tuple[object, ...], int]  # by source and names; shared with records named alike


class RowSplitter:
    """One thread's splitter. Lines that differ only in their digits split at the same places."""

    def __init__(self, parser: PrefixParser, prefixes: Sequence[Prefix]) -> None:
        self._parser = parser
        self._prefixes = prefixes  # by template
        self._table: WriterTable | None = None
        self._by_shape: dict[bytes, list[_Record]] = {}
        self._writers: dict[object, dict[tuple[object, ...], int]] = {}
        self._remembered = 0

    def split(
        self,
        rows: Rows,
        raw: bytes,
        suspects: Array,
        templates: Array,
        table: WriterTable,
        source: int,
        calendar: Calendar,
    ) -> list[tuple[int, Prefix]]:
        """Returns each new row's prefix, with the number of the old row that it comes before."""
        if table is not self._table or self._remembered > _MOST_REMEMBERED:
            self._table, self._by_shape, self._writers, self._remembered = table, {}, {}, 0
        added, columns, text = [], [], rows.text
        spans = (each[suspects + n] for each in (rows.starts, rows.text_starts) for n in (0, 1))
        lines = (each.tolist() for each in (suspects, templates[suspects], *spans))
        for row, template, start, end, text_start, text_end in zip(*lines, strict=True):
            line = raw[start:end]
            records = self._by_shape.get(line.translate(BLANK_DIGITS))
            if records is None:
                records = self._records(line, self._prefixes[template])
            line = text[text_start:text_end]
            for raw_start, at, prefix, flags, naming, names, writers in records:
                if (key := (source, *map(line.__getitem__, names))) not in writers:
                    writers[key] = table.number(writer_from(source, label_values(line, naming)))
                time = None if rows.times is None else time_in(line[at:], prefix, calendar)
                added.append((row + 1, prefix))
                columns.append((start + raw_start, text_start + at, writers[key], flags, time))
        if added:
            _insert(rows, [row for row, _ in added], columns)
        return added

    def _records(self, raw: bytes, first: Prefix) -> list[_Record]:
        line = visible(raw)
        parts = split_line(self._parser, line, first)
        offsets = [part.start for part in parts]
        if parts and line is not raw:
            offsets = raw_offsets(raw, offsets)
        records = [
            _Record(
                offset,
                at,
                prefix,
                flags_of(line[at : at + prefix.end], prefix) & ~(IS_JSON | MAY_CONTINUE) | MIDLINE,
                naming,
                [slice(field.start, field.end) for field in naming],
                self._writers.setdefault(tuple((f.group, f.layer) for f in naming), {}),
            )
            for (at, prefix, naming), offset in zip(parts, offsets, strict=True)
        ]
        if not label_of_each_write(line, first):  # which splits by the labels' digits
            self._by_shape[raw.translate(BLANK_DIGITS)] = records
            self._remembered += len(raw) + 500 * len(records)
        return records


def _insert(rows: Rows, before: list[int], added: Sequence[tuple[int | None, ...]]) -> None:
    starts, text_starts, writers, flags, times = zip(*added, strict=True)
    rows.starts = np.insert(rows.starts, before, starts)
    rows.text_starts = np.insert(rows.text_starts, before, text_starts)
    rows.writers = np.insert(rows.writers, before, writers)
    rows.flags = np.insert(rows.flags, before, flags)
    if rows.times is not None:
        rows.times = np.insert(rows.times, before, [time or NO_TIME for time in times])
