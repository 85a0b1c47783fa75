"""Open a run's sources. Slurm's code is imported only for `--job`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tlog.sources.sources import Sources
from tlog.sources.watching import Watching

if TYPE_CHECKING:
    from tlog.sources.slurm import SlurmJob
    from tlog.sources.slurm.lookup import JobPoller


def open_sources(
    specs: Sequence[str],
    job: SlurmJob | None,
    *,
    follow: bool,
    ssh_command: str | None,
    both_halves: bool = True,
    poller: JobPoller | None = None,
    watching: Watching | None = None,
) -> Sources:
    """Without a `poller`, a followed job asks Slurm for itself."""
    if job is None:
        return Sources(
            specs,
            follow=follow,
            ssh_command=ssh_command,
            both_halves=both_halves,
            watching=watching,
        )
    from tlog.sources.slurm.job_sources import JobSources

    return JobSources(
        specs,
        job,
        follow=follow,
        ssh_command=ssh_command,
        both_halves=both_halves,
        poller=poller,
        watching=watching,
    )


def is_slurms_report(log_name: str) -> bool:
    return re.fullmatch(r"job [\d_+]+", log_name) is not None
