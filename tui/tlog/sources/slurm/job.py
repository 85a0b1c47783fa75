"""What Slurm knows of one job."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from tlog.errors import TlogError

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
    def phase(self) -> tuple[str, int]:
        """Changes with each new state, and when the job is requeued between two looks."""
        return self.state, self.restarts

    @property
    def sources(self) -> list[str]:
        return [f"{self.login}:{file}" if self.login else file for file in self.files]

    def check_output(self, *, has_sources: bool) -> None:
        if not (has_sources or self.is_yet_to_start or self.never_started):
            raise TlogError(
                f"Slurm doesn't say where the output of job {self.id} ({self.state}) is; "
                f"name the file too, as in --job {self.id} train.log"
            )

    def report_line(self) -> bytes:
        """As a line of a log, the job's state can be cited. The packs know this wording."""
        text = f"[launcher]: tlog: Slurm reports job {self.id} as {self.state}"
        if time := self.end or self.start:
            text += f" at {time.isoformat()}"
        if self.never_started:
            text += " before it started, so it has no output"
        elif self.has_ended:
            text += f" (exit code {self.exit_code}{f', signal {self.signal}' * bool(self.signal)})"
        if self.hosts:
            text += f" on {self.node_list}"
        return f"{text}\n".encode(errors="replace")
