"""What a worker does: read one run, and keep the few facts that ranking the runs needs."""

from __future__ import annotations

import os
import pickle
import threading
from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from tlog.diagnosis.telling.sentences import unfinished_sentence
from tlog.diagnosis.verdict import Outcome, Verdict
from tlog.errors import TlogError, report_bug
from tlog.labels.times import SECOND, elapsed, format_duration
from tlog.ranksets import name_ranks
from tlog.rules import RuleSet
from tlog.rules.lookup import built_in_packs, combine, user_packs
from tlog.run import Run, Snapshot
from tlog.runs.causes import cause_keys, hosts_at_fault
from tlog.runs.several_jobs import warning_of_several_jobs
from tlog.runs.states import DIVERGED, FAILED, FINISHED, HUNG, QUIET, state_of
from tlog.scan.workers.pool import WorkerPool
from tlog.sources import Sources
from tlog.sources.slurm import SlurmJob
from tlog.sources.specs import FileSpec, parse
from tlog.stalls import Stall
from tlog.text import inert

UNREADABLE = "unreadable"
# A Dask worker may have many threads, and runs in one process share the compiled rules.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class RunTask:
    """All that a worker needs. It may be on another machine, with another home folder."""

    name: str
    sources: tuple[str, ...]
    packs: bytes  # see `pickled_packs`
    ranks_per_node: int | None = None
    ssh_command: str | None = None
    job: SlurmJob | None = None
    folder: str = ""  # that relative paths start from, if not the worker's own
    processes: int = 1  # that may scan it


@dataclass(frozen=True, slots=True)
class RunSummary:
    name: str
    sources: tuple[str, ...]
    outcome: str  # as the verdict's, or UNREADABLE
    sentence: str
    loss_went_bad: bool = False
    signature: str | None = None  # of the cause
    cause_keys: frozenset[Hashable] = frozenset()  # see `cause_keys`
    title: str | None = None
    confidence: str | None = None
    file: str | None = None  # where the cause is
    line: int | None = None
    blamed: tuple[int, ...] = ()
    blamed_hosts: tuple[str, ...] = ()
    hosts_at_fault: tuple[str, ...] = ()  # only for a cause that a host can have
    hosts: tuple[str, ...] = ()
    world_size: int = 0
    seconds: float | None = None
    gpu_hours_lost: float | None = None
    last_step: int | None = None
    warnings: tuple[str, ...] = ()
    live_state: str | None = None  # see `states`; without following, only if hung or quiet
    trouble: str = ""  # in a few words
    step: int | None = None  # on the axis of `tlog metrics`
    total: int | None = None
    seconds_per_step: float | None = None
    loss: tuple[float, ...] = ()
    job: SlurmJob | None = None

    @property
    def failed(self) -> bool:
        return self.outcome == FAILED

    @property
    def state(self) -> str:
        """The outcome, but `diverged` for a run that didn't fail though its loss went bad."""
        return DIVERGED if self.loss_went_bad and not self.failed else self.outcome

    @property
    def shown_state(self) -> str:
        """The live state if there is one. A run that finished with a bad loss is `diverged`."""
        if self.live_state == FINISHED and self.loss_went_bad:
            return DIVERGED
        return self.live_state or self.state


def pickled_packs(extra: Sequence[str]) -> bytes:
    """The user's packs, checked once here and sent whole, since workers may not see the files."""
    packs = pickle.dumps(user_packs(extra))
    _rules(packs)
    return packs


def summarise(task: RunTask) -> RunSummary:
    """Whatever is wrong with a run is in its summary, and never raised."""
    with _one_at_a_time:
        try:
            summary = replace(summary_of(task.name, task.sources, _read(task)), job=task.job)
        except TlogError as error:
            summary = unreadable(task, str(error))
        except Exception as error:
            summary = unreadable(task, f"{task.name}: {report_bug(error)}")
    return _with_paths_as_given(summary, task)


def unreadable(task: RunTask, reason: str) -> RunSummary:
    return RunSummary(inert(task.name), task.sources, UNREADABLE, inert(reason))


@lru_cache(maxsize=1)
def _rules(packs: bytes) -> RuleSet:
    return combine(built_in_packs(), pickle.loads(packs))


def _read(task: RunTask) -> Snapshot:
    specs = [_from_folder(task.folder, source) for source in task.sources]
    with Sources(specs, task.job, follow=False, ssh_command=task.ssh_command) as sources:
        run = Run(
            sources,
            _rules(task.packs),
            index=False,
            ranks_per_node=task.ranks_per_node,
            workers=WorkerPool(task.processes),
        )
        snapshot = deque(warning_of_several_jobs(run.snapshots()), maxlen=1)[0]
    if run.bug:
        raise TlogError(f"{task.name}: {run.bug}")
    return snapshot


def _from_folder(folder: str, source: str) -> str:
    path = os.path.join(folder, source)
    is_here = not folder or os.path.lexists(path) or parse(source) == [FileSpec(source)]
    return path if is_here else source


def _with_paths_as_given(summary: RunSummary, task: RunTask) -> RunSummary:
    def as_given(text: str) -> str:
        for source in task.sources if task.folder else ():
            text = text.replace(inert(os.path.join(task.folder, source)), inert(source))
        return text

    return replace(
        summary,
        sentence=as_given(summary.sentence),
        file=summary.file and as_given(summary.file),
        warnings=tuple(map(as_given, summary.warnings)),
    )


def summary_of(name: str, sources: tuple[str, ...], snapshot: Snapshot) -> RunSummary:
    verdict = snapshot.verdict
    assert verdict  # the last snapshot has one, unless the diagnosis had a fault
    details, cause = verdict.details, verdict.failures[0] if verdict.failures else None
    # A failure on every rank says nothing about any one machine.
    is_everyones = len(verdict.blamed) >= details.world_size > 1
    blamed_hosts = () if is_everyones else verdict.blamed_hosts
    at_fault, progress = hosts_at_fault(verdict, blamed_hosts), verdict.progress
    return RunSummary(
        name=inert(name),
        sources=sources,
        outcome=verdict.outcome.value,
        sentence=_sentence(verdict, snapshot.stall),
        loss_went_bad=verdict.loss_went_bad,
        signature=cause.signature if cause else None,
        cause_keys=cause_keys(cause) if cause else frozenset(),
        title=cause.title if cause else None,
        confidence=verdict.confidence.value,
        file=cause.first.line.file if cause else None,
        line=cause.first.line.number if cause else None,
        blamed=verdict.blamed,
        blamed_hosts=blamed_hosts,
        hosts_at_fault=at_fault,
        hosts=tuple(dict.fromkeys((*details.hosts, *blamed_hosts, *at_fault))),
        world_size=details.world_size,
        seconds=details.seconds,
        gpu_hours_lost=_gpu_hours_lost(verdict),
        last_step=details.last_step,
        warnings=tuple(inert(notice.text) for notice in snapshot.notices if notice.warning),
        live_state=state if (state := state_of(snapshot)) in (HUNG, QUIET) else None,
        trouble=_trouble(verdict, snapshot.stall),
        step=progress.last.step if progress.last else None,
        total=progress.total,
        seconds_per_step=progress.seconds_per_step,
        loss=progress.loss,
    )


def _trouble(verdict: Verdict, stall: Stall | None) -> str:
    if verdict.failed:
        where = f" on {name_ranks(verdict.blamed)}" if len(verdict.blamed) == 1 else ""
        hosts = ", ".join(verdict.next.exclude_hosts if verdict.next else ())
        return verdict.failures[0].title.rstrip(".") + (f"; exclude {hosts}" if hosts else where)
    if stall and verdict.hang and verdict.hang.ranks and (site := verdict.hang.site):
        place = site.function or site.place
        return f"{name_ranks(verdict.hang.ranks)} in {place}, {format_duration(stall.seconds)}"
    if stall:
        return str(stall)
    return verdict.sentence if verdict.loss_went_bad else ""


def _sentence(verdict: Verdict, stall: Stall | None) -> str:
    """The verdict without how long the log has been quiet, which depends on when it is read."""
    if stall and not (verdict.hang or verdict.loss_went_bad):
        return unfinished_sentence(verdict)
    return verdict.sentence.removesuffix(f" {stall}.") if stall else verdict.sentence


def _gpu_hours_lost(verdict: Verdict) -> float | None:
    """The work since the last checkpoint, at one GPU for each rank."""
    details = verdict.details
    if verdict.outcome is Outcome.FINISHED and not verdict.loss_went_bad:
        return 0.0
    seconds = details.seconds
    if seconds is None or not details.world_size:
        return None
    if details.checkpoints and not verdict.loss_went_bad:
        saved = details.checkpoints[-1].time
        if saved is None or details.end is None:
            return None
        seconds = min(max(elapsed(saved, details.end) / SECOND, 0), seconds)
    return details.world_size * seconds / 3600
