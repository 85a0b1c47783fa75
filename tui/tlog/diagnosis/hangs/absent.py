"""Messages and counters that show which rank never came."""

from __future__ import annotations

import re
from dataclasses import replace

from tlog.diagnosis.hangs.time_outs import TimeOuts
from tlog.diagnosis.history import ranks_of
from tlog.remarks import Confidence, Remark
from tlog.rules import Trait, number_in
from tlog.waits import Wait


def named(time_outs: TimeOuts) -> Wait | None:
    naming = [fact for fact in time_outs.told if fact.has(Trait.NAMES_ABSENT)]
    lists = [re.findall(r"\d{1,6}", fact.values.get("absent", "")) for fact in naming]
    if absent := sorted({int(rank) for ranks in lists for rank in ranks}):
        return time_outs.accuse(
            absent, f"never reached {time_outs.collective}", naming[0], Confidence.HIGH
        )
    # A message counts within its group, which is the whole job if its writer's numbers agree.
    naming = [fact for fact in time_outs.all if "culprit" in fact.values]
    if any(fact.ranks != (number_in(fact.values, "group_rank"),) for fact in naming):
        return None
    absent = sorted({number_in(fact.values, "culprit") or 0 for fact in naming})
    if len(absent) == 1 and absent[0] not in time_outs.ranks:
        return time_outs.accuse(absent, "never answered its peers", naming[0], Confidence.MEDIUM)
    return None


def by_counters(time_outs: TimeOuts) -> Wait | None:
    """Counters are per process group, so only those of the stuck group count."""
    seq = time_outs.usual_call[1] if time_outs.usual_call else None
    counters = [fact for fact in time_outs.told if fact.has(Trait.COUNTERS) and fact.ranks]
    groups = {f.values.get("group") for f in counters if number_in(f.values, "seq") == seq}
    if seq is None or len(groups) != 1:
        return None
    waiting = set(time_outs.ranks)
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
    action = f"never reached {time_outs.collective}"
    row = time_outs.accuse(ranks_of(behind), action, time_outs.all[0], Confidence.HIGH)
    last = behind[0].values["enqueued"]
    proof = Remark(f"The last collective that it started was number {last}.", behind[0].line)
    return replace(row, evidence=(*row.evidence, proof))
