"""What the verdict needs to know of the loss."""

from __future__ import annotations

from typing import NamedTuple

from tlog.labels.line import Line
from tlog.metrics.findings.finding import Finding
from tlog.metrics.progress import read_progress
from tlog.ranks.roster import Roster
from tlog.scan.scan import ScanResult


class LossCheck(NamedTuple):
    name: str = "loss"  # as the log prints it
    values: tuple[float, ...] = ()  # thinned, in order; the last is the last that was printed
    last_step: int | None = None
    finding: Finding | None = None  # non-finite for good, diverged, or climbing at the end
    line: Line | None = None  # where the finding begins

    @property
    def went_bad(self) -> bool:
        """It is more than a climb in the last few steps."""
        return self.finding is not None and self.finding.lasts


def check_loss(scanned: ScanResult, roster: Roster) -> LossCheck:
    found = read_progress(scanned, roster)
    name, step = found.finding.name if found.finding else "loss", found.last and found.last.step
    return LossCheck(name, found.loss, step, found.finding, found.line)
