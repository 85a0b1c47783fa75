"""A chunk of a log to rows: where each record starts, who wrote it, and at what level."""

from __future__ import annotations

import copy
import threading
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tlog.columns import Array, Column, distinct
from tlog.labels.escapes import line_starts, visible_lines
from tlog.labels.json_lines.rows import read_json
from tlog.labels.prefix import InferredFormat, Prefix, PrefixParser
from tlog.labels.rows import NO_TIME, Rows
from tlog.labels.templates import (
    MAX_TEMPLATES,
    WIDTHS,
    MatchedTemplates,
    NextLabelPatterns,
    PrefixTemplates,
    windows,
)
from tlog.labels.time_and_flags import IS_JSON, flags_of, time_field
from tlog.labels.times import Calendar
from tlog.labels.torn_lines.finding import CANDIDATES, MPICH_CANDIDATE, hide_prefixes, mpich_label
from tlog.labels.torn_lines.rows import RowSplitter
from tlog.labels.writers import (
    IDENTITY_GROUPS,
    Writer,
    WriterTable,
    is_tight,
    label_values,
    naming_fields,
    writer_from,
)
from tlog.matching.scanner import Scanner, compile_patterns
from tlog.rules import Format
from tlog.stamps import stamp_layout

_SLOT_BITS = 18
_SPREAD = 0x9E3779B97F4A7C15
_MULTIPLIERS = np.array([pow(_SPREAD, n + 2, 1 << 64) for n in range(WIDTHS[-1] // 8)], np.uint64)


class Labeller:
    """Labels chunks of a log. Several threads may use the same one."""

    def __init__(self, formats: Sequence[Format], patterns: Sequence[bytes] = ()) -> None:
        """The hits of `patterns` come with the rows, from the pass that looks for torn lines."""
        self.parser = PrefixParser(formats)
        self._probes = NextLabelPatterns(self.parser)
        self._scanner = compile_patterns([*patterns, *(each.encode() for each in CANDIDATES)])
        self._first_tear = len(patterns)
        self._thread = threading.local()
        self._variants = lru_cache(maxsize=8)(self._variant)

    def with_parser(self, parser: PrefixParser) -> Labeller:
        labeller = copy.copy(self)
        labeller.parser, labeller._probes = parser, NextLabelPatterns(parser)
        labeller._thread = threading.local()
        return labeller

    def with_inferred(
        self, collectors: tuple[str, ...], rank_field: InferredFormat | None
    ) -> Labeller:
        return self._variants(collectors, rank_field) if collectors or rank_field else self

    def with_calendar(self, calendar: Calendar) -> Labeller:
        """A copy that shares this one's compiled patterns and templates."""
        labeller = copy.copy(self)
        labeller.parser = copy.copy(self.parser)
        labeller.parser.calendar = calendar
        return labeller

    def _variant(self, collectors: tuple[str, ...], rank_field: InferredFormat | None) -> Labeller:
        return self.with_parser(PrefixParser(self.parser.formats, collectors, rank_field))

    def label(self, table: WriterTable, source: int, raw: bytes, timed: bool = False) -> Rows:
        """`raw` holds whole lines, though the last may lack its newline."""
        return self.label_with_prefixes(table, source, raw, timed, keep=False)[0]

    def label_with_prefixes(
        self, table: WriterTable, source: int, raw: bytes, timed: bool = False, keep: bool = True
    ) -> tuple[Rows, list[Prefix]]:
        known: _ThreadTemplates | None = getattr(self._thread, "known", None)
        if known is None or len(known.templates.prefixes) > MAX_TEMPLATES:
            known = self._thread.known = _ThreadTemplates(self.parser, self._probes)
        starts = line_starts(raw)
        text, text_starts = visible_lines(raw, starts)
        matched = known.templates.match(text, text_starts)
        known.note_new_templates()
        writers = known.writers(table, source, text, text_starts, matched)
        times = known.times(text_starts, matched, self.parser.calendar) if timed else None
        hide_prefixes(matched, known.templates.shapes, text_starts)
        flags = known.flags.values[matched.templates]
        rows = Rows(starts, writers, flags, times, text, text_starts)
        return rows, self._read_messages(rows, raw, matched, table, source, keep)

    def _read_messages(
        self,
        rows: Rows,
        raw: bytes,
        matched: MatchedTemplates,
        table: WriterTable,
        source: int,
        keep: bool,
    ) -> list[Prefix]:
        """Add what lies past the prefixes: hits, JSON keys, and records that start in mid-line."""
        known: _ThreadTemplates = self._thread.known
        without_labels = matched.padded.data[1 : len(rows.text) + 1]
        found, ends = self._scanner.scan(without_labels)
        is_tear = found >= self._first_tear
        rows.hits, tears = (found[~is_tear], ends[~is_tear]), ends[is_tear]
        if not known.mpich_templates.isdisjoint(matched.used.tolist()):
            tears = np.append(tears, _mpich_scanner().scan(without_labels)[1])
        prefixes = known.templates.prefixes
        is_json = rows.flags >= IS_JSON
        if is_json.any():
            lines = np.flatnonzero(is_json)
            read_json(rows, lines, matched.templates, prefixes, table, self.parser.calendar)
        kept = [prefixes[number] for number in matched.templates.tolist()] if keep else []
        suspects = distinct(rows.text_starts.searchsorted(tears - 1, "right") - 1)
        if len(suspects := suspects[~is_json[suspects]]):
            added = known.splitter.split(
                rows, raw, suspects, matched.templates, table, source, self.parser.calendar
            )
            for row, prefix in reversed(added if keep else ()):
                kept.insert(row, prefix)
        return kept


@lru_cache(maxsize=1)
def _mpich_scanner() -> Scanner:
    return compile_patterns([MPICH_CANDIDATE.encode()])


class _ThreadTemplates:
    """One thread's templates, and what each says about its lines."""

    def __init__(self, parser: PrefixParser, probes: NextLabelPatterns) -> None:
        self.templates = PrefixTemplates(parser, probes)
        self.splitter = RowSplitter(parser, self.templates.prefixes)
        self.flags = Column(np.uint8)
        self.mpich_templates: set[int] = set()
        self._masks: Array = np.zeros((0, WIDTHS[-1]), np.uint8)  # the bytes that name the writer
        self._table: WriterTable | None = None
        self._by_hash: dict[int, int] = {}
        self._slot_hashes = np.zeros(1 << _SLOT_BITS, np.uint64)
        self._slot_writers = np.zeros(1 << _SLOT_BITS, np.uint32)
        self._salt = 0

    def note_new_templates(self) -> None:
        first = len(self.flags)
        new = self.templates.prefixes[first:]
        if not new:
            return
        masks = np.zeros((len(new), WIDTHS[-1]), np.uint8)
        for mask, prefix, shape in zip(masks, new, self.templates.shapes[first:], strict=True):
            for field in prefix.fields:
                # All else in a line's naming fields is the same for its whole template.
                if field.group in IDENTITY_GROUPS and b"0" in shape[field.start : field.end]:
                    mask[field.start : field.end] = 0xFF
            if mpich_label(shape, prefix):
                self.mpich_templates.add(len(self.flags))
            self.flags.extend([flags_of(shape, prefix)])
        self._masks = np.concatenate([self._masks, masks])

    def writers(
        self, table: WriterTable, source: int, text: bytes, starts: Array, matched: MatchedTemplates
    ) -> Array:
        if table is not self._table:
            self._table, self._by_hash = table, {}
            self._salt += 1  # cheaper than clearing the slots
        hashes = self._hashes(source, starts, matched)
        slots = (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
        writers: Array = self._slot_writers[slots]
        missed = np.flatnonzero(self._slot_hashes[slots] != hashes)
        if len(missed):
            new, firsts, which = np.unique(hashes[missed], return_index=True, return_inverse=True)
            rows = missed[firsts]
            unknown = {
                key: self._writer(source, text, starts[row], matched.templates[row])
                for key, row in zip(new.tolist(), rows.tolist(), strict=True)
                if key not in self._by_hash
            }
            self._by_hash.update(zip(unknown, table.numbers(unknown.values()), strict=True))
            numbers = np.array([self._by_hash[key] for key in new.tolist()], np.uint32)
            writers[missed] = numbers[which]
            self._slot_hashes[slots[rows]] = new
            self._slot_writers[slots[rows]] = numbers
            if table.overflowed:
                self._by_hash.clear()
        return writers

    def _writer(self, source: int, text: bytes, start: int, template: int) -> Writer:
        prefix = self.templates.prefixes[template]
        line = text[start : start + prefix.end]
        return writer_from(
            source, label_values(line, naming_fields(prefix)), is_tight(line, prefix)
        )

    def _hashes(self, source: int, starts: Array, matched: MatchedTemplates) -> Array:
        """A 64-bit hash of each line's source, template and naming bytes."""
        origin = (self._salt << 44 | source << 20) + 1
        hashes: Array = (matched.templates + origin).view(np.uint64) * np.uint64(_SPREAD)
        masks = self._masks.view(np.uint64)
        naming = np.flatnonzero(masks[matched.used].any(axis=0)).tolist()
        if naming:
            words = windows(matched.padded, starts[:-1], 8 * naming[-1] + 8).view(np.uint64)
        for column in naming:
            word = masks[:, column].take(matched.templates) & words[:, column]
            word ^= word >> np.uint64(29)  # or its top byte would reach only 8 bits of the hash
            word *= _MULTIPLIERS[column]
            hashes += word
        return hashes

    def times(self, starts: Array, matched: MatchedTemplates, calendar: Calendar) -> Array:
        times = np.full(len(matched.templates), NO_TIME, np.int64)
        readings: dict[tuple[int, bytes], list[int]] = {}
        for number in matched.used.tolist():
            if field := time_field(self.templates.prefixes[number]):
                shape = self.templates.shapes[number][field.start : field.end]
                readings.setdefault((field.start, shape), []).append(number)
        for (start, shape), numbers in readings.items():
            if layout := stamp_layout(shape):
                rows = np.flatnonzero(np.isin(matched.templates, numbers, kind="table"))
                stamps = windows(matched.padded, starts[rows] + start, len(shape))
                times[rows] = calendar.times(layout, stamps)
        return times
