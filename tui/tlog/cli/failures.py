"""`tlog failures`: the verdict, the cause and the ranked failures."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

import click

from tlog.cli.options import RunInput, finish, input_options, json_option, launch_option
from tlog.cli.output import terminal_width, wants_colour, write_lines
from tlog.errors import TlogError

if TYPE_CHECKING:
    from tlog.diagnosis.verdict import Verdict
    from tlog.run import Snapshot


@click.command()
@json_option
@click.option("--markdown", is_flag=True, help="Print Markdown, for a bug report.")
@click.option("--all", "everything", is_flag=True, help="Add warnings and survived errors.")
@click.option("--each", is_flag=True, help="As `tlog runs`, with each source as a run.")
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
        from tlog.cli.runs import rank_runs

        return rank_runs(given, as_json, markdown, everything, each=True)
    snapshot, verdict = _judge(given)
    if as_json:
        from tlog.report.failures.json import run_json

        print(json.dumps(run_json(snapshot, verdict, everything)))
    elif markdown:
        from tlog.report.failures.markdown import verdict_markdown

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


def _print_text(snapshot: Snapshot, verdict: Verdict, everything: bool, out: TextIO) -> None:
    from tlog.diagnosis.advice import label_advice
    from tlog.report.failures.text import TextReport

    report = TextReport(terminal_width(), colour=wants_colour(out))
    write_lines(report.lines(verdict, label_advice(snapshot.roster), everything), out)
