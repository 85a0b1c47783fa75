"""Put a hang into the verdict on a run that has not ended."""

from __future__ import annotations

from dataclasses import replace

from tlog.diagnosis.advice.next_action import without_failure
from tlog.diagnosis.verdict import Outcome, RankState, Verdict
from tlog.waits import Hang


def with_hang(verdict: Verdict, hang: Hang) -> Verdict:
    if verdict.outcome is not Outcome.UNFINISHED:
        return verdict
    verdict = replace(
        verdict,
        sentence=f"{verdict.sentence} {hang.sentence}" if verdict.loss_went_bad else hang.sentence,
        confidence=hang.confidence,
        evidence=hang.evidence,
        blamed_hosts=hang.named_hosts,
        states=dict.fromkeys(hang.waiting, RankState.VICTIM)
        | dict.fromkeys(hang.ranks, RankState.GUILTY),
        hang=hang,
    )
    return replace(verdict, next=without_failure(verdict, None))
