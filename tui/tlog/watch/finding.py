"""Find the runs in folders and among Slurm's jobs, again and again."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tlog.errors import TlogError, report_bug
from tlog.runs.discovery import find_runs, logins_in
from tlog.sources.files.file_system import Stat
from tlog.sources.slurm import SlurmJob
from tlog.sources.slurm.lookup import JobPoller

_REST, _REMOTE_REST = 3.0, 20.0  # seconds between searches, at least
_SHARE_OF_CPU = 0.005


class Candidate(NamedTuple):
    """A run that could be followed."""

    name: str
    sources: tuple[str, ...]
    job: SlurmJob | None = None
    poller: JobPoller | None = None
    version: object = None  # changes when its files or its state in Slurm do
    modified: float | None = None

    @property
    def keys(self) -> tuple[str, ...]:
        """It is the same run as another if they share one of these."""
        return (f"{self.job.login}:{self.job.id}",) if self.job else self.sources


def job_name(job: SlurmJob) -> str:
    return f"{job.name or 'job'}-{job.id}"


class RunFinder:
    """The first search may prompt, and raises TlogError. A thread does the later ones."""

    def __init__(
        self,
        specs: Sequence[str],
        pollers: Sequence[JobPoller],
        ssh_command: str | None,
        warn: Callable[[str], None],
    ) -> None:
        self._specs, self._pollers, self._ssh_command, self._warn = (
            specs,
            pollers,
            ssh_command,
            warn,
        )
        self._stats: dict[str, Stat] = {}
        self._warned: set[str] = set()
        self._closed = threading.Event()
        self.found, self.trouble = self._search(may_prompt=True), ""
        threading.Thread(target=self._search_again, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _search_again(self) -> None:
        shortest = rest = _REMOTE_REST if logins_in(self._specs) else _REST
        while not self._closed.wait(rest):
            started = time.thread_time()
            try:
                found, self.trouble = self._search(may_prompt=False), ""
                self.found = self.found if found == self.found else found
            except Exception as error:
                if not self.trouble:
                    reason = str(error) if isinstance(error, TlogError) else report_bug(error)
                    self.trouble = f"can't look for new runs: {reason}"
                    self._warn(self.trouble)
            rest = min(max(shortest, (time.thread_time() - started) / _SHARE_OF_CPU), 60)

    def _search(self, may_prompt: bool) -> list[Candidate]:
        found = [
            Candidate(
                job_name(job),
                tuple(job.sources),
                job,
                poller,
                (job.state, job.restarts),
                job.end.timestamp() if job.end and job.has_ended else None,
            )
            for poller in self._pollers
            for job in poller.jobs().values()
        ]
        for run in find_runs(
            self._specs, self._ssh_command, self._warn_once, self._stats, may_prompt
        ):
            stats = [self._stats[name] for name in run.sources if name in self._stats]
            modified = max((stat.time or 0 for stat in stats), default=0) or None
            found.append(Candidate(run.name, run.sources, version=stats, modified=modified))
        return found

    def _warn_once(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._warn(text)
