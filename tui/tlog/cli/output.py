"""What the commands share: standard output, progress, and naming streams."""

from __future__ import annotations

import codecs
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from tlog.ranksets import label_ranks

if TYPE_CHECKING:
    from tlog.ranks.roster import Roster

_MOST_NAMES = 12


def wants_colour(out: TextIO | None = None) -> bool:
    is_terminal = (out or sys.stdout).isatty()
    return is_terminal and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"


def terminal_width(fallback: int = 100) -> int:
    return shutil.get_terminal_size((fallback, 24)).columns


def write(data: bytes, *, is_text: bool) -> None:
    """Text is UTF-8, and is converted if the locale is not."""
    if is_text and codecs.lookup(sys.stdout.encoding).name != "utf-8":
        sys.stdout.write(data.decode())
    else:
        rest = memoryview(data)
        while rest:  # with PYTHONUNBUFFERED, a write may be partial
            rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.flush()


def write_lines(lines: Iterable[str], out: TextIO | None = None) -> None:
    (out or sys.stdout).writelines(f"{line}\n" for line in lines)


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Gives a function that rewrites one line of a terminal's stderr, which is wiped at the end."""
    shown = False

    def show(text: str) -> None:
        nonlocal shown
        if sys.stderr.isatty():
            shown = True
            text = text[: max(terminal_width(80) - 8, 20)]
            print(f"\rtlog: {text}\x1b[K", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@contextmanager
def working(doing: str, so_far: Callable[[], str] = str) -> Iterator[Callable[[], bool]]:
    """Gives a `cancelled` function that never cancels, but counts the seconds on a terminal."""
    started, shown = time.monotonic(), 0

    def tick() -> bool:
        nonlocal shown
        if (seconds := int(time.monotonic() - started)) > shown:
            shown = seconds
            show(f"{doing}, {so_far()}{seconds} s")
        return False

    with status_line() as show:
        yield tick


def absent(roster: Roster, ranks: Iterable[int], names: Iterable[str] = ()) -> str | None:
    """A complaint, if any of the ranks or streams has no lines, that names those that have."""
    present = [stream.name for stream in roster.streams]
    missing = [repr(name) for name in names if name not in present]
    if missing_ranks := set(ranks) - set(roster.ranks):
        missing.insert(0, label_ranks(missing_ranks, _MOST_NAMES))
    if not missing:
        return None
    others = [stream.name for stream in roster.streams if stream.rank is None]
    if len(others) > _MOST_NAMES:
        others[_MOST_NAMES:] = ["…"]
    has = ", ".join(
        [label_ranks(roster.ranks, _MOST_NAMES) if roster.ranks else "no ranks", *others]
    )
    return f"no lines from {', '.join(missing)}; the log has {has}"
