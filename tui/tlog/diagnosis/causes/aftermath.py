"""What only happened because the job, or one process, was already dying."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tlog.diagnosis.history import History
from tlog.diagnosis.survival import WhatFollowed
from tlog.events.model import EventKind
from tlog.facts.model import CleanedUp, Exited, Fact, KilledFor, StoppedFromOutside
from tlog.rules import Role, Trait

STOP_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP")


def aftermath_of(in_order: Sequence[Fact], history: History) -> set[Fact]:
    fatal = [fact for fact in in_order if history.followed[fact] is WhatFollowed.FATAL]
    causes = [f for f in in_order if f.role is Role.CAUSE and not isinstance(f, KilledFor)]
    causes = [fact for fact in causes if not fact.event.relayed]
    return {
        *(fact for fact in in_order if isinstance(fact, CleanedUp)),
        *_after_own_death(causes, fatal, history),
        *_by_the_launcher(causes, fatal, history),
        *_after_a_stop(in_order, fatal, history),
    }


def _after_own_death(
    causes: Sequence[Fact], fatal: Sequence[Fact], history: History
) -> Iterator[Fact]:
    """A rank dies once. Its exit, and what it raises on the way out, say no more."""
    deaths: dict[int, Fact] = {}
    for fact in reversed(fatal):
        is_death = fact.event.kind is not EventKind.LINE or fact.has(Trait.WAITED)
        if is_death and not isinstance(fact, Exited) and not fact.event.relayed:
            deaths |= dict.fromkeys(fact.ranks, fact)

    def follows(fact: Fact, death: Fact | None) -> bool:
        if death is None or death.signature.id == fact.signature.id or death.role is Role.WRAPPER:
            return False
        return isinstance(fact, Exited) or history.timeline.is_after(fact, death)

    return (f for f in causes if f.ranks and all(follows(f, deaths.get(r)) for r in f.ranks))


def _by_the_launcher(
    causes: Sequence[Fact], fatal: Sequence[Fact], history: History
) -> Iterator[Fact]:
    """It kills the workers that are left."""
    is_after, stopped = history.timeline.is_after, history.stopped_pids
    exits = [fact for fact in fatal if isinstance(fact, Exited)]
    # Workers that crash together may still be dumping core when the launcher stops them.
    crashes = {f.signal for f in exits if f.values.get("pid") not in stopped} - {"SIGKILL"}
    time_out = next((fact for fact in fatal if fact.has(Trait.WAITED)), None)
    named_death = next((fact for fact in fatal if fact.ranks and "pid" in fact.values), None)
    if exits:  # threads fail as the job is taken down around them
        yield from (f for f in causes if f.event.in_thread and is_after(f, exits[0]))
    for fact in (each for each in causes if isinstance(each, Exited)):
        if fact.values.get("pid") in stopped:
            yield from [fact] * (fact.signal not in crashes)
        elif fact.signal == "SIGKILL" and "pid" not in fact.values:
            is_late = is_after(fact, time_out) or (not fact.ranks and is_after(fact, named_death))
            yield from [fact] * is_late


def _after_a_stop(in_order: Sequence[Fact], fatal: Sequence[Fact], history: History) -> list[Fact]:
    """All that follows an end from outside. A cancel with no reason may itself be a clean-up."""
    is_after = history.timeline.is_after
    failure = next(filter(_is_from_inside, fatal), None)
    stops = [fact for fact in in_order if isinstance(fact, StoppedFromOutside)]
    has_reason = any(not stop.has(Trait.VAGUE) for stop in stops if stop in fatal)
    clean_ups = [s for s in stops if s.has(Trait.VAGUE) and (has_reason or is_after(s, failure))]
    first = next((stop for stop in stops if stop not in clean_ups and stop in fatal), None)
    later = (f for f in in_order if not isinstance(f, KilledFor | StoppedFromOutside))
    return [*clean_ups, *(fact for fact in later if is_after(fact, first))]


def _is_from_inside(fact: Fact) -> bool:
    is_stop = isinstance(fact, Exited) and fact.signal in STOP_SIGNALS
    return not is_stop and not isinstance(fact, StoppedFromOutside | CleanedUp)
