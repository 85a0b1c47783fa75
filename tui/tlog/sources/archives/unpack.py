"""Copies an archive's logs and dumps to the spool, and posts them as a folder's would be."""

from __future__ import annotations

import struct
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, takewhile

from tlog.errors import TlogError
from tlog.sources.appender import LogAppender, display_name
from tlog.sources.archives.members import Member, ReadAt, members
from tlog.sources.files.names import FILTERED, filtered_twin, rotations_first
from tlog.sources.files.skipped import BINARY, HIDDEN, NO_FILE, skipped_warning
from tlog.sources.formats.compression import damage_errors
from tlog.sources.formats.detect import is_archive
from tlog.sources.formats.expansion import ExpansionError, ExpansionLimit
from tlog.sources.formats.file_state import BinaryError, FileState
from tlog.sources.formats.text_stream import TextStream
from tlog.sources.spool import Spool, SpooledBytes
from tlog.sources.status import SourceStatus
from tlog.sources.stored_log import StoredLog
from tlog.text import natural_key

MOST_MEMBERS = 50_000
_MANY_MEMBERS = 1000  # from here on it pays to count them before reading on

# Small, so that the limit is checked often even where a member is itself compressed.
_READ_BYTES = 64 << 10
_OFFICE_MEMBER = "[Content_Types].xml"
_DAMAGED = "is cut off or corrupt"
_DAMAGE: tuple[type[Exception], ...] = (
    *damage_errors(),
    *(tarfile.TarError, zipfile.BadZipFile, struct.error),
    *(ValueError, OverflowError, NotImplementedError, RecursionError),
)


class ArchiveError(TlogError):
    """Nothing of this archive is read."""


class Unpacker:
    """Unpacks one archive. `is_copy(path, size)` says whether a member is also read elsewhere."""

    def __init__(
        self,
        name: str,
        host: str | None,
        status: SourceStatus,
        spool: Spool,
        is_copy: Callable[[str, int], bool] = lambda path, size: False,
    ) -> None:
        self._name, self._host = name, host
        self._status, self._spool = status, spool
        self._is_copy = is_copy
        self._logs: dict[str, LogAppender] = {}
        self._skipped: dict[str, str] = {}
        self._damages = 0
        self._members = 0

    def unpack(self, read: ReadAt, size: int) -> None:
        name = display_name(self._name)
        try:
            self._limit = ExpansionLimit(size)
            self._read_archive(read, size, "", skips_hidden=True)
            if not self._logs and HIDDEN in self._skipped.values():  # a hidden folder was packed
                self._skipped, self._limit, self._members = {}, ExpansionLimit(size), 0
                self._read_archive(read, size, "", skips_hidden=False)
        except ExpansionError as error:
            raise ArchiveError(f"{name} {error}") from None
        skipped = skipped_warning(name, self._skipped)
        if not self._logs:
            reason = _DAMAGED if self._damages else "holds no logs"
            raise ArchiveError(f"{name} {reason}{f'; {skipped}' if skipped else ''}")
        twins = set(map(filtered_twin, self._logs))
        for path in rotations_first(sorted(self._logs, key=natural_key)):
            if not (path.endswith(FILTERED) and path in twins):
                self._logs[path].post()
        if self._damages:
            self._status.notify(f"{name} {_DAMAGED}; files may be missing", warning=True)
        if skipped:
            self._status.notify(skipped, warning=True)

    def _read_archive(self, read: ReadAt, size: int, folder: str, *, skips_hidden: bool) -> None:
        try:
            for number, member in enumerate(members(read, size)):
                if self._status.closed.is_set():
                    return
                self._members += 1
                _check_count(self._members)
                if number == _MANY_MEMBERS:
                    _check_headers(read, size)
                if member.path == _OFFICE_MEMBER and not folder:
                    advice = "is an Excel or Word file; save it as CSV or text"
                    raise ArchiveError(f"{display_name(self._name)} {advice}")
                parts = [part for part in member.path.split("/") if part not in ("", ".", "..")]
                hidden = [at for at, part in enumerate(parts) if part.startswith((".", "__MACOSX"))]
                self._limit.add(member.size * member.is_unpacked_anyway)
                if hidden and skips_hidden:
                    self._skipped[folder + "/".join(parts[: hidden[0] + 1])] = HIDDEN
                else:
                    self._read_member(member, folder + "/".join(parts), may_nest=not folder)
        except _DAMAGE:
            self._damages += 1

    def _read_member(self, member: Member, path: str, *, may_nest: bool) -> None:
        if self._is_copy(path, member.size):
            self._skipped[path] = "already unpacked beside it"
            return
        try:
            file = member.open() if member.open else None
        except RuntimeError as error:
            is_locked = "password" in str(error)
            self._skipped[path] = "encrypted" if is_locked else "an unknown kind of compression"
            return
        if file is None:
            self._skipped[path] = NO_FILE
            return
        with file:
            pieces = self._until_damage(iter(lambda: file.read(_READ_BYTES), b""))
            head = next(pieces, b"")
            pieces = chain([head], pieces)
            if not is_archive(head, path, is_named=False):
                self._read_log(member, path, pieces)
            elif may_nest:
                self._limit.add(member.size * (not member.is_unpacked_anyway))
                inner = SpooledBytes(self._spool)
                for piece in pieces:
                    inner.append(piece)
                self._read_archive(inner.read, inner.size, f"{path}/", skips_hidden=True)
            else:
                self._skipped[path] = "an archive too deep inside others"

    def _read_log(self, member: Member, path: str, pieces: Iterator[bytes]) -> None:
        log = StoredLog(f"{self._name}/{path}", self._host, SpooledBytes(self._spool))
        log.modified = member.modified
        appender = LogAppender(self._status, log, TextStream(FileState(limit=self._limit)))
        appender.is_withheld = True
        self._logs[path], damages_before = appender, self._damages
        uncounted = member.size * (not member.is_unpacked_anyway)  # binary members never count
        try:
            for piece in chain(filter(None, pieces), [b""]):
                appender.feed(piece, is_last=not piece)
                self._limit.add(uncounted, piece.count(b"\n"))
                uncounted = 0
            log.is_partial = log.is_partial or self._damages > damages_before
            appender.complete()
        except BinaryError:
            del self._logs[path]
            self._skipped[path] = BINARY

    def _until_damage(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        try:
            yield from takewhile(lambda _: not self._status.closed.is_set(), pieces)
        except _DAMAGE:
            self._damages += 1


def _check_count(count: int) -> None:
    if count > MOST_MEMBERS:
        raise ExpansionError(f"has more than {MOST_MEMBERS:,} files; unpack its logs yourself")


def _check_headers(read: ReadAt, size: int) -> None:
    """Refuses an archive that is past a limit, without storing its members."""
    limit = ExpansionLimit(size)
    with suppress(*_DAMAGE):
        for count, member in enumerate(members(read, size), 1):
            limit.add(member.size * member.is_unpacked_anyway)
            _check_count(count)
