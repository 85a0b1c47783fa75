"""One thread follows all the runs, and rests so that it keeps to a small share of a core."""

from __future__ import annotations

import gc
import resource
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from tlog.errors import TlogError, report_bug
from tlog.runs.states import PENDING
from tlog.runs.summary import UNREADABLE, RunSummary, summary_of
from tlog.sources.slurm import SlurmJob
from tlog.text import inert
from tlog.watch.changes import RESTARTED, Change
from tlog.watch.finding import Candidate
from tlog.watch.followed import FollowedRun, WatchOptions

_SHARE_OF_CPU = 0.12
_SHORTEST_REST = 0.5  # seconds, as are those below
_DIAGNOSING = 0.3  # of CPU time in each round
_RETRY = 60.0
HISTORY = 3600.0  # a run that ended this long before the watch began is no news,
ABANDONED = 86_400.0  # and nor is one that has been silent for this long
_OPENED_AT_ONCE = 8
LEAST_SLOWDOWN = 10.0  # see `Watching`


class Event(NamedTuple):
    run: str
    job: SlurmJob | None
    time: float
    change: Change


@dataclass(eq=False)
class _Entry:
    candidate: Candidate
    summary: RunSummary | None = None
    followed: FollowedRun | None = None
    closed_at_version: object = ()
    retry_at: float | None = None
    ending: object = None  # as it was when the run was closed


class Watcher:
    """With `is_many`, a run that can't be read stops nothing, and one that is over is let go."""

    def __init__(self, options: WatchOptions, *, is_many: bool, reads_old: bool = True) -> None:
        self._options, self._is_many, self._reads_old = options, is_many, reads_old
        self._entries: list[_Entry] = []
        self._candidates: Sequence[Candidate] = ()
        self._started = options.clock()
        self._cpu_at_rest = time.thread_time()
        self._is_behind = False
        with suppress(OSError, ValueError):  # each run holds a few files open
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (most if most > 0 else 10_240, most))

    @property
    def is_over(self) -> bool:
        return not self._is_many and all(entry.ending for entry in self._entries)

    @property
    def summaries(self) -> list[RunSummary]:
        return [entry.summary for entry in self._entries if entry.summary]

    @property
    def trouble(self) -> str:
        """The first thing that keeps a run out of sight now, such as a lost link."""
        snapshots = (entry.followed.snapshot for entry in self._entries if entry.followed)
        return next((each.troubles[0] for each in snapshots if each and each.troubles), "")

    def close(self) -> None:
        for entry in self._entries:
            if entry.followed:
                entry.followed.close()
        self._options.watching.close()

    def rest(self) -> float:
        """The seconds to wait before the next round. A first reading goes at full speed."""
        worked, self._cpu_at_rest = time.thread_time() - self._cpu_at_rest, time.thread_time()
        return 0.01 if self._is_behind else min(max(worked / _SHARE_OF_CPU, _SHORTEST_REST), 10)

    def round(self, candidates: Sequence[Candidate], *, is_last: bool = False) -> Iterator[Event]:
        """Use each event before asking for the next, while its logs are sure to be open."""
        self._take(candidates)
        has_more = self._open_some()
        entries = [entry for entry in self._entries if entry.followed]
        self._options.watching.slowdown = max(LEAST_SLOWDOWN, len(entries) / 4)
        for entry in entries:
            yield from self._look(entry, is_last, is_last)
        now, until = self._options.clock(), time.thread_time() + _DIAGNOSING
        dues = {e: e.followed.due for e in entries if e.followed and e.followed.due is not None}
        for entry in sorted(dues, key=dues.__getitem__):
            if dues[entry] <= now and time.thread_time() < until:
                yield from self._look(entry, True, False)
        if len(entries) > 1 and any(due <= now for due in dues.values()):
            gc.collect()  # a diagnosis leaves a few cycles that hold large arrays
        self._is_behind = has_more or any(_is_starting(entry) for entry in entries)

    def _take(self, candidates: Sequence[Candidate]) -> None:
        if candidates is self._candidates:
            return
        known = {key: entry for entry in self._entries for key in entry.candidate.keys}
        entries: dict[_Entry, None] = {}
        for each in sorted(candidates, key=lambda each: -(each.modified or 1e18)):
            olds = (known[key] for key in each.keys if key in known and known[key] not in entries)
            entry = next(olds, None) or _Entry(each)
            if entry.followed and not each.job:  # another rank's file has appeared
                with suppress(TlogError):
                    entry.followed.sources.add(set(each.sources) - set(entry.candidate.sources))
            entry.candidate, entries[entry] = each, None
        for entry in self._entries:
            if entry.followed and entry not in entries:
                snapshot = entry.followed.snapshot
                if entry.candidate.job or not snapshot or snapshot.may_lag:
                    entries[entry] = None  # it is only out of sight
                else:
                    entry.followed.close()
        self._entries, self._candidates = list(entries), candidates

    def _open_some(self) -> bool:
        """True if more are waiting to be opened."""
        room, now = _OPENED_AT_ONCE - sum(map(_is_starting, self._entries)), self._options.clock()
        for entry in self._entries:
            each, is_retry = entry.candidate, entry.retry_at is not None and now > entry.retry_at
            if entry.followed or (each.version == entry.closed_at_version and not is_retry):
                continue
            if room <= 0:
                return True
            entry.closed_at_version, entry.retry_at = each.version, None
            if self._is_many and each.job and each.job.is_yet_to_start:
                entry.summary = _plain_summary(each, PENDING, "It waits in Slurm's queue.")
            elif self._reads_old or (each.modified or now) > now - ABANDONED:
                room -= 1
                try:
                    entry.followed = FollowedRun(each, self._options)
                except TlogError as error:
                    self._give_up(entry, error)
        return False

    def _look(self, entry: _Entry, diagnose: bool, is_last: bool) -> Iterator[Event]:
        if not (run := entry.followed):
            return
        try:
            changes = run.look(diagnose=diagnose, is_last=is_last)
        except Exception as error:
            self._give_up(entry, error)
            return
        snapshot, tracker, each = run.snapshot, run.tracker, entry.candidate
        if not (snapshot and tracker.verdict and snapshot.is_judged):
            return
        now, job, verdict = self._options.clock(), run.sources.job, tracker.verdict
        written = snapshot.last_written or each.modified or self._started
        is_abandoned = now - written > ABANDONED and not (job and not job.has_ended)
        details = verdict.details
        ending = verdict.outcome, verdict.launch_number, details.start, details.position
        if entry.ending is None and self._is_many:
            is_history = is_abandoned or (tracker.is_over and written < self._started - HISTORY)
            changes = [] if is_history else changes
        elif entry.ending:  # its files have changed since it was let go
            changes = [each for each in changes if each.event != RESTARTED]
            if ending == entry.ending:
                changes = []
            else:
                changes, entry.ending = [Change(RESTARTED, snapshot, verdict), *changes], None
        is_shown = entry.summary and entry.summary.live_state == tracker.state
        if diagnose or snapshot.stall or not is_shown:
            summary = summary_of(each.name, each.sources, replace(snapshot, verdict=verdict))
            entry.summary = replace(
                summary, live_state=tracker.state, sentence=verdict.sentence, job=job
            )
        for change in changes:
            yield Event(each.name, job, now, change)
        if tracker.is_over or (is_abandoned and self._is_many):
            run.close()
            entry.followed, entry.ending, entry.closed_at_version = None, ending, each.version

    def _give_up(self, entry: _Entry, error: Exception) -> None:
        if not self._is_many:
            raise error
        if entry.followed:
            entry.followed.close()
        reason = str(error) if isinstance(error, TlogError) else report_bug(error)
        summary = _plain_summary(entry.candidate, UNREADABLE, reason)
        if summary != entry.summary:
            self._options.warn(reason)
        entry.followed, entry.summary = None, summary
        entry.retry_at = self._options.clock() + _RETRY


def _is_starting(entry: _Entry) -> bool:
    run = entry.followed
    return bool(run and (run.is_behind or not (run.snapshot and run.snapshot.caught_up)))


def _plain_summary(candidate: Candidate, state: str, sentence: str) -> RunSummary:
    outcome = UNREADABLE if state == UNREADABLE else "unfinished"
    name, sentence = inert(candidate.name), inert(sentence)
    return RunSummary(
        name, candidate.sources, outcome, sentence, live_state=state, job=candidate.job
    )
