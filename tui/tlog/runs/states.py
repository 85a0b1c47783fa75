"""A run's state in one word, for `tlog watch`, the board and the table of runs."""

from __future__ import annotations

from tlog.diagnosis.verdict import Outcome
from tlog.remarks import Confidence
from tlog.run import Snapshot

PENDING, RUNNING, QUIET, HUNG = "pending", "running", "quiet", "hung"
DIVERGED, FAILED, FINISHED = "diverged", "failed", "finished"


def state_of(snapshot: Snapshot) -> str:
    """What the log shows at this moment. A watcher waits before it believes an end."""
    verdict = snapshot.verdict
    if verdict is None or not snapshot.logs:
        return PENDING
    if verdict.outcome is not Outcome.UNFINISHED:
        return FAILED if verdict.failed else FINISHED
    # A healthy job may print its stacks during a slow step, so they count only in a silence.
    if snapshot.stall:
        return HUNG if verdict.hang and verdict.hang.confidence is not Confidence.LOW else QUIET
    return DIVERGED if verdict.loss_went_bad else RUNNING
