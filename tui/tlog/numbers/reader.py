"""Take the numbers out of many lines at once.

Python reads one line of each skeleton. Lines of a common shape are then converted by NumPy.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.labels.escapes import visible
from tlog.labels.prefix import MAX_PREFIX, PrefixParser
from tlog.labels.rows import Place, Rows
from tlog.labels.time_and_flags import time_in
from tlog.numbers.line_kinds import LineFields, LineKind, read_layouts
from tlog.numbers.shapes import COMMON, Converter, Spans, by_shape
from tlog.numbers.skeleton import TO_SHAPE, take_apart
from tlog.numbers.vocabulary import Vocabulary, vocabulary_of
from tlog.rules import RuleSet
from tlog.sources import Log

LONGEST_LINE = 16 << 10  # numbers further along a line are not read
# `[Epoch:3/30]`, `step:21 - `, `- [3/30]` and `Valid | ` look like the names of loggers.
MESSAGE_IN_HEADER = re.compile(
    r"(?i)(?<![\w./:])(?:epoch|step|iter|loss):\d|(?<=  |- )\[\d+/\d+\]"
    r"|(?<=[ \[])(?:val|valid|validation|(?-i:Eval|Test|EVAL|TEST))(?: \| |\] ?)$"
)
_HEAD = 2048  # bytes of a line that hold its stamp
_MOST_REMEMBERED = 24 << 20
_WORTH_A_SCAN = 16 << 10
_MOST_NAMINGS = 64  # more spellings than this in one chunk are no names, but ids


class ParsedLines(NamedTuple):
    """The lines of one kind, in order."""

    kind: LineKind
    starts: Array  # in the text
    values: Array  # a row for each of the kind's columns


class RecordNumbers(NamedTuple):
    """The same, by record. A record may hold many states of a bar."""

    kind: LineKind
    records: Array
    offsets: Array | int  # from the record's start
    values: Array


class NumberReader:
    def __init__(self, parser: PrefixParser | None, vocabulary: Vocabulary) -> None:
        """With no `parser`, lines must come without their labels and headers."""
        self._parser = parser
        self._vocabulary = vocabulary
        self._is_sparse = True  # a scan for key words saves time only where most lines have none
        self._remembered = 0  # bytes
        self._by_shape: dict[bytes, list[tuple[LineKind, Converter]]] = {}
        self._by_skeleton: dict[str, tuple[LineFields, ...]] = {}

    def read(self, text: bytes, record_starts: Array) -> Iterator[ParsedLines]:
        """`record_starts` has an extra entry for the end. Each state of a bar counts as a line."""
        found: defaultdict[LineKind, list[tuple[Array, Array]]] = defaultdict(list)
        rare: defaultdict[LineKind, list[list[float]]] = defaultdict(list)
        marks, read = None, 0
        if self._is_sparse and len(text) >= _WORTH_A_SCAN:
            marks = self._vocabulary.key_word_scanner.scan(text)[1] - 1
        for shape, starts in by_shape(text, record_starts, marks):
            for kind, converter in self._plan(shape, text, starts[0]):
                read += len(starts) * len(shape)
                if len(starts) >= COMMON:
                    lines = np.asarray(starts)
                    found[kind].append((lines, converter.many(text, lines)))
                else:
                    rare[kind] += ([at, *converter.one(text, at)] for at in starts)
        self._is_sparse = 2 * read < len(text)
        for kind, rows in rare.items():
            matrix = np.array(rows).T
            found[kind].append((matrix[0].astype(np.int64), matrix[1:]))
        for kind, parts in found.items():
            lines, values = parts[0]
            if len(parts) > 1 or kind in rare:
                lines, values = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
                order = lines.argsort(kind="stable")
                lines, values = lines[order], values.take(order, axis=1)
            yield from _by_name(ParsedLines(kind, lines, values))

    def read_records(self, text: bytes, record_starts: Array) -> list[RecordNumbers]:
        """In the order of the text, whatever was read before it."""
        found, is_plain = [], b"\r" not in text
        for kind, at, values in self.read(text, record_starts):
            if is_plain and len(at) == len(record_starts) - 1:
                records = np.arange(len(at), dtype=np.int32)
            else:
                records = (record_starts.searchsorted(at, "right") - 1).astype(np.int32)
            offsets = 0 if is_plain else (at - record_starts[records]).astype(np.int32)
            found.append(
                (
                    at[0],
                    not kind.is_bar,
                    kind.columns,
                    RecordNumbers(kind, records, offsets, values),
                )
            )
        return [numbers for *_, numbers in sorted(found, key=itemgetter(0, 1, 2))]

    def read_rows(self, rows: Rows, raw: bytes) -> list[RecordNumbers]:
        """A bar's states get their offsets in `raw`, whose escapes the rows' text lacks."""
        found = self.read_records(rows.text, rows.text_starts)
        if len(raw) == len(rows.text) or b"\r" not in raw:
            return found
        seen, real = (
            np.flatnonzero(np.frombuffer(each, np.uint8) == ord("\r")) for each in (rows.text, raw)
        )

        def in_raw(numbers: RecordNumbers) -> RecordNumbers:
            redraws = seen.searchsorted(rows.text_starts[numbers.records] + numbers.offsets - 1)
            offsets = real.take(redraws, mode="clip") + 1 - rows.starts[numbers.records]
            return numbers._replace(offsets=np.where(numbers.offsets, offsets, 0))

        return [*map(in_raw, found)] if len(seen) == len(real) else found

    def read_line(self, line: bytes) -> list[tuple[LineKind, list[float]]]:
        """A value for each column. Text that is glued to a bar gives a second entry."""
        plan = self._plan(line[:LONGEST_LINE].translate(TO_SHAPE), line, 0)
        return [(kind, converter.one(line, 0)) for kind, converter in plan]

    def time_at(self, logs: Sequence[Log], place: Place) -> int | None:
        """The stamp of the record at a place."""
        line = visible(logs[place.source].read(place.offset, _HEAD).partition(b"\n")[0])
        parser = self._parser
        return time_in(line, parser.parse(line), parser.calendar) if parser else None

    def _plan(self, shape: bytes, text: bytes, at: int) -> list[tuple[LineKind, Converter]]:
        if (plan := self._by_shape.get(shape)) is not None:
            return plan
        line = text[at : at + min(len(shape), LONGEST_LINE)]
        if not self._vocabulary.key_words(line):
            return []
        skeleton, spans = take_apart(shape[:LONGEST_LINE].rstrip(b"\r\n"))
        self._remembered += len(shape) + 200 * len(spans)
        if self._remembered > _MOST_REMEMBERED:
            self._remembered = 0
            self._by_shape.clear()
            self._by_skeleton.clear()
        if (layouts := self._by_skeleton.get(skeleton)) is None:
            layouts = self._by_skeleton[skeleton] = self._layouts(line, skeleton, spans)
        plan = [(kind, Converter(shape, [spans[n] for n in numbers])) for kind, numbers in layouts]
        self._by_shape[shape] = plan
        return plan

    def _layouts(self, line: bytes, skeleton: str, spans: Spans) -> tuple[LineFields, ...]:
        if not spans:
            return ()
        head = visible(line)[:MAX_PREFIX]
        header_end = self._parser.parse(head).header_end if self._parser else 0
        if counter := MESSAGE_IN_HEADER.search(head[:header_end].decode("latin-1")):
            header_end = counter.start()
        prefix = head[:header_end].rstrip().translate(TO_SHAPE)
        by_packs = {
            index: name
            for name, (start, end) in self._vocabulary.named_by_packs(line).items()
            for index, span in enumerate(spans)
            if start <= span[1] - 1 < end
        }
        start, trains = len(take_apart(prefix)[0]), self._vocabulary.trains(line[header_end:])
        return read_layouts(skeleton, start, by_packs, trains, self._vocabulary)


@lru_cache(maxsize=4)
def reader_of(parser: PrefixParser | None, rules: RuleSet) -> NumberReader:
    """Threads may share it, and with it the shapes that it has learnt."""
    return NumberReader(parser, vocabulary_of(rules))


def _by_name(readings: ParsedLines) -> Iterator[ParsedLines]:
    """Lines of one shape may differ in the digits of their names: `loss_1`, `loss_2`."""
    kind, starts, values = readings
    columns = len(kind.columns)
    if len(values) == columns:
        yield readings
        return
    spellings, which = values[columns:, :1], np.zeros(len(starts), int)
    if (values[columns:] != spellings).any():
        spellings, which = np.unique(values[columns:], axis=1, return_inverse=True)
    for number, spelling in enumerate(spellings.T.tolist()[:_MOST_NAMINGS]):
        these = which.ravel() == number
        yield ParsedLines(kind.named(spelling), starts[these], values[:columns, these])
