"""`tlog runs`: which failure costs most across many jobs, and whether one host is behind it."""

from __future__ import annotations

import json
import os
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import click

from tlog.cli.options import NO_JOBS, RunInput, input_options, json_option, warn
from tlog.cli.output import terminal_width, wants_colour, working, write_lines
from tlog.errors import TlogError
from tlog.text import inert

if TYPE_CHECKING:
    from tlog.app.screens.runs.browser import RunsScreen
    from tlog.run import Run
    from tlog.runs.grouping import FoundRun
    from tlog.runs.ranking import Survey
    from tlog.runs.summary import RunSummary, RunTask
    from tlog.runs.workers import Workers


@click.command()
@click.option(
    "-f", "--follow", is_flag=True, help="Show a live board, with those in trouble first."
)
@json_option
@click.option("--markdown", is_flag=True, help="Print the tables as Markdown.")
@click.option("--all", "everything", is_flag=True, help="Print every cause, host and run.")
@click.option("--scheduler", metavar="ADDRESS", help="Read on this Dask cluster's workers.")
@input_options
def runs(
    given: RunInput,
    follow: bool,
    as_json: bool,
    markdown: bool,
    everything: bool,
    scheduler: str | None,
) -> int:
    """Find the runs in a folder, and rank their causes and hosts.

    On a terminal this is a browser; otherwise it prints tables, and exits 0 if no run failed,
    1 if some did, and 2 if some could not be read.

    \b
    Examples:
      tlog runs logs/
      tlog runs -f --job login1:mine
      tlog runs --json login1:/scratch/me/logs
      tlog runs --scheduler tcp://10.0.0.5:8786 /shared/logs
    """
    if follow and (as_json or markdown or everything or scheduler or not _is_on_a_terminal()):
        raise TlogError("-f is a board for a terminal, with no other form; try `tlog watch --each`")
    if follow:
        with board_of(given) as board:
            return _show(board)
    if given.processes and scheduler is not None:
        raise TlogError("choose one of --jobs and --scheduler")
    if as_json and markdown:
        raise TlogError("choose one of --json and --markdown")
    return rank_runs(given, as_json, markdown, everything, scheduler=scheduler)


def rank_runs(
    given: RunInput,
    as_json: bool,
    markdown: bool,
    everything: bool,
    *,
    scheduler: str | None = None,
    each: bool = False,
) -> int:
    """With `each`, as for `tlog failures --each`, sources are runs and no browser opens."""
    from tlog.report.runs.json import survey_json
    from tlog.report.runs.text import survey_markdown, survey_text
    from tlog.runs.discovery import each_as_a_run, find_runs, logins_in
    from tlog.runs.shared_ssh import shared_logins

    if given.launch:
        raise TlogError("--launch is for one run; of many, each one's last launch counts")
    with shared_logins(given.ssh_command, logins_in(given.own_specs)) as ssh_command:
        shared, find = replace(given, ssh_command=ssh_command), each_as_a_run if each else find_runs
        tasks = tasks_of(
            shared, find(given.own_specs, ssh_command, warn) if given.own_specs else []
        )
        if scheduler is not None:
            tasks = [replace(t, folder=os.getcwd(), ssh_command=given.ssh_command) for t in tasks]
        else:
            tasks = [replace(t, processes=given.processes_per_run(len(tasks))) for t in tasks]
        with _workers(given, len(tasks), scheduler, each) as workers:
            if not (as_json or markdown or everything or each) and _is_on_a_terminal():
                return _browse(shared, tasks, workers)
            survey = _read_all(tasks, workers)
    if as_json:
        print(json.dumps(survey_json(survey)))
    elif markdown:
        write_lines(survey_markdown(survey, everything))
    else:
        write_lines(survey_text(survey, terminal_width(160), everything, wants_colour()))
    return 2 if survey.counts["unreadable"] else int(survey.counts["failed"] > 0)


def tasks_of(given: RunInput, found: Sequence[FoundRun]) -> list[RunTask]:
    """The runs that were found, then the Slurm jobs."""
    from tlog.runs.summary import RunTask, pickled_packs

    common = pickled_packs(given.packs), given.ranks_per_node, given.ssh_command
    started = [job for job in given.jobs if not job.is_yet_to_start]
    if not found and not started:
        raise TlogError(f"job {given.jobs[0].id} has not started" if given.jobs else NO_JOBS)
    return [
        *(RunTask(run.name, run.sources, *common) for run in found),
        *(RunTask(f"job {job.id}", tuple(job.sources), *common, job) for job in started),
    ]


def _read_all(tasks: Sequence[RunTask], workers: Workers) -> Survey:
    """Shows progress on a terminal's stderr, and then warns of what went wrong in reading."""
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


def _is_on_a_terminal() -> bool:
    return sys.stdout.isatty() and os.isatty(0) and os.environ.get("TERM") != "dumb"


def _browse(given: RunInput, tasks: Sequence[RunTask], workers: Workers) -> int:
    from tlog.app.screens.runs.browser import RunsScreen
    from tlog.runs.workers import summarise_all

    read = partial(summarise_all, tasks, workers)
    return _show(RunsScreen(_title(given), len(tasks), read, partial(_open_run, given)))


@contextmanager
def board_of(given: RunInput) -> Iterator[RunsScreen]:
    from tlog.app.screens.runs.board import BoardScreen
    from tlog.cli.watch import watch_setup
    from tlog.watch.watcher import Watcher

    with ExitStack() as stack:
        finder, options = watch_setup(stack, given, True, lambda warning: None)
        watcher = stack.enter_context(closing(Watcher(options, is_many=True)))

        def one_round() -> tuple[list[RunSummary], str, float]:
            assert finder
            deque(watcher.round(finder.found), maxlen=0)
            return watcher.summaries, inert(watcher.trouble or finder.trouble), watcher.rest()

        open_run = partial(_open_run, replace(given, ssh_command=options.ssh_command))
        yield BoardScreen(_title(given), one_round, open_run)


@contextmanager
def _open_run(given: RunInput, summary: RunSummary, follow: bool = False) -> Iterator[Run]:
    one = replace(given, specs=summary.sources, jobs=[summary.job] if summary.job else ())
    with one.open(follow=follow) as (run, _):
        yield run


def _title(given: RunInput) -> str:
    jobs = (f"--job {job.login + ':' if job.login else ''}{job.id}" for job in given.asked_jobs)
    return inert(" ".join([*given.own_specs, *jobs]))


def _show(screen: RunsScreen) -> int:
    from tlog.app.explorer import Explorer
    from tlog.app.terminal import explore, is_light

    if error := explore(Explorer(screen, light=is_light(os.environ.get("TLOG_THEME")))).error:
        raise error
    return 0


@contextmanager
def _workers(given: RunInput, runs: int, scheduler: str | None, each: bool) -> Iterator[Workers]:
    from tlog.runs.dask_workers import dask_workers
    from tlog.runs.discovery import logins_in
    from tlog.runs.shared_ssh import MOST_SESSIONS
    from tlog.runs.workers import in_this_process, local_processes
    from tlog.scan.workers.cores import usable_cores

    if scheduler is not None:
        with dask_workers(scheduler, warn) as workers:
            yield workers
    elif each and not all(os.path.isfile(spec) or os.path.isdir(spec) for spec in given.specs):
        yield in_this_process()  # only it can read a pipe, or ask for an ssh password
    else:
        most = min(runs, MOST_SESSIONS) if logins_in(given.specs) else runs
        with local_processes(min(given.processes or usable_cores(), most)) as workers:
            yield workers
