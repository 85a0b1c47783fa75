"""All the sources of one run, behind one `poll`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, BinaryIO

from tlog.errors import TlogError
from tlog.sources.appender import LogAppender
from tlog.sources.files.copier import FileCopier
from tlog.sources.files.discovery import discover
from tlog.sources.files.local import LocalFileSystem
from tlog.sources.log import SourcesState
from tlog.sources.pipes import PipeReader
from tlog.sources.specs import PipeSpec, parse
from tlog.sources.spool import Spool, SpooledBytes
from tlog.sources.status import SourceStatus
from tlog.sources.stored_log import StoredLog
from tlog.sources.watching import Watching

if TYPE_CHECKING:
    from tlog.sources.slurm import SlurmJob
    from tlog.sources.slurm.lookup import JobPoller
    from tlog.sources.ssh.hosts import HostReader


class Sources:
    """The constructor finds the files and logs in to hosts, and raises TlogError if it can't.

    Threads then do the reading. If one of them fails, `poll` raises its error.
    """

    def __init__(
        self,
        specs: Sequence[str],
        job: SlurmJob | None = None,
        *,
        follow: bool = False,
        ssh_command: str | None = None,
        both_halves: bool = True,
        poller: JobPoller | None = None,
        watching: Watching | None = None,
    ) -> None:
        """With a job, `specs` are its sources and any that the user named."""
        if job:
            if job.is_yet_to_start and not follow:
                raise TlogError(f"job {job.id} has not started; `tlog view -f` waits for it")
            job.check_output(has_sources=bool(specs))
            both_halves = both_halves and not job.files  # Slurm's names are the whole output
            specs = () if job.never_started else specs
        self.job = job  # as Slurm last told of it; that line has been posted by then
        self._follow = follow
        self._ssh_command = ssh_command
        self._status = SourceStatus(watching)
        self._spool = Spool()
        self._disk = LocalFileSystem(reads_output=watching is not None)
        self._pipes: dict[str, PipeReader] = {}
        self._hosts: list[HostReader] = []
        try:
            self._open(specs, both_halves, may_prompt=not watching or watching.may_prompt)
            if job:
                self._open_job_log(job, set(specs), poller)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Sources:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def add(self, specs: Iterable[str]) -> None:
        """Follow these too. A host that is out of reach raises TlogError, but is tried again."""
        self._open(list(specs), both_halves=False, may_prompt=False)

    def poll(self) -> SourcesState:
        return self._status.poll()

    def wait(self, timeout: float | None) -> None:
        """Sleep until something changes, the sources are closed, or `timeout` has passed."""
        self._status.wait(timeout)

    def done_with_ends(self) -> None:
        """Tell ssh hosts that the provisional verdict is made, so that they send the rest."""
        self._status.done_with_ends.set()

    @property
    def pipe_is_open(self) -> bool:
        """Whether a job may still write to standard input, and so would die if we left."""
        return "-" in self._pipes and self._pipes["-"].has_writer

    def pass_through(self, out: BinaryIO) -> None:
        """Copy the rest of standard input to `out`, until the job closes it."""
        if "-" in self._pipes:
            self._pipes["-"].pass_through(out)

    def close(self) -> None:
        """Safe from any thread, and more than once."""
        self._status.close()
        for host in self._hosts:
            host.close()
        self._disk.descriptors.close()
        self._spool.close()

    def _open(self, specs: Sequence[str], both_halves: bool, *, may_prompt: bool) -> None:
        patterns: dict[str | None, list[str]] = {}
        pipes = {}
        for spec in dict.fromkeys(parsed for text in specs for parsed in parse(text)):
            if isinstance(spec, PipeSpec):
                pipe = PipeReader(spec.name, self._status, self._spool, follow=self._follow)
                pipes[spec.name] = self._pipes[spec.name] = pipe
            else:
                patterns.setdefault(spec.login, []).append(spec.pattern)
        if None in patterns:
            self._open_local(patterns[None], both_halves)
        for pipe in pipes.values():
            pipe.start()
        if remote := {login: some for login, some in patterns.items() if login}:
            self._open_remote(remote, both_halves, may_prompt)

    def _open_local(self, patterns: list[str], both_halves: bool) -> None:
        copier = FileCopier(self._disk, self._status, self._spool, follow=self._follow)
        discovered = discover(self._disk, patterns, follow=self._follow, both_halves=both_halves)
        for one in discovered:
            copier.add(one)
        if self._follow:
            from tlog.sources.follow.follower import Follower

            follower = Follower(copier, self._status, discovered)
            self._status.start(follower, lambda: follower.run(follower))
        elif copier.behind or copier.archives.waiting:
            self._status.start(copier, copier.copy_all)

    def _open_remote(
        self, patterns: dict[str, list[str]], both_halves: bool, may_prompt: bool
    ) -> None:
        from tlog.sources.ssh.hosts import HostReader, LoginPhase
        from tlog.sources.ssh.link import ssh_words

        ssh, start = ssh_words(self._ssh_command), LoginPhase(list(patterns), may_prompt)
        for login, its_patterns in patterns.items():
            self._hosts.append(
                HostReader(ssh, login, self._status, self._spool, follow=self._follow)
            )
            self._hosts[-1].start(its_patterns, start, both_halves=both_halves)
        start.wait()
        for host in self._hosts:
            host.stop_lagging()

    def _open_job_log(self, job: SlurmJob, specs: set[str], poller: JobPoller | None) -> None:
        """One more small log, which holds what Slurm says of the job."""
        log = LogAppender(self._status, StoredLog(f"job {job.id}", None, SpooledBytes(self._spool)))
        log.feed(job.report_line())
        if self._follow and not job.has_ended:
            self._status.start(log, lambda: self._follow_job(job, log, specs, poller))
            self._status.mark_caught_up(log)
        else:
            log.complete()

    def _follow_job(
        self, job: SlurmJob, log: LogAppender, specs: set[str], poller: JobPoller | None
    ) -> None:
        from tlog.sources.slurm.lookup import follow_job

        for now in follow_job(job, self._status, self._ssh_command, poller):
            if now:
                # The names are settled only when the job starts, and may change at each restart.
                new = [source for source in now.sources if source not in specs]
                specs.update(new)
                try:
                    self.add(new)
                except TlogError as error:
                    self._status.notify(str(error), warning=True)
                now.check_output(has_sources=bool(specs))
                if now.phase != job.phase:
                    log.feed(now.report_line())
                job = now
            self.job = now
        log.complete()
