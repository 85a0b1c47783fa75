"""The details of a run that an incident report needs."""

from __future__ import annotations

from contextlib import suppress

from tlog.diagnosis.history import History
from tlog.diagnosis.pace import stated_time
from tlog.diagnosis.timeline import advancing, comes_after, wording_of
from tlog.diagnosis.verdict import RunDetails
from tlog.errors import TlogError
from tlog.events.progress import Progress
from tlog.facts.counters import step_counters
from tlog.facts.model import Checkpointed, Exited, Fact
from tlog.labels.times import SECOND, elapsed, has_date
from tlog.metrics import LossCheck
from tlog.rules import Trait
from tlog.sources.specs import expand_hosts

_MOST_LINES = 200
_HEAD = 64 << 10  # bytes; a first stamp that lies further in may not be the first
_NO_HOSTS = {None, "", "localhost"}


def run_details(history: History, cause: Fact | None, loss: LossCheck) -> RunDetails:
    timeline = history.timeline
    start, (step, epoch) = _start(history), _last_counters(history)
    # A traceback has no stamp, but what it sets off does.
    death = (stated_time(cause) or timeline.time_near(cause)) if cause else None
    last = timeline.last_stamp()
    end = death or (last.time if last else None)
    is_dated = start is not None and end is not None and has_date(start) and start <= end
    saved = _checkpoints(history)
    bad = loss.line if loss.went_bad else None  # what was saved since is of no use
    usable = [fact for fact in saved if bad is None or comes_after(bad, fact.line)]
    return RunDetails(
        start=start,
        end=end,
        seconds=elapsed(start or 0, end or 0) / SECOND if is_dated else None,
        world_size=history.world_size,
        hosts=_hosts(history),
        last_step=loss.last_step if step is None and epoch is None else step,
        last_epoch=epoch,
        files=len(history.roster.resolver.paths),
        loss=loss.values,
        last_checkpoint=_name(usable[-1], history) if usable else None,
        resume_from=usable[-1].values.get("path") if usable else None,
        checkpoints=tuple(fact.line for fact in saved),
    )


def hosts_of(ranks: tuple[int, ...], history: History) -> tuple[str, ...]:
    reported = {
        rank: fact.values["host"]
        for fact in history.of(Exited)
        if "host" in fact.values
        for rank in fact.ranks
    }
    hosts = {history.roster.host_of(rank) or reported.get(rank) for rank in ranks}
    return tuple(sorted(host for host in hosts - _NO_HOSTS if host))


def _hosts(history: History) -> tuple[str, ...]:
    hosts = {stream.host for stream in history.roster.streams}
    hosts.update(hosts_of(tuple(range(min(history.world_size, 1 << 16))), history))
    hosts.update(fact.values.get("host") for fact in history.of(Exited))
    with suppress(TlogError):  # too many to list
        hosts.update(expand_hosts(history.node_list))
    return tuple(sorted(host for host in hosts - _NO_HOSTS if host))


def _last_counters(history: History) -> tuple[int | None, int | None]:
    """The step and epoch of training, as printed. A setting or another bar may count anything."""
    lines = history.timeline.lines(None, Progress.STEP)[-_MOST_LINES:]
    later: dict[str, int] = {}
    for line in reversed(lines):
        counters = step_counters(line, history.rules)
        if counters.is_training and (counters.step is not None or counters.epoch):
            return counters.step, counters.epoch.number if counters.epoch else None
        if counters.named:
            last = later.setdefault(wording_of(line), counters.named.number)
            if counters.named.number < last:
                return last, None
    return None, None


def _start(history: History) -> int | None:
    """None if the job had been working, or had failed, before its first stamp."""
    timeline = history.timeline
    early = [line for line in timeline.stamped if line.place.offset < _HEAD]
    first = min(early, key=lambda line: line.time or 0, default=None)
    steps = advancing(timeline.lines(None, Progress.STEP)[:_MOST_LINES])
    if first is None or any(comes_after(first, each) for each in steps[:1]):
        return None
    return None if any(fact.event.lines[0] is first for fact in history.troubles) else first.time


def _checkpoints(history: History) -> list[Fact]:
    """One that was only begun is complete if the job took another step."""
    return [
        fact
        for fact in history.timeline.in_order(history.all_of(Checkpointed))
        if not fact.has(Trait.VAGUE) or history.worked_after(fact)
    ]


def _name(checkpoint: Fact, history: History) -> str | None:
    path, step = checkpoint.values.get("path"), checkpoint.values.get("step")
    if not path and not step:
        before = history.timeline.before(checkpoint, Progress.STEP)
        is_near = before and (checkpoint.line.number or 0) - (before.number or 0) < _MOST_LINES
        counted = step_counters(before, history.rules).step if before and is_near else None
        step = None if counted is None else str(counted)
    if path and step:
        return f"{path} (step {step})"
    return path or (step and f"step {step}")
