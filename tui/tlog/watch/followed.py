"""One run that is followed: its open sources while it lives, and its summary afterwards."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from tlog.attach.of_run import attach_to_run, hosts_of_run, with_live_stacks
from tlog.attach.session import LiveStacks
from tlog.errors import TlogError, report_bug
from tlog.rules import RuleSet
from tlog.run import Run, Snapshot
from tlog.runs.states import FAILED, FINISHED, QUIET, RUNNING, state_of
from tlog.scan.workers.pool import WorkerPool
from tlog.sources import Sources
from tlog.sources.slurm import SlurmJob
from tlog.sources.watching import Watching
from tlog.watch.changes import LAST_WORDS, Change, ChangeTracker
from tlog.watch.finding import Candidate

_SHARE_OF_CPU = 0.02  # for diagnosing one run again while all is well
_PATIENCE = 120.0  # seconds that such a run gives way to those in trouble
_ATTACH_SECONDS = 45.0  # that `quiet` waits for stacks
_attaching = ThreadPoolExecutor(4)


@dataclass(frozen=True)
class WatchOptions:
    rules: RuleSet
    warn: Callable[[str], None]
    ranks_per_node: int | None = None
    ssh_command: str | None = None
    processes: int = 1
    quiet_after: float | None = None
    attach: bool = False
    clock: Callable[[], float] = time.time
    watching: Watching = field(default_factory=Watching)


class FollowedRun:
    def __init__(self, candidate: Candidate, options: WatchOptions) -> None:
        """Raises TlogError if the sources can't be opened."""
        self._options = options
        self.sources = Sources(
            candidate.sources,
            candidate.job,
            follow=True,
            ssh_command=options.ssh_command,
            poller=candidate.poller,
            watching=options.watching,
        )
        self._run = Run(
            self.sources,
            options.rules,
            index=False,
            ranks_per_node=options.ranks_per_node,
            clock=options.clock,
            quiet_after=options.quiet_after,
            workers=WorkerPool(options.processes),
        )
        self.tracker = ChangeTracker(options.quiet_after)
        self.snapshot: Snapshot | None = None
        self.due: float | None = None  # when it should be diagnosed; the earliest goes first
        self.is_behind = True  # with reading
        self._diagnosed_at, self._cost, self._signs = 0.0, 0.0, -1
        self._warned: set[str] = set()
        self._notices = 0
        self._stacks: Future[LiveStacks | None] | None = None
        self._attached_at = 0.0

    def close(self) -> None:
        self._run.stop()
        self.sources.close()

    def look(self, *, diagnose: bool = False, is_last: bool = False) -> list[Change]:
        """With `is_last`, an end that the log shows is believed at once."""
        job, started = self.sources.job, time.thread_time()  # in this order; see `Sources.job`
        is_alive = self._is_alive(job)
        snapshot, now = self._run.look(diagnose=diagnose), self._options.clock()
        if diagnose:
            self._diagnosed_at, self._cost = now, time.thread_time() - started
            self._signs = self._run.signs_of_trouble
        self.is_behind = self._run.is_behind
        self.due = self._when_due(snapshot, now)
        self._pass_on_warnings(snapshot)
        if is_last and state_of(snapshot) in (FAILED, FINISHED):
            job, is_alive = None, False
        self.snapshot = snapshot = self._with_stacks(snapshot, job, now)
        return self.tracker.update(snapshot, now, job, is_alive)

    def _is_alive(self, job: SlurmJob | None) -> bool | None:
        if job:
            # A batch script that waits for its own watcher must not be waited for in turn.
            is_own = job.id == os.environ.get("SLURM_JOB_ID") and not job.login
            return None if is_own else not job.has_ended
        return False if self.sources.poll().ended else self.sources.pipe_is_open or None

    def _when_due(self, snapshot: Snapshot, now: float) -> float | None:
        if snapshot.is_judged or self.is_behind or now < self._diagnosed_at + 10 * self._cost:
            return None
        is_well = self.tracker.state == RUNNING == state_of(snapshot)
        if not is_well or self._run.signs_of_trouble != self._signs or self.sources.poll().ended:
            return self._diagnosed_at - _PATIENCE
        rest = self._cost / _SHARE_OF_CPU
        has_stopped = now - (snapshot.last_written or now) >= LAST_WORDS
        return self._diagnosed_at + (0 if has_stopped else rest)

    def _pass_on_warnings(self, snapshot: Snapshot) -> None:
        """A trouble is told when it begins, and not each time that its wording changes."""
        notices, self._notices = snapshot.notices[self._notices :], len(snapshot.notices)
        texts = [each.text for each in notices if each.warning or each.text.startswith("waiting")]
        troubles = {
            each.split(": ")[0]: each for each in (*snapshot.troubles, snapshot.bug) if each
        }
        texts += [text for subject, text in troubles.items() if subject not in self._warned]
        self._warned = set(troubles)
        for text in texts:
            self._options.warn(text)

    def _with_stacks(self, snapshot: Snapshot, job: SlurmJob | None, now: float) -> Snapshot:
        """While they are being taken, the snapshot is not yet judged."""
        if not (self._options.attach and snapshot.stall and snapshot.is_judged):
            self._stacks = self._stacks if snapshot.may_lag else None
            return snapshot
        # What was only slow may be stuck by the time that the silence has doubled.
        is_old = self.tracker.state == QUIET and now - self._attached_at > max(
            snapshot.stall.seconds / 2, _ATTACH_SECONDS
        )
        if self._stacks is None or (is_old and self._stacks.done()):
            self._stacks, self._attached_at = _attaching.submit(self._attach, snapshot, job), now
        if not self._stacks.done():
            return replace(snapshot, is_judged=now - self._attached_at > _ATTACH_SECONDS)
        stacks = self._stacks.result()
        return with_live_stacks(snapshot, stacks) if stacks else snapshot

    def _attach(self, snapshot: Snapshot, job: SlurmJob | None) -> LiveStacks | None:
        try:
            hosts = hosts_of_run(snapshot, job, self._options.ssh_command)
            return attach_to_run(snapshot, hosts, job)
        except Exception as error:
            reason = error if isinstance(error, TlogError) else report_bug(error)
            self._options.warn(f"no stacks: {reason}")
            return None
