"""Errors that one process reports for others, under a heading that says whose they are."""

from __future__ import annotations

from collections.abc import Iterable

from tlog.events.model import Event, EventKind
from tlog.labels.line import Line
from tlog.rules import Trait

_REACH = 40  # lines below a heading, within which a lone line still belongs to it


def culprits_in(line: Line) -> str | None:
    """The ranks that it names, if the line is such a heading."""
    found = (match.values for match in line.matches if Trait.RELAYS in match.rule.traits)
    return next(found, {}).get("culprit")


def heading_above(line: Line, lines: Iterable[Line]) -> Line | None:
    """The nearest heading among `lines` that is above the line, or is the line itself."""
    headings = [each for each in lines if each.place <= line.place and culprits_in(each)]
    return max(headings, key=lambda each: each.place, default=None)


class RelayedErrors:
    """Takes a log's events in order. A relayed error may be cut into several of them."""

    def __init__(self) -> None:
        self._last_headings: dict[int, Line] = {}  # by writer

    def culprits(self, event: Event, stated: Line) -> str | None:
        """The ranks that the error on the `stated` line happened on, as its heading gives them."""
        first, earlier = event.lines[0], self._last_headings.get(event.writer_id)
        if last := heading_above(event.lines[-1], event.lines):
            self._last_headings[event.writer_id] = last
        if last and (own := heading_above(stated, event.lines)):
            return culprits_in(own)
        if earlier is None or first.writer.rank is not None:
            return None
        reach = _REACH if event.kind is EventKind.LINE else 1
        is_near = first.number and earlier.number and first.number - earlier.number <= reach
        return culprits_in(earlier) if is_near else None
