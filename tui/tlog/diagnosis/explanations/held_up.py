"""Ranks timed out, or found that they had called different collectives."""

from __future__ import annotations

from collections.abc import Iterator

from tlog.diagnosis.candidate import Candidate, Evidence
from tlog.diagnosis.hangs import find_holdup
from tlog.facts.model import Fact, Mismatched, WaitedIn


def held_up(evidence: Evidence) -> Iterator[Candidate]:
    history = evidence.history
    mismatches: list[Fact] = [*history.of(Mismatched)]
    time_outs: list[Fact] = [*history.of(WaitedIn)]
    for causes in (*evidence.best_groups(mismatches), *evidence.best_groups(time_outs)[:1]):
        if history.dumps.hang:
            causes.sort(key=lambda fact: fact.is_bare)
        weight, blame = evidence.weights[causes[0]], find_holdup(history, causes[0]).blame
        yield Candidate(causes, weight, evidence.effects(causes, weight), blame)
