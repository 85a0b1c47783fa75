"""Library frames, repeated tracebacks and the compiler's dumps, each cut down to one line."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from tlog.app.background import check_cancelled, is_cancelled
from tlog.app.model.occurrences import Occurrences, RankedOccurrence
from tlog.columns import Array
from tlog.compiles.debug_output import find_dumps
from tlog.index.index import Index
from tlog.labels.line import Line
from tlog.rules import RuleSet
from tlog.words import counted


@dataclass(frozen=True)
class Collapsed:
    epoch: int
    count: int  # of hidden rows
    hidden: Array = field(compare=False)
    summaries: dict[int, str]  # shown in place of these rows

    def shown(self, index: Index) -> Array:
        """For each row, whether it stays."""
        mask = np.ones(len(index), bool)
        mask[self.hidden[self.hidden < len(index)]] = False
        return mask


def collapse(occurrences: Occurrences, index: Index, rules: RuleSet) -> Collapsed:
    """The line that states an error always stays. Of a repeated traceback, the first is kept."""
    hidden, summaries = [], {}
    for dump, summary in find_dumps(index, rules, is_cancelled):
        summaries[int(dump[0])] = f"  ⋯ {summary}"
        hidden += dump[1:].tolist()
    firsts: dict[object, str] = {}
    tracebacks = [each for each in occurrences.all if each.event.frames]
    for each in sorted(tracebacks, key=lambda each: index.row_at(each.place)):
        check_cancelled()
        event = each.event
        stack = each.failure.signature, *((frame.file, frame.line) for frame in event.frames)
        parts = list(library_frames(each))
        if stack in firsts:
            rest = [line for line in event.lines if line.place != each.place]
            parts = [(f"⋯ the same traceback as {firsts[stack]}", rest)]
        else:
            first = index.line_at(event.lines[0].place)
            firsts[stack] = f"{first.stream.name}, line {first.number or 0:,}"
        for summary, lines in parts:
            if summary and lines:
                rows = [index.row_at(line.place) for line in lines]
                summaries[rows[0]] = f"  {summary}"
                hidden += rows[1:]
    stated = list(occurrences.rows.values())
    unstated = np.setdiff1d(hidden, np.concatenate(stated)).astype(int)
    return Collapsed(index.epoch, len(unstated), unstated, summaries)


def library_frames(occurrence: RankedOccurrence) -> Iterator[tuple[str, list[Line]]]:
    """An event's lines in runs. Those of library frames come with a summary."""
    event, stated = occurrence.event, occurrence.place
    frames = {line: frame for frame in event.frames for line in frame.lines if frame.in_library}
    for in_library, run in groupby(
        event.lines, lambda line: line in frames and line.place != stated
    ):
        lines, summary = list(run), ""
        if in_library:
            count, last = len({id(frames[line]) for line in lines}), frames[lines[-1]]
            inside = f" in {last.function}" if last.function else ""
            summary = f"⋯ {counted(count, 'library frame')}, to {last.place}{inside}"
        yield summary, lines
