"""Turns one disk's files into logs, and copies those that can't simply be read in place."""

from __future__ import annotations

import os
import time
from collections import Counter, deque
from itertools import islice

from tlog.errors import TlogError
from tlog.sources.appender import LogAppender, binary_refusal
from tlog.sources.archives.queue import ArchiveQueue
from tlog.sources.files.descriptors import Identity
from tlog.sources.files.discovery import LAST_BYTES, PatternFiles, SniffedFile
from tlog.sources.files.file_system import ByteRange, FileSystem, Stat
from tlog.sources.files.local import LocalFileSystem
from tlog.sources.files.skipped import BINARY, skipped_warning
from tlog.sources.files.tracked_file import TrackedFile
from tlog.sources.formats.content import Content
from tlog.sources.formats.expansion import ExpansionError
from tlog.sources.formats.file_state import BinaryError, FileState
from tlog.sources.formats.text_stream import TextStream
from tlog.sources.spool import Spool, SpooledBytes
from tlog.sources.status import SourceStatus
from tlog.sources.stored_log import InPlace, StoredLog

FILES_AT_ONCE = 64
# A followed file may have grown since we learned its size, so ask for this much more.
READ_AHEAD = 32 << 10
# Followed local files are copied before they are shown, up to this much in all. Past that they
# are shown from where they lie, and up to KEEP_BYTES of them are copied meanwhile.
COPY_FIRST_BYTES = 16 << 20
KEEP_BYTES = 2 << 30
# NFS can show NULs at the end of a file for a moment, where the text has yet to arrive.
GAP = bytes(8)
GAP_SECONDS = 1.0


class FileCopier:
    def __init__(
        self, disk: FileSystem, status: SourceStatus, spool: Spool, *, follow: bool
    ) -> None:
        self.disk = disk
        self.tracked_files: dict[Identity, TrackedFile] = {}
        self.behind: dict[TrackedFile, None] = {}  # an ordered set
        self.gaps: dict[TrackedFile, float] = {}  # when to stop waiting for NULs to be filled in
        self.archives = ArchiveQueue(disk, status, spool)
        self._status = status
        self._spool = spool
        self._follow = follow
        self._opened: set[Identity] = set()
        self._generations: Counter[str] = Counter()
        self._other_halves: set[str] = set()
        self._backlog: dict[TrackedFile, int] = {}  # the size of each file when tlog started
        self._to_keep: deque[InPlace] = deque()
        self._room_to_copy_first = COPY_FIRST_BYTES
        self._room_to_keep = 0 if status.watching else None  # nobody scrolls back there

    @property
    def is_caught_up(self) -> bool:
        return not self._backlog

    def add(self, listing: PatternFiles) -> None:
        """Open what a pattern stands for at the start, or raise TlogError."""
        if listing.is_other_half:
            self._add_other_half(listing)
            return
        named, name = listing.found.named, self.disk.name(listing.pattern)
        problems = list(listing.found.unreadable)
        skipped = dict(listing.found.left_out)
        found = False
        for path, file in listing.files.items():
            if isinstance(file, OSError):
                if not isinstance(file, FileNotFoundError) or (named and not self._follow):
                    problems.append(f"{self.disk.name(path)}: {file.strerror}")
            elif file.content is Content.ARCHIVE:
                if reason := self.archives.add(file, listing):
                    skipped[path] = reason
                found = found or not reason
            elif file.content is not Content.BINARY:
                found = True
                self._add_file(file, named)
            elif named:
                raise binary_refusal(name)
            else:
                skipped[path] = BINARY
        if problems and not found:
            raise TlogError(problems[0])
        for problem in problems:
            self._status.notify(f"skipped {problem}", warning=True)
        folder = os.path.join(listing.pattern, "")
        warning = skipped_warning(name, {p.removeprefix(folder): why for p, why in skipped.items()})
        if warning and (found or self._follow):
            self._status.notify(warning, warning=True)
        elif warning and set(skipped.values()) != {BINARY}:
            raise TlogError(f"{name}: no logs; {warning}")
        if not found and self._follow:
            self._status.notify(f"waiting for {name}" if named else f"waiting for logs in {name}")
        elif not found:
            reason = "only binary files, no logs" if listing.files else "no files found"
            raise TlogError(f"{name}: {reason}")

    def open(self, file: SniffedFile, origin: str, *, named: bool = False) -> TrackedFile:
        """Start a new log for `origin`. It is shown once it has text, or the caller posts it."""
        log = self._new_log(origin, file.stat, skipped=file.start)
        is_verbatim = file.content.is_verbatim
        stream = None if is_verbatim else TextStream(FileState(self._follow))
        appender = LogAppender(self._status, log, stream, file.dump)
        tracked = TrackedFile(
            origin, file.path, file.stat, file.content, appender, named, file.start, file.last_bytes
        )
        tracked.modified_when_read = file.stat.modified
        if is_verbatim and isinstance(self.disk, LocalFileSystem):
            if file.stat.size <= max(READ_AHEAD, self._room_to_copy_first):
                self._room_to_copy_first -= file.stat.size
            else:
                self._start_in_place(tracked, self.disk)
        self.tracked_files[file.stat.identity] = tracked
        self.behind[tracked] = None
        return tracked

    def copy_all(self) -> None:
        while self.behind and not self._status.closed.is_set():
            for tracked, error in self.copy_some():
                self.abandon(
                    tracked, str(error.strerror) if error else "it was truncated meanwhile"
                )
        self.archives.unpack_all()

    def copy_some(self) -> list[tuple[TrackedFile, OSError | None]]:
        """Copy one batch. Returns each file that failed, with None if it was rewritten."""
        batch = self._next_batch()
        failures: list[tuple[TrackedFile, OSError | None]] = []
        for (tracked, wanted), data in zip(
            batch.items(), self.disk.read(list(batch.values())), strict=True
        ):
            del self.behind[tracked]
            if isinstance(data, OSError):
                self._backlog.pop(tracked, None)
                failures.append((tracked, data))
            elif not tracked.is_continued_in(data):
                failures.append((tracked, None))
            else:
                self._append(tracked, data, is_full=len(data) == wanted.length)
        return failures

    def keep_some(self) -> bool:
        """Copy a little of what is read in place. Returns whether there is more to do."""
        room = self.disk.batch_bytes
        try:
            while self._to_keep and room > 0:
                copied = self._to_keep[0].copy_some(room)
                room -= copied
                if not copied:
                    self._to_keep.popleft()
        except TlogError:  # no room, but the text is still in its file
            self._to_keep.clear()
        return bool(self._to_keep)

    def move(self, tracked: TrackedFile, path: str, stat: Stat) -> None:
        """Go on reading the tracked file at another path."""
        self._forget(tracked, release=stat.identity != tracked.stat.identity)
        self.tracked_files[stat.identity] = tracked
        tracked.path, tracked.stat, tracked.is_lost = path, stat, False
        if in_place := tracked.appender.log.in_place:
            in_place.place = (path, stat.identity)
        self.behind[tracked] = None

    def complete(self, tracked: TrackedFile) -> None:
        """End the file's log. If the file grows again, a new log gets those lines."""
        if not tracked.appender.is_complete and self._feed(tracked, b"", is_last=True):
            tracked.appender.complete()

    def finish(self, tracked: TrackedFile) -> None:
        self.complete(tracked)
        self.drop(tracked)

    def abandon(self, tracked: TrackedFile, reason: str) -> None:
        self._status.notify(f"{tracked.name} was not read to its end: {reason}", warning=True)
        tracked.appender.log.is_partial = True
        self.finish(tracked)

    def holds(self, tracked: TrackedFile) -> bool:
        return self.tracked_files.get(tracked.stat.identity) is tracked

    def _add_other_half(self, half: PatternFiles) -> None:
        """Problems with it are only warnings, since the user did not name it."""
        self._other_halves.update(half.files)
        for path, file in half.files.items():
            if half.is_stale:
                reason = "it is over a day older than the file named; name it too to read it"
            elif isinstance(file, OSError):
                reason = "" if isinstance(file, FileNotFoundError) else str(file.strerror)
            elif file.content in (Content.BINARY, Content.ARCHIVE):
                reason = "binary data"
            else:
                self._add_file(file, named=False)
                continue
            if reason:
                self._status.notify(f"skipped {self.disk.name(path)}: {reason}", warning=True)

    def _add_file(self, file: SniffedFile, named: bool) -> None:
        if file.stat.identity in self._opened:
            return
        self._opened.add(file.stat.identity)
        if isinstance(self.disk, LocalFileSystem) and file.content.is_verbatim and not self._follow:
            log = self._new_log(file.path, file.stat)
            size = file.stat.size
            log.in_place = InPlace(self.disk.descriptors, file.path, file.stat.identity, size)
            if file.dump:
                self._status.attach(log, size, file.dump)
            else:
                self._status.post(log, size, complete=True)
        else:
            tracked = self.open(file, file.path, named=named)
            if file.content is not Content.PACKED_DUMP:
                tracked.appender.post()
            self._backlog[tracked] = file.stat.size

    def _new_log(self, origin: str, stat: Stat, skipped: int = 0) -> StoredLog:
        generation = self._generations[origin]
        self._generations[origin] += 1
        spooled = SpooledBytes(self._spool)
        log = StoredLog(
            self.disk.name(origin), self.disk.host, spooled, None, generation, skipped, stat.time
        )
        log.is_other_half = origin in self._other_halves
        return log

    def _start_in_place(self, tracked: TrackedFile, disk: LocalFileSystem) -> None:
        identity, size, _ = tracked.stat
        (last_bytes,) = disk.read(
            [ByteRange(tracked.path, identity, size - LAST_BYTES, LAST_BYTES)]
        )
        if isinstance(last_bytes, OSError) or len(last_bytes) < LAST_BYTES:
            return
        tracked.offset, tracked.last_bytes = size, last_bytes
        if self._room_to_keep is None:
            self._room_to_keep = min(KEEP_BYTES, self._spool.spare_bytes())
        length = min(size, self._room_to_keep)
        self._room_to_keep -= length
        in_place = InPlace(disk.descriptors, tracked.path, identity, size, last_bytes)
        in_place.plan_copy(self._spool, length)
        self._to_keep.append(in_place)
        tracked.appender.log.in_place = in_place

    def _next_batch(self) -> dict[TrackedFile, ByteRange]:
        """Files take turns, so that a large one doesn't delay the others' new lines."""
        room = self.disk.batch_bytes
        batch = {}
        for tracked in islice(self.behind, FILES_AT_ONCE):
            if room <= 0:
                break
            wanted = max(0, tracked.stat.size - tracked.offset) + (
                READ_AHEAD if self._follow else 0
            )
            length = min(wanted, max(room, READ_AHEAD))
            batch[tracked] = tracked.last_bytes_range(tracked.path, tracked.stat, length)
            room -= length
        return batch

    def _append(self, tracked: TrackedFile, data: bytes, *, is_full: bool) -> None:
        """`data` starts with the bytes read last. If the read was full, there may be more."""
        new = data[len(tracked.last_bytes) :]
        tracked.modified_when_read = tracked.stat.modified
        tracked.appender.log.modified = tracked.stat.time or tracked.appender.log.modified
        if new and (hole := tracked.hole):
            tracked.hole = 0
            if not tracked.offset and not new[:hole].strip(b"\0"):
                tracked.offset, tracked.last_bytes = hole, b"\0"
                self.behind[tracked] = None
                return
        if self._follow and not (is_full or tracked in self._backlog or tracked.appender.dump):
            new = self._before_gap(tracked, new)
        if new:
            tracked.offset += len(new)
            tracked.last_bytes = (tracked.last_bytes + new[-LAST_BYTES:])[-LAST_BYTES:]
            tracked.grew_at = time.monotonic()
            if tracked.appender.is_complete:
                tracked.appender = LogAppender(
                    self._status,
                    self._new_log(tracked.origin, tracked.stat),
                    TextStream(FileState(self._follow)),
                )
                tracked.appender.announcement = f"an earlier {tracked.name} is still being written"
            if not self._feed(tracked, new):
                return
        if not is_full or tracked.offset >= self._backlog.get(tracked, 0):
            self._backlog.pop(tracked, None)
        if self._follow:
            if is_full:
                self.behind[tracked] = None
        elif is_full and tracked.offset < tracked.stat.size:
            # Finish one file before the next: each half-read archive holds a decompressor's memory.
            self.behind = {tracked: None, **self.behind}
        else:
            self.finish(tracked)

    def _before_gap(self, tracked: TrackedFile, new: bytes) -> bytes:
        """Holds back a run of NULs and what follows, for up to GAP_SECONDS."""
        gap, now = new.find(GAP), time.monotonic()
        if gap > 0:
            self.gaps[tracked] = now + GAP_SECONDS
        if gap >= 0 and now < self.gaps.setdefault(tracked, now + GAP_SECONDS):
            return new[:gap]
        self.gaps.pop(tracked, None)
        return new

    def _feed(self, tracked: TrackedFile, data: bytes, *, is_last: bool = False) -> bool:
        try:
            tracked.appender.feed(data, is_last=is_last)
        except BinaryError:
            if tracked.named:
                raise binary_refusal(tracked.name) from None
            self._status.notify(f"skipped {tracked.name}: binary data", warning=not self._follow)
        except ExpansionError as error:
            if tracked.named or len(self._opened) == 1:
                raise TlogError(f"{tracked.name} {error}") from None
            self._status.notify(f"not read to its end: {tracked.name} {error}", warning=True)
            tracked.appender.log.is_partial = True
        else:
            return True
        tracked.appender.complete()
        self.drop(tracked)
        return False

    def drop(self, tracked: TrackedFile) -> None:
        in_place = tracked.appender.log.in_place
        self._forget(tracked, release=in_place is None or in_place.is_copied)
        self.behind.pop(tracked, None)
        self.gaps.pop(tracked, None)
        self._backlog.pop(tracked, None)

    def _forget(self, tracked: TrackedFile, *, release: bool) -> None:
        if self.holds(tracked):
            del self.tracked_files[tracked.stat.identity]
            if release:
                self.disk.release(tracked.stat.identity)
