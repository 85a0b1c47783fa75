"""What `tlog diff --against` prints. The runs browser draws the same rows."""

from __future__ import annotations

import math
import os
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tlog.compare.against import ChangedSetting, Message, NoiseMask
from tlog.labels.line import Line
from tlog.labels.rows import Place
from tlog.masks import without_bars
from tlog.metrics.drawing.sparkline import sparkline
from tlog.metrics.findings.finding import figure
from tlog.report.cat import line_fields
from tlog.report.fields import SCHEMA
from tlog.report.terminal import paint
from tlog.run import Snapshot
from tlog.runs.changes import Changes, name_of
from tlog.runs.curves import CurvePair
from tlog.words import shortened

_SCREEN = 38  # lines
_ROOM = 22  # of those, for settings and messages
_LEAST_ROWS = (11, 7, 4)  # of settings, new messages and gone ones, where they compete
_SPARKLINE = 20
_WIDEST_NAME = 44
_MOST_ONE_SIDED = 6
_TUNING = re.compile(r"(?:[NR]CCL|(?:PY)?TORCH\w*|CUDA|GLOO|OMP|FI|UCX)_")


class ChangeRow(NamedTuple):
    text: str
    style: str = ""  # a tone of `paint`
    place: Place | None = None  # of the line that shows it
    is_in_good: bool = False


def changes_text(changes: Changes, width: int, everything: bool, colour: bool) -> Iterator[str]:
    width = max(width, 60)
    rows = list(change_rows(changes, width, everything))
    spare = _SCREEN - len(rows)
    for row in rows:
        lines = [row.text]
        if len(row.text) > width and not everything:
            lines = _wrapped(row.text, width, most=1 + min(max(spare, 0), 2))
            spare -= len(lines) - 1
        yield from (paint(line, row.style, colour) for line in lines)


def _wrapped(text: str, width: int, most: int) -> list[str]:
    if most == 1:
        return [shortened(text, width)]
    options: dict[str, Any] = {"subsequent_indent": " " * 6, "break_on_hyphens": False}
    return textwrap.wrap(text[: 4 * width], width, max_lines=most, placeholder="…", **options)


def change_rows(changes: Changes, width: int, everything: bool) -> Iterator[ChangeRow]:
    noise = changes.noise
    yield ChangeRow(f"Good  {_about(changes.good, noise)}", is_in_good=True)
    yield ChangeRow(f"This  {_about(changes.run, noise)}")
    settings = list(_setting_rows(changes.settings, None if everything else width, everything))
    sections = [
        ("Settings, good → this", settings, len(settings)),
        ("New messages", _message_rows(changes.new_messages, noise, False), changes.new_count),
        ("Gone messages", _message_rows(changes.gone_messages, noise, True), changes.gone_count),
    ]
    limits = _share_out([count for _, _, count in sections])
    for (heading, rows, count), limit in zip(sections, limits, strict=True):
        if rows:
            shown = rows if everything or count <= limit else rows[: limit - 1]
            yield from (ChangeRow(""), ChangeRow(heading, "heading"), *shown)
            if more := count - len(shown):
                yield ChangeRow(
                    f"  … {more:,} more{'' if everything else '; --all lists them'}", "quiet"
                )
    if changes.curves:
        yield from (ChangeRow(""), ChangeRow("Curves, good → this", "heading"))
        yield from _curve_rows(changes.curves)
    if not (changes.settings or changes.new_count or changes.gone_count):
        yield ChangeRow("")
        yield ChangeRow("No setting has changed, and no kind of message is new or gone.")


def changes_json(changes: Changes) -> dict[str, Any]:
    def run(snapshot: Snapshot) -> dict[str, Any]:
        verdict = snapshot.verdict
        return {
            "name": name_of(snapshot),
            "outcome": verdict and verdict.outcome.value,
            "verdict": verdict and verdict.sentence,
        }

    def messages(some: list[Message]) -> list[dict[str, Any]]:
        return [{**line_fields(line), "count": count} for line, count in some]

    return {
        "schema": SCHEMA,
        "status": "different" if changes.are_any else "alike",
        "good": run(changes.good),
        "run": run(changes.run),
        "settings": [
            {"name": name, "old": old, "new": new}
            | {"file": line and line.file, "line": line and line.number}
            for name, old, new, line in changes.settings
        ],
        "new_messages": messages(changes.new_messages),
        "gone_messages": messages(changes.gone_messages),
        "curves": list(map(_curve_json, changes.curves)),
    }


def _curve_json(pair: CurvePair) -> dict[str, Any]:
    old, new = (value if math.isfinite(value) else str(value) for value in pair.at_end)
    number = int if pair.series.axis == "step" else float
    parting = None if pair.parting is None else number(pair.series.x[pair.parting])
    fields = {"name": pair.name, "unit": pair.unit or None, "axis": pair.series.axis}
    return fields | {"parts_at": parting, "old": old, "new": new}


def _curve_rows(pairs: list[CurvePair]) -> Iterator[ChangeRow]:
    pad = max(len(pair.name) for pair in pairs)
    for pair in pairs:
        series, last = pair.series, len(pair.series.x) - 1
        old, new = (figure(value, pair.unit) for value in pair.at_end)
        if pair.parting is None:
            text = f"alike up to {series.when(last)}: {old} → {new}"
            yield ChangeRow(f"  {pair.name:{pad}}  {text}", "quiet", series.place(last))
            continue
        start = "parts ways at" if pair.parting else "differs from the first,"
        text = f"{start} {series.when(pair.parting)}; by {series.when(last)}, {old} → {new}"
        yield ChangeRow(f"  {pair.name:{pad}}  {text}", "new", series.place(pair.parting))
        # One sparkline of both, cut in two, so that they share a scale.
        cells = min(len(series.x), _SPARKLINE)
        points = np.linspace(0, last, cells).round().astype(int)
        bars = sparkline([*pair.good_values[points], *series.values[points]], 2 * cells)
        yield ChangeRow(f"  {'':{pad}}  {bars[:cells]} → {bars[cells:]}", "quiet")


def _about(snapshot: Snapshot, noise: NoiseMask) -> str:
    verdict = snapshot.verdict
    if not verdict:
        return name_of(snapshot)
    count = len(verdict.launches)
    launch = f" (launch {verdict.launch_number:,} of {count:,})" * (count > 1)
    return f"{name_of(snapshot)}{launch}  {verdict.mark} {noise.shown(verdict.sentence)}"


def _share_out(wanted: Sequence[int]) -> list[int]:
    """How many rows each section gets, of those that it wants."""
    limits = [min(count, least) for count, least in zip(wanted, _LEAST_ROWS, strict=True)]
    for at, count in enumerate(wanted):
        limits[at] = min(count, limits[at] + _ROOM - sum(limits))
    return limits


def _setting_rows(
    settings: list[ChangedSetting], width: int | None, everything: bool
) -> Iterator[ChangeRow]:
    """Many settings that only one run gives share a row, as when the other died before them."""
    added = [each for each in settings if each.old is None]
    removed = [each for each in settings if each.new is None]
    crowds = {
        words: some
        for words, some in (("only this run gives", added), ("only the good run gives", removed))
        if len(some) > _MOST_ONE_SIDED and not everything
    }
    in_crowd = {each for some in crowds.values() for each in some if not _TUNING.match(each.name)}
    shown = [each for each in settings if each not in in_crowd]
    pad = min(max((len(each.name) for each in shown), default=0), _WIDEST_NAME)
    for name, old, new, line in shown:
        old, new = ("(not given)" if each is None else each or '""' for each in (old, new))
        if width:
            old, new = _cut_to_fit(old, new, max(width - max(pad, len(name)) - 7, 40))
        yield ChangeRow(f"  {name:{pad}}  {old} → {new}", place=line.place if line else None)
    for words, some in crowds.items():
        if names := [each.name for each in some if each in in_crowd]:
            yield ChangeRow(f"  {len(names):,} that {words}: {', '.join(names)}", "quiet")


def _cut_to_fit(old: str, new: str, room: int) -> tuple[str, str]:
    """Long values are cut around where they first differ."""
    if len(old) + len(new) <= room:
        return old, new
    start = max(len(os.path.commonprefix([old, new])) - room // 6, 0)  # noqa: RUF071
    old, new = ("…" * bool(start) + each[start:] for each in (old, new))
    old = shortened(old, max(room // 2, room - len(new)))
    return old, shortened(new, room - len(old))


def _message_rows(messages: list[Message], noise: NoiseMask, is_in_good: bool) -> list[ChangeRow]:
    sign, style = ("-", "gone") if is_in_good else ("+", "new")
    pad = max((len(f"{count:,}") for _, count in messages), default=0)
    return [
        ChangeRow(f"  {sign} {count:{pad},}× {_short(line, noise)}", style, line.place, is_in_good)
        for line, count in messages
    ]


def _short(line: Line, noise: NoiseMask) -> str:
    """The message without the folders of the file that warns, which would fill the row."""
    text = line.body if "Warning: " in line.header else line.message
    first, space, rest = noise.shown(without_bars(text)).strip().partition(" ")
    return (os.path.basename(first) if first.endswith(":") else first) + space + rest
