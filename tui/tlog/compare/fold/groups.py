"""Which lines fold together: copies within a stream, then across streams, then repeats."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tlog.columns import Array, distinct
from tlog.compare.align import align
from tlog.compare.fold.copies import first_copies
from tlog.compare.ordering import counting_up, grouped, is_in_sorted, more_often_than
from tlog.compare.templates import Masker
from tlog.ranks.roster import Stream, StreamKind

_AT_ONCE = 8  # outlines merged one after another; more are merged as a tree, which bounds the cost
_FEWEST_REPEATS = 3
_LONGEST_CYCLE = 48  # lines
_FEW = 1 / 3  # of the ranks, at most
_MANY_COPIES = 1 / 3  # of a stream's lines, at least


class _Outline(NamedTuple):
    """The distinct lines of some streams, in an order that agrees with each stream's own."""

    lines: Array  # one member of each
    places: Array  # where in the log each belongs; never decreasing


class Grouping(NamedTuple):
    streams: Array  # for each line, its stream's place among the streams
    positions: Array  # for each line, its folded line
    rare: Array  # for each folded line


class _Aligned(NamedTuple):
    """Lines that streams say alike form a group, with one of them as its head."""

    parents: Array  # for each line, another of its group, which leads to the head
    heads: Array  # for each group, in the order of the log
    peers: Array  # for each group: how many streams might have said it
    has_copies: Array  # for each stream


def group(
    masker: Masker, rows: Array | range, of_writer: Array, streams: Sequence[Stream]
) -> Grouping:
    """`of_writer` holds each writer's place among `streams`."""
    numbers = np.empty(len(rows), np.min_scalar_type(len(streams)))
    if not len(rows):
        return Grouping(numbers, np.zeros(0, np.uint32), np.zeros(0, bool))
    keys, shapes, kinds = (np.empty(len(rows), each) for each in (np.int64, np.int32, np.uint8))
    for here, masked in masker.parts(rows):
        keys[here], shapes[here], kinds[here] = masked.keys, masked.shapes, masked.kinds
        numbers[here] = of_writer[masked.writers]
    by_stream, bounds = grouped(numbers, len(streams))
    lines = np.split(by_stream, bounds[1:-1])
    parents, heads, peers, has_copies = _align(keys, kinds, lines, streams, masker.check)
    shapes = shapes[heads]
    del keys, kinds
    groups = _number_groups(parents, heads)
    del parents
    said_by = _group_streams(groups, lines, len(heads))
    del lines, by_stream
    rare = (said_by.lines == 1) & has_copies[said_by.firsts]
    rare |= said_by.sizes <= np.maximum(_FEW * peers, peers > 1)
    firsts = _repeats(shapes, said_by, masker.check)
    kept = firsts == np.arange(len(firsts))
    positions = (kept.cumsum() - 1).astype(np.uint32)[firsts]
    return Grouping(numbers, positions[groups], rare[kept])


def _align(
    keys: Array,
    kinds: Array,
    lines_of_streams: Sequence[Array],
    streams: Sequence[Stream],
    check: Callable[[], object],
) -> _Aligned:
    parents = np.arange(len(keys), dtype=np.uint32)
    families: dict[StreamKind, list[_Outline]] = {}  # streams fold only with their own kind
    has_copies = np.zeros(len(streams), bool)
    for number, (stream, lines) in enumerate(zip(streams, lines_of_streams, strict=True)):
        if not len(lines):
            continue
        if stream.rank is None:
            parents[lines] = lines[first_copies(keys[lines], kinds[lines], check)]
            copies = parents[lines] != lines
            copied = copies.sum() + len(distinct(parents[lines[copies]]))
            has_copies[number] = (
                stream.kind is not StreamKind.LAUNCHER and copied >= _MANY_COPIES * len(lines)
            )
            lines = lines[~copies]
        families.setdefault(stream.kind, []).append(_Outline(lines, lines))
    outlines = [_merge_all(each, keys, parents, check) for each in families.values()]
    heads, places = (np.concatenate(column) for column in zip(*outlines, strict=True))
    order = places.argsort(kind="stable")
    sizes = np.array(list(map(len, families.values())), np.uint32)
    peers = sizes.repeat([len(each.lines) for each in outlines])
    return _Aligned(parents, heads[order], peers[order], has_copies)


def _number_groups(parents: Array, heads: Array) -> Array:
    """For each line, its head's place among the heads."""
    roots = _roots(parents)
    numbers = np.empty_like(roots)
    numbers[heads] = np.arange(len(heads))
    groups: Array = numbers[roots]
    return groups


def _merge_all(
    outlines: list[_Outline], keys: Array, parents: Array, check: Callable[[], object]
) -> _Outline:
    outlines = sorted(outlines, key=lambda each: -len(each.lines))  # alike ones meet first
    while len(outlines) > 1:
        merged = outlines[::_AT_ONCE]
        for at, outline in enumerate(outlines):
            if at % _AT_ONCE:
                check()
                matches = align(keys[merged[at // _AT_ONCE].lines], keys[outline.lines], check)
                merged[at // _AT_ONCE] = _merge(merged[at // _AT_ONCE], outline, matches, parents)
        outlines = merged
    return outlines[0]


def _merge(
    left: _Outline, right: _Outline, matches: tuple[Array, Array], parents: Array
) -> _Outline:
    """Put each shared line where it was first printed, and move the lines before it up with it."""
    on_left, on_right = matches
    parents[right.lines[on_right]] = left.lines[on_left]
    shared = _Outline(left.lines[on_left], np.minimum(left.places[on_left], right.places[on_right]))
    if len(left.lines) == len(right.lines) == len(on_left):
        return shared
    latest = np.append(shared.places, np.uint32(len(parents)))
    parts = []
    for outline, matched in ((left, on_left), (right, on_right)):
        own = np.delete(np.arange(len(outline.lines)), matched)
        gaps = matched.searchsorted(own)
        parts.append((outline.lines[own], np.minimum(outline.places[own], latest[gaps]), gaps))
    parts.append((*shared, np.arange(len(on_left))))
    lines, places, gaps = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = (gaps << 32 | places).argsort(kind="stable")
    return _Outline(lines[order], places[order])


def _roots(parents: Array) -> Array:
    while ((above := parents[parents]) != parents).any():
        parents = above
    return parents


class _GroupStreams(NamedTuple):
    """The streams that say the lines of each group."""

    sizes: Array
    firsts: Array  # the first of them
    hashes: Array
    lines: Array  # how many they say in all


def _group_streams(groups: Array, lines_of_streams: Sequence[Array], count: int) -> _GroupStreams:
    types = np.uint32, np.uint32, np.int64, np.uint32
    said_by = _GroupStreams(*(np.zeros(count, each) for each in types))
    tokens = np.random.default_rng(0).integers(1 << 63, size=len(lines_of_streams))
    for number, lines in reversed(list(enumerate(lines_of_streams))):
        said = groups[lines]
        np.add.at(said_by.lines, said, np.uint32(1))
        said_by.sizes[said] += 1  # once, even for a group that is listed twice
        said_by.hashes[said] += tokens[number]
        said_by.firsts[said] = number
    return said_by


def _repeats(shapes: Array, said_by: _GroupStreams, check: Callable[[], object]) -> Array:
    """For each line, the earlier line that it repeats, or else itself.

    A line or a cycle of lines repeats if the same streams say it again, whatever the numbers.
    """
    tokens = shapes + said_by.hashes
    repeated = more_often_than(np.sort(tokens), _FEWEST_REPEATS - 1)
    # A new kind of line ends a count, so that the folded log still shows when it came.
    tokens += np.where(said_by.sizes > 1, (~is_in_sorted(tokens, repeated)).cumsum(), 0)
    parents = np.arange(len(tokens), dtype=np.uint32)
    lines = said_by.firsts.argsort(kind="stable").astype(np.uint32)
    for period in range(1, _LONGEST_CYCLE + 1):
        check()
        sequence = tokens[lines]
        again = sequence[period:] == sequence[:-period]
        starts, stops = np.flatnonzero(np.diff(again, prepend=False, append=False)).reshape(-1, 2).T
        lengths = (stops - starts) // period * period  # whole cycles only
        lengths[lengths < (_FEWEST_REPEATS - 1) * period] = 0
        if lengths.any():
            steps = counting_up(lengths)
            starts = starts.repeat(lengths)
            parents[lines[starts + period + steps]] = lines[starts + steps % period]
            lines = np.delete(lines, starts + period + steps)
    return _roots(parents)
