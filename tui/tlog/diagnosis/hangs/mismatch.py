"""Ranks did different things, and the minority is at fault."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from tlog.diagnosis.blame import minority
from tlog.diagnosis.hangs.time_outs import TimeOuts, call_of, name_call
from tlog.diagnosis.history import History, ranks_of
from tlog.facts.model import Fact
from tlog.remarks import Confidence
from tlog.rules import Trait, number_in
from tlog.waits import HangKind, Wait

# Only in these must every rank give the same size.
_EQUAL_SIZES = ("ALLREDUCE", "BROADCAST", "REDUCE", "_ALLGATHER_BASE", "_REDUCE_SCATTER_BASE")


def as_told(history: History, time_outs: TimeOuts, errors: Sequence[Fact]) -> Wait | None:
    """Each message says what its writer did, and what one peer did."""
    # A rank may log one more step after its watchdog has seen a mismatch, so all facts count.
    told = [fact for fact in history.by_workers if fact.ranks]
    own = [number_in(fact.values, "rank") for fact in errors]
    sides: list[tuple[Fact, tuple[int, ...]]]
    # Without labels, its numbers are global if they can't be those of several groups.
    is_one_group = len(set(own)) >= min(len(own), history.world_size or len(own))
    if not ranks_of(errors) and None not in own and is_one_group:
        sides = [(fact, (rank or 0,)) for fact, rank in zip(errors, own, strict=True)]
    else:
        sides = [(fact, fact.ranks) for fact in told]
    calls: dict[int, Hashable] = {}
    for fact, ranks in sides:
        # In a sub-group the message has its own numbers for the ranks.
        is_global = number_in(fact.values, "rank") in (None, *ranks)
        other = number_in(fact.values, "other_rank") if is_global else None
        for rank, prefix in (*((each, "") for each in ranks), (other, "other_")):
            if rank is not None and (stance := _stance(fact.values, prefix)):
                calls.setdefault(rank, stance)
    odd, confidence, alone = minority(calls), Confidence.HIGH, ranks_of(errors)
    if not odd and len(alone) == 1 and history.world_size > 2 and len(set(calls.values())) == 2:
        # A tie, and only one side saw the mismatch.
        odd, confidence = [*alone] * (alone[0] in calls), Confidence.LOW
    if not odd:
        return None
    usual = next(call for rank, call in calls.items() if rank not in odd)
    action = f"{calls[odd[0]]} while the others {usual}"
    return time_outs.accuse(odd, action, errors[0], confidence, HangKind.MISMATCH)


def by_call(time_outs: TimeOuts) -> Wait | None:
    """Every rank timed out, and in one group a minority was in another collective."""
    timeouts = {
        fact.ranks[0]: fact for fact in time_outs.first_of_each if call_of(fact) and fact.ranks
    }
    if len(timeouts) < time_outs.world_size:
        return None
    groups: defaultdict[str | None, dict[int, Fact]] = defaultdict(dict)
    for rank, fact in timeouts.items():
        group = time_outs.groups.get((fact.ranks, fact.values.get("seq", "")))
        groups[group if time_outs.has_several_groups else None][rank] = fact
    split = []
    for members in groups.values():
        # Newer releases number groups within each process, so one number may be several groups.
        places = {fact.values.get("group_rank", rank) for rank, fact in members.items()}
        odd = minority({rank: (call_of(fact), _size(fact)) for rank, fact in members.items()})
        if odd and len(places) == len(members):
            split.append((odd, next(f for rank, f in members.items() if rank not in odd)))
    if len(split) != 1:
        return None
    [(odd, usual)] = split
    proof = timeouts[odd[0]]
    call, usual_call = call_of(proof), call_of(usual)
    others = "the rest of its group" if len(groups) > 1 else "the others"
    action = f"called {name_call(call)} while {others} called {name_call(usual_call)}"
    if call == usual_call:
        action = (
            f"gave {name_call(call)} a size of {_size(proof)} while {others} gave {_size(usual)}"
        )
    return time_outs.accuse(odd, action, proof, Confidence.MEDIUM, HangKind.MISMATCH)


def by_place(time_outs: TimeOuts) -> Wait | None:
    """When every rank gives up, one of them may have been in another part of the program."""
    stuck = {fact.ranks[0]: fact for fact in time_outs.told if fact.ranks and fact.event.user_frame}
    places = {r: frame.place for r, fact in stuck.items() if (frame := fact.event.user_frame)}
    if len(places) < time_outs.world_size or not (odd := minority(places)):
        return None
    usual = [fact for rank, fact in stuck.items() if rank not in odd]
    if not all(fact.traits & {Trait.WAITED, Trait.MISMATCH} for fact in usual):
        return None
    action = f"was at {places[odd[0]]} while the others were at {places[usual[0].ranks[0]]}"
    return time_outs.accuse(odd, action, stuck[odd[0]], Confidence.MEDIUM, HangKind.MISMATCH)


def _stance(values: Mapping[str, str], prefix: str) -> str | None:
    """What one side of a mismatch did."""
    if f"{prefix}op" in values:
        return f"called {name_call([values.get(prefix + n) for n in ('op', 'seq', 'shape')])}"
    return f"had {values[f'{prefix}has']}" if f"{prefix}has" in values else None


def _size(fact: Fact) -> str | None:
    return fact.values.get("size") if fact.values.get("op") in _EQUAL_SIZES else None
