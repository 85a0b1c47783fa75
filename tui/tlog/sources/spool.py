"""Private disk space for bytes that can't be read again from where they came."""

from __future__ import annotations

import os
import threading
from bisect import bisect_right
from contextlib import suppress

from tlog.errors import TlogError
from tlog.sources.files.descriptors import Descriptor, FileRange, read_ranges
from tlog.sources.formats.expansion import megabytes_in

LIMIT_VARIABLE = "TLOG_SPOOL_LIMIT_MB"
DEFAULT_LIMIT_MB = 65_536
# The job that we watch may need the same disk, so a large spool stops short of filling it.
LEAVE_FREE = 128 << 20
SMALLEST_BLOCK = 4 << 10
LARGEST_BLOCK = 16 << 20


class Spool:
    """One nameless file that all logs share, made when first needed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._file: Descriptor | None = None
        self._folder = "the temporary folder"
        self._closed = False
        self._reserved = 0
        self._written = 0
        self._limit_mb = megabytes_in(LIMIT_VARIABLE, DEFAULT_LIMIT_MB)

    def reserve(self, length: int) -> int:
        with self._lock:
            self._reserved += length
            return self._reserved - length

    def spare_bytes(self) -> int:
        """The room that optional copies may take."""
        try:
            file = self._file_for(0)
            disk = os.fstatvfs(file.number) if file else None
        except OSError:
            return 0
        return min(self._limit_mb << 20, disk.f_bavail * disk.f_frsize) // 4 if disk else 0

    def write(self, position: int, data: memoryview) -> None:
        try:
            file = self._file_for(len(data))
            while file and data:
                written = os.pwrite(file.number, data, position)
                position, data = position + written, data[written:]
        except OSError as error:
            raise self._refusal(error.strerror or str(error)) from None

    def ranges(self, position: int, length: int) -> list[FileRange]:
        """Empty once it is closed."""
        file = self._file
        return [FileRange(file, position, length)] if file else []

    def read(self, position: int, length: int) -> bytes:
        return read_ranges(self.ranges(position, length))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            last_reference, self._file = [self._file], None
        # Freeing a gigabyte takes the file system half a second, which nobody should wait for.
        if last_reference[0]:
            with suppress(RuntimeError):  # no new threads while Python exits
                threading.Thread(target=last_reference.clear, daemon=True).start()

    def _file_for(self, length: int) -> Descriptor | None:
        """Checks that there is room for `length` more bytes. Returns None once closed."""
        with self._lock:
            if self._closed:
                return None
            file = self._file = self._file or self._create()
            before, self._written = self._written, self._written + length
            after = self._written
        if after > self._limit_mb << 20:
            raise TlogError(
                f"the input passed the spool limit of {self._limit_mb:,} MB; raise {LIMIT_VARIABLE}"
            )
        if before // (LEAVE_FREE // 4) != after // (LEAVE_FREE // 4):
            disk = os.fstatvfs(file.number)
            if disk.f_blocks and disk.f_bavail * disk.f_frsize < LEAVE_FREE:
                raise self._refusal("the disk is nearly full")
        return file

    def _create(self) -> Descriptor:
        import tempfile

        self._folder = tempfile.gettempdir()
        with tempfile.TemporaryFile(prefix="tlog-") as file:
            return Descriptor(os.dup(file.fileno()))

    def _refusal(self, reason: str) -> TlogError:
        return TlogError(f"can't spool to {self._folder}: {reason}; set TMPDIR to another disk")


class SpooledBytes:
    """A growing run of bytes in the spool. One thread appends, and any may read.

    Its blocks double in size, so small logs waste little and large ones have few blocks.
    """

    def __init__(self, spool: Spool) -> None:
        self.size = 0
        self._spool = spool
        self._bounds = [0]  # block n holds the offsets from _bounds[n] to _bounds[n + 1]
        self._positions: list[int] = []

    def append(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            if self.size == self._bounds[-1]:
                length = max(SMALLEST_BLOCK, len(rest), min(self.size, LARGEST_BLOCK))
                self._positions.append(self._spool.reserve(length))
                self._bounds.append(self.size + length)
            part = rest[: self._bounds[-1] - self.size]
            self._spool.write(self._positions[-1] + self.size - self._bounds[-2], part)
            self.size += len(part)
            rest = rest[len(part) :]

    def read(self, offset: int, length: int) -> bytes:
        return read_ranges(self.ranges(offset, length))

    def ranges(self, offset: int, length: int) -> list[FileRange]:
        end = min(offset + length, self.size)
        ranges = []
        while offset < end:
            block = bisect_right(self._bounds, offset) - 1
            position = self._positions[block] + offset - self._bounds[block]
            stop = min(end, self._bounds[block + 1])
            ranges += self._spool.ranges(position, stop - offset)
            offset = stop
        return ranges
