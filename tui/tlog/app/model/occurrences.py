"""The occurrences of a verdict's failures, and where they lie in the index."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tlog.diagnosis.verdict import Failure, Verdict
from tlog.events.model import Event
from tlog.index.index import Index
from tlog.labels.rows import Place
from tlog.rules import Role


def role_shown(failure: Failure) -> Role:
    """Whatever a run survived is only a warning."""
    return Role.WARNING if failure.survived or failure.role is Role.HARMLESS else failure.role


class RankedOccurrence(NamedTuple):
    failure: Failure
    number: int  # the failure's, in the ranking
    nth: int  # among that failure's occurrences

    @property
    def place(self) -> Place:
        return self.failure.occurrences[self.nth].line.place

    @property
    def event(self) -> Event:
        return self.failure.occurrences[self.nth].event

    @property
    def role(self) -> Role:
        return role_shown(self.failure)

    @property
    def is_whole(self) -> bool:
        """It is wrapped, so that it can be read with no key pressed."""
        return self.nth == 0 and (self.number == 0 or self.failure.role is Role.CAUSE)


class Occurrences:
    """Built in a worker, as there may be thousands."""

    def __init__(self, verdict: Verdict | None, index: Index | None) -> None:
        self.verdict = verdict
        self.epoch = index.epoch if index else 0
        self.failures = verdict.failures + verdict.survived if verdict else ()
        self.all = [
            RankedOccurrence(failure, number, nth)
            for number, failure in enumerate(self.failures)
            for nth in range(len(failure.occurrences))
        ]
        self.at = {each.place: each for each in reversed(self.all)}
        rows = np.array([index.row_at(each.place) for each in self.all] if index else [], np.uint32)
        roles = np.array([each.role.value for each in self.all], str)
        self.rows = {
            w: np.sort(rows[roles == w]) for w in ("warning", "wrapper", "symptom", "cause")
        }
        launches = verdict.launches if verdict and len(verdict.launches) > 1 else ()
        firsts = {n: each.launch.first for n, each in enumerate(launches, 1)}
        # The row at which each launch starts, by its number.
        self.launches = {n: index.row_at(x.place) for n, x in firsts.items() if x and index}

    def around(self, place: Place) -> RankedOccurrence | None:
        """The occurrence whose event holds the place."""

        def holds(each: RankedOccurrence) -> bool:
            lines = each.event.lines
            inside = lines[0].place <= place <= lines[-1].place
            return inside and any(line.place == place for line in lines)

        return self.at.get(place) or next(filter(holds, self.all), None)
