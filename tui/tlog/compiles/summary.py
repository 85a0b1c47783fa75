"""torch.compile's messages in one line, from the scan's counts and a few lines read again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tlog.events.marks import COMPILE_MARKS, GRAPH_BREAK, LIMIT, RECOMPILE
from tlog.events.regions import line_at
from tlog.labels.line import Line
from tlog.labels.rows import Place
from tlog.ranks.roster import Roster, StreamKey
from tlog.ranksets import name_ranks
from tlog.scan.scan import ScanResult

_MOST_LINES_READ = 8


@dataclass(frozen=True)
class LoneRecompiles:
    """A rank that recompiled more often than most."""

    rank: int
    count: int  # of all its functions
    usual: int  # the count of most ranks
    function: str  # the last that it recompiled
    line: Line  # where it said so


class CompileSummary(NamedTuple):
    sentence: str
    alone: tuple[LoneRecompiles, ...]  # the first few, by rank


def summarize(scanned: ScanResult, roster: Roster) -> CompileSummary | None:
    """None if the log holds no compile message."""
    counts: dict[bytes, Counter[StreamKey]] = {mark: Counter() for mark in COMPILE_MARKS}
    last_recompiles: dict[int | None, Place] = {}
    hits = scanned.hits
    for kind, mark in zip(scanned.compiled.kinds_of(COMPILE_MARKS), COMPILE_MARKS, strict=True):
        wanted = hits.kinds == kind
        columns = (each[wanted].tolist() for each in (hits.writers, hits.offsets, hits.counts))
        for writer, offset, count in zip(*columns, strict=True):
            key = roster.stream_of(writer).key
            counts[mark][key] += count
            if mark == RECOMPILE:
                place = Place(scanned.table.writers[writer].source, offset)
                last_recompiles[key.rank] = max(place, last_recompiles.get(key.rank, place))
    if not any(counts.values()):
        return None
    by_rank = {key.rank: count for key, count in counts[RECOMPILE].items()}
    ahead, usual = ranks_ahead(by_rank, roster.ranks)
    alone = tuple(
        LoneRecompiles(rank, by_rank[rank], usual, *found)
        for rank in ahead[:_MOST_LINES_READ]
        if (found := _recompile_at(scanned, last_recompiles[rank]))
    )
    # Scripts often switch the messages on for rank 0 alone.
    only_rank_0 = {key.rank for each in counts.values() for key in each} == {0}
    sentence = _sentence(counts, [] if only_rank_0 else ahead, usual)
    return CompileSummary(sentence, alone)


def ranks_ahead(counts: Mapping[Any, int], ranks: Sequence[int]) -> tuple[list[int], int]:
    """The ranks whose count is above the commonest one, and that count. A tie goes to the lower."""
    if not all(isinstance(who, int) for who in counts):  # those lines may be the other ranks'
        return [], 0
    frequency = Counter(counts.get(rank, 0) for rank in ranks)
    usual = min(frequency, key=lambda count: (-frequency[count], count), default=0)
    return [rank for rank in ranks if counts.get(rank, 0) > usual], usual


def _recompile_at(scanned: ScanResult, place: Place) -> tuple[str, Line] | None:
    line = line_at(scanned, place)
    matches = scanned.compiled.rules.topic("compile").matches(line.message)
    return next(((m.values["function"], line) for m in matches if "function" in m.values), None)


def _sentence(counts: Mapping[bytes, Counter[StreamKey]], ahead: list[int], usual: int) -> str:
    parts = []
    if recompiles := counts[RECOMPILE]:
        most = max(recompiles.values())
        up_to = "up to " * (min(recompiles.values()) < most)
        text = f"recompiled {up_to}{'once' if most == 1 else f'{most:,} times'}"
        if ahead and usual:
            text += f" (most on {name_ranks(ahead)})"
        elif ahead:
            text += f" on {name_ranks(ahead)} alone"
        elif len(recompiles) > 1:
            text += " per process"
        parts.append(text)
    parts += ["hit its recompile limit"] * bool(counts[LIMIT])
    parts += ["logged graph breaks"] * bool(counts[GRAPH_BREAK])
    *first, last = parts or ["logged messages"]
    did = f"{', '.join(first)} and {last}" if first else last
    return f"torch.compile {did}: see `tlog compiles`."
