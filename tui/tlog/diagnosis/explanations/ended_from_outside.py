"""A time limit, a cancel or Ctrl-C ended the job. That explains only what came after it."""

from __future__ import annotations

from collections.abc import Iterator

from tlog.diagnosis.candidate import Candidate, Evidence
from tlog.diagnosis.hangs import find_holdup
from tlog.diagnosis.pace import silence_before
from tlog.diagnosis.weights import Weight, is_from_inside
from tlog.facts.model import Exited, Fact, KilledFor, StoppedFromOutside


def ended_from_outside(evidence: Evidence) -> Iterator[Candidate]:
    history, timeline = evidence.history, evidence.timeline
    stops = history.of(StoppedFromOutside)
    first_stop = timeline.earliest(stops)
    if first_stop is None:
        return
    inside = filter(is_from_inside, history.fatal)
    had_failed = timeline.is_after(first_stop, timeline.earliest(inside))
    fatal = set(history.fatal)

    def is_effect(fact: Fact) -> bool:
        if not timeline.is_after(fact, first_stop):
            return fact.is_bare and fact not in fatal and not had_failed
        is_own_error = fact.event.uncaught and not (isinstance(fact, Exited) or fact.from_launcher)
        return not isinstance(fact, KilledFor) and not (had_failed and is_own_error)

    effects = {*stops, *filter(is_effect, history.troubles)}
    effects.update(fact for fact, weight in evidence.weights.items() if weight <= Weight.ECHO)
    for causes in evidence.best_groups(stops):
        silence = silence_before(causes[0], timeline)
        blame = find_holdup(history, causes[0]).blame
        weight = evidence.weights[causes[0]]
        yield Candidate(causes, weight, frozenset(effects), blame, silence=silence)
