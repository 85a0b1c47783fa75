"""Works out what became of followed files: grown, truncated, rotated, replaced, deleted or new.

There is one way to deal with all of it. A tracked file that no longer holds what was read from it
is *lost*. The folder is then listed, and each file that isn't tracked is one of three things:
a lost file's text under another name, a copy of text that has been read, or something new.
Nothing is final: if files move meanwhile, the folder is simply listed again.
"""

from __future__ import annotations

import time
from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from itertools import dropwhile
from os.path import dirname
from typing import NamedTuple

from tlog.sources.files.copier import FileCopier
from tlog.sources.files.discovery import LAST_BYTES, PatternFiles, SniffedFile, sniff
from tlog.sources.files.file_system import Stat
from tlog.sources.files.names import ARCHIVE, PACKED, rotated_from
from tlog.sources.files.tracked_file import TrackedFile
from tlog.sources.follow.rotation import continues, is_start_of, oldest_first, was_read
from tlog.sources.formats.content import Content
from tlog.sources.status import SourceStatus
from tlog.text import natural_key

# A writer goes on with a rotated or deleted file until it notices, so its log ends only after
# this much quiet. A deleted file is let go later still, which frees its space.
LINGER_SECONDS = 1.0
FORGET_SECONDS = 60.0
# If a file went unwatched for this long before it vanished, we say that lines may be missing.
BLIND_SECONDS = 1.0
GENERATIONS_REMEMBERED = 8
LISTING_TRIES = 4

_NO_TEXT = (Content.BINARY, Content.ARCHIVE)
_GONE = (FileNotFoundError, NotADirectoryError)


class _Departure(NamedTuple):
    path: str
    by_truncation: bool


class ChangeDetector:
    def __init__(
        self, copier: FileCopier, status: SourceStatus, discovered: Sequence[PatternFiles]
    ) -> None:
        self._copier = copier
        self._disk = copier.disk
        self._status = status
        self._named = {listing.pattern for listing in discovered if listing.found.named}
        self._listed = {path for listing in discovered for path in listing.files}
        self._at: dict[str, TrackedFile] = {}  # by the path where each is now
        self._generations: dict[str, deque[TrackedFile]] = {}  # by origin
        self._to_list: set[str] = set()  # folders
        self._departures: dict[TrackedFile, _Departure] = {}  # that the user has yet to hear of
        self._truncated_at: dict[str, int] = {}
        self._leaving: dict[TrackedFile, None] = {}  # those that are no longer at their origin
        self._passed_over: set[Stat] = set()  # binary files, copies and second names
        self._told: set[str] = set()  # notices that are given only once
        self._deleted: set[str] = set()  # names of logs
        for tracked in copier.tracked_files.values():
            self._add(tracked)
        for listing in discovered:
            for path, file in listing.files.items():
                if isinstance(file, OSError):
                    self._told.add(f"skipped {self._disk.name(path)}: {file.strerror}")
                elif file.content in _NO_TEXT or listing.is_stale:
                    self._passed_over.add(file.stat)

    def watched(self) -> list[str]:
        return [*self._at, *(path for path in self._named if path not in self._at)]

    def has_opened(self, path: str) -> bool:
        return path in self._generations

    def treat_as_folder(self, path: str) -> None:
        self._named.discard(path)
        self._status.clear_trouble(self._disk.name(path))

    def relist(self, paths: Collection[str]) -> list[str]:
        """Take a new listing of the folders and globs. Returns the paths that changed."""
        self._listed = self._named.union(paths)
        return self.look([path for path in paths if path not in self._at])

    def look(self, paths: Sequence[str]) -> list[str]:
        """Returns the paths that changed."""
        changed: list[str] = []
        arrivals: dict[str, Stat] = {}
        stats = self._disk.stat(paths)
        now = time.monotonic()
        for path, stat in zip(paths, stats, strict=True):
            tracked = self._at.get(path)
            if isinstance(stat, OSError) and not isinstance(stat, _GONE):
                if tracked or (path in self._named and not isinstance(stat, IsADirectoryError)):
                    self._status.set_trouble(self._disk.name(path), str(stat.strerror))
                continue
            self._status.clear_trouble(self._disk.name(path))
            if tracked and isinstance(stat, Stat) and stat.identity == tracked.stat.identity:
                if stat != tracked.stat and self._copier.holds(tracked):
                    self._copier.behind[tracked] = None
                    changed.append(path)
                    if not tracked.offset and tracked.appender.log.generation:
                        self._to_list.add(dirname(path))  # no bytes of it could show a rotation
                if stat.size >= tracked.stat.size:
                    tracked.seen_at = now
                tracked.stat = stat
                continue
            if tracked:
                self._to_list.add(dirname(path))
            if isinstance(stat, Stat) and stat not in self._passed_over:
                arrivals[path] = stat
        if arrivals or self._to_list:
            self._identify_files(arrivals)
        return changed + [path for path in arrivals if path in self._at]

    def read_failed(self, tracked: TrackedFile, error: OSError | None) -> None:
        """`error` is None if the file no longer holds what was read from it."""
        if tracked.is_lost:
            tracked.is_held_open = False
            self._copier.gaps.pop(tracked, None)
        elif error is None:
            self._lose(tracked, by_truncation=True)
            self._identify_files({})
        else:
            self._disk.release(tracked.stat.identity)
            self.look([tracked.path])
            if not tracked.is_lost:
                tracked.stat = tracked.stat._replace(modified=-1)  # so the next look tries again
                if not isinstance(error, _GONE):
                    self._status.set_trouble(self._disk.name(tracked.path), str(error.strerror))

    def end_departed(self) -> None:
        """End the logs of rotated and deleted files once their writers have moved on."""
        now = time.monotonic()
        for tracked in [each for each in self._leaving if dirname(each.path) not in self._to_list]:
            quiet = 0.0 if tracked in self._copier.behind else now - tracked.grew_at
            successor, is_behind = self._at.get(tracked.origin), tracked.offset < tracked.stat.size
            if not self._copier.holds(tracked) or successor is tracked:
                del self._leaving[tracked]
            elif tracked.is_lost and quiet > FORGET_SECONDS:
                self._copier.finish(tracked)
            elif tracked.is_lost:
                if quiet > LINGER_SECONDS:
                    self._copier.complete(tracked)
                if tracked.is_held_open:
                    self._copier.behind[tracked] = None
            elif quiet > LINGER_SECONDS and successor and successor.offset and not is_behind:
                self._copier.complete(tracked)

    def _identify_files(self, arrivals: dict[str, Stat]) -> None:
        for path, stat in arrivals.items():
            if reader := self._copier.tracked_files.get(stat.identity):
                self._to_list.add(dirname(reader.path))
            if any(map(self.has_opened, (path, *rotated_from(path)))):
                self._to_list.add(dirname(path))
        folders, self._to_list = self._to_list, set()
        files = {path: stat for path, stat in arrivals.items() if dirname(path) not in folders}
        files |= self._list(folders)
        for path, tracked in list(self._at.items()):
            if dirname(path) in folders and _identity(files.get(path)) != tracked.stat.identity:
                self._lose(tracked)
        try:
            unknown = [path for path in files if path not in self._at]
            unknown = [path for path in unknown if not self._is_renamed(path, files[path])]
            unknown = [path for path in unknown if not self._is_copy(path, files)]
            self._open_rotations(unknown, files)
            self._open([path for path in unknown if path in self._listed], files)
        except FileNotFoundError:
            self._to_list |= folders
            return
        for tracked, departure in self._departures.items():
            self._report_departure(tracked, departure)
        self._departures.clear()

    def _list(self, folders: Collection[str]) -> dict[str, Stat]:
        files: dict[str, Stat] = {}
        for folder in folders:
            found = self._disk.files_in(folder)
            for _ in range(LISTING_TRIES):  # a chain of renames may be under way
                before, found = found, self._disk.files_in(folder)
                if all(_identity(before.get(p)) == _identity(found.get(p)) for p in before | found):
                    break
            files |= found
        unlisted = [path for path in self._at if dirname(path) in folders and path not in files]
        for path, stat in zip(unlisted, self._disk.stat(unlisted), strict=True):
            if not isinstance(stat, _GONE):  # the folder can't be listed, or the disk is in trouble
                files[path] = stat if isinstance(stat, Stat) else self._at[path].stat
        return files

    def _is_renamed(self, path: str, stat: Stat) -> bool:
        """Whether this is a tracked file under a new name, and not a new file with its inode."""
        tracked = self._copier.tracked_files.get(stat.identity)
        if tracked is None or not tracked.is_lost:
            return tracked is not None  # a second name
        is_rotation = tracked.origin in rotated_from(path)
        is_anothers = path != tracked.origin and path in self._generations
        is_likely = is_rotation or stat == tracked.stat or (tracked.offset > 0 and not is_anothers)
        if is_likely and continues(self._disk, tracked, path, stat):
            self._resume(tracked, path, stat)
            return True
        self._copier.drop(tracked)
        return False

    def _is_copy(self, path: str, files: dict[str, Stat]) -> bool:
        """Whether the file starts with text that we have read. If so, reading continues in it."""
        stat = files[path]
        for origin in rotated_from(path):
            if self._goes_on_in(self._generations.get(origin, ()), path, stat):
                return True
            is_known = self.has_opened(origin) or origin in files
            if is_known and path not in self._named and self._repeats(path, origin, files):
                return True
        # rsync puts a longer copy in a file's place. A short start may as well be a new run's.
        last = [tracked for tracked in self._generations.get(path, ()) if tracked.path == path][-1:]
        if not last or path in self._truncated_at:
            return False
        is_remounted = last[0].stat.identity[1] == stat.identity[1] and self._copier.holds(last[0])
        return (is_remounted or last[0].offset >= LAST_BYTES) and self._goes_on_in(last, path, stat)

    def _goes_on_in(self, tracked_files: Sequence[TrackedFile], path: str, stat: Stat) -> bool:
        for tracked in reversed(tracked_files):
            could_be = (
                tracked.is_lost and tracked.offset and stat.modified >= tracked.modified_when_read
            )
            if could_be and continues(self._disk, tracked, path, stat):
                self._resume(tracked, path, stat)
                return True
        return False

    def _repeats(self, path: str, origin: str, files: dict[str, Stat]) -> bool:
        """Whether the file holds only text that was or will be read from `origin`."""
        stat, disk, tracked_files = files[path], self._disk, self._generations.get(origin, ())
        if stat in self._passed_over or not stat.size:
            return True
        if PACKED.search(path) or any(
            was_read(disk, tracked, path, stat) for tracked in tracked_files
        ):
            if path in self._listed:
                self._tell_once(f"skipped {disk.name(path)}: it is a copy of {disk.name(origin)}")
            self._passed_over.add(stat)
            return True
        if origin in files and is_start_of(disk, path, stat, origin, files[origin]):
            self._to_list.add(dirname(path))  # it may be the only copy before we have read it
            return True
        live = self._at.get(origin)
        if live and not continues(disk, live, origin, live.stat._replace(size=live.offset)):
            self._lose(live, by_truncation=True)
            raise FileNotFoundError  # the listing is out of date
        return False

    def _open_rotations(self, unknown: Sequence[str], files: dict[str, Stat]) -> None:
        """Read the files that had a followed name only between two looks."""
        by_origin = defaultdict(list)
        for path in unknown:
            for origin in filter(self.has_opened, rotated_from(path)):
                by_origin[origin].append(path)
        for origin, paths in by_origin.items():
            # Until one of its own is seen rotated, `a.log.1` may be another rank's file.
            own = {
                p for p in files if p != origin and p in self._at and self._at[p].origin == origin
            }
            ordered = oldest_first(origin, [*paths, *own], files)
            later = [p for p in dropwhile({*paths}.__contains__, ordered) if p not in self._at]
            for file in sniff(self._disk, {p: files[p] for p in later}, follow=True).values():
                self._start(origin, file)
            last = self._generations[origin][-1]
            newest = max((files[p].modified for p in paths if p not in self._listed), default=0)
            if not own and last in self._departures and newest > last.stat.modified:
                self._tell_once(f"{last.name} may have been rotated unseen", warning=True)

    def _open(self, paths: Sequence[str], files: dict[str, Stat]) -> None:
        paths = [p for p in paths if p not in self._at and files[p] not in self._passed_over]
        stats = {path: files[path] for path in sorted(paths, key=natural_key)}
        for path, file in sniff(self._disk, stats, follow=True).items():
            self._start(path, file)

    def _start(self, origin: str, file: SniffedFile | OSError) -> None:
        name, is_first = self._disk.name(origin), not self.has_opened(origin)
        if isinstance(file, FileNotFoundError):
            raise file
        if isinstance(file, OSError):
            return self._tell_once(f"skipped {name}: {file.strerror}", warning=True)
        if file.stat.identity in self._copier.tracked_files:
            return None
        # A writer without O_APPEND goes on at its old place, after a run of NULs.
        if hole := self._truncated_at.pop(file.path, 0):
            file.content = Content.ENCODED  # reading will find out what it is
        if file.content in _NO_TEXT:
            self._passed_over.add(file.stat)
            if file.path in self._named or ARCHIVE.search(file.path):
                is_archive = file.content is Content.ARCHIVE
                reason = "an archive is read only at the start" if is_archive else "binary data"
                self._tell_once(f"skipped {name}: {reason}", warning=True)
            return None
        tracked = self._copier.open(file, origin)
        tracked.hole = hole
        if name in self._deleted:
            self._deleted.discard(name)
            self._status.notify(f"{name} has appeared again")
        tracked.appender.announcement = f"{name} has appeared" if is_first else None
        if not is_first or tracked.offset or origin in self._named:
            tracked.appender.post()
        return self._add(tracked)

    def _add(self, tracked: TrackedFile) -> None:
        self._at[tracked.path] = tracked
        remembered = deque[TrackedFile](maxlen=GENERATIONS_REMEMBERED)
        self._generations.setdefault(tracked.origin, remembered).append(tracked)
        if tracked.path != tracked.origin:
            self._leaving[tracked] = None

    def _lose(self, tracked: TrackedFile, *, by_truncation: bool = False) -> None:
        del self._at[tracked.path]
        tracked.is_lost, tracked.grew_at = True, time.monotonic()
        tracked.is_held_open = self._disk.host is None
        self._copier.behind.pop(tracked, None)
        if by_truncation:
            self._copier.drop(tracked)
            self._to_list.add(dirname(tracked.path))
            self._truncated_at[tracked.path] = tracked.offset
        self._leaving[tracked] = None
        self._departures.setdefault(tracked, _Departure(tracked.path, by_truncation))

    def _resume(self, tracked: TrackedFile, path: str, stat: Stat) -> None:
        self._copier.move(tracked, path, stat)
        self._at[path] = tracked
        self._leaving[tracked] = None

    def _report_departure(self, tracked: TrackedFile, departure: _Departure) -> None:
        """End the file's log if no more can be read, and say what happened."""
        is_readable = not tracked.is_lost or (tracked.is_held_open and self._copier.holds(tracked))
        if is_readable:
            self._copier.behind[tracked] = None
        else:
            self._copier.complete(tracked)
        successor, is_behind = self._at.get(tracked.origin), tracked.offset < tracked.stat.size
        is_news = departure.path == tracked.origin or (tracked.is_lost and is_behind)
        if not is_news or successor is tracked or not tracked.appender.is_posted:
            return
        loss, in_place = "", tracked.appender.log.in_place
        if departure.by_truncation:
            fate = "truncated" if tracked.is_lost else "rotated: copied and truncated"
        elif tracked.is_lost:
            fate = "replaced" if successor else "deleted"
        else:
            is_rotated = successor or tracked.origin in rotated_from(tracked.path)
            fate = f"{'rotated' if is_rotated else 'renamed'} to {self._disk.name(tracked.path)}"
        tracked.appender.log.was_replaced = not fate.startswith("rotated")
        if fate == "deleted":
            self._deleted.add(tracked.name)
        if not is_readable and in_place and not in_place.is_copied:
            loss = "; part of its earlier text can no longer be shown"
        elif not is_readable and (is_behind or time.monotonic() - tracked.seen_at > BLIND_SECONDS):
            loss = f"{' or replaced' * departure.by_truncation}; its last lines may be missing"
        self._status.notify(f"{tracked.name} was {fate}{loss}", warning=bool(loss))

    def _tell_once(self, text: str, *, warning: bool = False) -> None:
        if text not in self._told:
            self._told.add(text)
            self._status.notify(text, warning=warning)


def _identity(stat: Stat | None) -> object:
    return stat and stat.identity
