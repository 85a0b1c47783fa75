"""Who held the job up, when its cause is only a wait, a mismatch, a lost peer or a time limit."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from tlog.diagnosis.blame import Basis, Blame, no_blame
from tlog.diagnosis.hangs.absent import by_counters, named
from tlog.diagnosis.hangs.mismatch import as_told, by_call, by_place
from tlog.diagnosis.hangs.silence import blame_the_silent, with_lost_host
from tlog.diagnosis.hangs.waits import Waits
from tlog.diagnosis.history import History
from tlog.diagnosis.pace import silence_before
from tlog.dumps import Hang, HangKind
from tlog.facts.model import Fact, Mismatched, StoppedFromOutside, WaitedIn
from tlog.remarks import Confidence, Remark


class Holdup(NamedTuple):
    blame: Blame
    hang: Hang | None  # it has no sentence yet if only the log shows it

    def worded(self, sentence: str, confidence: Confidence) -> Hang | None:
        """The hang, which takes the verdict's sentence and confidence if it has none of its own."""
        if self.hang is None or self.hang.sentence:
            return self.hang
        return replace(self.hang, sentence=sentence, confidence=confidence)


def find_holdup(history: History, cause: Fact) -> Holdup:
    """`cause` is a time-out, a mismatch, an end from outside, or else the loss of a peer."""
    waits, seen = Waits(history), history.dumps.hang
    found = [_blame_of_hang(seen) if seen else None]
    if isinstance(cause, StoppedFromOutside):
        if silence_before(cause, history.timeline) is None:
            blame = Blame((), Basis.STATED, (Remark("No rank is to blame.", cause.line),))
        else:
            blame = Blame((), Basis.DEDUCED)
        return Holdup(found[0] or blame, seen)
    if isinstance(cause, Mismatched):
        errors = [cause, *(f for f in history.of(Mismatched) if f.signature is cause.signature)]
        unknown = no_blame("the ranks disagree, and no minority stands out", cause)
        found.append(as_told(history, list(dict.fromkeys(errors))) or by_place(waits) or unknown)
    elif isinstance(cause, WaitedIn):
        found.append(named(waits) or by_counters(waits) or blame_the_silent(history, waits, cause))
        found.append(by_call(waits) or by_place(waits))
    else:
        found.append(with_lost_host(blame_the_silent(history, waits, cause), history))
    blame = max(filter(None, found), key=lambda each: each.basis)
    if seen and seen.ranks == blame.ranks:
        return Holdup(blame, seen)
    if not isinstance(cause, WaitedIn):
        return Holdup(blame, None)
    from tlog.dumps.frames import plain_collective

    guilty, frame = blame.ranks, cause.event.user_frame
    kind = HangKind.NEVER_ARRIVED if set(guilty).isdisjoint(waits.ranks) else HangKind.MISMATCH
    hang = Hang(
        kind if guilty else HangKind.ALL_WAIT,
        "",
        Confidence.LOW,
        guilty,
        tuple(sorted(set(waits.ranks).difference(guilty))),
        plain_collective(waits.certain_call[0]) if waits.certain_call else None,
        None if guilty else frame,
    )
    return Holdup(blame, hang)


def _blame_of_hang(hang: Hang) -> Blame:
    bases = {Confidence.HIGH: Basis.OBSERVED, Confidence.MEDIUM: Basis.DEDUCED}
    basis = bases.get(hang.confidence, Basis.GUESSED)
    # Dumps that single nobody out don't clear a rank that the log itself accuses.
    basis = basis if hang.ranks else min(basis, Basis.GUESSED)
    return Blame(hang.ranks, basis, hang.evidence, sentence=hang.sentence)
