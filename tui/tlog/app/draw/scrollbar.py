"""A scrollbar that also shows where things lie."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from rich.segment import Segment

from tlog.app.draw.theme import Palette
from tlog.app.model.viewport import Viewport
from tlog.columns import Array
from tlog.signs import SIGN_OF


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
