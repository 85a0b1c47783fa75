"""Turns a file's bytes into log text: decompresses, recodes to UTF-8, and unwraps an export.

Bytes are handed in piece by piece, but the decompressors read from a file, so they get a thread.
"""

from __future__ import annotations

import codecs
import io
import threading
from collections.abc import Iterator
from queue import Queue
from typing import IO, Any, cast

from tlog.sources.formats.compression import compression, decompressed
from tlog.sources.formats.content import Content
from tlog.sources.formats.detect import content_of, dump_kind, is_enough, peek, wide_encoding
from tlog.sources.formats.file_state import BinaryError, FileState

_PIECE_BYTES = 256 << 10
_HEADER_FIELD_BYTES = 16  # gzip takes a short read of one for a broken file


class TextStream:
    """Plain text passes straight through. May raise BinaryError or ExpansionError."""

    def __init__(self, state: FileState) -> None:
        self.state = state
        self.is_plain = False
        self._head = b""
        self._thread: _ConvertingThread | None = None

    def feed(self, data: bytes, *, is_last: bool = False) -> Iterator[bytes]:
        self.state.bytes_read += len(data)
        if not self.is_plain and not self._thread:
            self._head = data = self._head + data
            if not is_last and not is_enough(data):
                return
            content = content_of(data, is_live=self.state.is_live)
            if content in (Content.BINARY, Content.ARCHIVE):
                raise BinaryError
            self.state.dump = dump_kind(data)
            self.is_plain, self._head = content.is_verbatim, b""
            self._thread = None if self.is_plain else _ConvertingThread(data, self.state)
        if data:
            yield from self._thread.feed(data) if self._thread else [data]
        if is_last and self._thread:
            yield from self._thread.feed(b"")

    def __del__(self) -> None:
        if self._thread:
            self._thread.abandon()


def _to_text(file: IO[bytes], head: bytes, state: FileState) -> Iterator[bytes]:
    """`head` is what the file starts with. Pieces come as soon as the file gives their bytes."""
    kind = compression(head)
    pieces = decompressed(file, kind, state) if kind else iter(lambda: file.read(1 << 18), b"")
    head, pieces = peek(pieces)
    content = content_of(head, is_live=state.is_live)
    if content in (Content.BINARY, Content.ARCHIVE) or compression(head):
        raise BinaryError
    if content is Content.ENCODED and (encoding := wide_encoding(head)):
        head, pieces = peek(map(str.encode, codecs.iterdecode(pieces, encoding, "replace")))
        content = content_of(head, is_live=state.is_live)
    state.dump = dump_kind(head)
    if content.is_verbatim:
        yield from pieces
    else:
        from tlog.sources.formats.exports.unwrap import unwrap

        yield from unwrap(pieces, state)


class _ConvertingThread(io.RawIOBase):
    """A thread that runs `_to_text`, and the file that it reads. It works only during `feed`."""

    def __init__(self, head: bytes, state: FileState) -> None:
        self._state = state
        self._input: Queue[bytes] = Queue()
        # Text, then None to ask for more input, or StopIteration or an error to end.
        self._output: Queue[bytes | Exception | None] = Queue(2)
        self._unread, self._text = memoryview(b""), bytearray()
        self._has_input_ended = self._has_ended = False
        threading.Thread(target=self._run, args=(head,), daemon=True).start()
        self._output.get()

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Yields all the text that these bytes complete. Empty `data` marks the end."""
        if self._has_ended:
            return
        self._input.put(data)
        while isinstance(item := self._output.get(), bytes):
            yield item
        self._has_ended = item is not None
        if item and not isinstance(item, StopIteration):
            raise item

    def abandon(self) -> None:
        self._output.maxsize = 0
        self._input.put(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        least = len(buffer) if len(buffer) <= _HEADER_FIELD_BYTES else 1
        while len(self._unread) < least and not self._has_input_ended:
            self._hand_over(None)
            data = self._input.get()
            self._unread, self._has_input_ended = memoryview(bytes(self._unread) + data), not data
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size

    def _run(self, head: bytes) -> None:
        try:
            for piece in _to_text(cast(IO[bytes], self), head, self._state):
                self._text += piece
                if len(self._text) >= _PIECE_BYTES:
                    self._hand_over()
            self._hand_over(StopIteration())
        except Exception as error:
            self._hand_over(error)

    def _hand_over(self, *then: Exception | None) -> None:
        if self._text:
            self._output.put(bytes(self._text))
            self._text.clear()
        for item in then:
            self._output.put(item)
