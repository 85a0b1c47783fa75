"""The little that every command needs of Slurm. The rest is imported only for `--job`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tlog.sources.sources import Sources

if TYPE_CHECKING:
    from tlog.sources.slurm import SlurmJob


def open_sources(
    specs: Sequence[str],
    job: SlurmJob | None,
    *,
    follow: bool,
    ssh_command: str | None,
    both_halves: bool = True,
) -> Sources:
    if job is None:
        return Sources(specs, follow=follow, ssh_command=ssh_command, both_halves=both_halves)
    from tlog.sources.slurm_sources import JobSources

    return JobSources(specs, job, follow=follow, ssh_command=ssh_command, both_halves=both_halves)


def is_slurms_report(log_name: str) -> bool:
    return re.fullmatch(r"job [\d_+]+", log_name) is not None
