"""Those who wait or are waited for: ranks, and processes that nothing ties to a rank."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from tlog.ranksets import name_ranks
from tlog.words import counted

_MOST_PIDS = 3


class Process(NamedTuple):
    pid: int  # 0 if it is unknown
    where: str = ""  # a host or a place in a file, if the pid alone doesn't tell it from others


Who = int | Process  # an int is a global rank


def ranks_in(who: Iterable[Who]) -> tuple[int, ...]:
    return tuple(sorted(each for each in who if isinstance(each, int)))


def name_all(who: Collection[Who]) -> str:
    """`ranks 0, 1 and 3`, `process 804` or `12 processes`."""
    ranks, processes = ranks_in(who), sorted(each for each in who if isinstance(each, Process))
    pids = [str(each.pid) for each in processes if each.pid]
    if len(processes) == 1:
        named = f"process {pids[0]}" if pids else f"the process at {processes[0].where}"
    elif 0 < len(set(pids)) == len(processes) <= _MOST_PIDS:
        named = f"processes {', '.join(pids[:-1])} and {pids[-1]}"
    else:
        named = counted(len(processes), "process")
    if not ranks:
        return named
    return name_ranks(ranks) + (f" and {named}" if processes else "")


def count_all(who: Collection[Who]) -> str:
    return counted(len(who), "rank" if len(ranks_in(who)) == len(who) else "process")
