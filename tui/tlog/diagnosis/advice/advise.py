"""Add the next action to a verdict."""

from __future__ import annotations

from dataclasses import replace

from tlog.diagnosis.advice.next_action import after_failure, without_failure
from tlog.diagnosis.history import History
from tlog.diagnosis.verdict import Verdict


def advise(verdict: Verdict, history: History) -> Verdict:
    if not verdict.failures:
        return replace(verdict, next=without_failure(verdict))
    top = verdict.failures[0]
    cause = next(fact for fact in history.facts if fact.event is top.first.event)
    known = (each for each in history.rules.signatures if each.id == top.signature)
    cause = replace(cause, signature=next(known, cause.signature))
    return replace(verdict, next=after_failure(verdict, cause, history))
