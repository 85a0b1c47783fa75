"""Facts from the events and ordinary lines of a log."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tlog.events.assembled import AssembledEvents
from tlog.events.crashes_and_messages import FATAL_ERROR
from tlog.events.model import Event, EventKind
from tlog.facts.mentioned_ranks import MentionedRanks
from tlog.facts.model import (
    Checkpointed,
    CleanedUp,
    Echoed,
    Exited,
    Fact,
    Finished,
    KilledFor,
    Mismatched,
    OrdinaryLine,
    Raised,
    Restarted,
    StoppedFromOutside,
    UnspecifiedError,
    WaitedIn,
    Warned,
)
from tlog.facts.recognise import recognise
from tlog.facts.relayed import RelayedErrors
from tlog.facts.signals import signal_in
from tlog.ranks.roster import Roster
from tlog.rules import Role, RuleSet, Signature, Trait

_SHARED_TRAITS = {Trait.FATAL, Trait.WAITED, Trait.COUNTERS, Trait.NAMES_ABSENT}
_LONGEST_CAPTURE = 20_000
_BY_TRAIT: dict[Trait, type[Fact]] = {
    Trait.OUTSIDE: StoppedFromOutside,
    Trait.EXPLAINS_KILL: KilledFor,
    Trait.CLEANUP: CleanedUp,
    Trait.RESTART: Restarted,
    Trait.FINISHED: Finished,
    Trait.CHECKPOINT: Checkpointed,
    Trait.MISMATCH: Mismatched,
}
_BY_ROLE: dict[Role, type[Fact]] = {
    Role.CAUSE: Raised,
    Role.SYMPTOM: Echoed,
    Role.WRAPPER: UnspecifiedError,
}


def ordinary_facts(assembled: AssembledEvents, roster: Roster) -> list[OrdinaryLine]:
    return [
        OrdinaryLine(line, roster.stream_of(line.writer_id), progress)
        for line, progress in assembled.ordinary
    ]


def event_facts(assembled: AssembledEvents, roster: Roster, rules: RuleSet) -> list[Fact]:
    """A fact for each event, in the same order."""
    mentioned, relayed = MentionedRanks(roster, assembled.events), RelayedErrors()
    facts = [_fact(event, roster, rules, mentioned, relayed) for event in assembled.events]
    return _with_one_signature_for_each_site(list(_with_torn_crashes_named(facts)))


def _fact(
    event: Event, roster: Roster, rules: RuleSet, mentioned: MentionedRanks, relayed: RelayedErrors
) -> Fact:
    signature, line, is_known = recognise(event, rules)
    traits, values = _captured(event, signature, rules)
    stream = roster.stream_of(event.writer_id)
    ranks: tuple[int, ...] = () if stream.rank is None else (stream.rank,)
    if traits & {Trait.EXIT, Trait.EXPLAINS_KILL} or event.relayed:
        # `srun --label` puts the label of a node's first task on the notices of all.
        own = () if line.writer.launcher else ranks
        ranks = mentioned.reported(event.writer_id, values) or own
    if culprits := relayed.culprits(event, line):
        ranks = mentioned.named({"culprit": culprits}) or ranks
        if signature.role is not Role.SYMPTOM:  # a symptom's culprit is the rank that it waited for
            values["culprit"] = culprits
    elif signature.role is not Role.SYMPTOM:
        ranks = mentioned.named(values) or ranks
    if Trait.EXIT in traits:
        number, signal = signal_in(values, rules) or (None, None)
        if signal and (matches := rules.matches(f"Signal {number} ({signal})")):
            signature = matches[0].rule
        return Exited(event, line, signature, is_known, traits, values, stream, ranks, signal)
    return _kind(signature, traits)(event, line, signature, is_known, traits, values, stream, ranks)


def _kind(signature: Signature, traits: frozenset[Trait]) -> type[Fact]:
    if signature.role is Role.SYMPTOM and traits & {Trait.WAITED, Trait.NAMES_ABSENT}:
        return WaitedIn
    by_trait = (kind for trait, kind in _BY_TRAIT.items() if trait in traits)
    return next(by_trait, _BY_ROLE.get(signature.role, Warned))


def _captured(
    event: Event, signature: Signature, rules: RuleSet
) -> tuple[frozenset[Trait], dict[str, str]]:
    """The event's traits and captured values.

    Other matches add to them: a time-out inside another error still says where its rank waited.
    """
    lines = [each for raised in event.chain for each in raised.lines] or event.lines
    matches = [match for each in (event.lines[0], *lines) for match in each.matches]
    traits, values = set(signature.traits), dict(event.values)
    sharing = {match.rule for match in matches if match.rule.traits & _SHARED_TRAITS}
    context = [*lines, event.intro] if event.intro else lines
    text = "\n".join(each.body for each in context)[:_LONGEST_CAPTURE]
    for each in (signature, *sorted(sharing - {signature}, key=lambda other: other.id)):
        traits |= each.traits & _SHARED_TRAITS
        for match in matches:
            values = match.values | values if match.rule is each else values
        values = rules.captures(each, text) | values if each.capture else values
    # A wrapper on the same line may say on which rank the error was.
    named = (
        m.values for m in matches if "culprit" in m.values and Trait.RELAYS not in m.rule.traits
    )
    return frozenset(traits), next(named, {}) | values


def _with_torn_crashes_named(facts: list[Fact]) -> Iterator[Fact]:
    """Ranks that crash together mix their dumps. Give the torn ones a whole copy's signature."""
    crashes = [fact for fact in facts if FATAL_ERROR in fact.line.message]
    torn = {fact for fact in crashes if not fact.is_known or fact.has(Trait.VAGUE)}
    whole = {f.event.writer_id: f for f in crashes if f not in torn and not f.ranks}
    for fact in facts:
        copy = whole.get(fact.event.writer_id) if fact in torn else None
        yield replace(copy, event=fact.event, line=fact.line) if copy else fact


def _with_one_signature_for_each_site(facts: list[Fact]) -> list[Fact]:
    """One `raise` in the user's code is one error, whatever values its message prints."""
    first_at: dict[object, Signature] = {}

    def unified(fact: Fact) -> Fact:
        if fact.is_known or fact.event.kind is not EventKind.TRACEBACK or not fact.event.chain:
            return fact
        raised = fact.event.chain[0]
        if not raised.frames or raised.frames[-1].in_library or fact.line not in raised.lines:
            return fact
        signature = first_at.setdefault((raised.type, raised.frames[-1]), fact.signature)
        return fact if signature is fact.signature else replace(fact, signature=signature)

    return list(map(unified, facts))
