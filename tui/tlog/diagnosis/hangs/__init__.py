"""Who held the job up, when its cause is only a wait, a mismatch, a lost peer or a time limit.

The log's time-outs add one row to the table of waits that the dumps have begun.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from tlog.diagnosis.blame import Basis, Blame
from tlog.diagnosis.hangs.absent import by_counters, named
from tlog.diagnosis.hangs.mismatch import as_told, by_call, by_place
from tlog.diagnosis.hangs.silence import by_silence, with_lost_host
from tlog.diagnosis.hangs.time_outs import TimeOuts
from tlog.diagnosis.history import History
from tlog.diagnosis.pace import silence_before
from tlog.facts.model import Fact, Mismatched, StoppedFromOutside, WaitedIn
from tlog.remarks import Confidence, Remark
from tlog.waits import Hang, Reader, Wait, follow
from tlog.waits.follow import sureness

_BASES = {
    Confidence.HIGH: Basis.STATED,
    Confidence.MEDIUM: Basis.DEDUCED,
    Confidence.LOW: Basis.GUESSED,
}


class Holdup(NamedTuple):
    blame: Blame
    hang: Hang | None

    def worded(self, sentence: str, confidence: Confidence) -> Hang | None:
        """The hang, with the verdict's sentence and confidence if only the log shows it."""
        if self.hang is None or self.hang.reader is not Reader.LOG:
            return self.hang
        return replace(self.hang, sentence=sentence, confidence=confidence)


def find_holdup(history: History, cause: Fact) -> Holdup:
    """`cause` is a time-out, a mismatch, an end from outside, or else the loss of a peer."""
    if isinstance(cause, StoppedFromOutside):
        if hang := history.dumps.hang:
            return _from_dumps(hang)
        if silence_before(cause, history.timeline) is not None:
            return Holdup(Blame((), Basis.DEDUCED), None)
        return Holdup(
            Blame((), Basis.STATED, (Remark("The log shows no rank at fault.", cause.line),)), None
        )
    row = _row_of_log(history, cause)
    hang = follow(history.dumps.waits.with_row(row))
    assert hang is not None
    if hang.reader is not Reader.LOG:
        return _from_dumps(hang)
    blame = Blame((), Basis.NONE, hang.evidence, remedy=row.remedy)
    if hang.ranks:
        blame = blame._replace(ranks=hang.ranks, basis=_BASES[hang.confidence], action=row.finding)
    if isinstance(cause, WaitedIn):
        return Holdup(blame, hang if hang.ranks else replace(hang, site=cause.event.user_frame))
    return Holdup(blame if isinstance(cause, Mismatched) else with_lost_host(blame, history), None)


def _row_of_log(history: History, cause: Fact) -> Wait:
    """The surest reading of what the ranks said."""
    time_outs = TimeOuts(history)
    if isinstance(cause, Mismatched):
        others = (f for f in history.of(Mismatched) if f.signature is cause.signature)
        return (
            as_told(history, time_outs, list(dict.fromkeys([cause, *others])))
            or by_place(time_outs)
            or time_outs.unsettled("the ranks disagree, and no minority stands out", cause)
        )
    if not isinstance(cause, WaitedIn):
        return by_silence(history, time_outs, cause)
    absence = named(time_outs) or by_counters(time_outs) or by_silence(history, time_outs, cause)
    return max(filter(None, (absence, by_call(time_outs) or by_place(time_outs))), key=sureness)


def _from_dumps(hang: Hang) -> Holdup:
    basis = Basis.OBSERVED if hang.confidence is Confidence.HIGH else _BASES[hang.confidence]
    basis = basis if hang.holders else Basis.GUESSED
    blame = Blame(hang.ranks, basis, hang.evidence, hosts=hang.named_hosts, remedy=hang.remedy)
    return Holdup(blame._replace(sentence=hang.sentence), hang)
