"""Finds the files of each pattern, what they hold, and where reading should start."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tlog.sources.files.file_system import ByteRange, FileSystem, FoundPaths, Stat, is_glob
from tlog.sources.files.halves import has_job_id, other_halves, stdout_half
from tlog.sources.files.names import FILTERED, filtered_twin, rotations_first
from tlog.sources.formats.content import Content
from tlog.sources.formats.detect import HEAD_BYTES, classify, dump_kind, is_archive
from tlog.sources.formats.exports.sniff import LONGEST_HEAD
from tlog.sources.log import AttachmentKind
from tlog.text import natural_key

LAST_BYTES = 1024
# Following a remote pattern starts with this much of each file, and of all of them together.
REMOTE_BACKLOG_EACH = 8 << 20
REMOTE_BACKLOG_ALL = 32 << 20
REMOTE_BACKLOG_LEAST = 256 << 10
LINE_SEARCH_BYTES = (512, 32 << 10)  # most lines are short, and there may be a thousand files
SNIFFS_AT_ONCE = 256
# Without a job's id in its name, an other half that is this much older is an earlier job's.
STALE_HALF_SECONDS = 24 * 3600

BY_LINE = (Content.PLAIN, Content.WRAPPED)
_IN_ATTEMPT = re.compile(r"attempt_\d+/[^/]+$")


@dataclass
class SniffedFile:
    path: str
    stat: Stat
    content: Content
    dump: AttachmentKind | None = None
    start: int = 0
    last_bytes: bytes = b""  # the bytes just before `start`


@dataclass
class PatternFiles:
    pattern: str
    found: FoundPaths
    files: dict[str, SniffedFile | OSError]
    is_other_half: bool = False  # the user didn't name it, so it need not exist
    is_stale: bool = False  # an other half that an earlier job left


def discover(
    disk: FileSystem, patterns: Sequence[str], *, follow: bool, both_halves: bool = False
) -> list[PatternFiles]:
    listings = find_all(disk, patterns, follow=follow)
    halves = _find_other_halves(disk, patterns, listings, follow=follow) if both_halves else []
    everything = [*listings, *(half.found for half in halves)]
    files = dict(sniff_paths(disk, (p for found in everything for p in found.paths), follow=follow))
    if follow and disk.host:
        _skip_to_recent(disk, [file for file in files.values() if isinstance(file, SniffedFile)])
    discovered = []
    for pattern, found in zip(patterns, listings, strict=True):
        ordered = rotations_first(sorted(found.paths, key=natural_key))
        if ordered or not found.named:
            discovered.append(PatternFiles(pattern, found, {path: files[path] for path in ordered}))
    by_pattern = {one.pattern: one for one in discovered}  # a shell's `a.log*` is many patterns
    for half in halves:
        half.files = {path: files[path] for path in half.found.paths}
    return _with_halves([by_pattern[pattern] for pattern in rotations_first(by_pattern)], halves)


def _find_other_halves(
    disk: FileSystem, patterns: Sequence[str], listings: Sequence[FoundPaths], *, follow: bool
) -> list[PatternFiles]:
    """The `.err` beside each `.out` that was named, and so on. A folder holds both already."""
    listed = {path for found in listings for path in found.paths}
    pairs = {
        half: path
        for pattern, found in zip(patterns, listings, strict=True)
        if found.named or is_glob(pattern)
        for path in found.paths
        for half in other_halves(path)
        if half not in listed
    }
    both = [*pairs, *pairs.values()]
    stats = dict(zip(both, disk.stat(both), strict=True))
    halves = []
    for half, path in pairs.items():
        stat = stats[half]
        if follow or (isinstance(stat, Stat) and stat.size):
            is_stale = not has_job_id(path) and _age(stat, stats[path]) > STALE_HALF_SECONDS
            halves.append(PatternFiles(half, FoundPaths([half], named=True), {}, True, is_stale))
    for pattern, found in zip(patterns, listings, strict=True):
        if follow and is_glob(pattern) and not found.named:  # for the files that are yet to come
            nothing_yet = FoundPaths([], named=False)
            halves += [PatternFiles(glob, nothing_yet, {}, True) for glob in other_halves(pattern)]
    return halves


def _age(older: Stat | OSError, newer: Stat | OSError) -> float:
    if isinstance(older, Stat) and isinstance(newer, Stat) and older.size and older.time:
        return (newer.time or 0) - older.time
    return 0


def _with_halves(named: list[PatternFiles], halves: list[PatternFiles]) -> list[PatternFiles]:
    """Stdout comes first, so that lines without stamps have one order whichever half is named."""
    first = [half for half in halves if stdout_half(half.pattern) == half.pattern]
    return [*first, *named, *(half for half in halves if stdout_half(half.pattern) != half.pattern)]


def find_all(disk: FileSystem, patterns: Sequence[str], *, follow: bool) -> list[FoundPaths]:
    """A listing for each pattern, without torchrun's second copies of the ranks' lines."""
    listings = [disk.find(pattern) for pattern in patterns]
    filtered = {path for one in listings for path in one.paths if path.endswith(FILTERED)}
    if not filtered:
        return listings
    originals = {filtered_twin(path) for one in listings for path in one.paths}
    for pattern, found in zip(patterns, listings, strict=True):
        # In a live job, the ranks' own files may be yet to come.
        is_early = follow and "filtered" not in os.path.basename(pattern)
        found.paths[:] = [
            path
            for path in found.paths
            if path not in filtered
            or not (path in originals or (is_early and _IN_ATTEMPT.search(path)))
        ]
    return listings


def sniff_paths(
    disk: FileSystem, paths: Iterable[str], *, follow: bool
) -> Iterator[tuple[str, SniffedFile | OSError]]:
    distinct = list(dict.fromkeys(paths))
    for first in range(0, len(distinct), SNIFFS_AT_ONCE):
        some = distinct[first : first + SNIFFS_AT_ONCE]
        yield from sniff(disk, dict(zip(some, disk.stat(some), strict=True)), follow=follow).items()


def sniff(
    disk: FileSystem, stats: Mapping[str, Stat | OSError], *, follow: bool, length: int = HEAD_BYTES
) -> dict[str, SniffedFile | OSError]:
    """What each file holds, judged by its first `length` bytes."""
    ranges = [ByteRange(p, s.identity, 0, length) for p, s in stats.items() if isinstance(s, Stat)]
    heads = iter(disk.read(ranges))
    files: dict[str, SniffedFile | OSError] = {}
    unsure = {}  # a longer look saves most of these from being copied
    for path, stat in stats.items():
        if isinstance(stat, OSError):
            files[path] = stat
        elif isinstance(head := next(heads), OSError):
            files[path] = head
        else:
            content = classify(head, is_all=not follow and stat.size <= len(head), is_live=follow)
            if content is Content.ENCODED and is_archive(head, path, is_named=False):
                content = Content.ARCHIVE
            if content is Content.UNKNOWN_ORDER and len(head) == length < LONGEST_HEAD:
                unsure[path] = stat
            files[path] = SniffedFile(path, stat, content, dump_kind(head))
    return files | sniff(disk, unsure, follow=follow, length=LONGEST_HEAD) if unsure else files


def _skip_to_recent(disk: FileSystem, files: list[SniffedFile]) -> None:
    """Set each large file to be read from the start of a line near its end."""
    files = [file for file in files if file.content in BY_LINE]
    share = REMOTE_BACKLOG_ALL // max(1, sum(f.stat.size > REMOTE_BACKLOG_LEAST for f in files))
    backlog = max(REMOTE_BACKLOG_LEAST, min(REMOTE_BACKLOG_EACH, share))
    large = [file for file in files if file.stat.size > backlog]
    for length in LINE_SEARCH_BYTES:
        ranges = [ByteRange(f.path, f.stat.identity, f.stat.size - backlog, length) for f in large]
        for file, wanted, data in zip(large, ranges, disk.read(ranges), strict=True):
            if isinstance(data, bytes):
                cut = data.find(b"\n") + 1 or data.find(b"\r") + 1 or len(data)
                file.start, file.last_bytes = wanted.offset + cut, data[:cut][-LAST_BYTES:]
        large = [file for file in large if not file.last_bytes.endswith(b"\n")]
