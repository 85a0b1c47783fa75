"""One value of one stream, step by step."""

from __future__ import annotations

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.labels.rows import Place
from tlog.numbers.store import pack_place, unpack_place
from tlog.ranks.roster import Stream

Axis = Literal["step", "sample", "epoch", "point"]


class Series(NamedTuple):
    """The points are in the order of the log, so steps that were replayed appear twice."""

    name: str
    stream: Stream
    axis: Axis  # what `x` counts: the steps if they are known
    x: Array
    values: Array
    places: Array  # packed
    attempts: list[int]  # the point with which each starts

    @property
    def is_running_total(self) -> bool:
        """It nearly always rises, as a clock does."""
        before, after = self.values[:-1], self.values[1:]
        rises, falls = np.count_nonzero(after > before), np.count_nonzero(after < before)
        return bool(len(after) > 4 and rises > 10 * falls + len(after) / 2)

    @property
    def is_placeholder(self) -> bool:
        """A pipeline stage that has no loss prints a constant such as -1."""
        return len(self.values) > 1 and bool(self.values.min() == self.values.max() < 0)

    def step(self, point: int) -> int | None:
        return int(self.x[point]) if self.axis == "step" else None

    def place(self, point: int) -> Place:
        return unpack_place(self.places[point])

    def point_at(self, place: Place) -> int:
        """The last point at or before a place, or else the first."""
        return max(int(self.places.searchsorted(pack_place(*place), "right")) - 1, 0)

    def when(self, point: int) -> str:
        """For a sentence: `step 1,406`, `epoch 2.5`, or `point 12` if the log counts neither."""
        return f"{self.axis} {self.x[point]:,.10g}"

    def part(self, points: slice | Array) -> Series:
        x, values, places = self.x[points], self.values[points], self.places[points]
        return self._replace(x=x, values=values, places=places, attempts=[0])

    def by_attempt(self) -> list[Series]:
        return [self.part(slice(*span)) for span in pairwise([*self.attempts, len(self.x)])]

    def surviving(self) -> Series:
        """Without the points that a later attempt replayed: the history of the final model."""
        if len(self.attempts) == 1:
            return self
        firsts = np.append(self.x[self.attempts[1:]], np.inf)
        limits = np.minimum.accumulate(firsts[::-1])[::-1]
        return self.part(self.x < limits.repeat(np.diff([*self.attempts, len(self.x)])))

    def finite(self) -> Series:
        is_finite = np.isfinite(self.values)
        return self if is_finite.all() else self.part(is_finite)
