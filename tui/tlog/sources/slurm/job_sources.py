"""A Slurm job's output, and one more small log that holds what Slurm says of the job.

As a line of a log, Slurm's word can be cited by the verdict and followed like any other.
"""

from __future__ import annotations

from collections.abc import Sequence

from tlog.errors import TlogError
from tlog.sources.appender import LogAppender
from tlog.sources.slurm.job import SlurmJob
from tlog.sources.slurm.lookup import POLL_SECONDS, JobPoller, JobSpec, find_jobs
from tlog.sources.sources import Sources
from tlog.sources.spool import SpooledBytes
from tlog.sources.stored_log import StoredLog
from tlog.sources.watching import Watching

_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_SHARED_PAUSE = 3.0


class JobSources(Sources):
    """`specs` are the job's sources and any that the user named."""

    def __init__(
        self,
        specs: Sequence[str],
        job: SlurmJob,
        *,
        follow: bool,
        ssh_command: str | None,
        both_halves: bool,
        poller: JobPoller | None,
        watching: Watching | None,
    ) -> None:
        if job.is_yet_to_start and not follow:
            raise TlogError(f"job {job.id} has not started; `tlog view -f` waits for it")
        if not (specs or job.is_yet_to_start or job.never_started):
            raise _no_output(job)
        both_halves = both_halves and not job.files  # Slurm's names are the whole output
        specs = () if job.never_started else specs
        super().__init__(
            specs,
            follow=follow,
            ssh_command=ssh_command,
            both_halves=both_halves,
            watching=watching,
        )
        self.job, self._poller = job, poller
        self._specs = set(specs)
        log = StoredLog(f"job {job.id}", None, SpooledBytes(self._spool))
        self._reports = LogAppender(self._status, log, None)
        self._reports.feed(report_line(job))
        if follow and not job.has_ended:
            self._status.start(self._reports, lambda: self._follow_state(job))
            self._status.mark_caught_up(self._reports)
        else:
            self._reports.complete()

    def _follow_state(self, job: SlurmJob) -> None:
        """Asks less and less often while nothing changes."""
        pause = _FIRST_PAUSE_SECONDS
        while not job.has_ended and not self._status.closed.wait(pause):
            pause = min(pause * 1.5, _LONGEST_SHARED_PAUSE if self._poller else POLL_SECONDS)
            try:
                now = self._look_up(job)
            except TlogError as error:
                self._status.set_trouble(f"job {job.id}", str(error))
                continue
            self._status.clear_trouble(f"job {job.id}")
            self._open_new_output(now)
            if not (self._specs or now.is_yet_to_start or now.never_started):
                raise _no_output(now)
            if (now.state, now.restarts) != (job.state, job.restarts):
                self._reports.feed(report_line(now))
                pause = _FIRST_PAUSE_SECONDS
            self.job = job = now
        self._reports.complete()

    def _look_up(self, job: SlurmJob) -> SlurmJob:
        if self._poller and (now := self._poller.jobs().get(job.id)):
            return now
        if self._poller:
            self.job = None
            raise TlogError("Slurm no longer lists it")
        return find_jobs(JobSpec(job.id, job.login), self._ssh_command, False, [job])[0]

    def _open_new_output(self, job: SlurmJob) -> None:
        """The names are settled only when the job starts, and may change at each restart."""
        if new := [source for source in job.sources if source not in self._specs]:
            self._specs.update(new)
            try:
                self.add(new)
            except TlogError as error:
                self._status.notify(str(error), warning=True)


def report_line(job: SlurmJob) -> bytes:
    """The diagnosis knows this wording from the packs."""
    text = f"[launcher]: tlog: Slurm reports job {job.id} as {job.state}"
    if time := job.end or job.start:
        text += f" at {time.isoformat()}"
    if job.never_started:
        text += " before it started, so it has no output"
    elif job.has_ended:
        text += f" (exit code {job.exit_code}{f', signal {job.signal}' * bool(job.signal)})"
    if job.hosts:
        text += f" on {job.node_list}"
    return f"{text}\n".encode(errors="replace")


def _no_output(job: SlurmJob) -> TlogError:
    return TlogError(
        f"Slurm doesn't say where the output of job {job.id} ({job.state}) is; "
        f"name the file too, as in --job {job.id} train.log"
    )
