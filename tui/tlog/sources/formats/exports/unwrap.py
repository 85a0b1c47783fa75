"""The one reader of exports. Text that turns out to be none passes through unchanged."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import chain, pairwise

from tlog.sources.formats.exports.cri import CriExport
from tlog.sources.formats.exports.json_exports import JsonExport
from tlog.sources.formats.exports.lines import LineWriter
from tlog.sources.formats.exports.order import (
    MOST_HELD,
    TOO_LARGE,
    reversed_text,
    tell_newest_first,
    text_steps,
    traceback_steps,
)
from tlog.sources.formats.exports.records import (
    ExportRecord,
    Fields,
    is_jobs_own,
    likely_message,
    time_key,
)
from tlog.sources.formats.exports.sniff import (
    CRI_HEADER,
    JSON_TITLE,
    OUTPUT_LINE,
    YAML_START,
    ends_lines_in_cr,
)
from tlog.sources.formats.exports.table_header import find_header
from tlog.sources.formats.exports.tables import TableExport
from tlog.sources.formats.file_state import FileState

# A file that will end is judged on this much at once.
_BATCH_BYTES = 1 << 20
_LONE_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")

Batch = tuple[str, bool]  # text, and whether it is the last
Export = JsonExport | TableExport


def unwrap(pieces: Iterator[bytes], state: FileState) -> Iterator[bytes]:
    batches = _batches(pieces, state)
    start, is_last = next(batches)
    start = start.removeprefix("\ufeff")
    if ends_lines_in_cr(start) and not state.is_live:
        start = start.replace("\r", "\n")
        batches = ((text.replace("\r", "\n"), ends) for text, ends in batches)
    title = JSON_TITLE.match(start)
    above = title[0] if title else ""
    batches = chain([(start[len(above) :], is_last)], batches)
    if CRI_HEADER.match(start):
        texts = _written(
            CriExport(), batches, LineWriter(FileState(is_live=True), is_document=False)
        )
    elif title:
        texts = _unwrapped(lambda: JsonExport(state), batches, state)
    elif YAML_START.match(start):
        from tlog.sources.formats.exports.yaml_records import as_json_lines

        texts = _unwrapped(lambda: JsonExport(state), as_json_lines(batches), state)
    elif header := find_header(start):
        texts = _unwrapped(lambda: TableExport(state, header), batches, state)
    else:
        texts = _oldest_first(batches, state)
    for text in chain([above], texts):
        try:
            yield text.encode("utf-8", "surrogateescape")
        except UnicodeEncodeError:  # JSON can spell half a character
            yield _LONE_SURROGATE.sub("\ufffd", text).encode("utf-8", "surrogateescape")


def _batches(pieces: Iterator[bytes], state: FileState) -> Iterator[Batch]:
    decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode
    batch = bytearray()
    for piece in pieces:
        batch += piece
        if state.is_live or len(batch) >= _BATCH_BYTES:
            yield decode(batch), False
            batch.clear()
    yield decode(batch, True), True


def _unwrapped(
    new_export: Callable[[], Export], batches: Iterator[Batch], state: FileState
) -> Iterator[str]:
    export, seen = new_export(), []
    for text, is_last in batches:
        seen.append(text)
        if (records := export.read(text, is_last=is_last)) is not None:
            break
    start = "".join(seen)
    if export.is_only_records and (key := _guess_message(export.unread, start, state)):
        export = new_export()
        export.reader.guessed_key = key
        records = export.read(start, is_last=is_last)
    elif not export.is_export:
        yield start
        yield from (text for text, _ in batches)
        return
    writer = LineWriter(state, is_document=export.is_document)
    yield writer.write(records or [], is_last=is_last)
    yield from _written(export, batches, writer)


def _written(
    export: Export | CriExport, batches: Iterator[Batch], writer: LineWriter
) -> Iterator[str]:
    for text, is_last in batches:
        records: list[ExportRecord] = export.read(text, is_last=is_last) or []
        yield writer.write(records, is_last=is_last)


def _guess_message(records: list[Fields], text: str, state: FileState) -> str | None:
    """For records with a time or a job's output, but no field of a known name."""
    is_log = time_key(records[0]) or OUTPUT_LINE.search(text)
    if not is_log or is_jobs_own(records[0]) or not (key := likely_message(records)):
        return None
    remark = f"has no message field that tlog knows, so `{key:.40}` is read as the message"
    state.remark(remark, warning=True)
    return key


def _oldest_first(batches: Iterator[Batch], state: FileState) -> Iterator[str]:
    text, _ = next(batches)
    steps = text_steps(text)
    if steps is not None and steps.is_newest_first and state.is_live:
        tell_newest_first(state, is_reversed=False)
    elif steps is not None and steps.may_be_newest_first and not state.is_live:
        held, size = [text], len(text)
        while size <= MOST_HELD and (batch := next(batches, None)):
            held.append(batch[0])
            size += len(batch[0])
        text = "".join(held)
        held.clear()
        if size > MOST_HELD:
            if steps.is_newest_first:
                state.remark(TOO_LARGE, warning=True)
        elif _is_backwards(text):
            tell_newest_first(state, is_reversed=True)
            text = reversed_text(text)
    yield text
    yield from (text for text, _ in batches)


def _is_backwards(text: str) -> bool:
    steps = text_steps(text)
    if steps is None or not steps.may_be_newest_first:
        return False
    tracebacks = traceback_steps(pairwise(text.split("\n")))
    return steps.is_newest_first or tracebacks.back > tracebacks.forward
