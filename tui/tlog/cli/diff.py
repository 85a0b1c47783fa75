"""`tlog diff`: where two ranks part ways, or what has changed since a good run."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from tlog.cli.options import (
    RunInput,
    against_options,
    finish,
    finish_good,
    input_options,
    launch_option,
)
from tlog.cli.output import absent, terminal_width, wants_colour, working, write_lines
from tlog.errors import TlogError
from tlog.ranksets import parse_ranks

if TYPE_CHECKING:
    from tlog.compare.diff import RankPair
    from tlog.run import Snapshot


@click.command()
@click.option(
    "--rank",
    "ranks",
    multiple=True,
    metavar="RANK",
    help="Give two to compare them, or one to compare it with the most typical rank.",
)
@click.option(
    "--stream", "streams", multiple=True, metavar="NAME", help="As --rank, for any stream."
)
@click.option(
    "-C",
    "--context",
    type=click.IntRange(0, 1_000_000),
    default=3,
    metavar="N",
    help="Show N lines that agree around each difference (default 3).",
)
@click.option("--all", "everything", is_flag=True, help="Show every difference, in full.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@input_options
@launch_option
@against_options
def diff(
    given: RunInput,
    ranks: Sequence[str],
    streams: Sequence[str],
    context: int,
    everything: bool,
    as_json: bool,
    good: RunInput | None,
) -> int:
    """Show where two ranks part ways, or what has changed since a good run.

    With no --rank, compares the odd rank out with the most typical one. Times, addresses and
    numbers are masked. With --against, compares two runs: settings, messages, loss and step time.
    Exits 0 if they say the same, and 1 if they differ.

    \b
    Examples:
      tlog diff run.log
      tlog diff --rank 0 --rank 5 --all logs/
      tlog diff --against good.log bad.log
    """
    if good and (ranks or streams):
        raise TlogError(
            "--against compares whole runs, so it can't be used with --rank or --stream"
        )
    if good:
        return _compare_runs(good, given, everything, as_json)
    if given.launch:
        raise TlogError("--launch goes with --against; two ranks are compared over the whole log")
    numbers = [rank for text in ranks for rank in sorted(parse_ranks(text))]
    names = [*(f"rank {rank}" for rank in numbers), *streams]
    if len(names) > 2 or len(set(names)) < len(names):
        raise TlogError("name two different ranks to compare, or one, or none")

    from tlog.compare.diff import diff as compare
    from tlog.index.view import Filter, View
    from tlog.report.diff.ranks import diff_json, diff_text

    with given.read() as snapshot:
        if problem := absent(snapshot.roster, numbers, streams):
            raise TlogError(problem)
        pair = _choose(snapshot, names)
        left, right = (
            View.of(snapshot.index, Filter(frozenset([stream.key])))
            for stream in (pair.odd, pair.peer)
        )
        with working("aligning") as tick:
            result = compare(left, right, tick)
        if as_json:
            write_lines([diff_json(result, pair, everything)])
        else:
            write_lines(diff_text(result, pair, context, everything, wants_colour()))
        return int(result.parting is not None)


def _compare_runs(good: RunInput, given: RunInput, everything: bool, as_json: bool) -> int:
    from tlog.report.diff.against import changes_json, changes_text
    from tlog.runs.changes import find_changes

    with good.open() as (good_run, _), given.open() as (run, _):
        before, after = finish_good(good_run), finish(run)
        with working("comparing") as tick:
            changes = find_changes(before, after, tick)
        if as_json:
            print(json.dumps(changes_json(changes)))
        else:
            write_lines(changes_text(changes, terminal_width(200), everything, wants_colour()))
        return int(changes.are_any)


def _choose(snapshot: Snapshot, names: list[str]) -> RankPair:
    from tlog.compare.diff import RankPair, odd_one_out

    named = [stream for name in names if (stream := snapshot.roster.named(name))]
    if len(named) == 2:
        return RankPair(named[0], named[1], stands_out=False)
    blamed = snapshot.verdict.blamed if snapshot.verdict else ()
    with working("comparing ranks") as tick:
        pair = odd_one_out(snapshot.index, blamed, tick, odd=named[0] if named else None)
    if pair:
        return pair
    raise TlogError("fewer than two ranks can be told apart in this log; try `tlog cat --fold`")
