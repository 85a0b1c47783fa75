"""`tlog failures`: the verdict, the cause and the ranked failures."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TextIO

import click

from tlog.cli.options import RunInput, finish, input_options, json_option, launch_option, warn
from tlog.cli.output import terminal_width, wants_colour, write_lines
from tlog.errors import TlogError

if TYPE_CHECKING:
    from tlog.diagnosis.verdict import Verdict
    from tlog.run import Snapshot


@click.command()
@json_option
@click.option("--markdown", is_flag=True, help="Print Markdown, for a bug report.")
@click.option("--all", "everything", is_flag=True, help="Add warnings and survived errors.")
@click.option("--each", is_flag=True, help="Take each source as a run, and rank their causes.")
@input_options
@launch_option
def failures(given: RunInput, as_json: bool, markdown: bool, everything: bool, each: bool) -> int:
    """Say what failed first, on which rank, and what only followed.

    Exits 0 if nothing fatal is found, 1 for a failed run, and 2 if tlog itself has trouble.

    \b
    Examples:
      tlog failures slurm-812.out
      tlog failures --markdown gpu01:/runs/a/logs
      tlog failures --each logs/*.out
    """
    if as_json and markdown:
        raise TlogError("choose one of --json and --markdown")
    if each:
        return _judge_each(given, as_json, markdown)
    snapshot, verdict = _judge(given)
    if as_json:
        from tlog.report.json import run_json

        print(json.dumps(run_json(snapshot, verdict, everything)))
    elif markdown:
        from tlog.report.markdown import verdict_markdown

        write_lines(verdict_markdown(verdict, everything))
    else:
        _print_text(snapshot, verdict, everything, sys.stdout)
    return int(verdict.failed)


def print_verdict(path: str, packs: Sequence[str], out: TextIO) -> None:
    _print_text(*_judge(RunInput(["./-" if path == "-" else path], packs).only_named()), False, out)


def _judge(given: RunInput) -> tuple[Snapshot, Verdict]:
    with given.open(index=False) as (run, _):
        snapshot = finish(run, prints_verdict=True)
    assert snapshot.verdict  # the last snapshot has one, or else `open` has raised
    return snapshot, snapshot.verdict


def _judge_each(given: RunInput, as_json: bool, markdown: bool) -> int:
    from tlog.cli.runs import exit_code, survey_of, tasks_of
    from tlog.report.runs_each import each_markdown, each_text
    from tlog.report.runs_json import survey_json
    from tlog.runs.grouping import FoundRun
    from tlog.runs.workers import in_this_process
    from tlog.sources import expand

    names = dict.fromkeys(name for spec in given.own_specs for name in expand(spec))
    tasks = tasks_of(given, [FoundRun(name, (name,)) for name in names])
    each = given.processes_per_run()
    survey = survey_of([replace(task, processes=each) for task in tasks], in_this_process())
    if advice := _grouping_advice(list(names)):
        warn(advice)
    if as_json:
        print(json.dumps(survey_json(survey)))
    else:
        write_lines(each_markdown(survey) if markdown else each_text(survey))
    return exit_code(survey)


def _grouping_advice(names: list[str]) -> str | None:
    from tlog.runs.grouping import group_runs

    for run in group_runs(names):
        if {".out", ".err"} <= {os.path.splitext(source)[1] for source in run.sources}:
            return f"the files of {run.name} count as separate runs here; `tlog runs` joins them"
    return None


def _print_text(snapshot: Snapshot, verdict: Verdict, everything: bool, out: TextIO) -> None:
    from tlog.diagnosis.advice import label_advice
    from tlog.report.text import TextReport

    report = TextReport(terminal_width(), colour=wants_colour(out))
    write_lines(report.lines(verdict, label_advice(snapshot.roster), everything), out)
