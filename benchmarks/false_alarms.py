"""Replay healthy runs through `tlog watch` on a fake clock, and count the alarms.

usage: python benchmarks/false_alarms.py FOLDER

Every file below FOLDER is taken as one run. It is replayed if it has stamps throughout, and
`tlog failures` finds one launch in it, with no failure and no bad loss. Each line is written at
its stamp, or else with the stamped line above it. Then the run is replayed again as far as its
middle, where it hangs, to see how long that takes to notice.
"""

from __future__ import annotations

import statistics
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tlog.labels.escapes import visible
from tlog.labels.time_and_flags import time_in
from tlog.labels.times import SECOND, elapsed
from tlog.masks import wording
from tlog.rules import load_rules
from tlog.run import Run
from tlog.sources import LogExtent, Sources, SourcesState
from tlog.sources.spool import Spool, SpooledBytes
from tlog.sources.stored_log import StoredLog
from tlog.watch.changes import LAST_WORDS, ChangeTracker

LARGEST = 3 << 20
FEWEST_STAMPS, MOST_UNSTAMPED = 12, 400  # lines; the latter in a row, once the stamps have begun
LONGEST_GAP = 6 * 3600  # a longer one is a change of zone, or another job
RULES = load_rules(())
Burst = tuple[float, bytes]  # the text, and the seconds of silence after it


class Replay:
    """Stands in for the sources and the clock. All else is what `tlog watch` runs."""

    job = None

    def __init__(self) -> None:
        self.now, self.events = 1e9, list[tuple[str, float, str]]()
        self._log = StoredLog("run.log", None, SpooledBytes(Spool()))
        self._run = Run(self, RULES, index=False, clock=lambda: self.now)
        self.tracker, self._judged, self._judged_size = ChangeTracker(), Counter(), 0

    def poll(self) -> SourcesState:
        return self._state

    def done_with_ends(self) -> None:
        pass

    def play(self, text: bytes, silence: float, until: str | None = None) -> None:
        self._log.spooled.append(text)
        self._state = SourcesState(
            (LogExtent(self._log, self._log.size, False),), (), (), True, False
        )
        # To save time, a pause is passed over if a longer one has followed the same words before.
        words = wording(text[-4000:].decode(errors="replace").rstrip().rpartition("\n")[2])
        is_new = silence >= LAST_WORDS and silence > self._judged[words] * 1.2
        diagnose = (
            is_new or self._log.size > 1.5 * self._judged_size or self.tracker.state != "running"
        )
        if diagnose:
            self._judged[words], self._judged_size = (
                max(silence, self._judged[words]),
                self._log.size,
            )
        began = self.now
        while True:
            snapshot = self._run.look(diagnose=diagnose)
            for change in self.tracker.update(snapshot, self.now, None, None):
                self.events.append((change.event, self.now - began, change.verdict.sentence))
            if self.now >= began + silence or until in [event for event, *_ in self.events[-1:]]:
                return
            self.now = min(self.now + 2.5, began + silence)


def bursts_of(path: Path) -> list[Burst] | None:
    with Sources([str(path)]) as sources:
        snapshot = Run(sources, RULES, index=False).finish()
        lines = snapshot.logs[0].read(0, LARGEST).splitlines(keepends=True) if snapshot.logs else []
    verdict, parser = snapshot.verdict, snapshot.index.parser
    if not verdict or verdict.failed or verdict.loss_went_bad or len(verdict.launches) > 1:
        return None
    bursts, waiting, latest, stamps, unstamped = [], [], None, 0, 0
    for line in lines:
        shown = visible(line)
        stamp = time_in(shown, parser.parse(shown), parser.calendar)
        gap = elapsed(latest, stamp) / SECOND if stamp and latest else 0
        if gap > LONGEST_GAP or (stamp and latest and unstamped > MOST_UNSTAMPED):
            return None
        stamps, unstamped = stamps + bool(stamp), 0 if stamp else unstamped + line.endswith(b"\n")
        if gap >= 1:
            bursts.append((gap, b"".join(waiting)))
            waiting = []
        latest = stamp if gap >= 1 or not latest else latest
        waiting.append(line)
    return (
        [*bursts, (0, b"".join(waiting))] if stamps >= FEWEST_STAMPS and len(bursts) > 4 else None
    )


def healthy_runs(folder: Path) -> Iterator[tuple[Path, list[Burst]]]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and 0 < path.stat().st_size <= LARGEST and (bursts := bursts_of(path)):
            yield path, bursts


def time_to_notice(bursts: list[Burst]) -> tuple[bool, float | None]:
    """For a hang halfway: whether the log shows a loss by then, and the seconds until `quiet`."""
    replay, middle = Replay(), len(bursts) // 2
    for silence, text in bursts[:middle]:
        replay.play(text, silence)
    replay.events.clear()
    replay.play(bursts[middle][1], 86_400, until="quiet")
    delays = (seconds for event, seconds, _ in replay.events if event == "quiet")
    return bool(replay.tracker.verdict.progress.loss), next(delays, None)


def print_delays(results: list[tuple[bool, float | None]]) -> None:
    for wanted, name in ((True, "with a loss"), (False, "without")):
        found = [delay for has_loss, delay in results if has_loss == wanted]
        delays = sorted(delay for delay in found if delay is not None) or [0]
        print(
            f"Hangs {name}: {len(found) - found.count(None)} of {len(found)} noticed, after "
            f"{delays[0]:.0f} s at least, {statistics.median(delays):.0f} s in the median, and "
            f"{delays[len(delays) * 9 // 10]:.0f} s for nine in ten"
        )


def main() -> None:
    alarms, hangs = Counter[str](), []
    for path, bursts in healthy_runs(Path(sys.argv[1])):
        replay = Replay()
        for silence, text in bursts:
            replay.play(text, silence)
        for event, (seconds, sentence) in {e: rest for e, *rest in replay.events[::-1]}.items():
            alarms[event] += 1
            if event != "resumed":
                print(f"{event} after {seconds:.0f} s: {path}: {sentence}", flush=True)
        hangs.append(time_to_notice(bursts))
    print(f"{len(hangs)} healthy runs. Those with an event before their last line: {dict(alarms)}")
    print_delays(hangs)


if __name__ == "__main__":
    main()
