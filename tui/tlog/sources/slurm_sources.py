"""A Slurm job's output, beside one more small log that holds what Slurm says of the job.

As a line of a log, Slurm's word can be cited by the verdict and followed like any other.
"""

from __future__ import annotations

from collections.abc import Sequence

from tlog.errors import TlogError
from tlog.sources.appender import LogAppender
from tlog.sources.slurm import SlurmJob
from tlog.sources.slurm_shell import JobSpec, find_jobs
from tlog.sources.sources import Sources
from tlog.sources.spool import SpooledBytes
from tlog.sources.stored_log import StoredLog

# Every user of a cluster shares one controller, so ask it less and less often.
_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 30.0


class JobSources(Sources):
    def __init__(
        self,
        specs: Sequence[str],
        job: SlurmJob,
        *,
        follow: bool,
        ssh_command: str | None,
        both_halves: bool,
    ) -> None:
        if not specs:
            raise TlogError(
                f"Slurm doesn't say where the output of job {job.id} ({job.state}) is; "
                f"name the file too, as in --job {job.id} train.log"
            )
        if job.is_yet_to_start and not follow:
            raise TlogError(f"job {job.id} has not started; `tlog view -f` waits for it")
        both_halves = both_halves and not job.files  # Slurm's names are the whole output
        super().__init__(specs, follow=follow, ssh_command=ssh_command, both_halves=both_halves)
        log = StoredLog(f"job {job.id}", None, SpooledBytes(self._spool))
        self._reports = LogAppender(self._status, log, None)
        self._reports.feed(report_line(job))
        if follow and not job.has_ended:
            self._status.start(self._reports, lambda: self._follow_state(job, ssh_command))
            self._status.mark_caught_up(self._reports)
        else:
            self._reports.complete()

    def _follow_state(self, job: SlurmJob, ssh_command: str | None) -> None:
        spec, pause = JobSpec(job.id, job.login), _FIRST_PAUSE_SECONDS
        while not job.has_ended and not self._status.closed.wait(pause):
            pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)
            try:
                now = find_jobs(spec, ssh_command, may_prompt=False)[0]
            except TlogError as error:
                self._status.set_trouble(f"job {job.id}", str(error))
                continue
            self._status.clear_trouble(f"job {job.id}")
            if now.state != job.state:
                self._reports.feed(report_line(now))
                pause = _FIRST_PAUSE_SECONDS
            job = now
        self._reports.complete()


def report_line(job: SlurmJob) -> bytes:
    """The diagnosis knows this wording from the packs."""
    text = f"[launcher]: tlog: Slurm reports job {job.id} as {job.state}"
    if time := job.end or job.start:
        text += f" at {time.isoformat()}"
    if job.has_ended:
        text += f" (exit code {job.exit_code}{f', signal {job.signal}' * bool(job.signal)})"
    if job.hosts:
        text += f" on {job.node_list}"
    return f"{text}\n".encode(errors="replace")
