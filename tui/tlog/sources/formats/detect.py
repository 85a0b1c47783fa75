"""What a file holds, judged by its first bytes."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator
from itertools import chain

from tlog.sources.files.names import ARCHIVE
from tlog.sources.formats.compression import compression, decompressed
from tlog.sources.formats.content import Content
from tlog.sources.formats.exports.sniff import content_of_text, is_unfinished_json
from tlog.sources.formats.file_state import FileState
from tlog.sources.log import AttachmentKind

HEAD_BYTES = 4096

# A PyTorch checkpoint is a zip file too, whose first member is `data.pkl`.
_ARCHIVE = re.compile(
    rb"PK\x03\x04(?!.{26}[^\0]{0,255}/data\.pkl)|PK\x05\x06|.{257}ustar[\0 ]", re.DOTALL
)
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]")
_FLIGHT_PICKLE = re.compile(
    _PICKLE_START.pattern
    + rb"(?:.*pg_config|.{0,200}?entries.*(?:profiling_name|seq_id|frames)"
    # One that names a class is taken too, so that its reader can say why it is refused.
    + rb"|.{0,200}?version.{0,200}?entries.{0,200}?(?:c[\w.]+\n\w+\n|\x93))",
    re.DOTALL,
)
_FLIGHT_JSON = re.compile(
    rb"""(?= \{\s*"(?:comm_lib_version|nccl_version|version|entries|nccl_comm_state|pg_\w+)" )
    .*? "(?:comm_lib_version|nccl_comm_state|pg_config|collective_seq_id|profiling_name)"\s*:""",
    re.DOTALL | re.VERBOSE,
)
_PY_SPY = re.compile(rb'\[\s*\{\s*"(?:pid|active)".*?"(?:owns_gil|short_filename)"\s*:', re.DOTALL)
# Formats that sit beside logs and can start with a good deal of text.
_BINARY_FORMAT = re.compile(
    rb"""PK\x03\x04 | \x7fELF | \x93NUMPY | \x89(?:PNG|HDF) | %PDF- | SQLite\ format\ 3\0
    | \x80[\x02-\x05]               # pickle
    | :W&B | GGUF[\x01-\x09]\0
    | [^\0].{2}\0{5}\{"             # safetensors
    | .\0{7}.{14,16}brain\.Event:   # TensorBoard
    """,
    re.VERBOSE | re.DOTALL,
)
_PADDING = re.compile(rb"\0{8,}|\0+(?=\n)|(?<=\n)\0+")
_CONTROL = re.compile(rb"\0+|[\x01-\x06\x10-\x1a\x1c-\x1f]")
_CONTROL_BYTES = bytes(code for code in range(32) if _CONTROL.match(bytes([code])))
_PLAIN_START = re.compile(rb"(?!BZ|.\*M?$)[ -~\t\r\n\x1b]{2,}")
_CRI_START = re.compile(rb"\d{1,4}(?:-[^\n]{0,44})?")


def classify(head: bytes, *, is_all: bool, is_live: bool) -> Content:
    """What a file holds, given its first bytes. `is_all` says that there will be no others."""
    if not is_all and not is_enough(head):
        return Content.ENCODED
    if kind := compression(head):
        inner_head, _ = peek(decompressed(io.BytesIO(head), kind, FileState()))
        inner = content_of(inner_head, is_live=True)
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


def content_of(head: bytes, *, is_live: bool) -> Content:
    """As `classify`, but without looking inside compressed data."""
    if compression(head):
        return Content.ENCODED
    if _ARCHIVE.match(head):
        return Content.ARCHIVE
    if dump_kind(head):
        return Content.DUMP
    if _is_binary(head):
        return Content.BINARY
    if wide_encoding(head):
        return Content.ENCODED
    content = content_of_text(head)
    return Content.PLAIN if is_live and content is Content.UNKNOWN_ORDER else content


def dump_kind(head: bytes) -> AttachmentKind | None:
    text = head[:HEAD_BYTES].removeprefix(b"\xef\xbb\xbf").lstrip()
    if _FLIGHT_PICKLE.match(text) or _FLIGHT_JSON.match(text):
        return AttachmentKind.FLIGHT_RECORDER
    return AttachmentKind.PY_SPY if _PY_SPY.match(text) else None


def peek(pieces: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Returns enough bytes to judge by, and all the pieces again."""
    head = b""
    while not is_enough(head) and (piece := next(pieces, None)) is not None:
        head += piece
    return head, chain([head], pieces)


def is_enough(head: bytes) -> bool:
    """Whether `head` shows what a file holds. Plain text needs only a few bytes."""
    if len(head) >= HEAD_BYTES or compression(head) or dump_kind(head):
        return True
    if _PICKLE_START.match(head):
        return len(head) >= 256
    if _CRI_START.fullmatch(head) or is_unfinished_json(head):
        return False
    if _PLAIN_START.fullmatch(head):
        return True
    return (b"\n" in head or b"\r" in head) and len(head) >= (16 if 0 in head else 2)


def wide_encoding(head: bytes) -> str | None:
    """The codec, if this is UTF-16 or UTF-32. Four NULs are no character, but a damaged start."""
    encoding = json.detect_encoding(head)
    return None if encoding.startswith("utf-8") or head.startswith(bytes(4)) else encoding


def _is_binary(head: bytes) -> bool:
    """Runs of NUL and a burst of garbage among lines are damage to a text, not binary data."""
    if _BINARY_FORMAT.match(head):
        return True
    sample = head[:HEAD_BYTES]
    if encoding := wide_encoding(head):
        # Any bytes read as UTF-16, but a log then has many ASCII characters.
        text = sample.decode(encoding, "replace")
        sample = text.encode("ascii", "ignore")
        if len(sample) < len(text) / 8:
            return True
    if len(sample.translate(None, _CONTROL_BYTES)) == len(sample):
        return False
    sample = _PADDING.sub(b"", sample) if 0 in sample else sample
    if len(_CONTROL.findall(sample)) <= max(2, len(sample) * 0.03):
        return False
    in_clean_lines = sum(len(line) for line in sample.split(b"\n") if not _CONTROL.search(line))
    return in_clean_lines < len(sample) / 3
