"""Why a launch failed. The first rule that answers decides; docs/verdicts.md lists them."""

from __future__ import annotations

from dataclasses import replace

from tlog.diagnosis.causes import deaths, errors, last_resorts, stalls
from tlog.diagnosis.causes.suspects import Cause, Suspects

RULES = {
    "killed-for-a-reason": deaths.killed_for_a_reason,
    "killed": deaths.killed,
    "starved-by-thread": errors.starved_by_thread,
    "assertion": errors.assertion,
    "own-error": errors.own_error,
    "error-line": errors.error_line,
    "vague-error": errors.vague_error,
    "dead-thread": errors.dead_thread,
    "timed-out": stalls.timed_out,
    "ended-from-outside": stalls.ended_from_outside,
    "earlier-error": last_resorts.earlier_error,
    "exited": deaths.exited,
    "lost-peer": stalls.lost_peer,
    "unexplained": last_resorts.unexplained,
}


def find_cause(suspects: Suspects) -> Cause:
    """The last rule always answers."""
    answers = ((name, rule(suspects)) for name, rule in RULES.items())
    return next(replace(cause, rule=name) for name, cause in answers if cause)
