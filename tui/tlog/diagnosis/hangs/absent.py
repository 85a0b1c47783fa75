"""Ranks timed out waiting for one that never came."""

from __future__ import annotations

import re

from tlog.diagnosis.blame import Basis, Blame
from tlog.diagnosis.hangs.waits import Waits
from tlog.diagnosis.history import ranks_of
from tlog.events.collect import number_in
from tlog.remarks import Remark
from tlog.rules import Trait


def named(waits: Waits) -> Blame | None:
    naming = [fact for fact in waits.told if fact.has(Trait.NAMES_ABSENT)]
    lists = [re.findall(r"\d{1,6}", fact.values.get("absent", "")) for fact in naming]
    if absent := sorted({int(rank) for ranks in lists for rank in ranks}):
        return waits.accuse(absent, f"never reached {waits.collective}", naming[0], Basis.STATED)
    # A message counts within its group, which is the whole job if its writer's numbers agree.
    naming = [fact for fact in waits.all if "culprit" in fact.values]
    if any(fact.ranks != (number_in(fact.values, "group_rank"),) for fact in naming):
        return None
    absent = sorted({number_in(fact.values, "culprit") or 0 for fact in naming})
    if len(absent) == 1 and absent[0] not in waits.ranks:
        return waits.accuse(absent, "never answered its peers", naming[0], Basis.DEDUCED)
    return None


def by_counters(waits: Waits) -> Blame | None:
    """Counters are per process group, so only those of the stuck group count."""
    seq = waits.usual_call[1] if waits.usual_call else None
    counters = [fact for fact in waits.told if fact.has(Trait.COUNTERS) and fact.ranks]
    groups = {f.values.get("group") for f in counters if number_in(f.values, "seq") == seq}
    if seq is None or len(groups) != 1:
        return None
    waiting = set(waits.ranks)
    behind = [
        fact
        for fact in counters
        if fact.values.get("group") in groups
        and waiting.isdisjoint(fact.ranks)
        and (enqueued := number_in(fact.values, "enqueued")) is not None
        and enqueued < seq
    ]
    if not behind:
        return None
    action = f"never reached {waits.collective}"
    blame = waits.accuse(ranks_of(behind), action, waits.all[0], Basis.STATED)
    last = behind[0].values["enqueued"]
    proof = Remark(f"The last collective that it started was number {last}.", behind[0].line)
    return blame._replace(evidence=(*blame.evidence, proof))
