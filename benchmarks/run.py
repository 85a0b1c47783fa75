"""Measure tlog beside the peers that are installed, and print the tables of docs/benchmarks.md.

    python benchmarks/run.py [--mb 1000] [--rounds 3] [--log FILE]... [PART]...

lnav, toolong (`tl`) and ripgrep (`rg`) are looked for on PATH. The logs go in TMPDIR.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

import capture
import compiles
import dumps
import explorer
import first_verdict
import logs
import many_runs
import metrics
import scaling
import watching
from timing import TLOG, Cost, cost
from tlog.scan.workers.cores import usable_cores

Row = tuple[str, ...]
NEEDLE = "no such words"
_SMALL_LOG = logs.HERE.parent / "sample_logs" / "leaf-inplace.log"


class Bench:
    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self.folder = folder
        self.megabytes: float = options.mb
        self.rounds: int = options.rounds
        self.given: dict[str, Path] = {path.stem: path for path in options.log}
        self.shapes = {shape.__name__: shape for shape in logs.SHAPES}
        self.names = list(self.given or self.shapes)
        self.log = cache(self._log)
        self.lnav = cache(self._lnav)

    def failures(self) -> Iterator[Row]:
        yield "Shape", "tlog", "lnav's load", "Ratio", "ripgrep", "tlog memory", "lnav memory"
        for name in self.names:
            ours, lnav = self._failures(self.log(name)), self.lnav(name)
            grep = self._peer("rg", "-c", NEEDLE, self.log(name))
            yield (
                name,
                *(_seconds(ours), _seconds(lnav), _ratio(ours.seconds, lnav), _seconds(grep)),
                *(_megabytes(ours), _megabytes(lnav)),
            )

    def cores(self) -> Iterator[Row]:
        """With the default number of processes for each number of cores. Only on Linux."""
        cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
        counts = [count for count in (1, 2, 4, 8) if count < len(cores)] + [len(cores)]
        yield "Shape", *(f"{count} cores" for count in counts), "Speed-up", "Memory"
        for name in self.names if cores else ():
            spent = []
            for count in counts:
                os.sched_setaffinity(0, cores[:count])
                spent.append(self._failures(self.log(name)))
            if len({each.output for each in spent}) > 1:
                raise SystemExit(f"{name}: the report depends on the number of cores")
            speed_up = f"{spent[0].seconds / spent[-1].seconds:.1f}"
            yield name, *map(_seconds, spent), speed_up, _megabytes(spent[-1])

    def sizes(self) -> Iterator[Row]:
        yield "`tlog failures` on", "Time", "Peak memory"
        small = cost(*TLOG, "failures", _SMALL_LOG)
        yield "a small log", _seconds(small), _megabytes(small)
        huge, name = self.folder / "huge.log", self.names[0]
        size = self.log(name).stat().st_size
        if shutil.disk_usage(self.folder).free > 12 * size:
            with huge.open("wb") as out, self.log(name).open("rb") as one:
                for _ in range(10):
                    one.seek(0)
                    shutil.copyfileobj(one, out)
                    out.seek(-len(logs.ending(64)), os.SEEK_CUR)
                out.flush()
                os.fsync(out.fileno())  # or the kernel's write-back would take one of the cores
            for path, times in ((self.log(name), 1), (huge, 10)):
                spent = self._failures(path)
                yield f"{times * size / 1e9:.3g} GB of {name}", _seconds(spent), _megabytes(spent)
            huge.unlink()

    def explorer(self) -> Iterator[Row]:
        yield (
            *("Shape", "First text", "First verdict", "Indexed", "Ratio to lnav's load", "Search"),
            *("lnav's search", "Memory", "120 MB + 16 B a line"),
        )
        for name in self.names:
            path, lnav = self.log(name), self.lnav(name)
            ours = min(
                (explorer.opening(path, NEEDLE) for _ in range(self.rounds)),
                key=lambda f: f["indexed_s"],
            )
            filtered = self._peer("lnav", "-n", "-q", "-c", f":filter-in {NEEDLE}", path)
            with path.open("rb") as file:
                lines = sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
            yield (
                name,
                *(
                    f"{ours[each]:.2f} s"
                    for each in ("first_text_s", "first_verdict_s", "indexed_s")
                ),
                _ratio(ours["indexed_s"], lnav),
                f"{ours['search_s']:.2f} s",
                f"{filtered.seconds - lnav.seconds:.2f} s" if filtered and lnav else "-",
                f"{ours['peak_mb']:.0f} MB",
                f"{120 + 16 * lines / 1e6:.0f} MB",
            )

    def verdict(self) -> Iterator[Row]:
        return first_verdict.rows(self.folder, self.log("mixed"))

    def toolong(self) -> Iterator[Row]:
        figures = explorer.toolong(self.log("verbose")) if shutil.which("tl") else {}
        return _figures(figures)

    def keys(self) -> Iterator[Row]:
        return _figures(explorer.latencies(self.log("steps")))

    def live(self) -> Iterator[Row]:
        return _figures(explorer.trickle() | explorer.flood())

    def capture(self) -> Iterator[Row]:
        return _figures(capture.measure())

    def metrics(self) -> Iterator[Row]:
        return metrics.rows(self.folder, self.megabytes)

    def compiles(self) -> Iterator[Row]:
        return compiles.rows(self.folder, self.megabytes)

    def dumps(self) -> Iterator[Row]:
        return dumps.rows(self.folder, 1024, 2000)

    def runs(self) -> Iterator[Row]:
        return _figures(many_runs.measure())

    def watch(self) -> Iterator[Row]:
        yield "Case", "Cost"
        yield from watching.measure(watching.CASES)

    def growth(self) -> Iterator[Row]:
        return scaling.growth(self.folder)

    def awkward(self) -> Iterator[Row]:
        return scaling.awkward(self.folder)

    def _log(self, name: str) -> Path:
        path = self.folder / f"{name}.log"
        return self.given.get(name) or logs.write(path, self.shapes[name], self.megabytes)

    def _lnav(self, name: str) -> Cost | None:
        return self._peer("lnav", "-n", "-q", self.log(name))

    def _peer(self, program: str, *arguments: str | Path) -> Cost | None:
        if not shutil.which(program):
            return None
        return cost(program, *arguments, rounds=self.rounds, keep_output=False)

    def _failures(self, log: Path) -> Cost:
        spent = cost(*TLOG, "failures", "--json", log, rounds=self.rounds)
        report = json.loads(spent.output)
        answer = [each["signature"] for each in report["failures"][:1]], report["blamed_ranks"]
        if log.stem in self.shapes and answer != (["autograd.leaf-inplace"], [logs.guilty(64)]):
            raise SystemExit(f"{log.name}: wrong verdict: {report['verdict']}")
        return spent


PARTS = (
    "failures",
    "cores",
    "sizes",
    "explorer",
    "verdict",
    "toolong",
    "keys",
    "live",
    "capture",
    "metrics",
    "compiles",
    "dumps",
    "runs",
    "watch",
    "growth",
    "awkward",
)


def _seconds(spent: Cost | None) -> str:
    return f"{spent.seconds:.2f} s" if spent else "-"


def _megabytes(spent: Cost | None) -> str:
    return f"{spent.megabytes:.0f} MB" if spent else "-"


def _ratio(seconds: float, peer: Cost | None) -> str:
    return f"{seconds / peer.seconds:.2f}" if peer else "-"


def _figures(figures: dict[str, float]) -> Iterator[Row]:
    yield "Measure", "Value"
    for name, value in figures.items():
        yield name.replace("_", " "), f"{value:,.0f}" if value >= 100 else f"{value:.2f}"


def _print_table(rows: Iterable[Row]) -> None:
    for number, row in enumerate(rows):
        print(f"| {' | '.join(row)} |" + f"\n|{' --- |' * len(row)}" * (number == 0), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--mb", type=float, default=1000, help="size of each large log")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each command")
    parser.add_argument(
        "--log",
        type=Path,
        action="append",
        default=[],
        help="measure this file, and no generated shape",
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    print(f"{usable_cores()} cores, {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory(prefix="tlog-bench-") as folder:
        # As for an installed tlog, bytecode is cached. lnav's settings stay out of the real home.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", f"{folder}/bytecode")
        os.environ["HOME"] = folder
        cost(*TLOG, "failures", _SMALL_LOG, rounds=1)  # fills the caches
        bench = Bench(Path(folder), options)
        for part in options.parts or PARTS:
            measure: Callable[[], Iterator[Row]] = getattr(bench, part)
            print(f"\n## {part}\n")
            _print_table(measure())


if __name__ == "__main__":
    sys.exit(main())
