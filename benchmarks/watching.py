"""What `tlog watch` and the board cost while they wait: shares of a core, and memory.

usage: python benchmarks/watching.py [idle] [one] [many] [board] [week]
"""

from __future__ import annotations

import fcntl
import os
import pty
import struct
import subprocess
import sys
import tempfile
import termios
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import psutil

from timing import TLOG

JOBS, STEPS_BEFORE, MEASURED_SECONDS = 200, 10_000, 60


def steps(start: int, stop: int) -> str:
    def line(step: int) -> str:
        stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(1.77e9 + step))
        loss = 2 + 9 / (step + 1) ** 0.5 + step * 7 % 13 / 500
        return f"{stamp} [rank 0] INFO step {step}/900000 loss {loss:.4f} lr 3e-4 tokens/s 51200\n"

    return "".join(map(line, range(start, stop)))


def append(path: Path, text: str) -> None:
    with path.open("a") as file:
        file.write(text)


def follow(folder: Path, jobs: int, is_live: bool, *words: str) -> str:
    """Each live job writes a line a second. The measuring starts once the logs have been read."""
    logs, text = [folder / f"slurm-{1000 + n}.out" for n in range(jobs)], steps(0, STEPS_BEFORE)
    for log in logs:
        log.write_text(text)
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    threading.Thread(
        target=lambda: all(iter(lambda: os.read(screen, 1 << 16), b"")), daemon=True
    ).start()
    command = [*TLOG, *words, folder if jobs > 1 else logs[0]]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(command, env=os.environ | {"TERM": "xterm-256color"}, **streams) as child:
        process, used, peak = psutil.Process(child.pid), [], 0
        for step in range(STEPS_BEFORE, STEPS_BEFORE + 10 + jobs // 2 + MEASURED_SECONDS):
            for log in logs * is_live:
                append(log, steps(step, step + 1))
            time.sleep(1)
            used.append((sum(process.cpu_times()[:4]), time.monotonic()))
            peak = max(peak, process.memory_info().rss)
        assert child.poll() is None, "it has ended"
        child.kill()
    (cpu_before, began), (cpu, ended) = used[-MEASURED_SECONDS], used[-1]
    return f"{(cpu - cpu_before) / (ended - began):.1%} of a core, {peak / 1e6:.0f} MB at most"


def week(folder: Path) -> str:
    """A line a second, on a clock that moves half a minute in each round."""
    from tlog.rules import load_rules
    from tlog.watch import watcher
    from tlog.watch.finding import Candidate
    from tlog.watch.followed import WatchOptions

    log, now, sizes, watcher.LEAST_SLOWDOWN = folder / "run.log", time.time(), [], 0.01
    options = WatchOptions(load_rules(()), print, clock=lambda: now)
    watching, runs = watcher.Watcher(options, is_many=False), [Candidate("run", (str(log),))]
    for step in range(0, 7 * 86_400, 30):
        append(log, steps(step, step + 30))
        now += 30
        time.sleep(0.001)
        if step % 1800 == 0:  # a diagnosis in each round would take an hour
            assert not list(watching.round(runs))
        else:
            watching._entries[0].followed.look()
        if (step + 30) % 86_400 == 0:
            sizes.append(f"{psutil.Process().memory_info().rss / 1e6:.0f}")
    return f"{', '.join(sizes)} MB after each day, for {log.stat().st_size / 1e6:.0f} MB of log"


CASES = {
    "idle": lambda folder: follow(folder, 1, False, "watch"),
    "one": lambda folder: follow(folder, 1, True, "watch"),
    "many": lambda folder: follow(folder, JOBS, True, "watch", "--each"),
    "board": lambda folder: follow(folder, JOBS, True, "runs", "-f"),
    "week": week,
}


def measure(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            yield name, CASES[name](Path(folder))


if __name__ == "__main__":
    for name, figures in measure(sys.argv[1:] or CASES):
        print(f"{name}: {figures}", flush=True)
