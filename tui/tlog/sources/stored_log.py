"""The one implementation of `Log`: bytes still in their file, then bytes in the spool."""

from __future__ import annotations

import os
from dataclasses import dataclass

from tlog.sources.files.descriptors import Descriptors, Identity
from tlog.sources.spool import Spool, SpooledBytes


class InPlace:
    """The first `size` bytes of a plain local file.

    A followed file may be truncated and written again. So its last bytes are noted,
    reads count only while those are unchanged, and a copy is made in the background.
    """

    def __init__(
        self,
        descriptors: Descriptors,
        path: str,
        identity: Identity,
        size: int,
        last_bytes: bytes = b"",
    ) -> None:
        self.size = size
        self.place = (path, identity)
        self._descriptors = descriptors
        self._last_bytes = last_bytes
        self._spool: Spool | None = None
        self._origin = 0  # where offset 0 would lie in the spool
        self._copied_from = self._wanted_from = size

    @property
    def is_copied(self) -> bool:
        return self._copied_from == 0

    def plan_copy(self, spool: Spool, length: int) -> None:
        """Set out to keep the last `length` bytes. The end, which is on screen, goes first."""
        self._wanted_from = self.size - length
        self._origin = spool.reserve(length) - self._wanted_from
        self._spool = spool

    def copy_some(self, length: int) -> int:
        """Returns the number of bytes copied, which is 0 once no more can be."""
        start = max(self._wanted_from, self._copied_from - length)
        data = self._read_file(start, self._copied_from - start)
        if self._spool is None or start + len(data) < self._copied_from:
            return 0
        self._spool.write(self._origin + start, memoryview(data))
        self._copied_from = start
        return len(data)

    def read(self, offset: int, length: int) -> bytes:
        end = min(offset + length, self.size)
        seam = min(end, max(offset, self._copied_from))
        data = self._read_file(offset, seam - offset) if offset < seam else b""
        if self._spool and offset + len(data) == seam < end:
            return data + self._spool.read(self._origin + seam, end - seam)
        return data

    def _read_file(self, offset: int, length: int) -> bytes:
        try:
            file = self._descriptors.get(*self.place)
            data = os.pread(file.number, length, offset)
            if self._last_bytes:
                found = os.pread(
                    file.number, len(self._last_bytes), self.size - len(self._last_bytes)
                )
                return data if still_holds(found, self._last_bytes) else b""
            return data
        except OSError:
            return b""


@dataclass(eq=False)
class StoredLog:
    name: str
    host: str | None
    spooled: SpooledBytes
    in_place: InPlace | None = None
    generation: int = 0
    skipped: int = 0
    modified: float | None = None
    is_other_half: bool = False
    is_partial: bool = False

    @property
    def size(self) -> int:
        return self.spooled.size + (self.in_place.size if self.in_place else 0)

    def read(self, offset: int, length: int) -> bytes:
        seam = self.in_place.size if self.in_place else 0
        if self.in_place is None or offset >= seam:
            return self.spooled.read(offset - seam, length)
        data = self.in_place.read(offset, length)
        if offset + len(data) < seam:
            return data
        return data + self.spooled.read(0, length - len(data))


def still_holds(found: bytes, seen: bytes) -> bool:
    """Whether `found` starts with the bytes seen there before. NFS may fill in what was NUL."""
    if found.startswith(seen):
        return True
    if len(found) < len(seen) or 0 not in seen:
        return False
    return all(old in (0, new) for old, new in zip(seen, found, strict=False))
