"""Give the rows that are JSON objects the writer, level and time that their keys state."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tlog.columns import Array, distinct
from tlog.labels.json_lines.kinds import JsonKinds
from tlog.labels.prefix import Prefix
from tlog.labels.rows import NO_TIME, STAMPED, Rows
from tlog.labels.time_and_flags import IS_JSON
from tlog.labels.times import Calendar
from tlog.labels.writers import WriterTable, label_values, naming_fields, writer_from
from tlog.stamps import stamp_layout

_LONG_GAP = 2048


def read_json(
    rows: Rows,
    lines: Array,
    templates: Array,
    prefixes: Sequence[Prefix],
    table: WriterTable,
    calendar: Calendar,
) -> None:
    """Keys may come in any order, so one line of each kind is parsed."""
    rows.flags[lines] -= IS_JSON
    offsets = np.full(len(prefixes), -1)
    for number in distinct(templates[lines]).tolist():
        if prefixes[number].header_end <= prefixes[number].label_end:  # else another logger's data
            offsets[number] = prefixes[number].fields[-1].start
    lines = lines[offsets[templates[lines]] >= 0]
    if not len(lines):
        return
    starts, ends = rows.text_starts[lines], rows.text_starts[lines + 1]
    text, shifts = _without_gaps(rows.text, starts, ends)
    braces = starts + offsets[templates[lines]]
    kinds = JsonKinds(text, braces - shifts, ends - shifts, rows.writers[lines])
    readings: dict[tuple[object, ...], tuple[int, int]] = {}
    writers, flags, stamps = [], [], []
    for at, writer in zip(
        kinds.examples.tolist(), rows.writers[lines[kinds.examples]].tolist(), strict=True
    ):
        record = kinds.parse(at)
        key = (writer, *record.fields.items())
        if key not in readings:
            if values_found := record.values_found:
                naming = naming_fields(prefixes[templates[lines[at]]])
                values_found[:0] = label_values(rows.text[starts[at] : ends[at]], naming)
                writer = table.number(writer_from(table.writers[writer].source, values_found))
            readings[key] = writer, record.level
        writer, level = readings[key]
        writers.append(writer)
        flags.append(level | STAMPED * bool(record.stamp))
        stamps.append(record.stamp)
    rows.writers[lines] = np.array(writers)[kinds.of_line]
    rows.flags[lines] |= np.array(flags, np.uint8)[kinds.of_line]
    if rows.times is None:
        return
    for some, texts in kinds.stamps(stamps):
        if layout := stamp_layout(texts[0].tobytes()):
            times = calendar.times(layout, texts)
            outer = rows.times[lines[some]]
            rows.times[lines[some]] = np.where(outer == NO_TIME, times, outer)


def _without_gaps(text: bytes, starts: Array, ends: Array) -> tuple[bytes, Array]:
    """The lines without the long stretches of other text between, and how far each has moved."""
    gaps = starts - np.concatenate([[0], ends[:-1]])
    gaps *= gaps > _LONG_GAP
    after = np.flatnonzero(gaps)
    kept = zip([0, *starts[after]], [*(starts - gaps)[after], ends[-1]], strict=True)
    return b"".join(text[start:end] for start, end in kept), gaps.cumsum()
