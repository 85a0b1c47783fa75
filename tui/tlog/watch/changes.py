"""From one run's snapshots to its events: when a change is settled, and when the run is over."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

from tlog.diagnosis.verdict import Verdict
from tlog.events.model import EventKind
from tlog.labels.times import format_duration
from tlog.rules import Role
from tlog.run import Snapshot
from tlog.runs.states import DIVERGED, FAILED, FINISHED, HUNG, PENDING, QUIET, RUNNING, state_of
from tlog.sources.slurm import SlurmJob
from tlog.stalls import WITHOUT_PACE

RESUMED, RESTARTED = "resumed", "restarted"
# All in seconds.
LAST_WORDS = 5.0  # of silence, after which the other ranks have had their say
_LONGEST_DEATH = 25.0  # a failure is told by then, even if lines still come
_SHORTEST_END, _LONGEST_END = 15.0, 600.0  # of silence that ends a run
_END_SHARE = 0.05  # of the run's length, which a last evaluation or save may take
_RESTART = 120.0  # for a script to start a failed job again


class Change(NamedTuple):
    event: str
    snapshot: Snapshot
    verdict: Verdict


class ChangeTracker:
    def __init__(self, quiet_after: float | None = None) -> None:
        self.state = PENDING
        self.is_over = False
        self.verdict: Verdict | None = None  # the latest that agrees with `state`
        self._quiet_after = quiet_after
        self._launch = 0  # none has been seen
        self._started = math.inf
        self._failing_since = math.inf
        self._told_at_size = 0  # the bytes that there were at the last change of state
        self._told_bad_loss = False

    def update(
        self, snapshot: Snapshot, now: float, job: SlurmJob | None, is_alive: bool | None
    ) -> list[Change]:
        """`is_alive` is what Slurm or a pipe says of the job, if either does."""
        self._started = min(self._started, now)
        verdict, state = snapshot.verdict, state_of(snapshot)
        if verdict is None or not snapshot.is_judged or not (snapshot.logs or is_alive is False):
            return []
        changes = self._new_launches(snapshot, verdict)
        is_waiting = bool(job and job.is_waiting)
        silence = 0 if snapshot.may_lag else now - (snapshot.last_written or self._started)
        has_ended = is_alive is False and (job is None or silence >= LAST_WORDS)
        length = max(verdict.details.seconds or 0, now - silence - self._started)
        end = min(max(length * _END_SHARE, _SHORTEST_END), _LONGEST_END)
        self._failing_since = min(self._failing_since, now) if state == FAILED else math.inf

        if state == FAILED:
            is_due = silence >= LAST_WORDS or now - self._failing_since >= _LONGEST_DEATH
            if patience := _time_to_show_life(verdict, snapshot.quiet_after):
                is_due = silence >= patience
            before = RUNNING if self.state == PENDING else self.state
            state = FAILED if is_due or has_ended or is_waiting else before
            has_written_since = self.state == FAILED and snapshot.size > self._told_at_size
            wait = _time_to_restart(verdict, end, has_written_since)
            self.is_over = state == FAILED and (has_ended or (not is_alive and silence >= wait))
        elif has_ended or (state == FINISHED and is_alive is None and silence >= end):
            state, self.is_over = FINISHED, True
        elif is_waiting:
            state = PENDING
        elif state in (RUNNING, DIVERGED, FINISHED):
            state, verdict = self._while_going_on(snapshot, verdict, silence, state == FINISHED)
        if self.state == HUNG and state == QUIET and snapshot.size == self._told_at_size:
            state = HUNG

        events = [] if state == self.state else self._events_of(state)
        if verdict.loss_went_bad and not self._told_bad_loss and not verdict.failed:
            self._told_bad_loss = True
            events.insert(RESUMED in events, DIVERGED)
        if state != self.state:
            self.state, self._told_at_size = state, snapshot.size
        self.verdict = verdict
        return changes + [Change(event, snapshot, verdict) for event in events]

    def _while_going_on(
        self, snapshot: Snapshot, verdict: Verdict, silence: float, shows_end: bool
    ) -> tuple[str, Verdict]:
        """A log that is empty, or that shows an end which the job outlives, has no pace."""
        has_no_pace = shows_end or not snapshot.roster.lines
        if has_no_pace and silence > (self._quiet_after or max(WITHOUT_PACE, snapshot.quiet_after)):
            said = f"No line for {format_duration(silence)}" + ", but it has not exited" * shows_end
            return QUIET, replace(verdict, sentence=f"{verdict.sentence} {said}.")
        if self.state in (QUIET, HUNG) and (
            snapshot.size == self._told_at_size or snapshot.may_lag
        ):
            return self.state, self.verdict or verdict
        return DIVERGED if verdict.loss_went_bad else RUNNING, verdict

    def _events_of(self, state: str) -> list[str]:
        if state in (RUNNING, DIVERGED):
            return [RESUMED] * (self.state in (QUIET, HUNG, FAILED))
        return [state] * (state != PENDING and (self.state, state) != (HUNG, QUIET))

    def _new_launches(self, snapshot: Snapshot, verdict: Verdict) -> list[Change]:
        """A launch may fail and be followed by the next between two looks."""
        changes = []
        if verdict.launch_number < self._launch and any(log.was_replaced for log in snapshot.logs):
            self._launch = verdict.launch_number - 1  # the earlier ones went with their file
        for number in range(self._launch or verdict.launch_number, verdict.launch_number):
            over = verdict.launches[number - 1].verdict
            if over and over.failed and self.state != FAILED:
                over = replace(over, launches=verdict.launches, launch_number=number)
                changes.append(Change(FAILED, snapshot, over))
            changes.append(Change(RESTARTED, snapshot, verdict))
            self.state, self._told_bad_loss, self._failing_since = RUNNING, False, math.inf
        self._launch = max(self._launch, verdict.launch_number)
        return changes


def _time_to_show_life(verdict: Verdict, quiet_after: float) -> float:
    """If all that shows a failure is a traceback that the program caught, it may be at work."""
    events = [failure.first.event for failure in verdict.failures]
    is_caught = all(event.kind is EventKind.TRACEBACK and not event.uncaught for event in events)
    if not is_caught or any(failure.role is Role.SYMPTOM for failure in verdict.failures[1:]):
        return 0
    is_logged = any(event.intro or event.lines[0].level for event in events)
    return quiet_after if is_logged else _LONGEST_DEATH


def _time_to_restart(verdict: Verdict, end: float, has_written_since: bool) -> float:
    """The silence after which a failed job is taken to stay dead."""
    signatures = {failure.signature for failure in verdict.failures}
    if "slurm.requeued" in signatures:
        return math.inf
    # torchrun restarts its workers without a word, and sums up only when it gives up.
    if "torchrun.worker-failed" in signatures and "torchrun.child-failed" not in signatures:
        return _LONGEST_END
    return _RESTART if has_written_since else min(end, _RESTART)
