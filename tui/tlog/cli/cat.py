"""`tlog cat`: print a run's lines, merged and filtered."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from tlog.cli.options import RunInput, against_options, finish, input_options, open_good, warn
from tlog.cli.output import absent, wants_colour, working, write, write_lines
from tlog.errors import TlogError
from tlog.labels.levels import Level
from tlog.ranksets import parse_ranks

if TYPE_CHECKING:
    from tlog.compare.against import GoodRunComparison
    from tlog.index.selector import SelectedRows
    from tlog.report.cat import OutputFormat
    from tlog.run import Run, Snapshot

_LEVELS = click.Choice([level.name.lower() for level in Level if level], case_sensitive=False)


@click.command()
@click.option("-f", "--follow", is_flag=True, help="Go on printing lines as they are written.")
@click.option("--rank", "ranks", multiple=True, metavar="RANKS", help="Only these, as in 0,3-5.")
@click.option(
    "--stream",
    "streams",
    multiple=True,
    metavar="NAME",
    help="Only this stream, such as launcher or unlabelled. Adds to --rank.",
)
@click.option("--level", type=_LEVELS, help="Hide lines that state a lower level.")
@click.option("--grep", metavar="RE", help="Only lines that match. A capital makes case matter.")
@click.option(
    "-C",
    "--context",
    type=click.IntRange(0, 1_000_000),
    default=0,
    metavar="N",
    help="With --grep, also N lines before and after.",
)
@click.option("--since", metavar="TIME", help="From this time, as in 10:15:02 or '03-04 10:15'.")
@click.option("--until", metavar="TIME", help="Up to and including this time.")
@click.option("--fold", is_flag=True, help="Print once what ranks say alike or say repeatedly.")
@click.option("--json", "as_json", is_flag=True, help="Print an object for each line.")
@click.option("--raw", is_flag=True, help="Print the exact bytes, escape sequences and all.")
@input_options
@against_options
def cat(given: RunInput, ranks: Sequence[str], **options: Any) -> None:
    """Print a run's lines, merged by time.

    \b
    Examples:
      tlog cat --rank 2 run.log
      tlog cat --fold --level warning logs/
      tlog cat --against good.log bad.log
      tlog cat -f --grep 'loss (nan|inf)' -C 2 gpu01:/runs/a/train.log
    """
    wanted = frozenset[int]().union(*map(parse_ranks, ranks))
    print_log(given, ranks=wanted, **options)


def print_log(
    given: RunInput,
    follow: bool = False,
    ranks: Collection[int] | None = None,
    *,
    streams: Sequence[str] = (),
    level: str | None = None,
    grep: str | None = None,
    context: int = 0,
    since: str | None = None,
    until: str | None = None,
    fold: bool = False,
    as_json: bool = False,
    raw: bool = False,
    good: RunInput | None = None,
) -> None:
    if fold and follow:
        raise TlogError("--fold needs the whole log, so it can't be used with -f")
    if raw and (fold or as_json):
        raise TlogError(f"--raw and {'--fold' if fold else '--json'} can't be used together")
    if context and grep is None:
        raise TlogError("-C needs --grep")

    from tlog.index.search import SearchPattern
    from tlog.index.selector import RowSelector
    from tlog.index.time_range import TimeRange
    from tlog.index.view import Filter
    from tlog.ranks.roster import StreamKey
    from tlog.report.cat import JsonFormat, RawFormat, TextFormat

    time_range = None if since is None and until is None else TimeRange(since, until)
    selector = RowSelector(time_range, None if grep is None else SearchPattern(grep), context)
    style: OutputFormat = (
        RawFormat() if raw else JsonFormat() if as_json else TextFormat(wants_colour())
    )
    # A job that writes to standard input may go on for days, so its lines are printed as they come.
    live = follow or (not fold and list(given.specs) == ["-"] and given.is_all_pipes)
    given, good = given.only_named(), good and good.only_named()
    with open_good(good) as against, given.open(follow=live) as (run, _):
        for number, snapshot in enumerate(_live(run) if live else [finish(run)]):
            named = (stream.key for name in streams if (stream := snapshot.roster.named(name)))
            keys = frozenset([*named, *map(StreamKey, ranks or ())]) if streams or ranks else None
            wanted = Filter(keys, Level[(level or "none").upper()])
            chosen = selector.take(snapshot.index, wanted, snapshot.rules.formats)
            if against:
                chosen = _only_new(chosen, against, snapshot)
            if snapshot.ended or (follow and not number):
                problem = absent(snapshot.roster, ranks or (), streams)
                if time_range and not time_range.saw_stamp:
                    problem = problem or "the log has no time stamps for --since or --until"
                if problem and not follow:
                    raise TlogError(problem)
                if problem:
                    warn(f"so far, {problem}")
            if fold:
                _print_folded(snapshot, chosen, as_json)
            else:
                _print(snapshot, chosen, style, raw)


def _only_new(chosen: SelectedRows, against: GoodRunComparison, snapshot: Snapshot) -> SelectedRows:
    with working("comparing") as tick:
        is_new = against.new_rows(snapshot.index, tick)[chosen.rows]
    gaps = None if chosen.after_gap is None else chosen.after_gap[is_new]
    return chosen._replace(rows=chosen.rows[is_new], after_gap=gaps)


def _live(run: Run) -> Iterator[Snapshot]:
    """Snapshots from when the backlog is merged. What happens to the sources goes to stderr."""
    from tlog.runs.several_jobs import warning_of_several_jobs

    notices, troubles, stalled, bug = 0, set[str](), None, ""
    for snapshot in warning_of_several_jobs(run.snapshots()):
        if snapshot.caught_up:
            yield snapshot
        if snapshot.bug and snapshot.bug != bug and not snapshot.ended:
            warn(bug := snapshot.bug)
        for notice in snapshot.notices[notices:]:
            warn(notice.text)
        for trouble in snapshot.troubles:
            if trouble not in troubles:
                warn(trouble)
        stall = snapshot.stall
        if stall and (stall.ranks, stall.everyone) != stalled:
            last = snapshot.index.line_at(stall.last)
            warn(f"{stall} (last at {last.file}:{last.number or '?'})")
        notices, troubles = len(snapshot.notices), set(snapshot.troubles)
        stalled = (stall.ranks, stall.everyone) if stall else None


def _print(snapshot: Snapshot, chosen: SelectedRows, style: OutputFormat, raw: bool) -> None:
    from tlog.index.batches import batches

    done = 0
    for batch in batches(snapshot.index, chosen.rows, most_bytes=2 << 20):
        here = slice(done, done := done + len(batch))
        after_gap = None if chosen.after_gap is None else chosen.after_gap[here]
        loaded = batch.load()
        if lost := loaded.lost:
            warn(f"{lost} shrank while it was being read, so some of its lines are missing")
            after_gap = None
        if len(loaded.batch):
            write(style.render(loaded, after_gap), is_text=not raw)


def _print_folded(snapshot: Snapshot, chosen: SelectedRows, as_json: bool) -> None:
    from tlog.compare.fold import fold
    from tlog.index.view import View
    from tlog.report.cat import folded_json, folded_text

    with working("folding") as tick:
        folded = fold(View(snapshot.index, chosen.rows), tick)
    write_lines(folded_json(folded) if as_json else folded_text(folded, wants_colour()))
