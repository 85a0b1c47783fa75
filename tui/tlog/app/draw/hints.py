"""The keys that matter most right now, for the footer of the log screen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tlog.app.draw.filters import filters_in_force
from tlog.app.model.answer import frame_of_cause
from tlog.app.model.workspace import Workspace
from tlog.diagnosis.verdict import Outcome
from tlog.run import Snapshot


def log_hints(workspace: Workspace, pages: Iterable[str]) -> Iterator[str]:
    pane, is_split = workspace.pane, len(workspace.panes) > 1
    has_failures, filters = bool(workspace.occurrences.all), workspace.filters.terms
    if workspace.is_live and not pane.following:
        yield "f follow"
    if pane.selected_from:
        yield from ("y copy", "S save", "| pipe")
    if workspace.search.terms:
        yield "n hits"
    if any(each.kind not in ("Split", "Only") for each in filters_in_force(workspace)):
        yield "Esc clear"
    if workspace.against:
        yield "A all" if workspace.against in filters else "A only new"
    yield from ("+ context", "= filters") * bool(filters)
    yield from ("Tab other pane", "D diff", "[] rank", "s unsplit") * is_split
    yield from ["Enter open"] * has_failures
    verdict = workspace.snapshot.verdict
    yield from ["V edit"] * bool(frame_of_cause(verdict))
    yield from ["I report"] * bool(verdict and verdict.state != "finished")
    yield from pages
    yield from ["() launch"] * bool(workspace.occurrences.launches)
    yield from ["e next failure"] * has_failures
    yield "/ search"
    if not is_split and len(workspace.snapshot.roster.streams) > 1:
        is_alone = pane.streams is not None and len(pane.streams) == 1
        yield from ("r back", "[] rank") if is_alone else ["r this rank"]
        yield from ("s split", "t ranks")
    if has_failures and not workspace.collapses:
        yield "Z collapse"
    yield from ("z fold", "w wrap", "& filter", "L level", "o overview", "p raw", ": go to")


def pages_with_content(snapshot: Snapshot) -> Iterator[str]:
    """In a worker. It takes only a quick look at the log."""
    from tlog.compiles.block_scan import has_messages_near_ends

    if snapshot.dumps or (snapshot.verdict and snapshot.verdict.outcome is Outcome.UNFINISHED):
        yield "W stacks"
    if snapshot.verdict and snapshot.verdict.progress.last:
        yield "M metrics"
    if has_messages_near_ends(snapshot.index):
        yield "C compiles"
