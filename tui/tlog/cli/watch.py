"""`tlog watch`: say when a run dies, hangs or diverges, with nobody looking."""

from __future__ import annotations

import json
import re
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Any, TextIO

import click

from tlog.cli.options import RunInput, input_options
from tlog.errors import TlogError
from tlog.text import inert

if TYPE_CHECKING:
    from tlog.watch.finding import RunFinder
    from tlog.watch.followed import WatchOptions
    from tlog.watch.notify import Notifier
    from tlog.watch.watcher import Event

_UNITS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
_LAST_SENDS = 120  # seconds for which the end waits for messages and commands
_LAST_COMMANDS = 20


def _seconds(ctx: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(s|m|min|h|)", text.strip())
    if not found or not float(found[1]):
        raise click.BadParameter(f"{text!r} is not a length of time; write one like 90s, 10m or 2h")
    return float(found[1]) * _UNITS[found[2]]


class _WatchCommand(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        """A trial needs no source."""
        if not ctx.params.pop("is_trial"):
            return super().invoke(ctx)
        if not (notifiers := _notifiers(ctx.params["urls"])):
            raise TlogError("--notify-test needs --notify URL, or TLOG_NOTIFY")
        message = "trial", "tlog watch: trial", "Messages from tlog watch will arrive here."
        if problems := [text for each in notifiers if (text := each.send(*message, pauses=()))]:
            raise TlogError("; ".join(problems))
        _say("the trial message was sent", sys.stdout)
        return 0


@click.command(cls=_WatchCommand)
@click.option(
    "--each", is_flag=True, help="Watch each run in a folder, and new ones, until stopped."
)
@click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON.")
@click.option(
    "--exec", "command", metavar="COMMAND", help="Run this with each event's JSON as input."
)
@click.option(
    "--notify",
    "urls",
    multiple=True,
    metavar="URL",
    envvar="TLOG_NOTIFY",
    show_envvar=True,
    help="Send each event to this Apprise URL. May be repeated.",
)
@click.option("--notify-test", "is_trial", is_flag=True, help="Send a trial message, and exit.")
@click.option("--attach", is_flag=True, help="Take the ranks' stacks when the job goes quiet.")
@click.option(
    "--quiet-after",
    metavar="DURATION",
    callback=_seconds,
    help="Call this much silence quiet, such as 90s or 10m (default: by the job's pace).",
)
@input_options
def watch(
    given: RunInput,
    each: bool,
    as_json: bool,
    command: str | None,
    urls: Sequence[str],
    attach: bool,
    quiet_after: float | None,
) -> int:
    """Tell when a run dies, hangs or diverges. It needs no terminal.

    The events are quiet, hung, resumed, diverged, restarted, failed and finished. It ends with
    the run, and exits 1 if that failed.

    \b
    Examples:
      tlog watch --notify ntfy://my-topic train.log
      tlog watch --attach --exec 'test $TLOG_EVENT != hung || scancel $TLOG_JOB' --job 812
      tlog watch --json --job login1:mine
    """
    from tlog.sources.slurm.lookup import MINE
    from tlog.watch.finding import Candidate, job_name
    from tlog.watch.watcher import Watcher

    each = each or any(spec.id == MINE for spec in given.asked_jobs)
    if not each and len(given.jobs) > 1:
        raise TlogError(f"that is {len(given.jobs):,} jobs; add --each, or name one")
    with ExitStack() as stack:
        teller = stack.enter_context(closing(_Teller(as_json, command, _notifiers(urls))))
        finder, options = watch_setup(stack, given, each, _say, quiet_after, attach)
        watcher = stack.enter_context(closing(Watcher(options, is_many=each, reads_old=False)))
        name = " ".join(given.own_specs) or (job_name(given.jobs[0]) if given.jobs else "")
        only = [] if each else [Candidate(name, tuple(given.specs), given.job)]
        try:
            while True:
                for event in watcher.round(finder.found if finder else only):
                    teller.tell(event)
                if watcher.is_over:
                    return int(watcher.summaries[0].failed)
                time.sleep(watcher.rest())
        except SystemExit:
            # At a time limit or a cancel, Slurm ends a watcher inside the job along with it.
            if not each:
                time.sleep(1.5)
                for event in watcher.round(only, is_last=True):
                    teller.tell(event)
            raise


def watch_setup(
    stack: ExitStack,
    given: RunInput,
    is_many: bool,
    warn: Callable[[str], None],
    quiet_after: float | None = None,
    attach: bool = False,
) -> tuple[RunFinder | None, WatchOptions]:
    """What the board needs too. With many runs, the first search is done by the end."""
    from tlog.runs.discovery import logins_in
    from tlog.runs.shared_ssh import shared_logins
    from tlog.sources.slurm.lookup import JobPoller
    from tlog.sources.watching import Watching
    from tlog.watch.finding import RunFinder
    from tlog.watch.followed import WatchOptions

    ssh, finder = given.ssh_command, None
    if is_many:
        ssh = stack.enter_context(shared_logins(ssh, logins_in(given.own_specs)))
        pollers = [JobPoller(spec, ssh, jobs) for spec, jobs in given.asked_jobs.items()]
        finder = stack.enter_context(closing(RunFinder(given.own_specs, pollers, ssh, warn)))
    return finder, WatchOptions(
        given.rules,
        warn,
        given.ranks_per_node,
        ssh,
        given.processes_per_run(8 if is_many else 1),
        quiet_after,
        attach,
        watching=Watching(may_prompt=not is_many),
    )


class _Teller:
    """Prints each event, and hands it to threads, so that nothing slow holds up the watch."""

    def __init__(self, as_json: bool, command: str | None, notifiers: Sequence[Notifier]) -> None:
        self._as_json, self._command = as_json, command
        self._commands = ThreadPoolExecutor(1)
        self._senders = {notifier: ThreadPoolExecutor(1) for notifier in notifiers}
        self._pending: list[Future[Any]] = []
        self._last_command: Future[Any] | None = None

    def tell(self, event: Event) -> None:
        from tlog.report.watch import event_json, event_line, event_message
        from tlog.watch.command import run_command

        name, text = event.change.event, json.dumps(event_json(event))
        self._pending = [each for each in self._pending if not each.done()]
        if self._command:
            words = self._command, name, event.job.id if event.job else "", text, _say
            self._last_command = self._commands.submit(run_command, *words)
            self._pending.append(self._last_command)
        for notifier, thread in self._senders.items():
            self._pending.append(thread.submit(_send, notifier, name, *event_message(event)))
        try:
            if self._as_json:
                _write(text, sys.stdout)
            else:
                _write(_own_line(event_line(event)), sys.stdout)
        except OSError:
            if not (self._command or self._senders):  # those outlive a terminal or a full disk
                raise

    def close(self) -> None:
        wait(self._pending, _LAST_SENDS)
        if self._last_command and self._last_command.done():
            self._last_command.result().join(_LAST_COMMANDS)


def _notifiers(urls: Sequence[str]) -> list[Notifier]:
    if not urls:
        return []
    from tlog.watch.notify import Notifier

    return [Notifier(url, number) for number, url in enumerate(urls, 1)]


def _send(notifier: Notifier, event: str, title: str, body: str) -> None:
    if problem := notifier.send(event, title, body):
        _say(problem)


def _say(text: str, out: TextIO | None = None) -> None:
    with suppress(OSError):
        _write(_own_line(text), out or sys.stderr)


def _own_line(text: str) -> str:
    from tlog.sources.watching import OWN_PREFIX

    return OWN_PREFIX + inert(text)


def _write(line: str, out: TextIO) -> None:
    """In one piece, since a job may be writing to the same file."""
    out.write(f"{line}\n")
    out.flush()
