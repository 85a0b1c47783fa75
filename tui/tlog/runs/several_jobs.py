"""Notice when the sources of what should be one run are really those of several jobs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cmp_to_key
from itertools import pairwise

from tlog.labels.escapes import visible
from tlog.labels.time_and_flags import time_in
from tlog.labels.times import SECOND, elapsed
from tlog.run import Snapshot
from tlog.runs.grouping import FoundRun, group_runs
from tlog.sources import Notice
from tlog.sources.log import is_slurms_report

_APART = 300 * SECOND  # between one job's last line and the next one's first
_LOOK_AT = 16 << 10
_MOST_TIMED = 16


def warning_of_several_jobs(snapshots: Iterable[Snapshot]) -> Iterator[Snapshot]:
    """The same snapshots, with a warning among their notices from when it applies."""
    warning, place, logs_seen = None, 0, 1
    for snapshot in snapshots:
        if not warning and snapshot.caught_up and len(snapshot.logs) > logs_seen:
            logs_seen, place = len(snapshot.logs), len(snapshot.notices)
            if runs := several_jobs(snapshot):
                warning = Notice(_advice(runs), warning=True)
        if warning:
            notices = snapshot.notices
            snapshot = replace(snapshot, notices=(*notices[:place], warning, *notices[place:]))
        yield snapshot


def several_jobs(snapshot: Snapshot) -> list[FoundRun]:
    """Empty unless more than their names shows them to be apart, as `a.log` may be one node's."""
    sources_of: dict[str, list[int]] = defaultdict(list)
    for number, log in enumerate(snapshot.logs):
        if is_slurms_report(log.name):
            return []  # Slurm says that these are one job's
        if log.read(0, 1):
            sources_of[log.name].append(number)
    runs = group_runs(sources_of)
    if len(runs) < 2:
        return []
    sources = [[number for name in run.sources for number in sources_of[name]] for run in runs]
    # The numbers after one job's id may be its tasks as well as an array's.
    job_ids = {run.job_id.split()[0] for run in runs if run.job_id}
    are_apart = len(job_ids) > 1 or _share_a_rank(snapshot, sources)
    return runs if are_apart or _ran_in_turn(snapshot, sources) else []


def _advice(runs: list[FoundRun]) -> str:
    names = f"{runs[0].name}, {runs[1].name}{', …' * (len(runs) > 2)}"
    return (
        f"these look like {len(runs):,} jobs ({names}), but are read as one; "
        "`tlog runs` takes them one by one, and `tlog diff --against GOOD` compares two"
    )


def _share_a_rank(snapshot: Snapshot, sources: list[list[int]]) -> bool:
    run_of = {number: run for run, numbers in enumerate(sources) for number in numbers}
    return any(
        len({run_of[last.source] for last in stream.lasts if last.source in run_of}) > 1
        for stream in snapshot.roster.streams
        if stream.rank is not None and not stream.inferred
    )


def _ran_in_turn(snapshot: Snapshot, sources: list[list[int]]) -> bool:
    ends = dict(sorted(last for stream in snapshot.roster.streams for last in stream.lasts))
    in_time = cmp_to_key(_later_by)
    spans = []
    for numbers in sources[:_MOST_TIMED]:
        timed = [number for number in numbers[:_MOST_TIMED] if number in ends]
        offsets = [(n, at) for n in timed for at in {0, max(ends[n] - _LOOK_AT // 2, 0)}]
        if times := [time for number, at in offsets for time in _times(snapshot, number, at)]:
            spans.append((min(times, key=in_time), max(times, key=in_time)))
    spans.sort(key=lambda span: in_time(span[0]))
    return any(elapsed(end, start) > _APART for (_, end), (start, _) in pairwise(spans))


def _later_by(one: int, other: int) -> int:
    return elapsed(other, one)


def _times(snapshot: Snapshot, source: int, offset: int) -> Iterator[int]:
    parser = snapshot.index.parser
    for line in visible(snapshot.logs[source].read(offset, _LOOK_AT)).split(b"\n")[bool(offset) :]:
        if (time := time_in(line, parser.parse(line), parser.calendar)) is not None:
            yield time
