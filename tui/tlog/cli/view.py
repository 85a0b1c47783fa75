"""`tlog view`: the explorer."""

from __future__ import annotations

import gc
import os
import sys

import click

from tlog.cli.line_argument import without_line
from tlog.cli.options import (
    RunInput,
    against_options,
    input_options,
    launch_option,
    open_good,
    warn,
)
from tlog.ranksets import parse_ranks


@click.command()
@click.option("-f", "--follow", is_flag=True, help="Show new lines as they are written.")
@click.option("--rank", metavar="RANKS", help="Start with only these ranks, such as 0,3-5.")
@click.option(
    "--theme",
    type=click.Choice(["dark", "light"]),
    envvar="TLOG_THEME",
    show_envvar=True,
    help="Dark unless the terminal says that it is light.",
)
@input_options
@launch_option
@against_options
def view(
    given: RunInput, follow: bool, rank: str | None, theme: str | None, good: RunInput | None
) -> None:
    """Explore a run: its ranks, its failures, and which one came first.

    FILE:LINE opens at that line. Press ? for the keys.
    Without a terminal, prints the lines as `tlog cat` does.

    \b
    Examples:
      tlog view run.log
      tlog view run.log:120
      tlog view -f --rank 0,3-5 gpu01:/runs/a/train.log
      tlog view --against good.log bad.log
      torchrun train.py 2>&1 | tlog view -
    """
    ranks = None if rank is None else parse_ranks(rank)
    given, line = click.get_current_context().with_resource(without_line(given))
    if not _has_terminal():
        from tlog.cli.cat import print_log

        return print_log(given, follow=follow, ranks=ranks, good=good)

    follow = follow or given.is_all_pipes
    with open_good(good) as against, given.open(follow=follow) as (run, sources):
        gc.disable()  # until `explore` has frozen what Textual makes as it loads
        from tlog.app.explorer import Explorer
        from tlog.app.terminal import explore, is_light
        from tlog.runs.several_jobs import warning_of_several_jobs

        run.judges_end_first = True
        explorer = Explorer(
            warning_of_several_jobs(run.snapshots()),
            sources=given.specs,
            start_at=line,
            follow=follow,
            ranks=ranks,
            against=against,
            ssh_command=given.ssh_command,
            slurm_job=given.job,
            light=is_light(theme),
            pipe_is_open=lambda: sources.pipe_is_open,
        )
        outcome = explore(explorer)
        if outcome.pass_through or (outcome.error and sources.pipe_is_open):
            run.stop()
            sources.close()
            warn("passing the job's output through; Ctrl-C stops the job")
            sources.pass_through(sys.stdout.buffer)
    if outcome.error:
        raise outcome.error
    return None


def _has_terminal() -> bool:
    if not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        return False
    if os.isatty(0):
        return True
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY))
    except OSError:
        return False
    return True
