"""How sure a cause is, and what else it could be."""

from __future__ import annotations

from tlog.diagnosis.blame import Basis
from tlog.diagnosis.causes.suspects import Cause, Suspects
from tlog.diagnosis.history import History
from tlog.facts.model import Exited, Fact, KilledFor
from tlog.remarks import Confidence
from tlog.rules import Role, Trait


def rivals_of(cause: Cause, suspects: Suspects) -> list[Fact]:
    """The other failures that could have ended the job by themselves."""
    deaths = [f for f in suspects.of(Exited) if f.role is Role.CAUSE and not f.has(Trait.VAGUE)]
    reasons = suspects.of(KilledFor) if deaths else []  # they explain those, and no error does
    earlier = [f for f in suspects.errors if suspects.history.timeline.is_after(cause.first, f)]
    grave = {*suspects.fatal_errors, *deaths, *reasons, *set(earlier) - {*suspects.vague_errors}}
    grave.difference_update(cause.explains, [f for f in grave if is_torn_copy(f, cause.first)])
    return [f for f in suspects.all if f in grave and f.signature.id != cause.first.signature.id]


def is_torn_copy(fact: Fact, whole: Fact) -> bool:
    """Another process's line came between the error's type and its message."""
    types = [raised.type for raised in whole.event.chain]
    return fact.signature.id != whole.signature.id and fact.line.message.strip(": ") in types


def is_a_toss_up(cause: Cause, rivals: list[Fact], history: History) -> bool:
    """Another rank has another error, in a file that nothing orders against this one."""
    others = [fact for fact in rivals if set(fact.ranks).difference(cause.blame.ranks)]
    return bool(cause.blame.ranks) and any(
        not fact.is_bare and history.timeline.compare(cause.first, fact) == 0 for fact in others[:1]
    )


def confidence_in(cause: Cause, rivals: list[Fact]) -> Confidence:
    is_shown = cause.blame.basis >= Basis.DEDUCED
    # A line of the guilty ranks' own, just before their error, changes nothing.
    is_contested = any(not f.is_bare or f.ranks != cause.blame.ranks for f in rivals)
    if cause.is_clear and is_shown and not is_contested:
        return Confidence.HIGH
    is_error = cause.is_clear or cause.rule == "error-line"
    return Confidence.MEDIUM if is_error or is_shown else Confidence.LOW
