"""Find the copies among lines that several processes wrote with no label to tell them apart.

The first process to print a line is the leader, and the others are followers. A line is a copy only
if it comes shortly after the last one that some follower repeated. So a line that merely recurs, as
frames do in a traceback, is not folded.
"""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Callable, Iterable

import numpy as np

from tlog.columns import Array
from tlog.compare.templates import ALARMING, FRAME, INDENTED

_REACH = 2000  # how far a follower may lag, in lines of the leader
_SKIP = 6  # lines of the leader that a follower may leave out
_CANDIDATES = 8
_PROOF = 3  # further lines that a new follower must go on to repeat
_NEAR = 8  # lines


def first_copies(keys: Array, kinds: Array, check: Callable[[], object]) -> Array:
    """For each line, the position of the line that it is a copy of, or else its own."""
    finder = _CopyFinder(keys, kinds)
    firsts = array("q")
    for at in range(len(keys)):
        if not at % (8 * _REACH):
            check()
            finder.forget_old_lines()
        firsts.append(finder.add(at))
    return np.frombuffer(firsts, np.int64)


class _CopyFinder:
    """A *place* is a position among the lines that are not copies."""

    def __init__(self, keys: Array, kinds: Array) -> None:
        mid_stack = kinds & (FRAME | INDENTED) != 0
        mid_stack[1:] |= kinds[:-1] & FRAME != 0
        self._keys = np.ascontiguousarray(keys).data
        self._mid_stack = mid_stack.data
        self._in_stack = (mid_stack | (kinds & ALARMING != 0)).data
        self._said = array("q")
        self._said_at = array("q")
        self._places: dict[int, deque[int]] = {}  # by key
        self._followers: dict[int, list[int]] = {}  # by place: when each got there

    def add(self, at: int) -> int:
        key, oldest = self._keys[at], len(self._said) - _REACH
        if key in self._places:
            places = [place for place in self._places[key] if place >= oldest]
            place = self._follow(at, places, range(1, _SKIP + 2))
            if place is None and not self._mid_stack[at]:
                place = self._start(at, places)
            if place is None:
                place = self._follow(at, places, range(1))
            if place is not None:
                self._followers.setdefault(place, []).append(at)
                return self._said_at[place]
        else:
            self._places[key] = deque(maxlen=_CANDIDATES)
        self._places[key].appendleft(len(self._said))
        self._said.append(key)
        self._said_at.append(at)
        return at

    def forget_old_lines(self) -> None:
        oldest = len(self._said) - _REACH
        self._places = {key: places for key, places in self._places.items() if places[0] >= oldest}
        self._followers = {
            place: times[-_REACH:] for place, times in self._followers.items() if place >= oldest
        }

    def _follow(self, at: int, places: list[int], steps: range) -> int | None:
        """Advance the nearest follower. After a long silence, it must repeat later lines too."""
        for step in steps:
            for place in places:
                times = self._followers.get(place - step)
                if not times or (step > 1 and self._jumps_into_stack(at, place - step)):
                    continue
                if at - times[-1] <= _NEAR or self._goes_on(at, place, any):
                    times.pop()
                    return place
        return None

    def _jumps_into_stack(self, at: int, place: int) -> bool:
        return bool(self._mid_stack[at] and not self._in_stack[self._said_at[place]])

    def _start(self, at: int, places: list[int]) -> int | None:
        return next((place for place in places if self._goes_on(at, place, all)), None)

    def _goes_on(self, at: int, place: int, how_many: Callable[[Iterable[bool]], bool]) -> bool:
        """Whether the lines that followed the place also follow this line."""
        after = self._said[place + 1 : place + 1 + _PROOF]
        coming = self._keys[at + 1 : at + 1 + _NEAR]
        return not after or how_many(key in coming for key in after)
