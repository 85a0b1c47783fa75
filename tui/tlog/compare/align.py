"""Match two sequences in order, in linear time.

After a mismatch, both sides move on to the nearest place where they agree again. Finding it costs
as much as it skips. The result isn't always the longest possible, but a log has no use for that.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence

import numpy as np

from tlog.columns import Array
from tlog.compare.ordering import HASH_MULTIPLIER, is_in_sorted

# A mismatch ends at this many equal items in a row. What was skipped is tried with the next width.
_WIDTHS = (6, 3, 1)
_CHECK_EVERY = 0xFFFF  # steps


def align(left: Array, right: Array, check: Callable[[], object] = bool) -> tuple[Array, Array]:
    """Ascending positions in each, at which the items are equal. `check` may raise to cancel."""
    shortest = min(len(left), len(right))
    unequal = np.flatnonzero(left[:shortest] != right[:shortest])
    head = np.arange(unequal[0] if len(unequal) else shortest)
    if len(head) == shortest:
        return head, head
    left, right = left[len(head) :], right[len(head) :]
    # Items that only one side has would break up the rows of equal items.
    lefts, rights = _shared(left, right), _shared(right, left)
    walk = _Walk(left[lefts], right[rights], check)
    walk.match(0, len(lefts), 0, len(rights), 0)
    on_left, on_right = np.array(walk.pairs, np.int64).reshape(-1, 2).T
    return (
        np.append(head, lefts[on_left] + len(head)),
        np.append(head, rights[on_right] + len(head)),
    )


def _shared(items: Array, others: Array) -> Array:
    return np.flatnonzero(is_in_sorted(items, np.sort(others)))


class _Walk:
    def __init__(self, left: Array, right: Array, check: Callable[[], object]) -> None:
        self.pairs = array("q")
        self._grams = [(_grams(left, width), _grams(right, width)) for width in _WIDTHS]
        self._check = check

    def match(self, i: int, i_stop: int, j: int, j_stop: int, level: int) -> None:
        left, right = self._grams[-1]
        while i < i_stop and j < j_stop:
            if not i & _CHECK_EVERY:
                self._check()
            if left[i] == right[j]:
                self.pairs.extend((i, j))
                i, j = i + 1, j + 1
                continue
            next_i, next_j = self._agree_again(i, i_stop, j, j_stop, level)
            if level + 1 < len(_WIDTHS):
                self.match(i, next_i, j, next_j, level + 1)
            i, j = next_i, next_j

    def _agree_again(self, i: int, i_stop: int, j: int, j_stop: int, level: int) -> tuple[int, int]:
        left, right = self._grams[level]
        on_left: dict[int, int] = {}
        on_right: dict[int, int] = {}
        i_last, j_last = i_stop - _WIDTHS[level], j_stop - _WIDTHS[level]
        for step in range(max(i_last - i, j_last - j) + 1):
            if step & _CHECK_EVERY == _CHECK_EVERY:
                self._check()
            if i + step <= i_last:
                if (gram := left[i + step]) in on_right:
                    return i + step, on_right[gram]
                on_left.setdefault(gram, i + step)
            if j + step <= j_last:
                if (gram := right[j + step]) in on_left:
                    return on_left[gram], j + step
                on_right.setdefault(gram, j + step)
        return i_stop, j_stop


def _grams(items: Array, width: int) -> Sequence[int]:
    """A hash of the `width` items from each position on."""
    hashes = items.astype(np.int64)
    for shift in range(1, width):
        hashes *= HASH_MULTIPLIER
        hashes[:-shift] += items[shift:]
    return hashes.data
