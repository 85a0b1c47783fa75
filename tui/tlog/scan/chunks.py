"""Cut a log into chunks of whole lines."""

from __future__ import annotations

from tlog.sources import LogExtent

MAX_RECORD = 2 << 20  # a longer line becomes several records
_PEEK = 4096


def read_chunk(extent: LogExtent, offset: int, size: int = MAX_RECORD) -> bytes:
    """About `size` bytes. Empty if only an unfinished line is left.

    A long line is cut at the same places whatever the size, and however the file grew.
    """
    left = extent.size - offset
    length = min(size, left, MAX_RECORD)
    while True:
        data = extent.log.read(offset, length)
        if extent.complete and (len(data) < length or length == left < MAX_RECORD):
            return data
        if end := data.rfind(b"\n") + 1:
            return data[:end]
        if length == min(left, MAX_RECORD):
            return data[: _place_to_cut(data)] if len(data) == MAX_RECORD else b""
        length = min(4 * length, left, MAX_RECORD)


def chunk_length(extent: LogExtent, offset: int, size: int) -> int:
    """That of `read_chunk`, which a look at the chunk's end nearly always shows."""
    left = extent.size - offset
    length = min(size, left, MAX_RECORD)
    if extent.complete and length == left < MAX_RECORD:
        return length
    start = max(length - _PEEK, 0)
    end = extent.log.read(offset + start, length - start).rfind(b"\n") + 1
    return start + end if end else len(read_chunk(extent, offset, size))


def _place_to_cut(data: bytes) -> int:
    """Between two states of a progress bar, or at least between two characters."""
    if (redraw := data.rfind(b"\r", len(data) // 2, -1)) > 0:
        return redraw
    return next((at for at in range(len(data) - 1, len(data) - 5, -1) if data[at] >> 6 != 2), -1)
