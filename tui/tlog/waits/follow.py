"""Follow the waits to the ranks at their end.

Each reader's rows are followed apart, because the readers saw the job at different moments. They
lead to a mismatch, or else to ranks that don't wait themselves, or to a cycle, or to nobody. The
surest answer that names somebody is taken, and the readers that agree with it add what they know.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from tlog.remarks import Confidence, Remark
from tlog.waits.graph import WaitGraph
from tlog.waits.hang import Hang, HangKind, Reader
from tlog.waits.table import Wait, WaitTable
from tlog.waits.who import Who, count_all, name_all, ranks_in
from tlog.words import capitalised, verb

_LEAST_SURE_FIRST = (Confidence.LOW, Confidence.MEDIUM, Confidence.HIGH)
_MOST_LINKS = 5


def follow(table: WaitTable) -> Hang | None:
    readers = {wait.reader for wait in table.waits}
    answers = [_Walk(table, reader).answer() for reader in Reader if reader in readers]
    if not (naming := [answer for answer in answers if answer.holders]):
        return next(iter(answers), None)
    # A process of no known rank may be the very rank that another reader names.
    surest = max(naming, key=lambda each: (sureness(each) if each.ranks else 0, sureness(each)))
    first, *others = (each for each in naming if set(each.holders) == set(surest.holders))
    # The log mostly reasons from silence, which the other readers' absences only repeat.
    others = [each for each in others if each.reader not in (Reader.LOG, Reader.PACE)]
    nccl = [remark for each in others if each.reader is Reader.RAS for remark in each.evidence]
    confidence = _surer(surest) if others else surest.confidence
    return replace(
        _Walk(table, first.reader, confidence).answer(),
        confidence=confidence,
        collective=next((each.collective for each in (first, *others) if each.collective), None),
        evidence=(*first.evidence, *[each for each in nccl if each not in first.evidence][:1]),
        remedy="" if others else first.remedy,
    )


def sureness(finding: Hang | Wait) -> int:
    return _LEAST_SURE_FIRST.index(finding.confidence)


def _surer(finding: Hang | Wait) -> Confidence:
    return Confidence.MEDIUM if finding.confidence is Confidence.LOW else Confidence.HIGH


class _Walk:
    """Where the rows of one reader lead."""

    def __init__(
        self, table: WaitTable, reader: Reader, confidence: Confidence | None = None
    ) -> None:
        """`confidence` is that of all the readers together, once it is known."""
        self._confidence = confidence
        self._table = table
        self._reader = reader
        self._waits = [wait for wait in table.waits if wait.reader is reader]
        self._graph = WaitGraph(self._waits)
        self._free = {who for row in table.elsewhere if row.reader is reader for who in row.who}

    def answer(self) -> Hang:
        for wait in self._waits:
            if wait.kind is HangKind.MISMATCH:
                return self._mismatch(wait) if wait.awaited else self._unsettled(wait)
        ends = self._ends()
        if self._free.isdisjoint(ends) and (cycles := self._graph.cycles()):
            return self._deadlock([who for cycle in cycles for who in self._odd_ones(cycle)])
        if ends:
            return self._never_arrived(ends)
        return self._unsettled(min(self._waits, key=lambda wait: len(wait.awaited)))

    def _ends(self) -> dict[Who, Wait]:
        """The awaited that don't wait themselves, each with the row that most surely awaits it."""
        by_sureness = sorted(self._table.waits, key=sureness)
        waiting = {who: sureness(wait) for wait in by_sureness for who in wait.who}
        ends: dict[Who, Wait] = {}
        for wait in sorted(self._waits, key=sureness, reverse=True):
            for who in wait.awaited:
                is_waiting = who in self._graph.waiting or waiting.get(who, -1) >= sureness(wait)
                if who in self._free or not is_waiting:
                    ends.setdefault(who, wait)
        # One that is seen not to wait comes before one of which nothing is known.
        merits = {who: (who in self._free, sureness(wait)) for who, wait in ends.items()}
        best = max(merits.values(), default=None)
        ends = {who: wait for who, wait in ends.items() if merits[who] == best}
        if not any(wait.unnamed for wait in self._waits):
            return ends
        # Any of them may be among the unnamed that wait, except the one that holds up the most.
        counts = {who: self._count_held_up(who) for who in ends}
        most = max(counts.values(), default=0)
        return {who: wait for who, wait in ends.items() if counts[who] == most}

    def _count_held_up(self, holder: Who) -> int:
        held_up, waits = self._graph.held_up_by([holder])
        return len(held_up) + sum(wait.unnamed for wait in waits)

    def _never_arrived(self, ends: dict[Who, Wait]) -> Hang:
        absent = list(ends)
        wait, (held_up, links) = ends[absent[0]], self._graph.held_up_by(absent)
        places = [row for row in self._table.elsewhere if not ends.keys().isdisjoint(row.who)]
        places = [row for row in places if row.doing][:1] + [r for r in places if not r.doing]
        detail = f"{verb(absent, 'it', 'they')} {wait.finding}"
        if places and places[0].doing and ends.keys() >= set(places[0].who):
            seen = places[0].who
            subject = verb(seen, "it", "they") if len(seen) == len(absent) else name_all(seen)
            others = verb(held_up, "the other", verb(absent, "they", "the others"))
            doing = f"{verb(held_up, 'waits', 'wait')} in {wait.collective or 'a collective'}"
            if wait.reader is Reader.STACKS:
                doing = f"{verb(held_up, 'is', 'are')} {wait.operation}"
            detail = f"{subject} {verb(seen, 'is', 'are')} {places[0].doing}; {others} {doing}"
        whom = "the job" if any(each.unnamed for each in self._waits) else count_all(held_up)
        hold = "may hold" if self._is_guess(wait) else verb(absent, "holds", "hold")
        sentence = f"{self._named(absent)} {hold} up {whom}: {detail}."
        evidence = [remark for row in places for remark in row.evidence] + _evidence_of(links)
        hang = self._hang(HangKind.NEVER_ARRIVED, sentence, wait, absent, evidence)
        return replace(hang, site=next((row.site for row in places if row.site), None))

    def _mismatch(self, wait: Wait) -> Hang:
        odd = wait.awaited
        are = "may be" if self._is_guess(wait) else verb(odd, "is", "are")
        sentence = (
            f"{self._named(odd)} {are} out of step: {verb(odd, 'it', 'they')} {wait.finding}."
        )
        return self._hang(HangKind.MISMATCH, sentence, wait, odd, wait.evidence)

    def _deadlock(self, stuck: list[Who]) -> Hang:
        members = set(stuck)
        own = [wait for wait in self._waits if not members.isdisjoint(wait.who)]
        held_up, links = self._graph.held_up_by(stuck)
        sentence = f"{self._named(stuck)} and the others wait for each other"
        if all(members.issuperset(wait.awaited) for wait in own):
            sentence = f"{self._named(stuck)} wait for each other"
            sentence += f", and hold up {count_all(held_up)}" if held_up else ""
        wait = own[0]
        first = next(who for who in wait.who if who in members)
        issued = f", from {wait.site}" if wait.site else ""
        sentence += f": {name_all([first])} is {wait.operation}{issued}."
        evidence = _evidence_of([*own, *links])
        hang = self._hang(HangKind.DEADLOCK, sentence, wait, stuck, evidence)
        return replace(hang, confidence=_surer(wait))  # a running job has late ranks, but no cycle

    def _odd_ones(self, cycle: list[Who]) -> list[Who]:
        """If most of a cycle are in one collective, the rest issued theirs in another order."""
        members = set(cycle)
        most = max((members.intersection(wait.who) for wait in self._waits), key=len)
        return [who for who in cycle if who not in most or 2 * len(most) <= len(cycle)] or cycle

    def _unsettled(self, wait: Wait) -> Hang:
        if wait.awaited:  # another reader shows that they wait as well
            sentence = f"The ranks wait {wait.operation}, and nothing shows who began it."
            wait = replace(wait, finding=sentence, confidence=Confidence.LOW)
        kind = HangKind.ALL_WAIT if wait.kind is HangKind.NEVER_ARRIVED else wait.kind
        evidence = wait.evidence if kind is HangKind.MISMATCH else _evidence_of(self._waits)
        return self._hang(kind, wait.finding, wait, (), evidence)

    def _hang(
        self,
        kind: HangKind,
        sentence: str,
        wait: Wait,
        holders: Sequence[Who],
        evidence: Sequence[Remark],
    ) -> Hang:
        return Hang(
            kind,
            sentence,
            wait.confidence,
            self._reader,
            tuple(holders),
            ranks_in(self._graph.waiting.keys() - set(holders)),
            wait.collective,
            wait.site,
            tuple(evidence),
            wait.remedy,
            tuple(map(self._table.hosts.get, holders)),
        )

    def _is_guess(self, wait: Wait) -> bool:
        return (self._confidence or wait.confidence) is Confidence.LOW

    def _named(self, who: Collection[Who]) -> str:
        """`Rank 42 (gpu05)`. The host is left out unless they share one."""
        hosts = set(map(self._table.hosts.get, who))
        host = hosts.pop() if len(hosts) == 1 else None
        return capitalised(name_all(who)) + (f" ({host})" if host and host != "localhost" else "")


def _evidence_of(waits: Sequence[Wait]) -> list[Remark]:
    first_few = list(dict.fromkeys(waits))[:_MOST_LINKS]
    return list(dict.fromkeys(remark for wait in first_few for remark in wait.evidence))
