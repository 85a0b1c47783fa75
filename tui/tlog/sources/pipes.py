"""Standard input and FIFOs. A job may be on the other end, so they are always drained."""

from __future__ import annotations

import fcntl
import os
import select
import stat
import sys
import threading
import time
from contextlib import suppress
from typing import BinaryIO

from tlog.errors import TlogError
from tlog.sources.appender import LogAppender, binary_refusal, display_name
from tlog.sources.files.descriptors import Descriptor
from tlog.sources.formats.detect import is_archive
from tlog.sources.formats.expansion import ExpansionError
from tlog.sources.formats.file_state import BinaryError, FileState
from tlog.sources.formats.text_stream import TextStream
from tlog.sources.spool import Spool, SpooledBytes
from tlog.sources.status import SourceStatus
from tlog.sources.stored_log import StoredLog

READ_BYTES = 1 << 20
ARCHIVE_START_BYTES = 1 << 20  # bzip2 shows nothing before the end of its first block
# A followed pipe's backlog is over at the first pause, or after a while if it never pauses.
PAUSE_MS = 100
BACKLOG_SECONDS = 1.0


class PipeReader:
    def __init__(self, name: str, status: SourceStatus, spool: Spool, *, follow: bool) -> None:
        self._name = name
        self._status = status
        self._follow = follow
        self._file = _take_stdin() if name == "-" else None
        if self._file is None and not os.access(name, os.R_OK):
            raise TlogError(f"{name}: Permission denied")
        log = StoredLog(name, None, SpooledBytes(spool))
        self._appender = LogAppender(status, log, TextStream(FileState(follow)))
        self._spool = spool
        self._start = b""  # the first bytes, in case they turn out to be an archive
        self._archive: SpooledBytes | None = None
        self._is_spooling = True
        self._is_handed_over = False
        self._ended = threading.Event()
        self._appender.post()

    @property
    def has_writer(self) -> bool:
        file = self._file
        if file is None:
            return False
        mode = os.fstat(file.number).st_mode
        is_pipe = stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)
        return is_pipe and not _events(file, 0) & select.POLLHUP

    def start(self) -> None:
        self._status.start(self, self._run)

    def pass_through(self, out: BinaryIO) -> None:
        """Copy the rest of the stream to `out`. Works after the sources are closed, too."""
        self._is_handed_over = True
        self._ended.wait()
        while (file := self._file) and (data := _read(file, None)) != b"":
            if data:
                out.write(data)
                out.flush()
        self._file = None

    def _run(self) -> None:
        try:
            if self._file is None and self._follow:
                self._status.mark_caught_up(self)
            # Opening a FIFO waits for its writer, which is why it happens in this thread.
            self._drain(self._file or Descriptor(os.open(self._name, os.O_RDONLY)))
            self._store(b"", is_last=True)
            self._appender.complete()
        except OSError as error:
            raise TlogError(f"{self._name}: {error.strerror}") from None
        finally:
            self._ended.set()

    def _drain(self, file: Descriptor) -> None:
        if sys.platform == "linux":
            with suppress(OSError):  # room for the job to write while we wait for the GIL
                fcntl.fcntl(file.number, fcntl.F_SETPIPE_SZ, READ_BYTES)
        deadline = time.monotonic() + BACKLOG_SECONDS
        while True:
            has_data = _events(file, PAUSE_MS)
            if self._follow and not self._archive and (not has_data or time.monotonic() > deadline):
                self._status.mark_caught_up(self)
            if self._status.closed.is_set() or self._is_handed_over:
                return
            if has_data and (data := _read(file, 0)) is not None:
                if not data:
                    self._file = None
                    return
                self._store(data)

    def _store(self, data: bytes, *, is_last: bool = False) -> None:
        if not self._is_spooling:
            return
        try:
            self._feed(data, is_last)
            if self._archive and is_last:
                from tlog.sources.archives.unpack import Unpacker

                unpacker = Unpacker(self._name, None, self._status, self._spool)
                unpacker.unpack(self._archive.read, self._archive.size)
        except Exception as error:  # whatever went wrong here must not reach the job
            self._is_spooling = False
            self._status.fail(error)

    def _feed(self, data: bytes, is_last: bool) -> None:
        if self._archive:
            return self._archive.append(data)
        is_early = not self._appender.log.size and len(self._start) < ARCHIVE_START_BYTES
        if is_early:
            self._start += data
        try:
            return self._appender.feed(data, is_last=is_last)
        except ExpansionError as error:
            raise TlogError(f"{display_name(self._name)} {error}") from None
        except BinaryError:
            if not is_early or not is_archive(self._start, self._name, is_named=True):
                raise binary_refusal(self._name) from None
        self._archive = SpooledBytes(self._spool)
        return self._archive.append(self._start)


def _take_stdin() -> Descriptor:
    if os.isatty(0):
        raise TlogError("standard input is a terminal; pipe a log in, or name a file")
    try:
        return Descriptor(os.dup(0))
    except OSError:
        raise TlogError("standard input is closed") from None


def _read(file: Descriptor, timeout_ms: int | None) -> bytes | None:
    try:
        return os.read(file.number, READ_BYTES)
    except BlockingIOError:  # whoever shares the pipe made it non-blocking
        _events(file, timeout_ms)
        return None


def _events(file: Descriptor, timeout_ms: int | None) -> int:
    poller = select.poll()
    poller.register(file.number, select.POLLIN)
    return sum(events for _, events in poller.poll(timeout_ms))
