"""The hang of a failed run, for its reports."""

from __future__ import annotations

from tlog.diagnosis.choice import Choice
from tlog.diagnosis.history import History
from tlog.diagnosis.waits import Waits
from tlog.dumps import Hang, HangKind
from tlog.facts.model import WaitedIn


def hang_of(choice: Choice, sentence: str, history: History) -> Hang | None:
    """As the dumps show it, unless the log overrules them; or else as the time-outs do."""
    best, seen = choice.best, history.dumps.hang
    if seen and seen.ranks == best.blame.ranks:
        return seen
    if not isinstance(best.cause, WaitedIn):
        return None
    from tlog.dumps.frames import plain_collective

    waits, guilty, frame = Waits(history), best.blame.ranks, best.cause.event.user_frame
    kind = HangKind.NEVER_ARRIVED if set(guilty).isdisjoint(waits.ranks) else HangKind.MISMATCH
    return Hang(
        kind if guilty else HangKind.ALL_WAIT,
        sentence,
        choice.confidence,
        guilty,
        tuple(sorted(set(waits.ranks).difference(guilty))),
        plain_collective(waits.certain_call[0]) if waits.certain_call else None,
        None if guilty else frame,
    )
