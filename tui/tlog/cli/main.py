"""The `tlog` command: finds the subcommand, and turns trouble into one line and exit code 2."""

from __future__ import annotations

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any, TextIO

import click
from click.shell_completion import CompletionItem

from tlog import __version__
from tlog.errors import TlogError, report_bug
from tlog.text import inert

_GROUPS = {
    "Read a log": ("view", "cat", "split"),
    "Find out what went wrong": ("failures", "watch", "stacks", "metrics", "compiles"),
    "Compare ranks and runs": ("diff", "runs"),
    "Set up": ("run", "rules"),
}
COMMANDS = tuple(name for names in _GROUPS.values() for name in names)
_FIRST_WORDS = (*COMMANDS, "-h", "--help", "--version")


class _Commands(click.Group):
    """Imports only the command that runs, and reads `tlog SOURCE` as `tlog view SOURCE`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"tlog.cli.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _GROUPS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:8}", c.get_short_help_str(200)) for c in commands])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in _FIRST_WORDS:
            args = args if ctx.resilient_parsing else _as_view(args)
        with _leaving_on_closed_pipe():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _leaving_on_closed_pipe():
            return super().invoke(ctx)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        return super().shell_complete(ctx, incomplete) or [CompletionItem(incomplete, type="file")]


def _as_view(args: list[str]) -> list[str]:
    """The arguments of `tlog view`, unless the first names no file and resembles a command."""
    word, *rest = args
    is_awaited = rest in (["-f"], ["--follow"])  # a followed file need not exist yet
    if word.isalpha() and not os.path.lexists(word) and not is_awaited:
        from difflib import get_close_matches

        if meant := get_close_matches(word.lower(), _FIRST_WORDS, n=1):
            raise TlogError(f"{word} is no command or file. Did you mean `tlog {meant[0]}`?")
    return ["view", *args]


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tlog")
def tlog() -> None:
    """Find what failed in a multi-rank PyTorch job, on which rank, and what is only an echo.

    A SOURCE is a file, folder, glob, - for standard input, or [user@]host:path.
    `tlog SOURCE` is short for `tlog view SOURCE`.

    \b
    Examples:
      tlog view run.log
      tlog failures slurm-812.out
      tlog view -f gpu01:/runs/a/train.log
    """


def main() -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is not signal.SIG_IGN:
            signal.signal(ending, _unwind)
    # OpenBLAS would start a thread for each core as NumPy loads, and tlog has no use for them.
    # putenv leaves os.environ alone, and that is what jobs and ssh are given.
    os.putenv("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # tlog makes few cycles, and looking for them took a tenth of its time
    sys.stdout, sys.stderr = _forgiving(sys.stdout), _forgiving(sys.stderr)
    try:
        code = _exit_code()
    except SystemExit as leaving:
        code = leaving.code if isinstance(leaving.code, int) else 0
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Python's own shutdown is slow, and aborts if a daemon thread is inside re2 or Hyperscan.
    os._exit(code)


def _exit_code() -> int:
    try:
        code = tlog.main(prog_name="tlog", standalone_mode=False)
        with _leaving_on_closed_pipe():
            sys.stdout.flush()
        return code if isinstance(code, int) else 0
    except click.exceptions.NoArgsIsHelpError as error:
        with suppress(OSError):
            error.show()
        return 2
    except click.ClickException as error:
        return _complain(error.format_message())
    except TlogError as error:
        return _complain(str(error))
    except (click.Abort, KeyboardInterrupt):
        return 128 + signal.SIGINT
    except MemoryError:
        return _complain("out of memory")
    except OSError as error:
        return _complain(": ".join(str(part) for part in (error.filename, error.strerror) if part))
    except Exception as error:
        return _complain(report_bug(error))


def _complain(message: str) -> int:
    with suppress(OSError):
        print(f"tlog: {inert(message)}", file=sys.stderr)
    return 2


def _forgiving(stream: TextIO | None) -> TextIO:
    """What the locale can't encode is escaped, and what goes to a closed stream is dropped."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return stream or open(os.devnull, "w", errors="backslashreplace")


@contextmanager
def _leaving_on_closed_pipe() -> Iterator[None]:
    """Exit as if by SIGPIPE. Click would exit 1, which means a failed run here."""
    try:
        yield
    except BrokenPipeError:
        raise SystemExit(128 + signal.SIGPIPE) from None


def _unwind(number: int, frame: FrameType | None) -> None:
    """Leave through `finally` blocks, so that the terminal is restored and ssh is ended."""
    raise SystemExit(128 + number)
