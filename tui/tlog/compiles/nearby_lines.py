"""A process's lines around a message, for one that has no torch header to hold it together."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from tlog.compiles.phrases import PhraseMatcher, trimmed
from tlog.events.frames import places_in
from tlog.events.tracebacks import HEADER
from tlog.index.index import Index, IndexedLine

_MOST_LINES = {"recompile": 2000, "failure": 400, "fallback": 400, "limit": 12}
_USUAL_MOST_LINES = 120
_REACH = 1 << 16  # rows within which a process's lines are looked for
_LINES_PER_FRAME = 6


def lines_after(index: Index, phrases: PhraseMatcher, row: int, kind: str) -> dict[int, str]:
    """The message's later lines, by row."""
    lines: dict[int, str] = {}
    expects_traceback = kind != "failure"
    for line in _same_process(index, row, 1):
        text = trimmed(line.message)
        part = phrases.line(text)[0]
        if (
            len(lines) >= _MOST_LINES.get(kind, _USUAL_MOST_LINES)
            or (kind in ("failure", "break") and line.level and not line.continues)
            or (kind == "recompile" and text and part not in ("guard", "guard-heading"))
            or (HEADER in text and not expects_traceback)
            or phrases.opens_another(kind, text)
        ):
            break
        lines[line.row] = text
        if part == "end":
            break
        expects_traceback = part == "chained" or (expects_traceback and HEADER not in text)
    return lines


def traceback_before(index: Index, row: int) -> list[str]:
    """The frames above an exception, outermost first. Empty if other text comes before it."""
    lines: list[str] = []
    since_frame = 0
    for line in _same_process(index, row, -1):
        text = trimmed(line.message)
        since_frame = 0 if places_in(text) else since_frame + 1
        if HEADER in text or since_frame > _LINES_PER_FRAME or len(lines) > 1000:
            break
        lines.append(text)
    return lines[::-1]


def _same_process(index: Index, row: int, direction: int) -> Iterator[IndexedLine]:
    return lines_like(index, row, direction, lambda writer: index.roster.writers[writer].labels)


def lines_like(
    index: Index, row: int, direction: int, key: Callable[[int], object]
) -> Iterator[IndexedLine]:
    """The lines whose writers have the same key as the row's, going away from it."""
    wanted = key(int(index.writers(row, row + 1)[0]))
    done, step = 0, 256
    while done < _REACH:
        if direction > 0:
            start, stop = min(row + 1 + done, len(index)), min(row + 1 + done + step, len(index))
        else:
            start, stop = max(row - done - step, 0), max(row - done, 0)
        if start == stop:
            return
        column = index.writers(start, stop)
        same = [each for each in set(column.tolist()) if key(each) == wanted]
        yield from index.lines((np.flatnonzero(np.isin(column, same)) + start)[::direction])
        done, step = done + step, 2 * step
