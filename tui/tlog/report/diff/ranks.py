"""What `tlog diff` prints."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from tlog.compare.diff import LEFT, RIGHT, Diff, Hunk, RankPair
from tlog.index.index import IndexedLine
from tlog.report.cat import line_fields
from tlog.report.fields import SCHEMA
from tlog.report.terminal import paint
from tlog.words import counted

_MOST_LINES = 12  # of one side of a hunk, unless everything is wanted
_MOST_HUNKS = 5


def diff_text(
    diff: Diff, pair: RankPair, context: int, everything: bool, colour: bool
) -> Iterator[str]:
    yield sentence(diff, pair)
    shown = _shown(diff, everything)
    if not shown:
        return
    several = len({log.name for log in diff.views[LEFT].index.logs}) > 1
    yield ""
    yield f"--- {pair.odd.name} ({counted(len(diff.views[LEFT]), 'line')})"
    yield f"+++ {pair.peer.name} ({counted(len(diff.views[RIGHT]), 'line')})"

    def lines(sign: str, side: int, positions: range) -> Iterator[str]:
        kept = positions if everything or sign == " " else _clipped(positions)
        for line in _lines(diff, side, kept):
            place = f"{line.file}:{line.number or '?'}" if several else f"{line.number or '?':>6}"
            text = f"{sign} {place}  {line.body}".rstrip()
            yield paint(text, "bold", colour and sign != " ")
        if len(kept) < len(positions):
            yield f"{sign} … {counted(len(positions) - len(kept), 'more line')}"

    done = diff.hunk(shown[0] - 1).left.stop if shown[0] else 0  # on the left
    for number in shown:
        hunk = diff.hunk(number)
        start = max(hunk.left.start - context, done)
        if number == diff.parting_number:
            yield "@@ they part ways"
        elif start > done or number == shown[0]:
            yield "@@"
        yield from lines(" ", LEFT, range(start, hunk.left.start))
        yield from lines("-", LEFT, hunk.left)
        if hunk.left.stop == len(diff.views[LEFT]) and not hunk.left:
            yield f"- ({pair.odd.name} says no more)"
        yield from lines("+", RIGHT, hunk.right)
        if hunk.right.stop == len(diff.views[RIGHT]) and not hunk.right:
            yield f"+ ({pair.peer.name} says no more)"
        is_last = number + 1 == len(diff.hunks)
        agreed = len(diff.views[LEFT]) if is_last else diff.hunk(number + 1).left.start
        if number + 1 == diff.parting_number and number + 1 in shown:
            agreed -= context  # those lines go under its heading
        done = max(min(hunk.left.stop + context, agreed), hunk.left.stop)
        yield from lines(" ", LEFT, range(hunk.left.stop, done))
    others = {"earlier": shown[0], "later": len(diff.hunks) - shown[-1] - 1}
    if left_out := [counted(n, f"{when} difference") for when, n in others.items() if n]:
        yield ""
        yield f"Not shown: {' and '.join(left_out)}. --all shows everything."


def diff_json(diff: Diff, pair: RankPair, everything: bool) -> str:
    def side_fields(side: int, positions: range) -> dict[str, Any]:
        before = range(max(positions.start - 1, 0), positions.start)
        kept = positions if everything else _clipped(positions)
        return {
            "after": next(map(line_fields, _lines(diff, side, before)), None),
            "count": len(positions),
            "lines": list(map(line_fields, _lines(diff, side, kept))),
        }

    def hunk_fields(number: int) -> dict[str, Any]:
        left, right = diff.hunk(number)
        return {
            "parting": number == diff.parting_number,
            "left": side_fields(LEFT, left),
            "right": side_fields(RIGHT, right),
        }

    left, right = (
        {"stream": stream.name, "rank": stream.rank, "lines": len(view)}
        for stream, view in zip((pair.odd, pair.peer), diff.views, strict=True)
    )
    report = {
        "schema": SCHEMA,
        "status": "different" if len(diff.hunks) else "alike",
        "summary": sentence(diff, pair),
        "odd_one_out": pair.odd.name if pair.stands_out and len(diff.hunks) else None,
        "left": left,
        "right": right,
        "differences": len(diff.hunks),
        "hunks": list(map(hunk_fields, _shown(diff, everything))),
    }
    return json.dumps(report, indent=2)


def sentence(diff: Diff, pair: RankPair) -> str:
    odd, peer = pair.odd.name, pair.peer.name
    if diff.parting is None:
        return f"{_capital(odd)} and {peer} say the same, numbers aside."
    opening = f"{_capital(odd)} is the odd one out. " * pair.stands_out
    return opening + _capital(_parting(diff, diff.parting, (odd, peer)))


def _parting(diff: Diff, hunk: Hunk, names: tuple[str, str]) -> str:
    def place(side: int, position: int) -> str:
        line = next(_lines(diff, side, range(position, position + 1)))
        return f"{line.file}:{line.number or '?'}"

    odd, peer = names
    stops = [0 < hunk[side].start == len(diff.views[side]) for side in (LEFT, RIGHT)]
    if hunk.left and hunk.right:
        left, right = place(LEFT, hunk.left.start), place(RIGHT, hunk.right.start)
        return f"{odd} and {peer} part ways at {left} and {right}."
    if hunk.left:
        count, start = counted(len(hunk.left), "line"), place(LEFT, hunk.left.start)
        unlike = f"after {peer} has stopped" if stops[RIGHT] else f"that {peer} lacks"
        return f"{odd} has {count} {unlike}, from {start}."
    count = counted(len(hunk.right), "line")
    if stops[LEFT]:
        return f"{odd} stops at {place(LEFT, hunk.left.start - 1)}, and {peer} goes on for {count}."
    return f"{odd} lacks {count} that {peer} has, from {place(RIGHT, hunk.right.start)}."


def _shown(diff: Diff, everything: bool) -> range:
    every = range(len(diff.hunks))
    return every if everything else every[diff.parting_number :][:_MOST_HUNKS]


def _clipped(positions: range) -> range:
    return positions if len(positions) <= 2 * _MOST_LINES else positions[:_MOST_LINES]


def _lines(diff: Diff, side: int, positions: range) -> Iterator[IndexedLine]:
    view = diff.views[side]
    return view.index.lines(view.between(positions.start, positions.stop))


def _capital(text: str) -> str:
    """Only `rank` is capitalised. Other streams are named after a host or a file."""
    return f"R{text[1:]}" if text.startswith("rank ") else text
