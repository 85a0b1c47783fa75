"""gzip, bzip2, xz and zstd. Their libraries load only when a file needs one."""

from __future__ import annotations

import importlib
import io
import re
import sys
from collections.abc import Iterator
from typing import IO, Any

from tlog.sources.formats.file_state import FileState

_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<lzma>\xfd7zXZ\0)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_READ_BYTES = 8 << 10  # a decompressor that meets corrupt data drops the output of that one call


def compression(head: bytes) -> str | None:
    """The name of the module that reads it."""
    found = _MAGIC.match(head)
    return found.lastgroup if found else None


def decompressed(file: IO[bytes], kind: str, state: FileState) -> Iterator[bytes]:
    try:
        with open_compressed(file, kind) as stream:
            while piece := stream.read1(_READ_BYTES):
                state.limit.add(len(piece), piece.count(b"\n"), state.bytes_read)
                yield piece
    except damage_errors() as error:
        damage = "is cut off" if isinstance(error, EOFError) else "is corrupt"
        state.report_loss(f"{damage}; only the text before that point is shown")


def open_compressed(file: IO[bytes], kind: str) -> io.BufferedIOBase:
    module: Any = importlib.import_module(_ZSTD if kind == "zstd" else kind)
    long_mode = (
        {"options": {module.DecompressionParameter.window_log_max: 31}} if kind == "zstd" else {}
    )
    stream: io.BufferedIOBase = module.open(file, **long_mode)
    return stream


def damage_errors() -> tuple[type[Exception], ...]:
    import lzma
    import zlib

    return EOFError, OSError, zlib.error, lzma.LZMAError, importlib.import_module(_ZSTD).ZstdError
