"""One request: find the job, sample it and ask NCCL twice, and judge what comes back."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tlog.attach.hosts import HERE, Hosts
from tlog.attach.jobs import Job, find_jobs
from tlog.attach.processes import LISTING, HostProcess, read_listing
from tlog.attach.ras import between_reports, read_answer, split_output
from tlog.attach.sampling import read_samples, sampling_script
from tlog.dumps.judging import Findings
from tlog.dumps.model import Dumps
from tlog.dumps.ras.report import Report
from tlog.dumps.stacks.processes import latest_of_each
from tlog.dumps.stacks.text import StackParser
from tlog.errors import TlogError
from tlog.rules import RuleSet
from tlog.sources.slurm import SlurmJob
from tlog.text import inert
from tlog.words import counted

_MOST_HOSTS_NAMED = 3
_HOSTS_THAT_ASK_NCCL = 2  # one answer covers the whole job, but one host may be the frozen one
_MOST_ROUNDS = 5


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
        """While no rank stands out it looks again, as the job may only be in a long step."""
        for _ in range(_MOST_ROUNDS):
            live = self._sample_twice(job)
            if live.dumps.hang is None or live.dumps.hang.holders:
                break
        return live

    def _sample_twice(self, job: Job) -> LiveStacks:
        ranks: defaultdict[str, dict[HostProcess, int | None]] = defaultdict(dict)
        workers: defaultdict[str, list[HostProcess]] = defaultdict(list)
        for process in job.ranks:
            ranks[process.login][process] = self._rank_of(process)
        for process in job.workers:
            workers[process.login].append(process)

        scripts = {login: sampling_script(list(ranks[login]), workers[login]) for login in ranks}
        for login in list(ranks)[:_HOSTS_THAT_ASK_NCCL]:
            scripts[login] = between_reports(scripts[login], list(ranks[login]))
        outputs = dict(self.hosts.run(scripts, lambda login, out: (login, split_output(out))))
        text, problems = "", list(self.hosts.problems.items())
        answers: list[str] = []
        reports: list[Report] = []
        for login, (output, said) in outputs.items():
            samples = read_samples(output, ranks[login], workers[login])
            text += samples.text
            problems += [(login, problem) for problem in samples.problems]
            try:
                if len(said) > len(reports):
                    reports, answers = [read_answer(each, job.ranks) for each in said], said
            except TlogError as error:
                problems.append((login, f"NCCL's report is left out: {error}."))
        dumps = self._judge(text, reports, _by_problem(problems))
        return LiveStacks("\n".join([text, *answers]), dumps)

    def _judge(self, text: str, reports: Sequence[Report], warnings: list[str]) -> Dumps:
        parser = StackParser(self.rules, "py-spy")
        for line in text.split("\n"):
            parser.feed(inert(line))
        stacks = latest_of_each(parser.stacks())
        if not reports and not any(stack.main.frames for stack in stacks):
            raise TlogError("; ".join(warnings) or "py-spy shows no rank")
        findings = Findings(warnings=warnings)
        findings.add_samples(stacks, reports, {})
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
