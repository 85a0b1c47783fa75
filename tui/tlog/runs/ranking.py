"""Across many runs: which causes cost most, and which hosts fail more than their share."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tlog.runs.causes import link
from tlog.runs.summary import UNREADABLE, RunSummary
from tlog.text import natural_key

_OTHER_GROUPS = {
    "diverged": "The loss diverged or became NaN",
    "unfinished": "Unfinished: no failure and no end",
    UNREADABLE: "Could not be read",
    "finished": "Finished",
}
_Z = 1.96
_CHANCE = 0.05  # of calling any host suspect, if all are alike


@dataclass(frozen=True)
class RunGroup:
    """The runs that one cause ended, or those in one other state."""

    state: str
    signature: str | None
    title: str
    runs: tuple[RunSummary, ...]

    @property
    def gpu_hours_lost(self) -> float | None:
        known = [run.gpu_hours_lost for run in self.runs if run.gpu_hours_lost is not None]
        return math.fsum(known) if known else None

    @property
    def is_partly_timed(self) -> bool:
        return len({run.gpu_hours_lost is None for run in self.runs}) > 1

    @property
    def recurring_hosts(self) -> dict[str, int]:
        return recurring_hosts(self.runs)


@dataclass(frozen=True)
class HostRecord:
    name: str
    runs: tuple[RunSummary, ...]  # that it took part in, first those of its usual cause
    failed: int
    blamed: int
    is_suspect: bool  # blamed more often than chance explains

    @property
    def badness(self) -> tuple[float, float]:
        """Lower bounds of its rates, so that 9 of 12 is worse than 1 of 1 or 10 of 200."""
        return _least_rate(self.blamed, len(self.runs)), _least_rate(self.failed, len(self.runs))

    @property
    def usual_cause(self) -> str:
        return self.runs[0].title or "" if self.blamed else ""


class Survey:
    def __init__(self, runs: Iterable[RunSummary]) -> None:
        self.runs = _with_one_name_for_each_host(tuple(runs))
        self.counts = Counter(run.state for run in self.runs)

    @cached_property
    def causes(self) -> list[RunGroup]:
        failed = [run for run in self.runs if run.failed]
        groups, titles = [], Counter[str]()
        for places in link([run.cause_keys or [run.signature] for run in failed]):
            runs = tuple(failed[at] for at in places)
            title = runs[0].title or "Failed"
            titles[title] += 1
            title += f" ({titles[title]})" * (titles[title] > 1)  # the same words from other code
            groups.append(RunGroup("failed", runs[0].signature, title, runs))
        return sorted(groups, key=lambda group: (-len(group.runs), -(group.gpu_hours_lost or 0)))

    @cached_property
    def other_groups(self) -> list[RunGroup]:
        return [
            RunGroup(state, None, title, tuple(run for run in self.runs if run.state == state))
            for state, title in _OTHER_GROUPS.items()
            if self.counts[state]
        ]

    @cached_property
    def hosts(self) -> list[HostRecord]:
        """The worst first."""
        runs_on: dict[str, list[RunSummary]] = defaultdict(list)
        for run in self.runs:
            for host in run.hosts:
                runs_on[host].append(run)
        suspects = _suspects(self.runs, {host: len(runs) for host, runs in runs_on.items()})
        names = sorted(runs_on, key=natural_key)
        records = [_record(host, runs_on[host], host in suspects) for host in names]
        return sorted(records, key=lambda record: (record.is_suspect, record.badness), reverse=True)

    @property
    def runs_without_hosts(self) -> int:
        return sum(not run.hosts and run.outcome != UNREADABLE for run in self.runs)


def _with_one_name_for_each_host(runs: tuple[RunSummary, ...]) -> tuple[RunSummary, ...]:
    """Slurm says `gpu07` where torchrun says `gpu07.example.org`. The short name is kept."""
    names = {host for run in runs for host in run.hosts}
    full = Counter(name.partition(".")[0] for name in names if "." in name)
    # `gpu07.east` and `gpu07.west` may be two machines.
    renamed = {
        n: short for n in names if full[short := n.partition(".")[0]] == 1 and short in names
    }

    if not renamed:
        return runs

    def rename(hosts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(renamed.get(host, host) for host in hosts))

    return tuple(
        replace(
            run,
            hosts=rename(run.hosts),
            blamed_hosts=rename(run.blamed_hosts),
            hosts_at_fault=rename(run.hosts_at_fault),
        )
        for run in runs
    )


def recurring_hosts(runs: Sequence[RunSummary]) -> dict[str, int]:
    counts = Counter(host for run in runs for host in run.hosts_at_fault)
    return {host: count for host, count in counts.most_common() if count > 1}


def _record(host: str, runs: list[RunSummary], is_suspect: bool) -> HostRecord:
    failed = [run for run in runs if run.failed]
    causes = Counter(run.signature for run in failed if host in run.hosts_at_fault)

    def order(run: RunSummary) -> tuple[bool, int]:
        return not run.failed, -causes[run.signature] * (host in run.hosts_at_fault)

    return HostRecord(host, tuple(sorted(runs, key=order)), len(failed), causes.total(), is_suspect)


def _suspects(runs: Sequence[RunSummary], run_counts: dict[str, int]) -> set[str]:
    """Hosts blamed too often, in all or for one cause. Common bugs could hide a rarer fault."""
    by_cause: dict[str | None, Counter[str]] = defaultdict(Counter)
    for run in runs:
        by_cause[run.signature].update(run.hosts_at_fault)
    tallies = [sum(by_cause.values(), Counter[str]()), *by_cause.values()]
    tallies = [blames for blames in tallies if blames.total() > 1]
    tests, all_runs = len(tallies) * len(run_counts), sum(run_counts.values())
    return {
        host
        for blames, all_blamed in ((each, each.total()) for each in tallies)
        for host, blamed in blames.items()
        if blamed > 1
        and _chance_of(blamed, run_counts[host], all_blamed, all_runs) * tests < _CHANCE
    }


def _least_rate(count: int, total: int) -> float:
    """The low end of Wilson's 95% interval."""
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    return max(count + _Z**2 / 2 - spread, 0) / (total + _Z**2) if count else 0.0


def _chance_of(blamed: int, runs: int, all_blamed: int, all_runs: int) -> float:
    """The chance that so much of the blame falls on one host by luck: Fisher's exact test."""

    def log_ways(total: int, chosen: int) -> float:
        return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)

    return sum(
        math.exp(
            log_ways(all_blamed, count)
            + log_ways(all_runs - all_blamed, runs - count)
            - log_ways(all_runs, runs)
        )
        for count in range(blamed, min(runs, all_blamed) + 1)
    )
