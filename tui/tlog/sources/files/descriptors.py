"""Open files that threads can share, in numbers that stay under the process's limit."""

from __future__ import annotations

import errno
import os
import resource
import threading
from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

Identity = tuple[int, int]  # device and inode

MOST_OPEN = 256


class Descriptor:
    """Closes with its last reference, so no thread ever reads from a number that was reused."""

    def __init__(self, number: int) -> None:
        self.number = number

    def __del__(self, close: object = os.close) -> None:
        close(self.number)  # type: ignore[operator]  # bound early: `os` may be gone at exit


class FileRange(NamedTuple):
    """Bytes of an open file. Another process can read them too, if it is sent the descriptor."""

    file: Descriptor
    position: int
    length: int
    # A followed file may be truncated and written again. A read is valid only if these
    # bytes are still at that place.
    last_bytes: bytes = b""
    last_bytes_at: int = 0

    def read(self) -> bytes:
        try:
            data = os.pread(self.file.number, self.length, self.position)
            if not self.last_bytes:
                return data
            found = os.pread(self.file.number, len(self.last_bytes), self.last_bytes_at)
        except OSError:
            return b""
        return data if still_holds(found, self.last_bytes) else b""


def read_ranges(ranges: Iterable[FileRange]) -> bytes:
    """Joins the ranges' bytes, and stops at the first range that comes back short."""
    parts = []
    for each in ranges:
        parts.append(each.read())
        if len(parts[-1]) < each.length:
            break
    return b"".join(parts)


def still_holds(found: bytes, seen: bytes) -> bool:
    """Whether `found` starts with the bytes seen there before. NFS may fill in what was NUL."""
    if found.startswith(seen):
        return True
    if len(found) < len(seen) or 0 not in seen:
        return False
    return all(old in (0, new) for old, new in zip(seen, found, strict=False))


class Descriptors:
    """The files read most recently. One that is still here can be read even after deletion."""

    def __init__(self) -> None:
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self._room = MOST_OPEN if limit < 0 else min(MOST_OPEN, limit // 4)
        self._open: OrderedDict[Identity, Descriptor] = OrderedDict()
        self._lock = threading.Lock()
        self._closed = False

    def get(self, path: str, identity: Identity) -> Descriptor:
        """Raises FileNotFoundError if `path` has to be opened and leads to another file by now."""
        with self._lock:
            if descriptor := self._open.get(identity):
                self._open.move_to_end(identity)
                return descriptor
        # Without O_NONBLOCK, a FIFO that took the file's place would block us.
        descriptor = Descriptor(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
        status = os.fstat(descriptor.number)
        with self._lock:
            if self._closed or (status.st_dev, status.st_ino) != identity:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
            self._open[identity] = descriptor
            if len(self._open) > self._room:
                self._open.popitem(last=False)
        return descriptor

    def release(self, identity: Identity) -> None:
        with self._lock:
            self._open.pop(identity, None)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._open.clear()
