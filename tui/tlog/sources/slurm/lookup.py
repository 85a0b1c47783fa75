"""Find the jobs that `--job` names: from the controller while it remembers, then from `sacct`."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tlog.errors import TlogError
from tlog.sources.slurm.job import ENDED, SlurmJob
from tlog.sources.slurm.output_names import Record, search_for_outputs
from tlog.sources.slurm.records import (
    SACCT_FIELDS,
    SEPARATOR,
    SQUEUE_FIELDS,
    job_of,
    sacct_records,
    scontrol_records,
    squeue_records,
)
from tlog.sources.slurm.shell import NOT_INSTALLED, Shell, SlurmReply, shell_on
from tlog.sources.specs import FileSpec, parse
from tlog.sources.status import SourceStatus
from tlog.text import natural_key

MINE = "mine"  # the user's jobs: pending, running, and ended within a day
POLL_SECONDS = 30.0  # every user of a cluster shares one controller
_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_SHARED_PAUSE = 3.0


class JobSpec(NamedTuple):
    id: str  # or MINE
    login: str | None


def parse_job(text: str) -> JobSpec:
    login, colon, id = text.rpartition(":")
    if id != MINE and not re.fullmatch(r"[0-9]{1,10}(?:[_+][0-9]{1,10})?", id):
        raise TlogError(
            f"{text!r} is not a Slurm job; write one like 812, 812_3, login1:812 or {MINE}"
        )
    if not colon:
        return JobSpec(id, None)
    first, *others = parse(f"{login}:/")
    if others or not isinstance(first, FileSpec) or not first.login:
        raise TlogError(f"{login!r} is not one host; write a job like login1:{id}")
    return JobSpec(id, first.login)


def find_jobs(
    spec: JobSpec, ssh_command: str | None, may_prompt: bool = True, known: Sequence[SlurmJob] = ()
) -> list[SlurmJob]:
    """Uses one connection. The files of `known` jobs are not searched for again."""
    with shell_on(spec.login, ssh_command, may_prompt) as shell:
        return ask_slurm(shell, spec, known)


class JobPoller:
    """Shares one question to Slurm among all who follow these jobs. Safe from any thread."""

    def __init__(self, spec: JobSpec, ssh_command: str | None, jobs: Sequence[SlurmJob]) -> None:
        self._spec, self._ssh_command = spec, ssh_command
        self._jobs = {job.id: job for job in jobs}
        self._error: str | None = None
        self._asked_at = time.monotonic()
        self._lock = threading.Lock()

    def jobs(self) -> dict[str, SlurmJob]:
        """By id, and at most POLL_SECONDS old. Raises TlogError while Slurm doesn't answer."""
        with self._lock:
            if time.monotonic() - self._asked_at >= POLL_SECONDS:
                try:
                    found = find_jobs(self._spec, self._ssh_command, False, [*self._jobs.values()])
                    self._jobs, self._error = {job.id: job for job in found}, None
                except TlogError as error:
                    self._error = str(error)
                self._asked_at = time.monotonic()
            if self._error:
                raise TlogError(self._error)
            return self._jobs


def follow_job(
    job: SlurmJob, status: SourceStatus, ssh_command: str | None, poller: JobPoller | None
) -> Iterator[SlurmJob | None]:
    """Each new answer until the job ends; None while the poller no longer lists it.

    Without a poller, it asks Slurm itself, less and less often while nothing changes.
    """
    subject, pause = f"job {job.id}", _FIRST_PAUSE_SECONDS
    while not job.has_ended and not status.closed.wait(pause):
        pause = min(pause * 1.5, _LONGEST_SHARED_PAUSE if poller else POLL_SECONDS)
        try:
            if poller:
                now = poller.jobs().get(job.id)
            else:
                now = find_jobs(JobSpec(job.id, job.login), ssh_command, False, [job])[0]
        except TlogError as error:
            status.set_trouble(subject, str(error))
            continue
        if now:
            status.clear_trouble(subject)
            pause = _FIRST_PAUSE_SECONDS if now.phase != job.phase else pause
            job = now
        else:
            status.set_trouble(subject, "Slurm no longer lists it")
        yield now


def ask_slurm(shell: Shell, spec: JobSpec, known: Sequence[SlurmJob] = ()) -> list[SlurmJob]:
    """The job, each task of an array, or all of the user's, in the order of their ids."""
    if spec.id == MINE:
        jobs = _users_jobs(shell, spec, known)
    else:
        jobs = _jobs_with_id(shell, spec._replace(id=spec.id.partition("+")[0]), known)
    return sorted(jobs, key=lambda job: natural_key(job.id))


def _jobs_with_id(shell: Shell, spec: JobSpec, known: Sequence[SlurmJob]) -> list[SlurmJob]:
    reply = shell(["scontrol", "show", "job", spec.id])
    current = scontrol_records(reply.text)
    past, why_none = list[Record](), ""
    # scontrol forgets an array's tasks one by one.
    if not current or any("_" in each["JobID"] and each["JobID"] != spec.id for each in current):
        past, why_none = _accounted(shell, ["-j", spec.id])
    if "_" in spec.id:
        past = [each for each in past if each["JobID"] == spec.id]
    jobs = _jobs(shell, spec, current, past, known)
    leader, is_component, _ = jobs[0].id.partition("+") if jobs else ("", "", "")
    if is_component and leader != spec.id:
        return _jobs_with_id(shell, spec._replace(id=leader), known)
    if jobs:
        return jobs
    if "Invalid job id" not in reply.text:
        raise _no_answer(spec, "scontrol", reply)
    raise TlogError(
        f"Slurm {_where(spec)} has forgotten job {spec.id}, or never had it (sacct: {why_none}); "
        "name its output file instead"
    )


def _users_jobs(shell: Shell, spec: JobSpec, known: Sequence[SlurmJob]) -> list[SlurmJob]:
    fields = ",".join(f"{name}:{SEPARATOR}" for name in SQUEUE_FIELDS)
    reply = shell(["squeue", "--me", "--all", "--noheader", "--states=all", "-O", fields])
    if reply.code:
        raise _no_answer(spec, "squeue", reply)
    user = shell(["id", "-u"]).last_line  # sacct gives root everyone's jobs
    past, _ = _accounted(shell, ["-u", user, "-S", "now-1days"])
    ended = [each for each in past if each["State"] in ENDED]  # squeue has the other batch jobs
    return _jobs(shell, spec, squeue_records(reply.text), ended, known)


def _accounted(shell: Shell, selection: list[str]) -> tuple[list[Record], str]:
    """sacct's records, and the reason in case there are none."""
    command = ["sacct", *selection, "-D", "-X", "-n", "-P", f"--delimiter={SEPARATOR}", "-o"]
    # Before Slurm 24.05, accounting doesn't keep the names of the output files.
    for fields in (f"{SACCT_FIELDS},StdOut,StdErr", SACCT_FIELDS):
        reply = shell([*command, fields])
        if "Invalid field" not in reply.text:
            break
    return sacct_records(reply.text, fields), reply.last_line if reply.code else "no such job"


def _jobs(
    shell: Shell,
    spec: JobSpec,
    current: list[Record],
    past: list[Record],
    known: Sequence[SlurmJob],
) -> list[SlurmJob]:
    remembered = {each["JobID"] for each in current}
    past = [each for each in past if each["JobID"] not in remembered]
    files = {job.id: "\n".join(job.files) for job in known if job.files or job.has_ended}
    unnamed = [each for each in past if not each.get("StdOut")]
    search_for_outputs(shell, [each for each in unnamed if each["JobID"] not in files])
    for record in unnamed:
        record.setdefault("Found", files.get(record["JobID"], ""))
    return [job_of(record, spec.login) for record in (*current, *past)]


def _no_answer(spec: JobSpec, program: str, reply: SlurmReply) -> TlogError:
    if reply.code != NOT_INSTALLED:
        return TlogError(f"Slurm did not answer {_where(spec)}: {reply.last_line}")
    advice = "" if spec.login else f"; name a login node, as in --job login1:{spec.id}"
    return TlogError(f"there is no Slurm {_where(spec)} ({program} was not found){advice}")


def _where(spec: JobSpec) -> str:
    return f"on {spec.login}" if spec.login else "on this machine"
