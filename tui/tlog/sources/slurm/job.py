"""What Slurm knows of one job."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

WAITING = ("PENDING", "CONFIGURING")
_MAY_END_UNSTARTED = ("BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED")
ENDED = (*_MAY_END_UNSTARTED, "COMPLETED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT")


@dataclass(frozen=True)
class SlurmJob:
    id: str  # `812`, or `812_3` for a task of an array
    state: str  # Slurm's own word, such as RUNNING, COMPLETED, FAILED, TIMEOUT or NODE_FAIL
    exit_code: int = 0  # of the batch script
    signal: int = 0  # that killed the batch script
    hosts: tuple[str, ...] = ()
    node_list: str = ""  # the same, as in gpu[01-02]
    files: tuple[str, ...] = ()  # its output, as paths or globs; none until it has started
    start: datetime | None = None  # in the cluster's local time
    end: datetime | None = None
    login: str | None = None  # where Slurm was asked, unless on this machine
    restarts: int = 0
    name: str = ""

    @property
    def is_yet_to_start(self) -> bool:
        return self.state in WAITING and not self.restarts

    @property
    def is_waiting(self) -> bool:
        """In the queue, for the first time or again, or suspended."""
        return self.state not in (*ENDED, "RUNNING", "COMPLETING")

    @property
    def has_ended(self) -> bool:
        return self.state in ENDED

    @property
    def never_started(self) -> bool:
        """Slurm gives such a job a start time too, but no nodes."""
        return self.state in _MAY_END_UNSTARTED and not self.node_list and not self.restarts

    @property
    def sources(self) -> list[str]:
        return [f"{self.login}:{file}" if self.login else file for file in self.files]
