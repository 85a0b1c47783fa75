"""This machine's files."""

from __future__ import annotations

import errno
import glob
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from stat import S_ISDIR, S_ISREG

from tlog.sources.files.descriptors import Descriptor, Descriptors, Identity
from tlog.sources.files.file_system import (
    ByteRange,
    FoundPaths,
    Revalidation,
    Stat,
    is_glob,
    not_a_file,
)
from tlog.sources.files.skipped import HIDDEN, NO_FILE
from tlog.text import natural_key


class LocalFileSystem:
    host: str | None = None
    poll_seconds = 0.05
    find_seconds = 0.1
    batch_bytes = 2 << 20

    def __init__(self, reads_output: bool = False) -> None:
        self.descriptors = Descriptors()
        self._revalidation = Revalidation()
        # `tlog cat -f . > all.txt` would read its own output until the disk is full.
        output = None if reads_output else _stat(1)
        self._output = output.identity if isinstance(output, Stat) else None

    def name(self, path: str) -> str:
        return path

    def find(self, pattern: str) -> FoundPaths:
        if os.path.isdir(pattern):
            roots = [pattern]
        elif os.path.lexists(pattern) or not is_glob(pattern):
            return FoundPaths([pattern], named=True)
        else:
            roots = match_glob(pattern)
        paths: list[str] = []
        unreadable: list[str] = []
        left_out: list[tuple[str, str]] = []
        visited: set[Identity] = set()
        for root in roots:
            if os.path.isdir(root):
                for _, files in _walk(root, visited, unreadable, left_out):
                    paths += files
            elif os.path.isfile(root):
                paths.append(root)
        return FoundPaths(paths, named=False, unreadable=unreadable, left_out=left_out)

    def stat(self, paths: Sequence[str]) -> list[Stat | OSError]:
        due = set(self._revalidation.take_due(paths))
        stats = []
        for path in paths:
            stat = _stat(path)
            if path in due and isinstance(stat, Stat) and _may_be_nfs(stat):
                with suppress(OSError):
                    file = Descriptor(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
                    stat = _stat(file.number)
            if isinstance(stat, Stat) and stat.identity == self._output:
                stat = FileNotFoundError(errno.ENOENT, "it is also the output")
            stats.append(stat)
        return stats

    def read(self, ranges: Sequence[ByteRange]) -> list[bytes | OSError]:
        return [self._read(wanted) for wanted in ranges]

    def files_in(self, folder: str) -> dict[str, Stat]:
        try:
            paths = [os.path.join(folder, name) for name in os.listdir(folder or ".")]
        except OSError:
            return {}
        return {path: stat for path in paths if isinstance(stat := _stat(path), Stat)}

    def release(self, identity: Identity) -> None:
        self.descriptors.release(identity)

    def _read(self, wanted: ByteRange) -> bytes | OSError:
        try:
            file = self.descriptors.get(wanted.path, wanted.identity)
            return os.pread(file.number, wanted.length, wanted.offset)
        except OSError as error:
            return error.with_traceback(None)


def match_glob(pattern: str) -> list[str]:
    """Like `glob.glob`, whose own `**` would go round a symlink loop."""
    before, stars, after = f"/{pattern}/".partition("/**/")
    if not stars:
        return sorted(glob.glob(pattern), key=natural_key)
    matches: set[str] = set()
    visited: set[Identity] = set()
    for root in glob.glob(before[1:] + "/") if before else [""]:
        for folder, _ in _walk(root, visited, [], []):
            matches.update(match_glob(os.path.join(glob.escape(folder), after[:-1] or "*")))
    return sorted(matches, key=natural_key)


def _stat(file: str | int) -> Stat | OSError:
    try:
        status = os.stat(file)
    except OSError as error:
        return error.with_traceback(None)
    if not S_ISREG(status.st_mode):
        return not_a_file(is_folder=S_ISDIR(status.st_mode))
    return Stat((status.st_dev, status.st_ino), status.st_size, status.st_mtime_ns)


def _may_be_nfs(stat: Stat) -> bool:
    return sys.platform != "linux" or os.major(stat.identity[0]) == 0  # 0: no block device


def _walk(
    root: str, visited: set[Identity], unreadable: list[str], left_out: list[tuple[str, str]]
) -> Iterator[tuple[str, list[str]]]:
    """Each folder with its files, but nothing hidden. Symlinked folders are visited last."""
    folders, linked = [root], list[str]()
    while folders or linked:
        folder = (folders or linked).pop()
        files = []
        try:
            status = os.stat(folder or ".")
            if (status.st_dev, status.st_ino) in visited:
                continue
            visited.add((status.st_dev, status.st_ino))
            prefix = os.path.join(folder, "")
            with os.scandir(folder or ".") as entries:
                for entry in entries:
                    path = prefix + entry.name
                    try:
                        if entry.name[0] == ".":
                            left_out.append((path, HIDDEN))
                        elif entry.is_file():
                            files.append(path)
                        elif entry.is_dir():
                            (linked if entry.is_symlink() else folders).append(path)
                        else:
                            left_out.append((path, NO_FILE))
                    except OSError:  # a symlink to itself
                        continue
        except OSError as error:
            unreadable.append(f"{folder}: {error.strerror}")
        yield folder, files
