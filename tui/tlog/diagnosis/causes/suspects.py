"""What the rules choose from, and what a rule answers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from tlog.diagnosis.blame import Blame
from tlog.diagnosis.causes.aftermath import aftermath_of
from tlog.diagnosis.history import History
from tlog.diagnosis.survival import WhatFollowed
from tlog.events.model import EventKind
from tlog.facts.model import Exited, Fact, Mismatched, Raised
from tlog.labels.line import Line
from tlog.rules import Role, Signature, Trait

_Kind = TypeVar("_Kind", bound=Fact)


@dataclass(frozen=True)
class Cause:
    facts: Sequence[Fact]  # copies of one failure, the best first
    blame: Blame
    is_clear: bool = True  # the log shows that this ended the job
    related: Sequence[Line] = ()  # other lines that complete its message
    explains: Sequence[Fact] = ()  # failures that would otherwise count as causes too
    signature: Signature | None = None  # where the facts' own only wraps
    silence: float | None = None  # seconds for which the job was stuck before it
    rule: str = ""

    @property
    def first(self) -> Fact:
        return self.facts[0]


class Suspects:
    """The troubles of a failed launch, earliest first, without those that came of a death."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.in_order = history.timeline.in_order(history.troubles)
        self.aftermath = aftermath_of(self.in_order, history)
        self.all = [fact for fact in self.in_order if fact not in self.aftermath]

    def of(self, kind: type[_Kind]) -> list[_Kind]:
        return [fact for fact in self.all if isinstance(fact, kind)]

    def is_last(self, fact: Fact) -> bool:
        """It is fatal, or its writer said little more."""
        return self.history.followed[fact] <= WhatFollowed.LAST_WORDS

    def copies(self, facts: Sequence[Fact]) -> list[Fact]:
        """Those that are the same failure as the first, and then its weaker occurrences."""
        id = facts[0].signature.id
        weaker = (f for f in self.all if self.is_last(f) or not f.is_bare)
        return [fact for fact in dict.fromkeys([*facts, *weaker]) if fact.signature.id == id]

    def any_before(self, facts: Iterable[Fact], other: Fact) -> bool:
        return any(self.history.timeline.is_after(other, fact) for fact in facts)

    @cached_property
    def errors(self) -> list[Fact]:
        """Those that their process didn't get past. A traceback that is cut off names none."""
        errors = [fact for fact in self.all if isinstance(fact, Raised | Mismatched)]
        errors = [f for f in errors if self.is_last(f) and (f.is_known or not f.is_bare)]
        return [fact for fact in errors if fact.event.chain and not fact.event.in_thread]

    @cached_property
    def vague_errors(self) -> list[Fact]:
        """These say only that something went wrong, or are a parent's once its workers failed."""
        deaths = [f for f in self.of(Exited) if f.role is Role.CAUSE and f.has(Trait.VAGUE)]
        vague = [fact for fact in self.errors if fact.has(Trait.VAGUE)]
        fatal = self.history.fatal
        signs = [*vague[:1], *[fact for fact in fatal if isinstance(fact, Exited)][:1]]
        has_workers_error = any(isinstance(f, Exited) or not f.from_launcher for f in fatal)

        def is_parents(fact: Fact) -> bool:
            if fact.event.relayed or fact.from_launcher:
                return not fact.event.relayed and has_workers_error
            if self.history.rules.says("error.quotes-output", fact.line.message):
                return fact is not self.errors[-1]
            return not fact.is_known and not fact.ranks and self.any_before(signs, fact)

        chosen = {*deaths, *vague, *filter(is_parents, self.errors)}
        return [fact for fact in self.all if fact in chosen]

    @cached_property
    def fatal_errors(self) -> list[Fact]:
        """A process raised or crashed. One that it caught counts if nothing else killed it."""
        vague, followed = set(self.vague_errors), self.history.followed
        errors = [fact for fact in self.errors if fact not in vague and not fact.is_bare]
        uncaught = [
            f
            for f in errors
            if followed[f] is WhatFollowed.FATAL or f.event.kind is EventKind.CRASH
        ]
        dying = {fact.stream.key for fact in uncaught}
        chosen = {*uncaught, *(fact for fact in errors if fact.stream.key not in dying)}
        return [fact for fact in errors if fact in chosen]
