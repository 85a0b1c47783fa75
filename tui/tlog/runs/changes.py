"""All that has changed between a good run and another."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from tlog.compare.against import ChangedSetting, GoodRunComparison, Message, NoiseMask
from tlog.metrics.run_metrics import metrics_of
from tlog.run import Snapshot
from tlog.runs.curves import CurvePair, compare_curves
from tlog.runs.grouping import group_runs
from tlog.sources.log import is_slurms_report
from tlog.text import inert


@dataclass(frozen=True)
class Changes:
    good: Snapshot
    run: Snapshot
    settings: list[ChangedSetting]
    new_messages: list[Message]
    new_count: int
    gone_messages: list[Message]
    gone_count: int
    curves: list[CurvePair]
    noise: NoiseMask

    @property
    def are_any(self) -> bool:
        are_apart = any(pair.parting is not None for pair in self.curves)
        return bool(self.settings or self.new_count or self.gone_count or are_apart)


def find_changes(good: Snapshot, run: Snapshot, cancelled: Callable[[], bool] = bool) -> Changes:
    """Compare the launches that the verdicts are about. Both need an index. May raise Cancelled."""
    launches = (each.verdict.launch if each.verdict else None for each in (good, run))
    against = GoodRunComparison(good.index, good.rules, *launches)
    against.update(run.index, cancelled)
    sizes = [each.verdict.details.world_size if each.verdict else 0 for each in (good, run)]
    settings = against.settings()
    is_told = any((each.old, each.new) == tuple(map(str, sizes)) for each in settings)
    # A job that dies early may not show all its ranks, so only labelled ranks from 0 up count.
    are_whole = all(
        each.roster.ranks == tuple(range(size))
        for each, size in zip((good, run), sizes, strict=True)
    )
    if all(sizes) and sizes[0] != sizes[1] and are_whole and not is_told:
        settings.insert(0, ChangedSetting("ranks in the log", str(sizes[0]), str(sizes[1]), None))
    new, gone = against.new_messages(), against.gone_messages()
    numbers = (
        metrics_of(s.index, s.rules, cancelled, s.verdict.curves if s.verdict else None)
        for s in (good, run)
    )
    curves = list(compare_curves(*numbers))
    return Changes(good, run, settings, *new, *gone, curves, against.noise)


def name_of(snapshot: Snapshot) -> str:
    logs = [log.name for log in snapshot.logs]
    names = list(filter(is_slurms_report, logs)) or [run.name for run in group_runs(logs)]
    return inert(", ".join(names[:2]) + ", …" * (len(names) > 2))
