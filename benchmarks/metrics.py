"""`tlog metrics` beside lnav's load, and how soon the explorer has a plot.

On 1 GB it should take at most twice as long as lnav and 300 MB, and the first plot at most 2 s.

python benchmarks/metrics.py [--mb 1000]
"""

from __future__ import annotations

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import explorer
import logs
from timing import TLOG, cost


def first_plot(log: Path) -> float:
    """From pressing the key, as soon as the log shows."""
    with explorer.viewing(log) as viewer:
        viewer.expect(r"\[rank\d+\]|step \d+")
        started = time.monotonic()
        viewer.type("M")
        viewer.expect("┤")
        return time.monotonic() - started


def rows(folder: Path, megabytes: float) -> Iterator[tuple[str, ...]]:
    yield "Log", "`tlog metrics`", "lnav's load", "Ratio", "Peak memory", "First plot"
    for shape in logs.SHAPES:
        path = logs.write(folder / "metrics.log", shape, megabytes)
        ours = cost(*TLOG, "metrics", path)
        peer = cost("lnav", "-n", "-q", path, keep_output=False) if shutil.which("lnav") else None
        has_curves = shape is logs.steps
        if has_curves and not ("ranks 1-63" in ours.output and "No finding" in ours.output):
            raise SystemExit("the steps log should have a calm curve on each rank")
        yield (
            f"{shape.__name__}, {megabytes:,.0f} MB",
            *(f"{ours.seconds:.2f} s", f"{peer.seconds:.2f} s" if peer else ""),
            *(f"{ours.seconds / peer.seconds:.1f}" if peer else "", f"{ours.megabytes:.0f} MB"),
            f"{min(first_plot(path) for _ in range(3)):.2f} s" if has_curves else "",
        )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--mb", type=float, default=1000)
    with tempfile.TemporaryDirectory() as folder:
        for row in rows(Path(folder), parser.parse_args().mb):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
