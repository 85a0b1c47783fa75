"""Add to a verdict the hint that fits its evidence, the next action, and notices of waste."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tlog.diagnosis.advice.conditions import RunEvidence, Subject
from tlog.diagnosis.advice.next_action import after_failure, unless_retried_in_vain, without_failure
from tlog.diagnosis.history import History
from tlog.diagnosis.verdict import Verdict
from tlog.facts.model import Fact
from tlog.labels.line import Line
from tlog.remarks import WasteNotice
from tlog.rules import Advice, Role, Signature, fill_hint
from tlog.rules.folders import BUILT_IN
from tlog.text import inert


def advise(verdict: Verdict, history: History, earlier: Sequence[Verdict]) -> Verdict:
    """`earlier` are the verdicts on the launches before this one, oldest first."""
    evidence = RunEvidence(verdict, history)
    verdict = replace(verdict, notices=(*verdict.notices, *_notices(evidence, history)))
    if verdict.failures:
        return unless_retried_in_vain(_advise_on_failure(verdict, evidence, history), earlier)
    hang = Subject(frozenset({"hang"} if verdict.hang else ()))
    advice = _first_that_applies(hang, None, evidence, history)
    return replace(verdict, next=without_failure(verdict, advice))


def _advise_on_failure(verdict: Verdict, evidence: RunEvidence, history: History) -> Verdict:
    top = verdict.failures[0]
    cause = next(fact for fact in history.facts if fact.event is top.first.event)
    # The failure may have another signature than its first fact, if that only wraps an error.
    known = (each for each in history.rules.signatures if each.id == top.signature)
    signature = next(known, cause.signature)
    subject = _subject_of(verdict, cause, signature)
    if advice := _first_that_applies(subject, signature, evidence, history):
        top = replace(top, hint=advice.hint or top.hint)
        verdict = replace(verdict, failures=(top, *verdict.failures[1:]))
    cause = replace(cause, signature=signature)
    return replace(verdict, next=after_failure(verdict, cause, advice, history))


def _subject_of(verdict: Verdict, cause: Fact, signature: Signature) -> Subject:
    names = {signature.id, signature.role.value, *(trait.value for trait in signature.traits)}
    if not signature.match:
        names.add("unknown")
    if verdict.hang or verdict.was_stuck:
        names.add("hang")
    own = [each.line for each in verdict.failures[0].occurrences if not each.event.relayed]
    return Subject(frozenset(names), own, _without_other_errors(cause), cause.values)


def _without_other_errors(cause: Fact) -> list[Line]:
    """Advice is about the exception that is named as the cause, not one that is chained to it."""
    heads = {raised.lines[0] for raised in cause.event.chain if cause.line not in raised.lines}
    others = {
        line
        for line in heads
        if not any(each.rule.role is Role.WRAPPER for each in line.matches)
        and cause.signature.role is not Role.WRAPPER
    }
    return [line for line in cause.event.lines if line not in others]


def _first_that_applies(
    subject: Subject, signature: Signature | None, evidence: RunEvidence, history: History
) -> Advice | None:
    """With its hint filled in. Built-in advice never overrules a signature of the user's."""
    is_users = signature is not None and bool(signature.match) and not _is_built_in(signature)
    for advice in history.rules.advice:
        if advice.notice or (is_users and _is_built_in(advice)):
            continue
        if (values := evidence.values_for(advice, subject)) is not None:
            return replace(advice, hint=inert(fill_hint(advice, values)))
    return None


def _notices(evidence: RunEvidence, history: History) -> Iterator[WasteNotice]:
    for advice in (each for each in history.rules.advice if each.notice):
        for id in filter(evidence.seen.__contains__, advice.subjects):
            lines = evidence.seen[id]
            found = next(match.values for match in lines[0].matches if match.rule.id == id)
            subject = Subject(frozenset({id}), lines, lines[:1], found)
            if (values := evidence.values_for(advice, subject)) is not None:
                yield WasteNotice(advice.id, inert(fill_hint(advice, values)), lines[0])
                break


def _is_built_in(rule: Signature | Advice) -> bool:
    return rule.origin.file.startswith(f"{BUILT_IN}/")
