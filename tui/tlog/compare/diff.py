"""`diff` aligns two streams, and `odd_one_out` finds the rank that differs from the others.

Both read every row, so call them in a thread. They raise Cancelled once `cancelled()` is true.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.compare.align import align
from tlog.compare.ordering import (
    HASH_MULTIPLIER,
    earlier_equals,
    grouped,
    is_in_sorted,
    more_often_than,
)
from tlog.compare.templates import ALARMING, Masker
from tlog.index.batches import number_streams
from tlog.index.index import Index
from tlog.index.view import Filter, View, select
from tlog.ranks.roster import Stream, StreamKey

LEFT, RIGHT = 0, 1
_HEAVIEST_HUNK = 10  # in lines that agree
_OWN_ERROR = 5  # in missing lines; a victim may well have a traceback of its own
_CLEARLY = 1.5  # times as odd as the median
_PARTS = 8


class Hunk(NamedTuple):
    """Positions that have no match. One side's range may be empty, and may be at its view's end."""

    left: range
    right: range


@dataclass(frozen=True)
class Diff:
    views: tuple[View, View]
    matches: tuple[Array, Array]  # positions in each view that say the same
    hunks: Array  # a row for each: left start, left stop, right start, right stop
    parting_number: int | None

    @property
    def parting(self) -> Hunk | None:
        return None if self.parting_number is None else self.hunk(self.parting_number)

    def hunk(self, number: int) -> Hunk:
        bounds = self.hunks[number].tolist()
        return Hunk(range(*bounds[:2]), range(*bounds[2:]))

    def differs(self, position: int, side: int) -> bool:
        at = int(self.matches[side].searchsorted(position))
        return at == len(self.matches[side]) or bool(self.matches[side][at] != position)

    def across(self, position: int, side: int) -> int:
        """The matching position on the other side, or else where the hunk starts there."""
        at, other = int(self.matches[side].searchsorted(position)), self.matches[1 - side]
        if not self.differs(position, side):
            return int(other[at])
        return int(other[at - 1]) + 1 if at else 0


class RankPair(NamedTuple):
    odd: Stream
    peer: Stream  # the most typical of the others
    stands_out: bool  # if not, these are merely two streams to compare


def diff(left: View, right: View, cancelled: Callable[[], bool] = bool) -> Diff:
    masker = Masker(left.index, cancelled)
    keys = [masker.mask(view.between(0, len(view))).keys for view in (left, right)]
    matches = align(keys[LEFT], keys[RIGHT], masker.check)
    bounds = [
        bound
        for matched, side in zip(matches, keys, strict=True)
        for bound in (np.append(0, matched + 1), np.append(matched, len(side)))
    ]
    gaps = np.flatnonzero((bounds[0] < bounds[1]) | (bounds[2] < bounds[3]))
    hunks = np.stack([bound[gaps] for bound in bounds], axis=1)
    return Diff((left, right), matches, hunks, _parting(hunks, len(matches[LEFT]) - gaps))


def _parting(hunks: Array, agreeing_after: Array) -> int | None:
    """The hunk after which they differ more than they agree, or else the largest."""
    if not len(hunks):
        return None
    lefts, rights = hunks[:, 1] - hunks[:, 0], hunks[:, 3] - hunks[:, 2]
    # Lines that one side merely adds on the way, as rank 0 does, are no parting.
    lasting = (lefts > 0) & (rights > 0) | (agreeing_after == 0)
    weights = np.where(lasting, np.minimum(lefts + rights, _HEAVIEST_HUNK), 0)
    scores = weights[::-1].cumsum()[::-1] - agreeing_after
    return int(scores.argmax() if scores.max() > 0 else (lefts + rights).argmax())


def odd_one_out(
    index: Index,
    suspects: Collection[int] = (),
    cancelled: Callable[[], bool] = bool,
    odd: Stream | None = None,
) -> RankPair | None:
    """None with fewer than two `comparable` streams. Given `odd`, only finds it a peer.

    Lacking what most ranks say, or having errors of its own, makes a rank odd. Other extra lines
    only break ties. Rank 0 often logs differently, so it must stop early or have an error.
    If there are a few `suspects`, only one of them can stand out.
    """
    streams = index.roster.comparable()
    if len(streams) < 2:
        return None
    deviations = _deviations(index, streams, Masker(index, cancelled))
    if 2 * len(suspects) > len({*suspects, *index.roster.ranks}):
        suspects = ()

    def oddness(stream: Stream) -> tuple[bool, int, int]:
        missing, extra, errors, finishes = deviations[stream.key]
        suspected = stream.rank in suspects
        if stream.rank == 0 and finishes and not errors and not suspected:
            return False, 0, 0
        return suspected, missing + _OWN_ERROR * bool(errors), extra if len(streams) > 2 else 0

    def untypicality(stream: Stream) -> tuple[bool, int, bool]:
        missing, extra, _, _ = deviations[stream.key]
        return stream.rank in suspects, missing + extra, stream.rank == 0

    oddest = odd or max(streams, key=oddness)
    peer = min((stream for stream in streams if stream.key != oddest.key), key=untypicality)
    if odd or suspects:
        return RankPair(oddest, peer, stands_out=not odd and oddest.rank in suspects)
    weights = sorted(oddness(stream)[1:] for stream in streams)
    most, typical = weights[-1], weights[(len(weights) - 1) // 2]
    by = 0 if most[0] else 1
    return RankPair(oddest, peer, stands_out=most[by] > _CLEARLY * typical[by])


class _Deviation(NamedTuple):
    """How a stream differs from what most streams say."""

    missing: int  # lines
    extra: int
    errors: int  # among the extra lines
    finishes: bool  # it has the last line that most have


def _deviations(index: Index, streams: list[Stream], masker: Masker) -> dict[StreamKey, _Deviation]:
    lines, is_alarming, of_streams = _lines_by_stream(index, streams, masker)
    for own in of_streams:
        masker.check()
        lines[own] = _numbered(lines[own])
    common = _common(lines, len(streams) // 2)
    # Sorted, because a search for ascending values stays in the processor's cache.
    shared = [int(is_in_sorted(np.sort(lines[own]), common).sum()) for own in of_streams]
    fullest = lines[of_streams[shared.index(max(shared))]]
    last = fullest[is_in_sorted(fullest, common)][-1:]
    return {
        stream.key: _Deviation(
            missing=len(common) - count,
            extra=len(own) - count,
            errors=int((~is_in_sorted(lines[own[is_alarming[own]]], common)).sum()),
            finishes=bool((lines[own] == last[0]).any() if len(last) else len(own)),
        )
        for stream, own, count in zip(streams, of_streams, shared, strict=True)
    }


def _lines_by_stream(
    index: Index, streams: list[Stream], masker: Masker
) -> tuple[Array, Array, list[Array]]:
    """The key of each of their lines, whether it is alarming, and which lines are each stream's."""
    rows = select(index, Filter(frozenset(stream.key for stream in streams)))
    every, of_writer = number_streams(index.roster)
    places = {stream.key: place for place, stream in enumerate(streams)}
    owner_of = np.array([places.get(each.key, 0) for each in every])[of_writer]
    types = np.int64, bool, np.min_scalar_type(len(streams))
    keys, is_alarming, owners = (np.empty(len(rows), each) for each in types)
    for here, masked in masker.parts(rows):
        keys[here], owners[here] = masked.keys, owner_of[masked.writers]
        is_alarming[here] = masked.kinds & ALARMING
    del rows
    by_stream, bounds = grouped(owners, len(streams))
    return keys, is_alarming, np.split(by_stream, bounds[1:-1])


def _numbered(keys: Array) -> Array:
    """Give each repeat of a line its own key, so that streams are compared by their counts too."""
    ordered = np.sort(keys)
    if (ordered[1:] == ordered[:-1]).any():
        keys[keys.argsort(kind="stable")] += earlier_equals(ordered) * HASH_MULTIPLIER
    return keys


def _common(lines: Array, half: int) -> Array:
    """The keys that occur more than `half` times. They are sorted in parts, to save memory."""
    parts, found = lines.view(np.uint8)[::8] % _PARTS, []
    for part in range(_PARTS):
        ordered = lines[parts == part]
        ordered.sort()
        found.append(more_often_than(ordered, half))
    return np.sort(np.concatenate(found))
