"""What a file holds, judged by its first bytes."""

from __future__ import annotations

import json
import re

from tlog.sources.formats.compression import compression
from tlog.sources.formats.content import Content
from tlog.sources.formats.dumps import PICKLE_START, dump_kind
from tlog.sources.formats.exports.sniff import content_of_text, is_unfinished_json

HEAD_BYTES = 4096

# A PyTorch checkpoint is a zip file too, whose first member is `data.pkl`.
_ARCHIVE = re.compile(
    rb"PK\x03\x04(?!.{26}[^\0]{0,255}/data\.pkl)|PK\x05\x06|.{257}ustar[\0 ]", re.DOTALL
)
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


def content_of(head: bytes, *, is_live: bool) -> Content:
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


def is_enough(head: bytes) -> bool:
    """Whether `head` shows what a file holds. Plain text needs only a few bytes."""
    if len(head) >= HEAD_BYTES or compression(head) or dump_kind(head):
        return True
    if PICKLE_START.match(head):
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
