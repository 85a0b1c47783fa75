"""What a verdict must say about the files that it rests on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tlog.diagnosis.verdict import Verdict
from tlog.remarks import Confidence, Remark
from tlog.sources import Log
from tlog.sources.appender import display_name
from tlog.text import inert
from tlog.words import first_few_and_more


def with_notes_on_reading(verdict: Verdict, logs: Sequence[Log]) -> Verdict:
    if names := _listed(log.name for log in logs if log.is_partial):
        verdict = _on_part_of_the_log(verdict, names)
    if names := other_halves_read(logs):
        note = Remark(f"Also read {names}, the other half of the job's output.")
        return replace(verdict, notes=(*verdict.notes, note))
    return verdict


def other_halves_read(logs: Sequence[Log]) -> str:
    """The names of the files that were read without being named, or an empty string."""
    return _listed(log.name for log in logs if log.is_other_half and log.read(0, 1))


def _on_part_of_the_log(verdict: Verdict, names: str) -> Verdict:
    """Where the part ends says nothing of when the job, or one of its ranks, fell silent."""
    if not verdict.last_output or verdict.loss_went_bad:
        doubt = Remark(f"Lines may be missing from {names}, and could change this verdict.")
        return replace(verdict, doubts=(*verdict.doubts, doubt), last_output=None)
    return replace(
        verdict,
        sentence=f"No failure found, but {names} may hold only part of the log.",
        confidence=Confidence.LOW,
        notes=() if verdict.last_output.stopped_first else verdict.notes,
        last_output=None,
    )


def _listed(names: Iterable[str]) -> str:
    return first_few_and_more([inert(display_name(name)) for name in dict.fromkeys(names)], 3)
