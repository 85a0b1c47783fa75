"""`tlog stacks`: where each rank stands, and who holds up whom."""

from __future__ import annotations

import json
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from tlog.cli.options import RunInput, input_options, json_option, launch_option
from tlog.cli.output import status_line, terminal_width, wants_colour, write_lines
from tlog.errors import TlogError

if TYPE_CHECKING:
    from tlog.attach.jobs import Job
    from tlog.dumps import Dumps
    from tlog.sources.slurm import SlurmJob

_MOST_JOBS_LISTED = 8


class _StacksCommand(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        """With --attach the arguments are hosts, and none means this machine rather than a pipe."""
        if ctx.params["attach"] and not ctx.params["specs"] and not ctx.params["job_ids"]:
            ctx.params["specs"] = ("localhost",)
        return super().invoke(ctx)


@click.command(cls=_StacksCommand)
@click.option("--attach", is_flag=True, help="Sample running ranks, here or on the HOSTs named.")
@click.option("--pid", type=int, help="With --attach: take the job that this process belongs to.")
@click.option("--save", metavar="FILE", help="With --attach: keep what was seen in a new file.")
@json_option
@click.option("--all", "unfolded", is_flag=True, help="Show every frame, thread and group.")
@input_options
@launch_option
def stacks(
    given: RunInput, attach: bool, pid: int | None, save: str | None, as_json: bool, unfolded: bool
) -> int:
    """Say which rank holds up a hung job, and at which line.

    Reads stacks from py-spy, pystack, faulthandler, gdb and PyTorch's debug server, flight-recorder
    dumps, and the reports of ncclras. With --attach, each SOURCE is a host.

    \b
    Examples:
      tlog stacks --attach
      tlog stacks --attach 'gpu[01-16]' --save stacks.txt
      tlog stacks run.log ~/.cache/torch/*_trace_rank_*
    """
    from tlog.report.stacks.summary import stacks_json, stacks_text

    if not attach and (pid is not None or save is not None):
        raise TlogError("--pid and --save go with --attach")
    dumps = _attach(given, pid, save) if attach else _read(given)
    if as_json:
        print(json.dumps(stacks_json(dumps)))
    else:
        write_lines(stacks_text(dumps, terminal_width(), wants_colour(), unfolded))
    return 0


def _read(given: RunInput) -> Dumps:
    from tlog.report.stacks.summary import as_judged

    with given.read(index=False) as snapshot:
        return as_judged(snapshot.dumps, snapshot.verdict)


def _attach(given: RunInput, pid: int | None, save: str | None) -> Dumps:
    from tlog.attach.hosts import Hosts, expand_logins
    from tlog.attach.session import Session
    from tlog.rules import load_rules

    logins, slurm_job = given.own_specs, given.job
    if slurm_job and not logins:
        if slurm_job.has_ended or not slurm_job.hosts:
            raise TlogError(f"job {slurm_job.id} is not running: it is {slurm_job.state}")
        logins = list(slurm_job.hosts)
    jump = slurm_job.login if slurm_job else None
    hosts = Hosts(expand_logins(logins), given.ssh_command, jump, may_prompt=True)
    with closing(hosts), status_line() as show:
        session = Session(hosts, load_rules(given.packs))
        job = _choose(session.jobs(), pid, slurm_job)
        show(f"sampling {job}")
        attached = session.sample(job)
    if save is not None:
        attached.save(save)
    return attached.dumps


def _choose(jobs: list[Job], pid: int | None, slurm_job: SlurmJob | None) -> Job:
    from tlog.attach.session import likely_jobs

    chosen = likely_jobs(jobs, slurm_job) if pid is None else [j for j in jobs if j.has_pid(pid)]
    if len(chosen) == 1:
        return chosen[0]
    listed = "; ".join(f"[{job}]" for job in (chosen or jobs)[:_MOST_JOBS_LISTED])
    if chosen:
        raise TlogError(f"{len(chosen):,} jobs are running; choose one with --pid: {listed}")
    asked = f"job {slurm_job.id}" if slurm_job and pid is None else f"process {pid}"
    raise TlogError(f"found no rank of {asked}; your jobs are: {listed}")
