"""`tlog runs`: which failure costs most across many jobs, and whether one host is behind it."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import click

from tlog.cli.options import RunInput, input_options, json_option, warn
from tlog.cli.output import terminal_width, wants_colour, working, write_lines
from tlog.errors import TlogError
from tlog.text import inert

if TYPE_CHECKING:
    from tlog.run import Run
    from tlog.runs.grouping import FoundRun
    from tlog.runs.ranking import Survey
    from tlog.runs.summary import RunSummary, RunTask
    from tlog.runs.workers import Workers


@click.command()
@json_option
@click.option("--all", "everything", is_flag=True, help="Print every cause, host and run.")
@click.option("--scheduler", metavar="ADDRESS", help="Read on this Dask cluster's workers.")
@input_options
def runs(given: RunInput, as_json: bool, everything: bool, scheduler: str | None) -> int:
    """Find the runs in a folder, and rank their causes and hosts.

    On a terminal this is a browser; otherwise it prints tables, and exits 0 if no run failed,
    1 if some did, and 2 if some could not be read.

    \b
    Examples:
      tlog runs logs/
      tlog runs --json login1:/scratch/me/logs
      tlog runs --scheduler tcp://10.0.0.5:8786 /shared/logs
    """
    if given.processes and scheduler is not None:
        raise TlogError("choose one of --jobs and --scheduler")

    from tlog.report.runs import survey_text
    from tlog.report.runs_json import survey_json
    from tlog.runs.discovery import find_runs, logins_in
    from tlog.runs.shared_ssh import shared_logins

    with shared_logins(given.ssh_command, logins_in(given.own_specs)) as ssh_command:
        shared = replace(given, ssh_command=ssh_command)
        found = find_runs(given.own_specs, ssh_command, warn) if given.own_specs else []
        tasks = tasks_of(shared, found)
        if scheduler is not None:
            tasks = [replace(t, folder=os.getcwd(), ssh_command=given.ssh_command) for t in tasks]
        else:
            each = given.processes_per_run(len(tasks))
            tasks = [replace(task, processes=each) for task in tasks]
        with _workers(tasks, given.processes, scheduler, bool(logins_in(given.specs))) as workers:
            if not as_json and not everything and _is_on_a_terminal():
                return _browse(shared, tasks, workers)
            survey = survey_of(tasks, workers)
    if as_json:
        print(json.dumps(survey_json(survey)))
    else:
        write_lines(survey_text(survey, terminal_width(160), everything, wants_colour()))
    return exit_code(survey)


def tasks_of(given: RunInput, found: Sequence[FoundRun]) -> list[RunTask]:
    """The runs that were found, then the Slurm jobs."""
    from tlog.runs.summary import RunTask, pickled_packs

    common = pickled_packs(given.packs), given.ranks_per_node, given.ssh_command
    started = [job for job in given.jobs if not job.is_yet_to_start]
    if not found and not started:
        raise TlogError(f"job {given.jobs[0].id} has not started")
    return [
        *(RunTask(run.name, run.sources, *common) for run in found),
        *(RunTask(f"job {job.id}", tuple(job.sources), *common, job) for job in started),
    ]


def survey_of(tasks: Sequence[RunTask], workers: Workers) -> Survey:
    """With progress on a terminal's stderr, and then what went wrong in reading."""
    from tlog.runs.ranking import Survey
    from tlog.runs.summary import UNREADABLE
    from tlog.runs.workers import summarise_all

    done: dict[int, RunSummary] = {}

    progress = working(f"judging {len(tasks):,} runs", lambda: f"{len(done):,} done in ")
    with progress as tick, closing(summarise_all(tasks, workers, tick)) as summaries:
        done.update(summaries)
    survey = Survey(done[number] for number in sorted(done))
    for run in survey.runs:
        for problem in [run.sentence] if run.outcome == UNREADABLE else run.warnings:
            warn(problem)
    return survey


def exit_code(survey: Survey) -> int:
    return 2 if survey.counts["unreadable"] else int(survey.counts["failed"] > 0)


def _is_on_a_terminal() -> bool:
    return sys.stdout.isatty() and os.isatty(0) and os.environ.get("TERM") != "dumb"


def _browse(given: RunInput, tasks: Sequence[RunTask], workers: Workers) -> int:
    from tlog.app.explorer import Explorer
    from tlog.app.screens.runs.browser import RunsScreen
    from tlog.app.terminal import explore, is_light
    from tlog.runs.workers import summarise_all

    jobs = {task.sources: [task.job] for task in tasks if task.job}

    @contextmanager
    def open_run(summary: RunSummary) -> Iterator[Run]:
        one = replace(given, specs=summary.sources, jobs=jobs.get(summary.sources, ()))
        with one.open() as (run, _):
            yield run

    name = inert(" ".join([*given.own_specs, *(f"job {job.id}" for job in given.jobs)]))
    screen = RunsScreen(name, len(tasks), partial(summarise_all, tasks, workers), open_run)
    if error := explore(Explorer(screen, light=is_light(os.environ.get("TLOG_THEME")))).error:
        raise error
    return 0


@contextmanager
def _workers(
    tasks: Sequence[RunTask], processes: int | None, scheduler: str | None, is_remote: bool
) -> Iterator[Workers]:
    from tlog.runs.dask_workers import dask_workers
    from tlog.runs.shared_ssh import MOST_SESSIONS
    from tlog.runs.workers import local_processes
    from tlog.scan.workers.cores import usable_cores

    if scheduler is not None:
        with dask_workers(scheduler, warn) as workers:
            yield workers
    else:
        most = min(len(tasks), MOST_SESSIONS) if is_remote else len(tasks)
        with local_processes(min(processes or usable_cores(), most)) as workers:
            yield workers
