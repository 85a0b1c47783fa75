"""What `tlog watch` says of an event: as a line, as JSON, and as a short message."""

from __future__ import annotations

import re
import time
from typing import Any

from tlog.report.failures.json import run_json
from tlog.report.failures.wording import detail_rows, frame_lines
from tlog.report.fields import SCHEMA, where
from tlog.text import inert
from tlog.watch.changes import RESTARTED, RESUMED
from tlog.watch.watcher import Event
from tlog.words import shortened


def event_json(event: Event) -> dict[str, Any]:
    name, snapshot, verdict = event.change
    return {
        "schema": SCHEMA,
        "event": name,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(event.time)),
        "run": inert(event.run),
        "job": event.job and event.job.id,
        "report": run_json(snapshot, verdict, False),
    }


def event_line(event: Event) -> str:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event.time))
    return f"{when} {event.change.event} {inert(event.run)}: {' '.join(_gist(event))}"


def event_message(event: Event) -> tuple[str, str]:
    """A title and plain text. What matters most comes first, since services cut long messages."""
    name, _, verdict = event.change
    lines = _gist(event)
    for cause in verdict.failures[:1] if name != RESTARTED else ():
        lines.append(f"Error: {shortened(' '.join(cause.message.split()), 300)}")
        lines += [f"Code: {place}" for place in frame_lines(cause)[:1]]
        lines.append(f"Log: {where(cause.first.line)}")
    lines += [f"{label}: {text}" for label, text in detail_rows(verdict)]
    # No service escapes a title.
    run = re.sub(r"[^\w .:/+-]", "?", inert(event.run))
    return f"{run[-100:]}: {name}", "\n".join(lines)


def _gist(event: Event) -> list[str]:
    name, _, verdict = event.change
    if name in (RESUMED, RESTARTED):
        news = "Lines come again." if name == RESUMED else "A new launch began."
        return [news, *[f"It is at {verdict.details.position}."] * bool(verdict.details.position)]
    return [verdict.sentence, *([f"Next: {verdict.next.text}"] if verdict.next else ())]
