"""What a verdict must say about the files that it rests on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tlog.diagnosis.verdict import Verdict
from tlog.remarks import Remark
from tlog.sources import Log
from tlog.text import inert
from tlog.words import first_few_and_more


def with_notes_on_reading(verdict: Verdict, logs: Sequence[Log]) -> Verdict:
    if names := other_halves_read(logs):
        note = Remark(f"Also read {names}, the other half of the job's output.")
        return replace(verdict, notes=(*verdict.notes, note))
    return verdict


def other_halves_read(logs: Sequence[Log]) -> str:
    """The names of the files that were read without being named, or an empty string."""
    names = dict.fromkeys(inert(log.name) for log in logs if log.is_other_half and log.read(0, 1))
    return first_few_and_more(list(names), 3) if names else ""
