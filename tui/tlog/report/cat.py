"""Rows of the index as the bytes that `tlog cat` prints. Ordinary lines never become objects."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from tlog.columns import Array
from tlog.index.batches import LoadedRows, RowBatch
from tlog.index.index import IndexedLine
from tlog.labels.levels import Level
from tlog.labels.rows import LEVEL
from tlog.report.terminal import RESET, paint
from tlog.scan.chunks import MAX_RECORD
from tlog.sources.log import is_slurms_report
from tlog.text import coloured, printable, verbatim

if TYPE_CHECKING:
    from tlog.compare.fold import Folded

_WIDEST_PREFIX = 24  # a longer name isn't cut, but the others aren't padded to it
_FOLDED_AT_ONCE = 4096


class OutputFormat(Protocol):
    def render(self, loaded: LoadedRows, after_gap: Array | None = None) -> bytes:
        """`after_gap` says which rows start a further group of grep's."""


class RawFormat:
    """The log's own bytes. Only a newline is added, where two unrelated pieces would join."""

    def __init__(self) -> None:
        self._open_at: tuple[int, int] | None = None  # where the last piece ended, in mid-line

    def render(self, loaded: LoadedRows, after_gap: Array | None = None) -> bytes:
        batch, data, ends, _ = loaded
        is_open = np.frombuffer(data, np.uint8)[ends - 1] != 10
        cuts = ends[:-1][is_open[:-1] & ~batch.go_on()].tolist()
        if self._open_at not in (None, (batch.sources[0], batch.starts[0])):
            cuts.insert(0, 0)
        self._open_at = (batch.sources[-1], batch.ends[-1]) if is_open[-1] else None
        return b"\n".join(data[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))


class TextFormat:
    """What a reader should see, in UTF-8. Once several files are merged, streams are named."""

    def __init__(self, colour: bool) -> None:
        self._colour = colour

    def render(self, loaded: LoadedRows, after_gap: Array | None = None) -> bytes:
        batch, logs = loaded.batch, loaded.batch.index.logs
        merged = any(log.name != logs[0].name and not is_slurms_report(log.name) for log in logs)
        if not merged and after_gap is None:
            return _display(loaded, self._colour, join_long=True)
        heads = _prefixes(batch) if merged else [b""] * len(batch)
        for at in [] if after_gap is None else np.flatnonzero(after_gap).tolist():
            heads[at] = b"--\n" + heads[at]
        lines = _display(loaded, self._colour).splitlines(keepends=True)
        return b"".join(map(bytes.__add__, heads, lines))


class JsonFormat:
    def render(self, loaded: LoadedRows, after_gap: Array | None = None) -> bytes:
        batch, index = loaded.batch, loaded.batch.index

        @cache
        def around_line(writer: int, flags: int, source: int) -> tuple[str, str]:
            stream = index.roster.stream_of(writer)
            known = {
                "stream": stream.name,
                "rank": stream.rank,
                "inferred": index.roster.explain(writer, flags)[0],
                "level": _level_name(Level(flags & LEVEL)),
            }
            return json.dumps(printable(index.logs[source].name)), json.dumps(known)[1:-1]

        columns = batch.writers.tolist(), batch.flags.tolist(), batch.sources.tolist()
        texts = map(json.JSONEncoder().encode, _display(loaded, False).decode().split("\n"))
        return "".join(
            f'{{"file": {file}, "line": {line or "null"}, {known}, "text": {text}}}\n'
            for (file, known), line, text in zip(
                map(around_line, *columns), batch.lines.tolist(), texts, strict=False
            )
        ).encode()


def line_fields(line: IndexedLine) -> dict[str, Any]:
    """What `JsonFormat` prints for one record."""
    return {
        "file": line.file,
        "line": line.number,
        "stream": line.stream.name,
        "rank": line.stream.rank,
        "inferred": line.inferred,
        "level": _level_name(line.level),
        "text": line.text,
    }


def folded_text(folded: Folded, colour: bool) -> Iterator[str]:
    width = 0
    for start in range(0, len(folded), _FOLDED_AT_ONCE):
        lines = [(line.label, line) for line in folded.lines(start, start + _FOLDED_AT_ONCE)]
        width = max([width, *(len(label) for label, _ in lines if len(label) <= _WIDEST_PREFIX)])
        for label, line in lines:
            text = f"{'*' if line.rare else ' '} {label:{width}} {line.text}".rstrip()
            yield paint(text, "bold", colour and line.rare)


def folded_json(folded: Folded) -> Iterator[str]:
    for start in range(0, len(folded), _FOLDED_AT_ONCE):
        lines = list(folded.lines(start, start + _FOLDED_AT_ONCE))
        firsts = folded.view.index.lines(line.row for line in lines)
        for line, first in zip(lines, firsts, strict=True):
            fields = {
                "text": line.text,
                "count": line.count,
                "streams": [stream.name for stream in line.streams],
                "ranks": line.ranks,
                "rare": line.rare,
            }
            yield json.dumps(line_fields(first) | fields)


def _level_name(level: Level) -> str | None:
    return level.name.lower() if level else None


def _display(loaded: LoadedRows, colour: bool, join_long: bool = False) -> bytes:
    """Each row's `IndexedLine.verbatim` on a line. Plain ASCII is its own text."""
    batch, data, ends, _ = loaded
    codes = np.frombuffer(data, np.uint8)
    is_odd = codes[ends - 1] != 10
    unusual = codes.view(np.int8) < 32
    if np.count_nonzero(unusual) > len(batch) - is_odd.sum() or b"\x7f" in data:
        unusual &= (codes != 10) & (codes != 9)
        unusual |= codes == 0x7F
        is_odd |= np.logical_or.reduceat(unusual, np.append(0, ends[:-1]))
    odd = np.flatnonzero(is_odd)
    starts = ends - (batch.ends - batch.starts)
    parts: list[bytes] = []
    done = 0
    for at, start, end in zip(odd.tolist(), starts[odd].tolist(), ends[odd].tolist(), strict=True):
        raw, ending = data[start:end], "\n"
        if raw.find(b"\r", 0, -2) >= 0:
            line = batch.index.line(batch.rows[at])
            text = "".join(line.coloured_parts()) if colour else line.verbatim
        else:
            text = coloured(raw) if colour else verbatim(raw)
            if join_long and len(raw) > MAX_RECORD - 8 and _is_cut(batch[at : at + 1]):
                ending = ""
        parts += data[done:start], (text + RESET * ("\x1b" in text) + ending).encode()
        done = end
    return b"".join([*parts, data[done:]])


def _is_cut(one: RowBatch) -> bool:
    """Whether the row is part of a line too long for one record, and more of that line follows."""
    around = one.index.logs[one.sources[0]].read(int(one.ends[0]) - 1, 2)
    return len(around) == 2 and around[0] != 10


def _prefixes(batch: RowBatch) -> list[bytes]:
    roster = batch.index.roster
    width = min(max((len(stream.name) for stream in roster.streams), default=0), _WIDEST_PREFIX)
    prefix = cache(lambda writer: f"{roster.stream_of(writer).name:{width}} | ".encode())
    return list(map(prefix, batch.writers.tolist()))
