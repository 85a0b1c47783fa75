"""Seconds from the start of `tlog view` until the provisional and the final verdict are on screen.

Over ssh the host is the tests' sshd on loopback, which shares this machine's cores.
"""

from __future__ import annotations

import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import explorer
import logs

FILES = 1000
SLOW_LINK = 1_250_000  # bytes a second: 10 Mbit/s
_ROUNDS = 3


def rows(folder: Path, log: Path) -> Iterator[tuple[str, ...]]:
    size = log.stat().st_size
    sources = {f"a log of {size / 1e6:,.0f} MB": (log, logs.guilty(64))}
    for each in (size // FILES // 20, size // FILES):
        files = write_folder(folder / f"ranks-{each}", each)
        sources[f"{FILES:,} files of {each / 1e3:,.0f} KB"] = files, logs.guilty(FILES)
    yield "Source", "Read", "Provisional verdict", "Final verdict"
    for name, (path, guilty) in sources.items():
        yield name, "locally", *_quickest(guilty, path)
    if not shutil.which("ssh") or not (shutil.which("sshd") or Path("/usr/sbin/sshd").exists()):
        return
    sys.path.append(str(logs.HERE.parent / "tests"))
    from sshd import Sshd

    with Sshd(folder / "sshd") as server:
        for link, rate in (("over ssh", None), ("over ssh, 10 Mbit/s", SLOW_LINK)):
            server.relay.bytes_per_second = rate
            for name, (path, guilty) in sources.items():
                arguments = "--ssh-command", server.command, f"gpu01:{path}"
                yield name, link, *_quickest(guilty, *arguments, to_the_end=not rate)


def write_folder(folder: Path, size: int) -> Path:
    """A file for each rank, with that rank's steps and its part of the usual ending."""
    folder.mkdir()
    steps = logs.steps(1)
    body = "".join(next(steps).partition("[rank0]:")[2] for _ in range(size // 45))
    ending = logs.ending(FILES).splitlines(keepends=True)
    for rank in range(FILES):
        label = f"[rank{rank}]:"
        text = (label + body.replace("\n", f"\n{label}"))[:size].rpartition("\n")[0]
        last = "".join(label + line.partition(label)[2] for line in ending if label in line)
        (folder / f"rank{rank}.log").write_text(f"{text}\n{last}")
    return folder


def _quickest(guilty: int, *arguments: str | Path, to_the_end: bool = True) -> tuple[str, str]:
    """Only one round waits for the final verdict, which may take a minute."""
    first, final = _once(guilty, arguments, to_the_end)
    if first:
        first = min(first, *(_once(guilty, arguments)[0] or first for _ in range(_ROUNDS - 1)))
    return f"{first:.2f} s" if first else "none", f"{final:.2f} s" if final else "-"


def _once(
    guilty: int, arguments: tuple[str | Path, ...], to_the_end: bool = False
) -> tuple[float | None, float | None]:
    first = final = None
    with explorer.viewing(*arguments) as viewer:
        while not final and (to_the_end or not first):
            mark, sentence = viewer.expect(r"(?:✖|Provisional, from[^:]*:) .*").split(" ", 1)
            if f"Rank {guilty} failed first" not in sentence:
                raise SystemExit(f"{arguments[-1]}: wrong verdict: {sentence[:200]}")
            seconds = time.monotonic() - viewer.started
            first, final = (first, seconds) if mark == "✖" else (first or seconds, None)
        viewer.quit()
    return first, final
