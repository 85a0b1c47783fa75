"""Appends to a log whose bytes are kept in the spool."""

from __future__ import annotations

from tlog.errors import TlogError
from tlog.sources.formats.text_stream import TextStream
from tlog.sources.log import AttachmentKind
from tlog.sources.status import SourceStatus
from tlog.sources.stored_log import StoredLog
from tlog.sources.watching import without_own_lines


def display_name(name: str) -> str:
    return "standard input" if name == "-" else name


def binary_refusal(name: str) -> TlogError:
    if "_trace_rank_" in name:
        why = "a dump holds only plain values, and a pickle that names a class is never loaded"
        return TlogError(f"{name} is not a flight-recorder dump: {why}")
    return TlogError(f"{display_name(name)} is binary data, not a log")


class LogAppender:
    """Turns bytes into text, stores it and posts the log's new size."""

    def __init__(
        self,
        status: SourceStatus,
        log: StoredLog,
        stream: TextStream | None = None,
        dump: AttachmentKind | None = None,
    ) -> None:
        self.log = log
        self.dump = dump
        self.is_posted = False
        self.is_complete = False
        self.is_withheld = False  # if so, it is published only by a call of `post`
        self.announcement: str | None = None  # a notice to give when the log is first published
        self._status = status
        self._stream = stream
        self._remarks_told = 0
        self._own_lines = b""

    @property
    def is_verbatim(self) -> bool:
        return self._stream is None or self._stream.is_plain

    def post(self) -> None:
        """Publish the log and its size. Unless it is withheld, each piece of text does this."""
        if self.announcement and not self.is_posted:
            self._status.notify(self.announcement)
        self.is_posted = True
        self._tell_remarks()
        if self.dump:
            self._status.attach(self.log, self.log.size, self.dump)
        else:
            self._status.post(self.log, self.log.size, complete=self.is_complete)

    def feed(self, data: bytes, *, is_last: bool = False) -> None:
        pieces = self._stream.feed(data, is_last=is_last) if self._stream else [data]
        for piece in pieces:
            if self._status.watching and not self.dump:
                piece, self._own_lines = without_own_lines(self._own_lines + piece)
            if not piece:
                continue
            if self._status.closed.is_set():
                return
            if self._stream:
                self.dump = self._stream.state.dump
            self.log.spooled.append(piece)
            if not self.is_withheld:
                self.post()
        if not self.is_withheld:
            self._tell_remarks()

    def complete(self) -> None:
        self.is_complete = True
        if self.is_posted:
            self.post()

    def _tell_remarks(self) -> None:
        if not self._stream:
            return
        self.log.is_partial |= self._stream.state.is_partial
        remarks = list(self._stream.state.remarks.items())
        for text, warning in remarks[self._remarks_told :]:
            self._status.notify(f"{display_name(self.log.name)} {text}", warning=warning)
        self._remarks_told = len(remarks)
