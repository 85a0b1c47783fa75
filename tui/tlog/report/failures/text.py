"""The verdict for a terminal, in about one screen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from tlog.diagnosis.verdict import Failure, Verdict
from tlog.labels.line import Line
from tlog.remarks import Remark
from tlog.report.failures.wording import (
    detail_rows,
    frame_lines,
    launch_remarks,
    main_failures,
    reasons,
    role,
    who,
)
from tlog.report.fields import where
from tlog.report.terminal import paint, readable, wrap
from tlog.rules import Role
from tlog.signs import SIGN_OF
from tlog.words import counted, shortened

_MOST_ROWS = 8
_MOST_OPEN_ERRORS = 3
_MOST_MESSAGE_LINES = 6


class TextReport:
    def __init__(self, width: int, colour: bool) -> None:
        self._width = readable(width)
        self._paint = partial(paint, colour=colour)
        self._is_one_file = False

    def lines(self, verdict: Verdict, advice: str | None, everything: bool) -> Iterator[str]:
        self._is_one_file = verdict.details.files == 1
        tone = verdict.state if verdict.state in ("failed", "finished") else "finding"
        for line in self._wrap(verdict.sentence, f"{verdict.mark} "):
            yield self._paint(line, tone)
        if verdict.failures:
            yield ""
            yield from self._cause(verdict.failures[0])
        for error in verdict.open_errors[:_MOST_OPEN_ERRORS]:
            yield ""
            yield from self._cause(error)
            yield from self._remarks("Hint", [Remark(error.hint, error.first.line)])
        yield from self._remarks("Chain", verdict.chain)
        yield from self._remarks("Why", reasons(verdict))
        if details := "; ".join(f"{label.lower()} {text}" for label, text in detail_rows(verdict)):
            yield from self._remarks("Run", [Remark(details)])
        yield from self._remarks("Log", launch_remarks(verdict))
        if everything and verdict.rule:
            yield from self._remarks("Rule", [Remark(verdict.rule)])
        yield from self._remarks("Doubt", verdict.doubts)
        if verdict.failures and verdict.failures[0].hint:
            yield from self._remarks("Hint", [Remark(verdict.failures[0].hint)])
        yield from self._remarks("Waste", [notice.remark for notice in verdict.notices])
        if verdict.next:
            yield from self._remarks("Next", [Remark(verdict.next.text)])
        yield from self._remarks("Note", verdict.notes)
        if advice and verdict.failed and not verdict.blamed:
            yield from self._remarks("Tip", [Remark(advice)])
        listed = [*verdict.failures, *verdict.survived]
        shown = listed if everything else main_failures(verdict)[:_MOST_ROWS]
        if shown:
            yield ""
            yield from self._table(shown)
        if hidden := len(listed) - len(shown):
            kinds = f"{counted(hidden, 'kind')} of warning or survived error"
            yield self._paint("  --all lists " + (f"{hidden:,} more" if shown else kinds), "quiet")

    def _cause(self, failure: Failure) -> Iterator[str]:
        yield from (self._paint(line, "bold") for line in self._message(failure))
        yield ""
        heading = "Code" if failure.role is not Role.SYMPTOM else "Wait"
        for number, line in enumerate(frame_lines(failure)):
            yield f"  {'' if number else heading:6}{line}"

    def _message(self, failure: Failure) -> list[str]:
        """Its start and, if that is further down, the part that a rule matched."""
        parts = [part for line in failure.message.split("\n") for part in self._wrap(line, "  ")]
        if len(parts) <= _MOST_MESSAGE_LINES:
            return parts
        line = failure.first.line
        words = line.message[line.matches[0].start :][:16].strip() if line.matches else ""
        at = failure.message.find(words)
        if len(self._wrap(failure.message[: max(at, 0)], "  ")) < _MOST_MESSAGE_LINES - 1:
            return [*parts[:_MOST_MESSAGE_LINES], "  …"]
        rest = self._wrap(failure.message[at:], "  … ")
        return [
            parts[0],
            *rest[: _MOST_MESSAGE_LINES - 1],
            *["  …"] * (len(rest) >= _MOST_MESSAGE_LINES),
        ]

    def _remarks(self, heading: str, remarks: Sequence[Remark]) -> Iterator[str]:
        for number, remark in enumerate(remarks):
            cited = f" [{self._where(remark.line)}]" if remark.line else ""
            yield from self._wrap(remark.text + cited, f"  {'' if number else heading:6}")

    def _table(self, failures: Sequence[Failure]) -> Iterator[str]:
        rows = [
            (who(each), f"{each.count:,}×", self._where(each.first.line), each) for each in failures
        ]
        widths = [max(len(row[column]) for row in rows) for column in range(3)]  # type: ignore[arg-type]
        room = max(self._width - 17 - sum(widths), 24)
        room = min(room, max(len(failure.title) for failure in failures))
        for ranks, count, first, failure in rows:
            title = shortened(failure.title, room)
            kind = role(failure)
            kind = self._paint(f"{SIGN_OF[kind]} {kind:8}", "plain" if kind == "warning" else kind)
            yield f"{kind} {title:{room}}  {ranks:{widths[0]}}  {count:>{widths[1]}}  {first}"

    def _wrap(self, text: str, lead: str) -> list[str]:
        return wrap(text, self._width, lead, len(lead))

    def _where(self, line: Line) -> str:
        return f"line {line.number}" if self._is_one_file and line.number else where(line)
