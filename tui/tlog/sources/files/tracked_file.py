"""How far one file has been read, even if it is renamed or deleted."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from tlog.sources.appender import LogAppender
from tlog.sources.files.descriptors import still_holds
from tlog.sources.files.file_system import ByteRange, Stat
from tlog.sources.formats.content import Content


@dataclass(eq=False)
class TrackedFile:
    origin: str  # the path that its log is named for
    path: str  # where it was last seen
    stat: Stat
    content: Content
    appender: LogAppender
    named: bool
    offset: int
    last_bytes: bytes  # the bytes just before `offset`: if they change, the file was rewritten
    modified_when_read: int = 0
    hole: int = 0  # the size before truncation, where a writer without O_APPEND carries on
    is_lost: bool = False  # no known path leads to it
    is_held_open: bool = False  # lost, but still readable
    grew_at: float = field(default_factory=time.monotonic)
    seen_at: float = field(default_factory=time.monotonic)

    @property
    def name(self) -> str:
        return self.appender.log.name

    def last_bytes_range(self, path: str, stat: Stat, more: int = 0) -> ByteRange:
        return ByteRange(
            path, stat.identity, self.offset - len(self.last_bytes), len(self.last_bytes) + more
        )

    def is_continued_in(self, data: bytes | OSError | None) -> bool:
        return isinstance(data, bytes) and still_holds(data, self.last_bytes)
