"""What the ranks that gave up say of their waits, and the rows that are made of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tlog.diagnosis.history import History, ranks_of
from tlog.diagnosis.survival import WhatFollowed
from tlog.dumps.frames import plain_collective
from tlog.events.model import EventKind
from tlog.events.progress import Progress
from tlog.facts.model import Fact
from tlog.ranks.roster import StreamKey
from tlog.ranksets import name_ranks
from tlog.remarks import Confidence, Remark
from tlog.rules import Trait, number_in
from tlog.waits import HangKind, Reader, Wait
from tlog.words import capitalised

NumberedCall = tuple[str, int | None]  # a collective, and its number in its group


class TimeOuts:
    def __init__(self, history: History) -> None:
        self._history = history
        self.told = [
            f for f in history.by_workers if history.followed[f] is not WhatFollowed.PASSED
        ]
        self.all = _numbered_within_one_group([f for f in self.told if f.has(Trait.WAITED)])
        self.ranks = ranks_of(self.all)
        self.world_size = max(history.world_size, *(rank + 1 for rank in self.ranks), 0)
        firsts = {fact.ranks or fact.place: fact for fact in reversed(self.all)}.values()
        self.first_of_each = [fact for fact in firsts if fact.ranks] or list(firsts)
        calls = Counter(filter(None, map(call_of, self.first_of_each)))
        self.usual_call = calls.most_common(1)[0][0] if calls else None
        # A time-out doesn't always name its group, but the counters that follow it do.
        self.groups = {
            (fact.ranks, fact.values["seq"]): fact.values["group"]
            for fact in self.told
            if "group" in fact.values and "seq" in fact.values
        }
        self.has_several_groups = len(set(self.groups.values())) > 1

    @property
    def certain_call(self) -> NumberedCall | None:
        """Where ranks wait in several, the log doesn't show which of them a silent rank is in."""
        calls = set(map(call_of, self.first_of_each))
        return None if self.has_several_groups and len(calls) > 1 else self.usual_call

    @property
    def collective(self) -> str:
        return name_call(self.certain_call) or "the collective"

    def accuse(
        self,
        ranks: Sequence[int],
        action: str,
        proof: Fact,
        confidence: Confidence,
        kind: HangKind = HangKind.NEVER_ARRIVED,
    ) -> Wait:
        if len(ranks) > 1 and action.startswith("was "):
            action = action.replace("was", "were", 1)
        text = capitalised(f"{name_ranks(ranks)} {action}")
        if waiting := set(self.ranks).difference(ranks):
            text += f"; {name_ranks(waiting)} waited for {'it' if len(ranks) == 1 else 'them'}"
        evidence = [Remark(f"{text}.", proof.line)]
        timeline, stream = self._history.timeline, StreamKey(ranks[0])
        last, step = timeline.last(stream), timeline.last(None, Progress.STEP)
        # A rank that only spoke at start-up says nothing of where it is now.
        if last and (timeline.lines(stream, Progress.STEP) or not step or last.place > step.place):
            said = last.message.strip()[:200]
            evidence.append(Remark(f"Rank {ranks[0]} last said: {said}", last))
        row = Wait(Reader.LOG, sorted(waiting), ranks, action, confidence, kind, evidence=evidence)
        return replace(row, collective=self._plain_collective)

    def unsettled(self, reason: str, proof: Fact, remedy: str = "") -> Wait:
        remark = Remark(f"The log doesn't show which rank: {reason}.", proof.line)
        row = Wait(Reader.LOG, self.ranks, (), remark.text, Confidence.LOW, evidence=[remark])
        return replace(row, collective=self._plain_collective, remedy=remedy)

    @property
    def _plain_collective(self) -> str | None:
        return plain_collective(self.certain_call[0]) if self.certain_call else None


def call_of(fact: Fact) -> NumberedCall | None:
    seq = number_in(fact.values, "seq")
    if seq is None and "op" not in fact.values:
        return None
    return fact.values.get("op", "collective"), seq


def name_call(call: Sequence[object] | None) -> str:
    return " ".join(str(part) for part in call or () if part is not None)


def _numbered_within_one_group(time_outs: list[Fact]) -> list[Fact]:
    """`[Rank 3]` counts within a group. If no number comes twice, there is only the one."""
    lines = [f for f in time_outs if f.event.kind is EventKind.LINE and "group_rank" in f.values]
    numbers = [number_in(fact.values, "group_rank") or 0 for fact in lines]
    if ranks_of(time_outs) or len(set(numbers)) < max(len(numbers), 1):
        return time_outs
    if len(set(map(call_of, lines))) > 1:
        return time_outs
    return [replace(fact, ranks=(number,)) for fact, number in zip(lines, numbers, strict=True)]
