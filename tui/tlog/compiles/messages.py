"""Find torch.compile's messages in a log, each with its later lines.

Hyperscan finds the first lines, so no Python runs for the rest of a debug log. The lines of other
ranks may lie between those of one message.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial

import numpy as np

from tlog.columns import Array, distinct
from tlog.compiles.block_scan import BlockHits, scan_blocks
from tlog.compiles.header import TorchHeader, find_header
from tlog.compiles.model import Author, Mentions
from tlog.compiles.nearby_lines import lines_after
from tlog.compiles.phrases import LONGEST_LINE, PhraseMatcher, meaning, starts_line, trimmed
from tlog.index.index import Block, Index
from tlog.labels.escapes import visible
from tlog.labels.rows import Place
from tlog.rules import Match, Phrase
from tlog.text import plain

_ONE_LINE = {"start", "end", "buckets", "dump", "function"}
_MOST_LINES = 20_000


@dataclass(slots=True)
class CompileMessage:
    kind: str  # what its phrase means: `recompile`, `break`
    match: Match[Phrase]
    lines: list[str]  # without labels, headers and indentation
    header: TorchHeader | None
    writer: int
    process: Author
    row: int
    place: Place
    raw_lines: list[bytes] = field(default_factory=list)  # later ones, until it is whole

    @property
    def compile_id(self) -> str | None:
        return self.header.compile_id if self.header else None

    @property
    def time(self) -> int | None:
        return self.header.time if self.header else None

    def count_in(self, mentions: Mentions) -> None:
        mentions.add(self.process, self.place, self.compile_id)


def find_messages(
    index: Index, phrases: PhraseMatcher, cancelled: Callable[[], bool]
) -> Iterator[CompileMessage]:
    """The messages of each writer come in order, but not those of different writers."""
    patterns = [pattern for _, pattern in phrases.rules.topic("compile").scan_patterns]
    reader = _MessageReader(index, phrases)
    for scanned in scan_blocks(index, patterns):
        if cancelled():
            return
        yield from reader.read(scanned)
    yield from map(_whole, reader.unfinished.values())


class _Records:
    """The records of one block, by their position in it."""

    def __init__(self, index: Index, scanned: BlockHits) -> None:
        block, data, has_escapes, _, hits = scanned
        self.rows = index.rows_in(block, np.arange(len(block.starts) - 1))
        low = int(self.rows.min())
        self.writers: Array = index.writers(low, int(self.rows.max()) + 1)[self.rows - low]
        self.starts: list[int] = block.starts.tolist()
        self._data = data
        self._has_escapes = has_escapes
        self.openings = set(hits.tolist())  # less those that turn out to lie inside a message
        self._of_writer: dict[int, list[int]] = {}

    def text(self, at: int) -> bytes:
        raw = self._data[self.starts[at] : self.starts[at + 1]]
        return visible(raw) if self._has_escapes else raw

    def after(self, at: int, writer: int) -> list[int]:
        if writer not in self._of_writer:
            self._of_writer[writer] = np.flatnonzero(self.writers == writer).tolist()
        positions = self._of_writer[writer]
        return positions[bisect_right(positions, at) :]


class _MessageReader:
    def __init__(self, index: Index, phrases: PhraseMatcher) -> None:
        self._index = index
        self._phrases = phrases
        self._process_of = cache(partial(_process_of, index))
        self._taken: set[int] = set()  # rows in messages that have no header
        self.unfinished: dict[int, CompileMessage] = {}  # by writer: a later block may go on

    def read(self, scanned: BlockHits) -> Iterator[CompileMessage]:
        block, hits = scanned.block, distinct(scanned.records).tolist()
        if not hits and not self.unfinished:
            return
        records = _Records(self._index, scanned)
        for writer, message in list(self.unfinished.items()):
            if self._extend(message, records, -1):
                yield _whole(self.unfinished.pop(writer))
        for at in hits:
            opened = self._open(block, records, at) if at in records.openings else None
            if not opened:
                continue
            if opened.kind in _ONE_LINE:
                yield opened
            elif not opened.header:
                later = lines_after(self._index, self._phrases, opened.row, opened.kind)
                self._taken.update(later)
                opened.lines += later.values()
                yield opened
            elif self._extend(opened, records, at):
                yield _whole(opened)
            else:
                self.unfinished[opened.writer] = opened

    def _open(self, block: Block, records: _Records, at: int) -> CompileMessage | None:
        row, writer = int(records.rows[at]), int(records.writers[at])
        if row in self._taken:
            return None
        line = records.text(at)
        header = find_header(line)
        text = _text(line[header.end :]) if header else trimmed(self._index.line(row).message)
        match = self._phrases.find("compile", text)
        if not match:
            return None
        kind = meaning(match)
        if not _is_genuine(match, text, header):
            return None
        if header and isinstance(self._process_of(writer), str) and at + 1 < len(records.rows):
            # Text in front of a header hides the writer, whom the message's next line shows.
            is_same = line[header.start : header.end] in records.text(at + 1)
            if is_same and not line.startswith(records.text(at + 1)[: header.start + 1]):
                writer = int(records.writers[at + 1])
        place = Place(block.source, block.offset + records.starts[at])
        return CompileMessage(
            kind, match, [text], header, writer, self._process_of(writer), row, place
        )

    def _extend(self, message: CompileMessage, records: _Records, after: int) -> bool:
        """Take the writer's next lines while they repeat the header. True if the message ends."""
        assert message.header
        is_traced = "frame" in message.match.values  # then its later lines start with a tab
        tail = b"\t" if is_traced else message.header.tail
        for at in records.after(after, message.writer):
            before, found, rest = records.text(at).partition(tail)
            if not found or (is_traced and before) or len(message.raw_lines) >= _MOST_LINES:
                return True
            if at in records.openings:
                if self._phrases.opens_another(message.kind, _text(rest)):
                    return True
                records.openings.discard(at)
            message.raw_lines.append(rest)
        return False


def _process_of(index: Index, writer: int) -> Author:
    stream = index.roster.stream_of(writer)
    return stream.name if stream.rank is None else stream.rank


def _is_genuine(match: Match[Phrase], text: str, header: TorchHeader | None) -> bool:
    """False where a debug message only quotes such words, from source code or a handled error."""
    if meaning(match) in ("failure", "fallback"):
        return header is None or header.is_warning
    if header is None:
        return meaning(match) != "dump"  # its one word is too common
    return starts_line(match, text) and b"__trace_" not in header.tail


def _whole(message: CompileMessage) -> CompileMessage:
    message.lines += map(_text, message.raw_lines)
    return message


@lru_cache(maxsize=1 << 14)
def _text(raw: bytes) -> str:
    return trimmed(plain(raw[: 4 * LONGEST_LINE]))
