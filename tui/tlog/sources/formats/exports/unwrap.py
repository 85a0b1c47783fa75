"""Turns an export into lines. Text that turns out not to be an export passes through unchanged."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

from tlog.sources.formats.exports import sniff
from tlog.sources.formats.exports.containers import cri_records
from tlog.sources.formats.exports.export import Export
from tlog.sources.formats.exports.json_exports import JsonExport
from tlog.sources.formats.exports.lines import LineWriter
from tlog.sources.formats.exports.order import followed_records, records_in_order, text_in_order
from tlog.sources.formats.exports.records import RecordReader
from tlog.sources.formats.exports.tables import TableExport
from tlog.sources.formats.file_state import FileState

# A file that is not followed is read and judged in batches of this size.
_BATCH_BYTES = 1 << 20
_LONE_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")

Batch = tuple[str, bool]  # text, and whether it is the last


def unwrap(pieces: Iterator[bytes], state: FileState) -> Iterator[bytes]:
    batches = _batches(pieces, state)
    start, is_last = next(batches)
    start = start.removeprefix("\ufeff")
    if sniff.ends_lines_in_cr(start) and not state.is_live:
        start = start.replace("\r", "\n")
        batches = ((text.replace("\r", "\n"), ends) for text, ends in batches)
    title = sniff.JSON_TITLE.match(start)
    above = title[0] if title else ""
    batches = chain([(start[len(above) :], is_last)], batches)
    if sniff.CRI_HEADER.match(start):
        texts = LineWriter().write(cri_records(batches))
    elif title:
        texts = _unwrapped(JsonExport, batches, state)
    elif sniff.YAML_START.match(start):
        from tlog.sources.formats.exports.yaml_records import as_json_lines

        texts = _unwrapped(JsonExport, as_json_lines(batches), state)
    elif header := sniff.find_header(start):
        texts = _unwrapped(partial(TableExport, header), batches, state)
    else:
        texts = text_in_order((text for text, _ in batches), state)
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
    new_export: Callable[[RecordReader], Export], batches: Iterator[Batch], state: FileState
) -> Iterator[str]:
    """The first batch with a whole value decides whether this is an export."""
    export, seen = new_export(RecordReader(state)), []
    for text, is_last in batches:
        seen.append(text)
        if (first := export.read(text, is_last=is_last)) is not None:
            break
    start = "".join(seen)
    if key := export.likely_message_key(has_output_lines=bool(sniff.OUTPUT_LINE.search(start))):
        remark = f"has no message field that tlog knows, so `{key:.40}` is read as the message"
        state.remark(remark, warning=True)
        export = new_export(RecordReader(state, guessed_key=key))
        first = export.read(start, is_last=is_last)
    elif not export.is_export:
        yield start
        yield from (text for text, _ in batches)
        return
    later = (export.read(text, is_last=is_last) or [] for text, is_last in batches)
    in_order = followed_records if state.is_live else records_in_order
    records = in_order(chain([first or []], later), state, is_document=export.is_document)
    yield from LineWriter().write(records)
