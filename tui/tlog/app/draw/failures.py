"""The verdict and the failures, as text."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rich.cells import cell_len
from rich.text import Text

from tlog.app.draw.cells import clipped, short
from tlog.app.draw.theme import BOLD, Palette
from tlog.app.model.occurrences import role_shown
from tlog.diagnosis.verdict import Failure, Verdict
from tlog.remarks import Confidence
from tlog.report.failures import wording
from tlog.signs import SIGN_OF

_ROLE = len("✖ survived ")


def verdict_text(verdict: Verdict, palette: Palette) -> Text:
    text = Text.assemble(
        palette.sign(verdict.state), " ", (verdict.sentence, BOLD if verdict.failed else "")
    )
    if verdict.failed and verdict.confidence is not Confidence.HIGH:
        text.append(f" ({verdict.confidence.value} confidence)", palette.quiet)
    return text


def failure_rows(
    sample: Sequence[Failure], width: int, palette: Palette
) -> Callable[[Failure], Text]:
    """Draws failures in columns that suit the sample. What room is left goes to the message."""
    counts = max([0, *(len(short(failure.count)) for failure in sample)]) + 3
    who = min(max([0, *(cell_len(_who(failure)) for failure in sample)]), width // 4)
    longest = max([0, *(cell_len(failure.title) for failure in sample)])
    title = min(longest, width - _ROLE - who - counts - 2)
    rest = width - _ROLE - who - counts - title - 4

    def draw(failure: Failure) -> Text:
        role = role_shown(failure).value
        message = failure.message.partition("\n")[0] if rest >= 24 else ""
        return Text.assemble(
            (f"{SIGN_OF[role]} {wording.role(failure)}".ljust(_ROLE), palette.of(role)),
            clipped(Text(failure.title), title, pad=True),
            "  ",
            clipped(Text(_who(failure)), who, pad=True),
            (f"{short(failure.count)}×".rjust(counts), palette.quiet),
            "  " * bool(message),
            clipped(Text(message, palette.quiet), rest),
        )

    return draw


def _who(failure: Failure) -> str:
    label = wording.who(failure)
    return f"{len(failure.ranks):,} ranks" if failure.ranks and len(label) > 17 else label
