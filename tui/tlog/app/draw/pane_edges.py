"""Around a pane: a title of what it shows and hides, and a scrollbar of where things lie."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from rich.segment import Segment
from rich.text import Text

from tlog.app.draw.cells import rule, short, short_count
from tlog.app.draw.ranks import describe
from tlog.app.draw.theme import BOLD, PLAIN, Palette
from tlog.app.model.pane import Pane
from tlog.app.model.viewport import Viewport
from tlog.app.model.workspace import Workspace
from tlog.columns import Array
from tlog.labels.times import format_time
from tlog.signs import SIGN_OF


def pane_title(workspace: Workspace, pane: Pane, width: int, palette: Palette) -> Text:
    """Where the cursor is gives way, a detail at a time, to what is hidden."""
    left = _shown(workspace, pane, palette)
    news, details = _news(workspace, pane), _cursor(workspace, pane)

    def right() -> Text:
        quiet = [Text(detail, palette.quiet) for detail in details]
        return Text(" · ", palette.quiet).join([*news, *reversed(quiet)])

    while details and left.cell_len + right().cell_len + 7 > width:
        details.pop()
    return rule(left, right(), width, palette.rule)


def _shown(workspace: Workspace, pane: Pane, palette: Palette) -> Text:
    view = pane.lines.view
    name = (
        "All lines" if pane.streams is None else describe(pane.streams, workspace.snapshot.roster)
    )
    if pane.streams is None and (workspace.filters.terms or workspace.level):
        name = "All ranks"
    parts = [name + " + unlabelled" * (pane.streams is not None and pane.with_unlabelled)]
    parts += [f"{workspace.level.name.lower()}+"] if workspace.level else []
    parts += [t.pattern.text if t is workspace.against else str(t) for t in workspace.filters.terms]
    parts += ["±" + short_count(pane.filter.context, "line")] if pane.filter.context else []
    parts += ["collapsed"] if workspace.collapses else []
    parts += ["folded"] if pane.lines.folded is not None else []
    text = Text.assemble((", ".join(parts), BOLD if pane is workspace.pane else PLAIN))
    if hidden := len(view.index) - len(view):
        text.append(f" · {short(hidden)} hidden", palette.quiet)
    return text


def _news(workspace: Workspace, pane: Pane) -> list[Text]:
    news = []
    if workspace.filters.is_new:
        news.append(f"filtering {workspace.filters.progress:.0%}")
    if pane.is_folding:
        news.append("folding…")
    if workspace.search.is_new:
        news.append(f"searching {workspace.search.progress:.0%}")
    elif workspace.search.done:
        hits, cursor = pane.hits(workspace.search.done), pane.viewport.cursor
        count = int(np.count_nonzero(hits))
        more = "+" * workspace.is_reading
        if cursor < len(hits) and hits[cursor]:
            news.append(f"hit {np.count_nonzero(hits[:cursor]) + 1:,} of {count:,}{more}")
        else:
            news.append(f"{count:,}{more} hit{'s' * (count != 1)}")
    if new := pane.new_lines:
        news.append(f"↓ {short(new)} new")
    return [Text(each) for each in news]


def _cursor(workspace: Workspace, pane: Pane) -> list[str]:
    """The most wanted first."""
    record = pane.record
    if record is None:
        return []
    details = [f"line {record.number:,}" if record.number else "near the end"]
    if record.inferred:
        details.append("rank inferred, i says why")
    elif record.stream.rank is None and pane.streams is None and record.roster.streams[1:]:
        details.append(record.stream.name)
    if (time := record.time) is not None:
        details.append(format_time(time))
    if len(workspace.snapshot.logs) > 1:
        details.append("/".join(record.file.split("/")[-2:]))
    return details


def cells_of(positions: Array, count: int, height: int) -> Array:
    """In a log shorter than the window, each line has a cell to itself."""
    return np.flatnonzero(np.bincount(positions.astype(np.int64) * height // max(count, height)))


def cells_with(mask: Array, count: int, height: int) -> Array:
    bounds = -(-np.arange(height + 1) * max(count, height) // height)
    return np.flatnonzero([mask[bounds[n] : bounds[n + 1]].any() for n in range(height)])


def scrollbar(viewport: Viewport, palette: Palette, signs: Mapping[str, Array]) -> list[Segment]:
    """A cell for each row. Later signs cover earlier ones."""
    height, count = viewport.height, max(viewport.count, viewport.height)
    shown = [row.position for row in viewport.rows()] or [0]
    thumb = range(shown[0] * height // count, shown[-1] * height // count + 1)
    if shown[0] == 0 and shown[-1] >= viewport.count - 1:
        thumb = range(0)
    on_thumb, on_track = Segment("┃", palette.selected), Segment("│", palette.rule + palette.cursor)
    cells = [on_thumb if y in thumb else on_track for y in range(height)]
    for word, where in signs.items():
        for y in where.tolist():
            behind = palette.selected if y in thumb else palette.cursor
            cells[y] = Segment(SIGN_OF[word], palette.of(word) + behind)
    return cells
