"""The members of a tar or zip file, which may lie on another machine."""

from __future__ import annotations

import io
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import IO, Any, NamedTuple, cast

from tlog.sources.formats.compression import compression, open_compressed

ReadAt = Callable[[int, int], bytes]  # offset and length

_BUFFER_BYTES = 1 << 20
_LONGEST_READ = 16 << 20


class Member(NamedTuple):
    path: str  # as the archive has it, and so not to be trusted
    size: int
    modified: float | None
    open: Callable[[], IO[bytes] | None] | None  # none for a link or a device
    is_unpacked_anyway: bool  # a compressed tar file is decompressed even where it is skipped


def members(read: ReadAt, size: int) -> Iterator[Member]:
    """Each can be read until the next is asked for. Raises what the libraries raise."""
    file = io.BufferedReader(_RandomAccess(read, size), _BUFFER_BYTES)
    head = file.peek()
    if head.startswith(b"PK"):
        return _zip_members(file)
    kind = compression(head)
    return _tar_members(open_compressed(file, kind) if kind else file, is_compressed=bool(kind))


def _zip_members(file: IO[bytes]) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        for info in archive.infolist():
            if not info.filename.endswith(("/", "\\")):
                is_link = stat.S_ISLNK(info.external_attr >> 16)
                opener = None if is_link else partial(archive.open, info)
                path = info.filename.replace("\\", "/")
                yield Member(path, info.file_size, _zip_time(info), opener, False)


def _zip_time(info: zipfile.ZipInfo) -> float | None:
    try:
        return datetime(*info.date_time).timestamp()
    except ValueError:
        return None


def _tar_members(stream: io.BufferedIOBase, *, is_compressed: bool) -> Iterator[Member]:
    with stream, tarfile.open(fileobj=cast(IO[bytes], _ShortReads(stream)), mode="r:") as archive:
        for info in archive:
            if not info.isdir():
                opener = partial(archive.extractfile, info) if info.isfile() else None
                yield Member(info.name, info.size, info.mtime or None, opener, is_compressed)
        # tarfile takes a damaged header for the end. A true end has a second block of zeros.
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError
        stream.read(_BUFFER_BYTES)  # a checksum is checked at the end


class _ShortReads:
    """tarfile reads a header whole, however long it claims to be."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream

    def read(self, length: int) -> bytes:
        if not 0 <= length <= _LONGEST_READ:
            raise OSError("a header is too long")
        return self._stream.read(length)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _RandomAccess(io.RawIOBase):
    def __init__(self, read: ReadAt, size: int) -> None:
        self._read, self._size, self._position = read, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        length = min(len(buffer), self._size - self._position)
        data = self._read(self._position, length) if length > 0 else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
