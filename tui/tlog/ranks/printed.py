"""Ranks that a program prints in its own way, as in `rank 3 step 10` or `r3/8`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from tlog.labels.writers import Writer
from tlog.ranks.nodes import RankAssignment


class PrintedRanks:
    """A printed rank counts if several ranks print theirs often, and no label contradicts it."""

    def __init__(
        self, assigned: Sequence[tuple[Writer, RankAssignment | None]], lines: Sequence[int]
    ) -> None:
        at_start: Counter[tuple[int, int]] = Counter()
        in_field: Counter[int] = Counter()
        places: defaultdict[tuple[int, int], set[object]] = defaultdict(set)
        contradicted = set()
        for (writer, assignment), count in zip(assigned, lines, strict=True):
            if (rank := writer.printed_rank) is None:
                continue
            if writer.in_inferred_field:
                in_field[rank] += count
            else:
                at_start[writer.source, rank] += count
            places[writer.source, rank].add((writer.host, writer.task))
            if assignment and assignment.rank != rank:
                contradicted.add(writer.source)
        contradicted |= {source for (source, _), seen in places.items() if len(seen) > 1}
        frequent = Counter(source for (source, _), count in at_start.items() if count >= 2)
        self._sources = {source for source, count in frequent.items() if count >= 2} - contradicted
        runs_through = len(in_field) == max(in_field, default=0) + 1 > 1
        recurs = 2 * sum(count >= 2 for count in in_field.values()) > len(in_field)
        self._field_size = len(in_field) if runs_through and recurs and not contradicted else 0

    def rank_of(self, writer: Writer) -> RankAssignment | None:
        if writer.printed_rank is None:
            return None
        if writer.in_inferred_field:
            why = f"a field of its lines runs through ranks 0 to {self._field_size - 1}"
            counts = writer.printed_rank < self._field_size
        else:
            why, counts = "the line starts with this rank", writer.source in self._sources
        return RankAssignment(writer.printed_rank, why, inferred=True) if counts else None
