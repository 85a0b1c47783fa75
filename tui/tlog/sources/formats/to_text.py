"""A file's bytes as log text: decompress, recode to UTF-8, then unwrap an export's records."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator
from itertools import chain
from typing import IO

from tlog.sources.files.names import ARCHIVE
from tlog.sources.formats.compression import compression, damage_errors, open_compressed
from tlog.sources.formats.content import Content
from tlog.sources.formats.detect import content_of, is_enough, wide_encoding
from tlog.sources.formats.dumps import dump_kind
from tlog.sources.formats.file_state import BinaryError, FileState

# A decompressor that meets corrupt data drops the output of that one call.
_READ_BYTES = 8 << 10


def classify(head: bytes, *, is_all: bool, is_live: bool) -> Content:
    """What a file holds, given its first bytes. `is_all` says that there will be no others."""
    if not is_all and not is_enough(head):
        return Content.ENCODED
    if kind := compression(head):
        inner = content_of(
            _peek(_decompressed(io.BytesIO(head), kind, FileState()))[0], is_live=True
        )
        if inner is Content.DUMP:
            return Content.PACKED_DUMP
        return inner if inner in (Content.BINARY, Content.ARCHIVE) else Content.ENCODED
    return content_of(head, is_live=is_live)


def is_archive(head: bytes, path: str, *, is_named: bool) -> bool:
    """Many formats are a zip or tar file inside, so in a folder the name must say so too."""
    says_so = ARCHIVE.search(path) is not None
    if not says_so and not is_named:
        return False
    if says_so and compression(head) in ("bz2", "zstd"):  # these give nothing before a whole block
        return True
    return classify(head, is_all=True, is_live=False) is Content.ARCHIVE


def to_text(file: IO[bytes], head: bytes, state: FileState) -> Iterator[bytes]:
    """`head` is what the file starts with. Pieces come as soon as the file gives their bytes."""
    kind = compression(head)
    pieces = _decompressed(file, kind, state) if kind else iter(lambda: file.read(1 << 18), b"")
    head, pieces = _peek(pieces)
    content = content_of(head, is_live=state.is_live)
    if content in (Content.BINARY, Content.ARCHIVE) or compression(head):
        raise BinaryError
    if content is Content.ENCODED and (encoding := wide_encoding(head)):
        head, pieces = _peek(map(str.encode, codecs.iterdecode(pieces, encoding, "replace")))
        content = content_of(head, is_live=state.is_live)
    state.dump = dump_kind(head)
    if content.is_verbatim:
        yield from pieces
    else:
        from tlog.sources.formats.exports.unwrap import unwrap

        yield from unwrap(pieces, state)


def _peek(pieces: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    head = b""
    while not is_enough(head) and (piece := next(pieces, None)) is not None:
        head += piece
    return head, chain([head], pieces)


def _decompressed(file: IO[bytes], kind: str, state: FileState) -> Iterator[bytes]:
    try:
        with open_compressed(file, kind) as stream:
            while piece := stream.read1(_READ_BYTES):
                state.limit.add(len(piece), piece.count(b"\n"), state.bytes_read)
                yield piece
    except damage_errors() as error:
        damage = "is cut off" if isinstance(error, EOFError) else "is corrupt"
        state.report_loss(f"{damage}; only the text before that point is shown")
