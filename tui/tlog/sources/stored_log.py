"""A `Log` whose first bytes may be read from their own file, and the rest from the spool."""

from __future__ import annotations

from dataclasses import dataclass

from tlog.sources.files.descriptors import Descriptors, FileRange, Identity, read_ranges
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
        """Reserve room for the last `length` bytes. The end is on screen, so it is copied first."""
        self._wanted_from = self.size - length
        self._origin = spool.reserve(length) - self._wanted_from
        self._spool = spool

    def copy_some(self, length: int) -> int:
        """Returns the number of bytes copied, which is 0 once no more can be."""
        start = max(self._wanted_from, self._copied_from - length)
        data = read_ranges(self._in_file(start, self._copied_from - start))
        if self._spool is None or start + len(data) < self._copied_from:
            return 0
        self._spool.write(self._origin + start, memoryview(data))
        self._copied_from = start
        return len(data)

    def ranges(self, offset: int, length: int) -> list[FileRange]:
        end = min(offset + length, self.size)
        seam = min(end, max(offset, self._copied_from))
        ranges = self._in_file(offset, seam - offset) if offset < seam else []
        if self._spool and seam < end and (ranges or offset == seam):
            ranges += self._spool.ranges(self._origin + seam, end - seam)
        return ranges

    def _in_file(self, offset: int, length: int) -> list[FileRange]:
        try:
            file = self._descriptors.get(*self.place)
        except OSError:
            return []
        return [
            FileRange(file, offset, length, self._last_bytes, self.size - len(self._last_bytes))
        ]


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
    was_replaced: bool = False

    @property
    def size(self) -> int:
        return self.spooled.size + (self.in_place.size if self.in_place else 0)

    def read(self, offset: int, length: int) -> bytes:
        return read_ranges(self.ranges(offset, length))

    def ranges(self, offset: int, length: int) -> list[FileRange]:
        """Where those bytes lie, as far as their files can be opened."""
        seam = self.in_place.size if self.in_place else 0
        if self.in_place is None or offset >= seam:
            return self.spooled.ranges(offset - seam, length)
        ranges = self.in_place.ranges(offset, length)
        if offset + sum(each.length for each in ranges) < seam:
            return ranges
        return ranges + self.spooled.ranges(0, offset + length - seam)
