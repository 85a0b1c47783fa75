"""What several reports give alike. JSON fields may be added, but never removed or changed."""

from __future__ import annotations

from typing import Any

from tlog.events.frames import Frame
from tlog.labels.line import Line
from tlog.remarks import Remark
from tlog.waits import Hang, Process

SCHEMA = 1


def where(line: Line) -> str:
    return line.file if line.number is None else f"{line.file}:{line.number}"


def place_json(line: Line) -> dict[str, Any]:
    return {"file": line.file, "line": line.number}


def remark_json(remark: Remark) -> dict[str, Any]:
    return {"text": remark.text, **(place_json(remark.line) if remark.line else {})}


def hang_json(hang: Hang) -> dict[str, Any]:
    return {
        "ranks": hang.ranks,
        "processes": [
            {"pid": who.pid or None, "host": host}
            for who, host in zip(hang.holders, hang.hosts, strict=True)
            if isinstance(who, Process)
        ],
        "collective": hang.collective,
        "site": hang.site and frame_json(hang.site),
        "kind": hang.kind.value,
        "waiting": hang.waiting,
        "confidence": hang.confidence.value,
        "evidence": [remark_json(remark) for remark in hang.evidence],
    }


def frame_json(frame: Frame) -> dict[str, Any]:
    return {"file": frame.file, "line": frame.line, "function": frame.function}
