"""Only echoes are left: whatever failed first said nothing, or isn't in this log."""

from __future__ import annotations

from collections.abc import Iterator

from tlog.diagnosis.candidate import Candidate, Evidence
from tlog.diagnosis.error_blame import blame_for
from tlog.diagnosis.hangs import find_holdup
from tlog.diagnosis.weights import Weight
from tlog.facts.model import CleanedUp, Fact
from tlog.rules import Role

_REMEDY = "The error itself isn't here. The other nodes' logs, or standard error, may have it."


def lost_peer(evidence: Evidence) -> Iterator[Candidate]:
    history, fatal = evidence.history, set(evidence.history.fatal)
    echoes = evidence.best_first(
        f for f, weight in evidence.weights.items() if weight <= Weight.ECHO
    )
    echoes = [f for f in echoes if evidence.weights[f] is not Weight.DOUBTFUL]
    echoes.sort(key=lambda f: (-evidence.weights[f], _is_least(f, fatal)))
    if not echoes:
        return
    causes = [fact for fact in echoes if fact.signature.id == echoes[0].signature.id]
    causes.sort(key=lambda fact: fact.is_bare)  # a traceback says more than a warning
    if causes[0].role is Role.SYMPTOM:
        blame = find_holdup(history, causes[0]).blame
    else:
        blame = blame_for(causes, history)._replace(remedy=_REMEDY)
    weight = evidence.weights[causes[0]]
    yield Candidate(causes, weight, evidence.effects(causes, weight), blame)


def _is_least(fact: Fact, fatal: set[Fact]) -> bool:
    is_weak = fact not in fatal and fact.role is not Role.SYMPTOM
    return is_weak or isinstance(fact, CleanedUp)
