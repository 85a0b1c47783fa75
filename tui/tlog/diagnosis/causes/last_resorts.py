"""The rules for a failure that the log doesn't explain well."""

from __future__ import annotations

from tlog.diagnosis.causes.error_blame import blame_for
from tlog.diagnosis.causes.errors import error_among
from tlog.diagnosis.causes.suspects import Cause, Suspects
from tlog.diagnosis.hangs import find_holdup
from tlog.diagnosis.history import ranks_of
from tlog.diagnosis.survival import WhatFollowed
from tlog.facts.model import CleanedUp, Fact, Mismatched, Raised
from tlog.rules import Role

_REMEDY = "The error itself isn't here. The other nodes' logs, or standard error, may have it."


def earlier_error(suspects: Suspects) -> Cause | None:
    """A traceback that its writer seemed to outlive, or a last complaint that no rule knows."""
    history = suspects.history
    victims = set(ranks_of(fact for fact in history.by_workers if fact.role is Role.SYMPTOM))

    def is_possible(fact: Fact) -> bool:
        if not fact.is_bare:
            return bool(fact.event.chain) and history.followed[fact] is not WhatFollowed.DOUBTFUL
        return not fact.is_known and suspects.is_last(fact) and victims.isdisjoint(fact.ranks)

    errors = [f for f in suspects.all if isinstance(f, Raised | Mismatched) and is_possible(f)]
    return error_among(errors, suspects, is_clear=False)


def unexplained(suspects: Suspects) -> Cause:
    """Whatever says most of the little there is: a doubtful error, or else a launcher's word."""
    history = suspects.history

    def says_least(fact: Fact) -> tuple[bool, ...]:
        is_passed = history.followed[fact] is WhatFollowed.PASSED
        is_error = isinstance(fact, Raised) and fact not in suspects.aftermath and not is_passed
        is_weak = fact not in history.fatal and fact.role is not Role.SYMPTOM
        is_preface = fact.role is Role.WRAPPER and not (fact.event.uncaught or fact.from_launcher)
        return not is_error, is_weak or isinstance(fact, CleanedUp), is_preface

    first = min(suspects.in_order, key=says_least)
    facts = [fact for fact in suspects.in_order if fact.signature.id == first.signature.id]
    facts.sort(key=lambda fact: fact.is_bare)  # a traceback says more than a warning
    if first.role is Role.SYMPTOM:
        return Cause(facts, find_holdup(history, facts[0]).blame, is_clear=False)
    return Cause(facts, blame_for(facts, history)._replace(remedy=_REMEDY), is_clear=False)
