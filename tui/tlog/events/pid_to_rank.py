"""What a log says about a process other than by labelling its lines."""

from __future__ import annotations

from typing import NamedTuple

from tlog.labels.writers import Writer


class PidToRank(NamedTuple):
    """A statement of a process's rank, as in torchrun's `rank : 11` with `pid: 4711`."""

    reporter: Writer
    by: str  # what said so, to finish "… is rank 3 by"
    rank: int | None = None
    local_rank: int | None = None
    host: str | None = None
    pid: int | None = None
    group_size: int | None = None  # if set, `rank` is global only if this is the whole job


def short_host(host: str) -> str:
    """One machine is `node07` to NCCL and `node07.cluster` to torchrun."""
    return host if host.replace(".", "").isdigit() else host.partition(".")[0]
