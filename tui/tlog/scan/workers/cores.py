"""How many cores tlog may use, and how many of them it takes unasked."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_FEW_CORES = 4  # a laptop or a small allocation, which is the user's alone
_MOST_BY_DEFAULT = 12


def default_processes(cores: int) -> int:
    """A large machine is often a login node, so some of it is left to others."""
    return min(cores, max(_FEW_CORES, cores * 3 // 4), _MOST_BY_DEFAULT)


def usable_cores(root: Path = Path("/")) -> int:
    """Fewer than the machine has under Slurm, `taskset` or a cgroup's quota."""
    if not hasattr(os, "sched_getaffinity"):  # macOS has none of these
        return os.cpu_count() or 1
    return min([len(os.sched_getaffinity(0)), *map(math.ceil, _quotas(root))])


def _quotas(root: Path) -> Iterator[float]:
    """In cores, of this process's cgroup and those above it: a login node limits each user."""
    try:
        memberships = (root / "proc/self/cgroup").read_text(errors="replace").splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, name = membership.split(":", 2)
        if not controllers:  # version 2
            mount, files = "sys/fs/cgroup", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, files = "sys/fs/cgroup/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        group = PurePosixPath(name.lstrip("/"))
        for folder in (root / mount / each for each in (group, *group.parents)):
            with suppress(OSError, ValueError):  # without a quota, it is missing, `max` or -1
                quota, period = map(int, " ".join((folder / f).read_text() for f in files).split())
                if quota > 0:
                    yield quota / period
