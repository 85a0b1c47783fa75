"""One request for stacks: find the job, sample it twice, and judge what comes back."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tlog.dumps.attach.hosts import HERE, Hosts
from tlog.dumps.attach.jobs import Job, find_jobs
from tlog.dumps.attach.processes import LISTING, HostProcess, read_listing
from tlog.dumps.attach.sampling import Samples, read_samples, sampling_script
from tlog.dumps.judging import Findings
from tlog.dumps.model import Dumps
from tlog.dumps.stacks.processes import latest_of_each
from tlog.dumps.stacks.text import StackParser
from tlog.errors import TlogError
from tlog.rules import RuleSet
from tlog.sources.slurm import SlurmJob
from tlog.text import inert
from tlog.words import counted

_MOST_HOSTS_NAMED = 3


@dataclass(frozen=True)
class LiveStacks:
    text: str  # to save, and open again
    dumps: Dumps

    def save(self, path: str) -> None:
        """Never over another file, which could be the log."""
        try:
            with open(os.path.expanduser(path), "x", encoding="utf-8", errors="replace") as file:
                file.write(self.text)
        except (OSError, ValueError) as error:
            raise TlogError(f"can't save {path}: {getattr(error, 'strerror', error)}") from None


@dataclass
class Session:
    """Close `hosts` afterwards."""

    hosts: Hosts
    rules: RuleSet
    pid_ranks: Mapping[int, set[int]] = field(default_factory=dict)  # from the log, if one is open

    def jobs(self) -> list[Job]:
        """Looking reads only /proc. Raises TlogError if there is no job."""
        listings = self.hosts.run(dict.fromkeys(self.hosts.logins, LISTING), self._read_listing)
        by_machine = dict(reversed(listings))
        if jobs := find_jobs([each for listing in by_machine.values() for each in listing]):
            return jobs
        reached = [login for login in self.hosts.logins if login not in self.hosts.problems]
        nothing = [f"found no rank process of yours on {_name(reached)}"] if reached else []
        raise TlogError("; ".join(nothing + _by_problem(list(self.hosts.problems.items()))))

    def sample(self, job: Job) -> LiveStacks:
        ranks: defaultdict[str, dict[HostProcess, int | None]] = defaultdict(dict)
        workers: defaultdict[str, list[HostProcess]] = defaultdict(list)
        for process in job.ranks:
            ranks[process.login][process] = self._rank_of(process)
        for process in job.workers:
            workers[process.login].append(process)

        def read(login: str, output: str) -> tuple[str, Samples]:
            return login, read_samples(output, ranks[login], workers[login])

        scripts = {login: sampling_script(list(ranks[login]), workers[login]) for login in ranks}
        answers = self.hosts.run(scripts, read)
        problems = [(login, text) for login, each in answers for text in each.problems]
        warnings = _by_problem([*self.hosts.problems.items(), *problems])
        text = "".join(each.text for _, each in answers)
        return LiveStacks(text, self._judge(text, warnings))

    def _judge(self, text: str, warnings: list[str]) -> Dumps:
        parser = StackParser(self.rules, "py-spy")
        for line in text.split("\n"):
            parser.feed(inert(line))
        stacks = latest_of_each(parser.stacks())
        if not stacks:
            raise TlogError("; ".join(warnings) or "py-spy shows no rank")
        findings = Findings(warnings=warnings)
        findings.add_samples(stacks, (), {})
        return findings.conclude(stacks, are_current=True)

    def _rank_of(self, process: HostProcess) -> int | None:
        """mp.spawn and Ray tell a process its rank in ways that /proc doesn't show."""
        logged = self.pid_ranks.get(process.pid, set())
        return min(logged) if process.rank is None and len(logged) == 1 else process.rank

    def _read_listing(self, login: str, listing: str) -> tuple[str, list[HostProcess]]:
        machine = listing.partition("\n")[0]
        if not machine.startswith("Linux"):
            self.hosts.problems[login] = "attaching needs Linux"
        itself = HERE, os.getpid()
        processes = read_listing(login, listing)
        return machine, [each for each in processes if (each.login, each.pid) != itself]


def likely_jobs(jobs: Sequence[Job], slurm_job: SlurmJob | None) -> list[Job]:
    if slurm_job:
        return [job for job in jobs if job.is_slurm_job(slurm_job.id)]
    return [job for job in jobs if job.is_distributed] or list(jobs)


def _by_problem(problems: Sequence[tuple[str, str]]) -> list[str]:
    """One sentence for all the hosts that have the same problem."""
    logins: dict[str, list[str]] = {}
    for login, problem in problems:
        logins.setdefault(problem, []).append(login)
    return [f"{_name(each)}: {problem}" for problem, each in logins.items()]


def _name(logins: Sequence[str]) -> str:
    names = ["this machine" if login == HERE else login for login in logins[:_MOST_HOSTS_NAMED]]
    rest = len(logins) - len(names)
    return ", ".join(names) + (f" and {counted(rest, 'other host')}" if rest else "")
