"""Stacks and dumps for a terminal, and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tlog.diagnosis.verdict import Outcome, Verdict
from tlog.dumps import WHERE_DUMPS_ARE, Dumps, RankGroup
from tlog.labels.line import Line
from tlog.remarks import Confidence
from tlog.report.fields import SCHEMA, frame_json, hang_json
from tlog.report.stacks.tree import tree_rows
from tlog.report.terminal import paint, wrap
from tlog.signs import SIGN_OF

NOTHING_FOUND = "No stacks or flight-recorder dumps were found."


def as_judged(dumps: Dumps, verdict: Verdict | None) -> Dumps:
    """The verdict knows more: that the job finished after all, or who its time-outs wait for."""
    if verdict and verdict.outcome is Outcome.FINISHED and dumps.hang:
        groups = tuple(replace(group, holds_up=False) for group in dumps.groups)
        return replace(dumps, groups=groups, hang=None, no_hang="The job went on to finish.")
    return replace(dumps, hang=verdict.hang) if verdict and verdict.hang else dumps


def headline(dumps: Dumps) -> str:
    """Never with a tick: stacks can't show that a job is well."""
    hang = dumps.hang
    sign = SIGN_OF["guilty" if hang and hang.confidence is not Confidence.LOW else "unsure"]
    no_hang = f"No hang is seen. {dumps.no_hang}" if dumps.no_hang else NOTHING_FOUND
    return f"{sign} {hang.sentence if hang else no_hang}"


def remarks(dumps: Dumps) -> Iterator[tuple[str, str, Line | None]]:
    """A heading, a sentence and the line that shows it."""
    if hang := dumps.hang:
        for number, (text, line) in enumerate(hang.evidence):
            yield "" if number else "Why", text, line
        if hang.confidence is not Confidence.HIGH:
            yield "Doubt", f"Confidence is {hang.confidence.value}. {hang.remedy}".strip(), None
    for warning in dumps.warnings:
        yield "Note", warning, None
    if _is_empty(dumps):
        yield "Hint", WHERE_DUMPS_ARE, None


def stacks_text(dumps: Dumps, width: int, colour: bool, unfolded: bool) -> Iterator[str]:
    for line in wrap(headline(dumps), width, "", 2):
        yield paint(line, "guilty" if dumps.hang else "bold", colour)
    for heading, text, cited in remarks(dumps):
        place = f" [{cited.file}:{cited.number}]" if cited and cited.number else ""
        yield from wrap(text + place, width, f"  {heading:6}", 8)
    if _is_empty(dumps):
        yield from wrap("While the job is running, use `tlog stacks --attach`.", width, " " * 8, 8)
    for row in tree_rows(dumps, unfolded):
        yield paint(row.guides, "quiet", colour) + paint(row.text, row.tone, colour)


def stacks_json(dumps: Dumps) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "verdict": headline(dumps)[2:],
        "hang": dumps.hang and hang_json(dumps.hang),
        "groups": [_group(group) for group in dumps.groups],
        "warnings": dumps.warnings,
    }


def _is_empty(dumps: Dumps) -> bool:
    return not dumps.groups and not dumps.waits.waits and not dumps.no_hang


def _group(group: RankGroup) -> dict[str, Any]:
    return {
        "ranks": group.ranks,
        "source": "stack" if group.stacks else "flight recorder",
        "doing": group.doing,
        "holds_up": group.holds_up,
        "frames": [{**frame_json(each), "library": each.in_library} for each in group.frames],
        "processes": [
            {"rank": each.rank, "host": each.host, "pid": each.pid, "moved": each.moved}
            for each in group.stacks
        ],
    }
