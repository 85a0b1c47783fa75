"""The verdict, ready to paste into a bug report."""

from __future__ import annotations

from tlog.diagnosis.verdict import Failure, Verdict
from tlog.remarks import Remark
from tlog.report.failures.wording import (
    detail_rows,
    launch_remarks,
    main_failures,
    reasons,
    role,
    who,
)
from tlog.report.fields import where
from tlog.report.markdown import escaped, fenced, table

MOST_LINES = 40
_MOST_EVENT_LINES = 60
_MOST_REMARKS, _MOST_ROWS = 5, 4
_SKIPPED = "  …"


def verdict_markdown(verdict: Verdict, everything: bool) -> list[str]:
    """At most MOST_LINES, unless `everything` is asked for."""
    details = [f"{label}: {escaped(text)}" for label, text in detail_rows(verdict)]
    head = [f"**{escaped(verdict.sentence)}**", *(("", " · ".join(details)) if details else ())]
    notices = [notice.remark for notice in verdict.notices]
    remarks = [
        *notices,
        *launch_remarks(verdict),
        *reasons(verdict),
        *verdict.doubts,
        *verdict.notes,
    ]
    failures = [*verdict.failures, *verdict.survived]
    if not everything:
        remarks, failures = remarks[:_MOST_REMARKS], main_failures(verdict)[:_MOST_ROWS]
    top = next(iter(verdict.failures + verdict.open_errors), None)
    rows = [(role(f), f.title, who(f), f"{f.count:,}", where(f.first.line)) for f in failures]
    parts = [
        [f"{number}. {_cited(remark)}" for number, remark in enumerate(verdict.chain, 1)],
        [f"- {_cited(remark)}" for remark in remarks],
        [f"Hint: {escaped(top.hint)}"] if top and top.hint else [],
        [f"Next: {escaped(verdict.next.text)}"] if verdict.next else [],
        list(table(("Role", "Failure", "Where", "Count", "First at"), rows)) if rows else [],
    ]
    tail = [line for part in parts if part for line in ("", *part)]
    room = _MOST_EVENT_LINES if everything else MOST_LINES - len(head) - len(tail) - 3
    return [*head, *(("", *fenced(_event_text(top, room))) if top else ()), *tail]


def _cited(remark: Remark) -> str:
    return escaped(remark.text + (f" ({where(remark.line)})" if remark.line else ""))


def _event_text(failure: Failure, room: int) -> list[str]:
    """If it doesn't fit, library frames go first, and then what is furthest from the error."""
    event, key = failure.first.event, failure.first.line
    if len(event.lines) == 1:
        return failure.message.split("\n")[:room]
    in_library = {line for frame in event.frames if frame.in_library for line in frame.lines}
    texts: list[str] = []
    at = 0
    for line in event.lines:
        at = len(texts) if line is key else at
        if len(event.lines) <= room or line not in in_library:
            texts.append(line.message[:2000].rstrip())
        elif texts[-1:] != [_SKIPPED]:
            texts.append(_SKIPPED)
    if len(texts) <= room:
        return texts
    start = max(min(at + 3, len(texts)) - (room - 2), 0)
    end = start + room - 2
    return ["…"] * (start > 0) + texts[start:end] + ["…"] * (end < len(texts))
