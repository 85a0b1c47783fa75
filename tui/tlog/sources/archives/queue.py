"""The archives found on one disk, which wait for a reading thread to unpack them."""

from __future__ import annotations

import os
from collections import deque

from tlog.sources.files.descriptors import Identity
from tlog.sources.files.discovery import PatternFiles, SniffedFile
from tlog.sources.files.file_system import ByteRange, FileSystem
from tlog.sources.files.names import ARCHIVE
from tlog.sources.files.skipped import BINARY
from tlog.sources.spool import Spool
from tlog.sources.status import SourceStatus

# A folder may hold a data set's shards, so its archives are opened only up to this size in all.
IN_FOLDER_BYTES = 256 << 20


class ArchiveQueue:
    def __init__(self, disk: FileSystem, status: SourceStatus, spool: Spool) -> None:
        self.waiting: deque[tuple[SniffedFile, PatternFiles]] = deque()
        self._disk, self._status, self._spool = disk, status, spool
        self._added: set[Identity] = set()
        self._room = IN_FOLDER_BYTES

    def add(self, file: SniffedFile, among: PatternFiles) -> str | None:
        """Returns the reason if the archive will not be opened."""
        if file.stat.identity in self._added:
            return None
        if not among.found.named:
            if not ARCHIVE.search(file.path):
                return BINARY
            if file.stat.size > self._room:
                return f"over {IN_FOLDER_BYTES >> 20} MB of archives; name one to read it"
            self._room -= file.stat.size
        self._added.add(file.stat.identity)
        self.waiting.append((file, among))
        return None

    def unpack_all(self) -> None:
        """A failure is an error for an archive that was named, or if there is nothing else."""
        while self.waiting and not self._status.closed.is_set():
            from tlog.sources.archives.unpack import ArchiveError

            file, among = self.waiting.popleft()
            try:
                self._unpack(file, among)
            except ArchiveError as error:
                if among.found.named or not (self.waiting or self._status.has_content):
                    raise
                self._status.notify(f"not read: {error}", warning=True)

    def _unpack(self, file: SniffedFile, among: PatternFiles) -> None:
        from tlog.sources.archives.unpack import ArchiveError, Unpacker

        name = self._disk.name(file.path)

        def read(offset: int, length: int) -> bytes:
            (data,) = self._disk.read([ByteRange(file.path, file.stat.identity, offset, length)])
            if isinstance(data, OSError):
                raise ArchiveError(f"{name}: {data.strerror}")
            return data

        def is_copy(path: str, size: int) -> bool:
            folders = os.path.dirname(file.path), ARCHIVE.sub("", file.path)
            twins = (among.files.get(os.path.join(folder, path)) for folder in folders)
            return any(isinstance(t, SniffedFile) and t.stat.size == size for t in twins)

        Unpacker(name, self._disk.host, self._status, self._spool, is_copy).unpack(
            read, file.stat.size
        )
