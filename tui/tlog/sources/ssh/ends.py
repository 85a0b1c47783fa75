"""Copies the ends of a host's files before the rest, for a first verdict."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from tlog.sources.files.discovery import BY_LINE
from tlog.sources.files.tracked_file import TrackedFile
from tlog.sources.formats.content import Content
from tlog.sources.formats.file_state import BinaryError, FileState
from tlog.sources.formats.text_stream import TextStream
from tlog.sources.log import END_BYTES, SHORTEST_END, Log, LogExtent
from tlog.sources.spool import Spool, SpooledBytes
from tlog.sources.ssh.file_system import RemoteFileSystem

# The ends are sent twice, so they are kept to a small part of the whole.
_LARGEST_SHARE = 1 / 8


def copy_ends(
    disk: RemoteFileSystem, files: Sequence[TrackedFile], spool: Spool, hosts: int
) -> dict[Log, LogExtent]:
    """Empty if the files are small. A file that must be read from its start gets no bytes."""
    by_line = [file for file in files if file.content in BY_LINE]
    room, bulk = END_BYTES // hosts, sum(file.stat.size - file.offset for file in files)
    if not by_line or bulk <= max(room, 2 * SHORTEST_END * len(by_line)):
        return {}
    length = max(min(room, int(bulk * _LARGEST_SHARE)) // len(by_line), SHORTEST_END)
    ends = disk.ends({file.path: file.stat for file in by_line}, length)
    copies: dict[Log, LogExtent] = {}
    for file in files:
        text = ends.get(file.path, b"")
        text = text.partition(b"\n")[2] if len(text) == length else text
        skipped = max(file.stat.size - len(text), 0)
        end = replace(file.appender.log, spooled=SpooledBytes(spool), skipped=skipped)
        end.spooled.append(_unwrapped(text) if file.content is Content.WRAPPED else text)
        copies[file.appender.log] = LogExtent(end, end.size, complete=True)
    return copies


def _unwrapped(records: bytes) -> bytes:
    with suppress(BinaryError):
        return b"".join(TextStream(FileState(False)).feed(records, is_last=True))
    return b""
