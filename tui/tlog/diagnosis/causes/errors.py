"""The rules for a process's own error."""

from __future__ import annotations

from collections.abc import Sequence

from tlog.diagnosis.causes.error_blame import blame_for
from tlog.diagnosis.causes.suspects import Cause, Suspects
from tlog.diagnosis.hangs import find_holdup
from tlog.diagnosis.history import by_signature, ranks_of
from tlog.events.model import EventKind
from tlog.events.tracebacks import sure_exception
from tlog.facts.model import Fact, Mismatched, Raised, StoppedFromOutside, WaitedIn
from tlog.labels.levels import Level
from tlog.rules import Trait

_NEAR = 1 << 20  # bytes


def starved_by_thread(suspects: Suspects) -> Cause | None:
    """A process ran on without one of its threads, and then waited for it in vain."""
    history, threads = suspects.history, _dead_threads(suspects)
    starved = [
        fact
        for fact in suspects.fatal_errors
        if history.rules.says("error.starved", fact.event.chain[0].type)
    ]
    if not (threads and starved):
        return None
    owners = threads if ranks_of(threads) or len(starved) > 1 else starved
    return Cause(threads, blame_for(owners, history), explains=starved)


def assertion(suspects: Suspects) -> Cause | None:
    """An assertion or a warning on one line says what the vague error beside it was."""
    vague = [f for f in suspects.vague_errors if f.has(Trait.VAGUE) and not f.is_bare]
    lines = [f for f in suspects.of(Raised) if vague and f.event.kind is EventKind.LINE]
    lines = [f for f in lines if f.is_known and (suspects.is_last(f) or not f.has(Trait.VAGUE))]
    lines.sort(key=lambda fact: (fact.has(Trait.VAGUE), not suspects.is_last(fact)))
    for details in by_signature(lines):
        last_of = {fact.ranks: fact for fact in details}
        completed = [f for f in vague if _completes(last_of.get(f.ranks) or last_of.get(()), f)]
        if completed and not suspects.any_before(suspects.fatal_errors, details[0]):
            blame = blame_for([*(f for f in details if f.ranks), *completed], suspects.history)
            return Cause(details, blame, related=[completed[0].line], explains=completed)
    return None


def own_error(suspects: Suspects) -> Cause | None:
    return error_among(suspects.fatal_errors, suspects)


def error_line(suspects: Suspects) -> Cause | None:
    """A known error with no traceback, after which its writer said little more."""
    vague = set(suspects.vague_errors)
    errors = [fact for fact in suspects.errors if fact not in vague]
    if suspects.of(StoppedFromOutside):  # the job lived on, perhaps, after a plain remark
        errors = [f for f in errors if f.line.level >= Level.WARNING or sure_exception(f.line.body)]
    return error_among(errors, suspects, is_clear=False)


def vague_error(suspects: Suspects) -> Cause | None:
    return error_among(suspects.vague_errors, suspects)


def dead_thread(suspects: Suspects) -> Cause | None:
    """A rank that reached the collective, or printed more, wasn't waiting for its thread."""
    threads = _dead_threads(suspects)
    waited = set(ranks_of(suspects.history.of(WaitedIn))).intersection(ranks_of(threads))
    if not threads or waited or threads[0].has(Trait.VAGUE) or not suspects.is_last(threads[0]):
        return None
    return Cause(threads, blame_for(threads, suspects.history))


def error_among(errors: Sequence[Fact], suspects: Suspects, is_clear: bool = True) -> Cause | None:
    """The earliest, with its copies."""
    if not errors:
        return None
    facts, history = suspects.copies(errors), suspects.history
    if not isinstance(facts[0], Mismatched):
        return Cause(facts, blame_for(facts, history), is_clear)
    facts.sort(key=lambda fact: fact.is_bare and history.dumps.hang is not None)
    return Cause(facts, find_holdup(history, facts[0]).blame, is_clear)


def _dead_threads(suspects: Suspects) -> list[Fact]:
    """The copies of the last one's error."""
    dead = [fact for fact in suspects.of(Raised) if fact.event.in_thread]
    return [fact for fact in reversed(dead) if fact.signature.id == dead[-1].signature.id]


def _completes(detail: Fact | None, error: Fact) -> bool:
    if detail is None or detail.signature is error.signature:
        return False
    return abs(detail.place.offset - error.place.offset) < _NEAR
