"""Polls one disk's files. Polling is all that works on NFS and Lustre."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence

from tlog.sources.files.copier import FileCopier
from tlog.sources.files.discovery import PatternFiles, find_all
from tlog.sources.follow.changes import ChangeDetector
from tlog.sources.status import SourceStatus

# Each round looks at the files that changed last, and at a slice of the others in turn.
RECENT_FILES = 16
SMALLEST_SLICE = 48
LARGEST_SLICE = 2048
# A round of many files earns a longer rest, up to double.
REST_PER_FILE = 1 / (RECENT_FILES + SMALLEST_SLICE)
# Folders and globs are searched less often as they grow.
FIND_SECONDS_PER_FILE = 0.002
FIND_SHARE_OF_CPU = 0.004


class Follower:
    def __init__(
        self, copier: FileCopier, status: SourceStatus, discovered: Sequence[PatternFiles]
    ) -> None:
        self._copier = copier
        self._status = status
        self._changes = ChangeDetector(copier, status, discovered)
        self._patterns = [listing.pattern for listing in discovered if not listing.found.named]
        named = [one for one in discovered if one.found.named and not one.is_other_half]
        self._missing_names = [one.pattern for one in named if not self._exists(one)]
        self._schedule = PollSchedule(self._changes.watched)
        by_age = sorted(copier.tracked_files.values(), key=lambda tracked: tracked.stat.modified)
        self._schedule.favour(tracked.path for tracked in by_age)
        files = sum(len(listing.files) for listing in discovered)
        self._look_at = 0.0
        self._find_at = time.monotonic() + files * FIND_SECONDS_PER_FILE

    def run(self, producer: object) -> None:
        copier, closed = self._copier, self._status.closed
        copier.archives.unpack_all()
        while not closed.is_set():
            if time.monotonic() >= self._find_at:
                self._find()
            if time.monotonic() >= self._look_at:
                self._look()
            if copier.behind:
                for tracked, error in copier.copy_some():
                    self._changes.read_failed(tracked, error)
            if copier.is_caught_up:
                self._status.mark_caught_up(producer)
            if not copier.keep_some() and not copier.behind:
                closed.wait(max(0, self._look_at - time.monotonic()))

    def _look(self) -> None:
        started = time.monotonic()
        paths = self._schedule.next_round()
        self._schedule.report(self._changes.look(paths))
        self._changes.end_departed()
        self._copier.behind.update(dict.fromkeys(self._copier.gaps))
        now = time.monotonic()
        rest = self._copier.disk.poll_seconds * (1 + min(1, len(paths) * REST_PER_FILE))
        rest *= self._slowdown()
        # A slow file server gets as long a rest as it took to answer.
        self._look_at = now + max(rest, min(now - started, 1.0))

    def _find(self) -> None:
        disk, started = self._copier.disk, time.thread_time()
        for pattern in list(self._missing_names):  # a name that did not exist may turn out a folder
            if not disk.find(pattern).named:
                self._missing_names.remove(pattern)
                self._patterns.append(pattern)
                self._changes.treat_as_folder(pattern)
            elif self._changes.has_opened(pattern):
                self._missing_names.remove(pattern)
        listings = find_all(disk, self._patterns, follow=True)
        paths = dict.fromkeys(path for found in listings for path in found.paths)
        cost = time.thread_time() - started
        self._schedule.favour(self._changes.relist(paths))
        soonest = disk.find_seconds * self._slowdown()
        rest = max(soonest, len(paths) * FIND_SECONDS_PER_FILE, cost / FIND_SHARE_OF_CPU)
        self._find_at = time.monotonic() + rest

    def _slowdown(self) -> float:
        return self._status.watching.slowdown if self._status.watching else 1

    @staticmethod
    def _exists(listing: PatternFiles) -> bool:
        return not isinstance(listing.files[listing.pattern], OSError)


class PollSchedule:
    """Chooses the files to look at, so that an idle round costs the same for any number."""

    def __init__(self, all_paths: Callable[[], list[str]]) -> None:
        self._all_paths = all_paths
        self._recent: dict[str, None] = {}
        self._waiting: deque[str] = deque()
        self._slice = SMALLEST_SLICE

    def next_round(self) -> list[str]:
        if not self._waiting:
            paths = self._all_paths()
            self._recent = dict.fromkeys(filter(set(paths).__contains__, self._recent))
            self._waiting.extend(path for path in paths if path not in self._recent)
        turns = [self._waiting.popleft() for _ in range(min(self._slice, len(self._waiting)))]
        return list(dict.fromkeys([*self._recent, *turns]))

    def report(self, changed: Sequence[str]) -> None:
        # Ranks write together: when a quiet file changes, others probably have as well.
        if any(path not in self._recent for path in changed):
            self._slice = min(self._slice * 4, LARGEST_SLICE)
        else:
            self._slice = max(self._slice * 3 // 4, SMALLEST_SLICE)
        self.favour(changed)

    def favour(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._recent.pop(path, None)
            self._recent[path] = None
        if len(self._recent) > RECENT_FILES:
            self._recent = dict.fromkeys(list(self._recent)[-RECENT_FILES:])
