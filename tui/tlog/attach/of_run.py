"""Attach to the running job that an open log belongs to. Nothing here needs a terminal."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from tlog.attach.hosts import HERE, Hosts, expand_logins
from tlog.attach.jobs import Job
from tlog.attach.session import LiveStacks, Session, likely_jobs
from tlog.diagnosis.hangs.unfinished import with_hang
from tlog.dumps.log_context import pids_in_roster
from tlog.errors import TlogError
from tlog.events.pid_to_rank import short_host
from tlog.run import Snapshot
from tlog.sources import Log
from tlog.sources.slurm import SlurmJob

_NUMBER = re.compile(r"\d{1,12}(?:_\d{1,6})?")
_LOGIN_END = re.compile(r":(?![0-9a-fA-F:.]*\])")  # the colons of [::1] are not it
_HOST = re.compile(r"\w[\w.-]*", re.ASCII)


class NoOneJob(TlogError):
    """No job runs on the hosts, or none of `jobs` is plainly the log's."""

    def __init__(self, reason: str, jobs: Sequence[Job] = ()) -> None:
        super().__init__(reason)
        self.jobs = jobs


def hosts_of_run(
    snapshot: Snapshot,
    slurm_job: SlurmJob | None,
    ssh_command: str | None,
    logins: Sequence[str] = (),
) -> Hosts:
    """By default the job's nodes, or else where the logs are read from. They never prompt."""
    logins = logins or (slurm_job.hosts if slurm_job else _logins_of(snapshot.logs))
    jump = slurm_job.login if slurm_job else None
    return Hosts(expand_logins(logins), ssh_command, jump, may_prompt=False)


def attach_to_run(
    snapshot: Snapshot,
    hosts: Hosts,
    slurm_job: SlurmJob | None = None,
    pid: int | None = None,
    on_found: Callable[[Job], None] = lambda job: None,
) -> LiveStacks:
    """Closes `hosts`. Unless `pid` names a process, only a job tied to the log is sampled."""
    session = Session(hosts, snapshot.rules, pids_in_roster(snapshot.roster))
    with closing(hosts):
        try:
            jobs = session.jobs()
        except TlogError as error:
            raise NoOneJob(str(error)) from None
        if pid is not None:
            chosen = [job for job in jobs if job.has_pid(pid)]
        elif slurm_job:
            chosen = likely_jobs(jobs, slurm_job)
        else:
            chosen = _jobs_of_run(jobs, snapshot.logs, session.pid_ranks)
        if len(chosen) != 1:
            raise NoOneJob("no one job is plainly this log's", likely_jobs(chosen or jobs, None))
        on_found(chosen[0])
        return session.sample(chosen[0])


def with_live_stacks(snapshot: Snapshot, live: LiveStacks) -> Snapshot:
    """What was seen holds only until the job writes more steps."""
    verdict, hang = snapshot.verdict, live.dumps.hang
    return replace(
        snapshot,
        dumps=live.dumps,
        verdict=with_hang(verdict, hang) if verdict and hang else verdict,
    )


def _logins_of(logs: Sequence[Log]) -> list[str]:
    """Where the logs are read from."""
    return list(
        dict.fromkeys(_LOGIN_END.split(log.name, 1)[0] if log.host else HERE for log in logs)
    )


def _jobs_of_run(
    jobs: Sequence[Job], logs: Sequence[Log], pid_ranks: Mapping[int, set[int]]
) -> list[Job]:
    """Those that write to a log, that the log names a process of, or that a log is named after."""
    paths = {
        _LOGIN_END.split(log.name, 1)[-1] if log.host else os.path.realpath(log.name)
        for log in logs
    }
    if any(log.name == "-" for log in logs):
        own = map(os.path.realpath, glob.glob("/proc/self/fd/*"))
        paths |= {name for name in map(os.path.basename, own) if name.startswith("pipe:")}
    numbers = {each for log in logs for each in _NUMBER.findall(os.path.basename(log.name))}
    return [
        job
        for job in jobs
        if job.writes_to(paths)
        or any(each.rank in pid_ranks.get(each.pid, ()) for each in job.ranks)
        or any(map(job.is_slurm_job, numbers))
    ]


def other_hosts(named: Sequence[str], asked: Sequence[str]) -> list[str]:
    """Of the hosts that a log names, those that are well formed and have not been asked."""
    known = {short_host(login.rpartition("@")[2]) for login in (*asked, HERE, os.uname().nodename)}
    return [host for host in named if _HOST.fullmatch(host) and short_host(host) not in known]
