"""The few things that reading and following ask of a file system, here or over ssh.

Calls take batches, because each costs a round trip over ssh.
"""

from __future__ import annotations

import errno
import re
import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from tlog.sources.files.descriptors import Identity

# NFS answers `stat` from a cache for up to a minute, but asks the server on every `open`.
REVALIDATE_SECONDS = 1.0

_WILDCARD = re.compile(r"[*?[]")


class Stat(NamedTuple):
    identity: Identity
    size: int
    modified: int  # nanoseconds since 1970; 0 where a host can't tell

    @property
    def time(self) -> float | None:
        return self.modified / 1e9 if self.modified > 0 else None


class ByteRange(NamedTuple):
    """Bytes of one particular file, last seen at `path`."""

    path: str
    identity: Identity
    offset: int
    length: int


class FoundPaths(NamedTuple):
    """What a file name, folder or glob stands for right now."""

    paths: list[str]
    named: bool  # the pattern is the name of this one file, which may not exist
    unreadable: Sequence[str] = ()  # a sentence for each folder that could not be listed
    left_out: Sequence[tuple[str, str]] = ()  # paths that are hidden or no files, and which


class FileSystem(Protocol):
    host: str | None
    poll_seconds: float
    find_seconds: float
    batch_bytes: int

    def name(self, path: str) -> str:
        """As the user would write it."""

    def find(self, pattern: str) -> FoundPaths: ...

    def stat(self, paths: Sequence[str]) -> list[Stat | OSError]:
        """An error for anything but a regular file."""

    def read(self, ranges: Sequence[ByteRange]) -> list[bytes | OSError]:
        """FileNotFoundError for a path that is gone, or that now leads to another file."""

    def files_in(self, folder: str) -> dict[str, Stat]:
        """The files directly inside, to learn where one was rotated to."""

    def release(self, identity: Identity) -> None:
        """This file won't be read again."""


class Revalidation:
    """Says when a followed file is due to be opened, to get past NFS's cache."""

    def __init__(self) -> None:
        self._done_at: dict[str, float] = {}

    def take_due(self, paths: Sequence[str]) -> list[str]:
        now, done_at = time.monotonic(), self._done_at
        due = [path for path in paths if now - done_at.setdefault(path, now) > REVALIDATE_SECONDS]
        done_at.update(dict.fromkeys(due, now))
        return due


def not_a_file(*, is_folder: bool) -> OSError:
    return OSError(errno.EISDIR if is_folder else errno.EINVAL, "not a regular file")


def is_glob(pattern: str) -> bool:
    return _WILDCARD.search(pattern) is not None
