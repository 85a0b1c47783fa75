"""The verdict as JSON. Fields are added over time, and none is removed or changes its meaning."""

from __future__ import annotations

from typing import Any

from tlog.diagnosis.verdict import Failure, LaunchSummary, NextAction, Verdict
from tlog.events.frames import Frame
from tlog.labels.line import Line
from tlog.labels.times import format_time
from tlog.metrics.progress import RunProgress
from tlog.remarks import Remark
from tlog.run import Snapshot
from tlog.waits import Hang, Process

SCHEMA = 1


def run_json(snapshot: Snapshot, verdict: Verdict, everything: bool) -> dict[str, Any]:
    failures = verdict.failures + (verdict.survived if everything else verdict.open_errors)
    details = verdict.details
    return {
        "schema": SCHEMA,
        "status": "failed" if verdict.failed else "ok",
        "outcome": verdict.outcome.value,
        "confidence": verdict.confidence.value,
        "verdict": verdict.sentence,
        "ranks": snapshot.roster.ranks,
        "inferred_ranks": snapshot.roster.inferred_ranks,
        "blamed_ranks": verdict.blamed,
        "blamed_hosts": verdict.blamed_hosts,
        "world_size": details.world_size or None,
        "started": details.start and format_time(details.start, with_year=True),
        "ended": details.end and format_time(details.end, with_year=True),
        "seconds": details.seconds,
        "last_step": details.last_step,
        "last_epoch": details.last_epoch,
        "last_checkpoint": details.last_checkpoint,
        "progress": _progress(verdict.progress),
        "rule": verdict.rule,
        "launch": verdict.launch_number,
        "launches": [_launch(each) for each in verdict.launches],
        "hang": verdict.hang and hang_json(verdict.hang),
        "silent_seconds": snapshot.stall and snapshot.stall.seconds,
        "loss_went_bad": verdict.loss_went_bad,
        "next": verdict.next and next_json(verdict.next),
        "notices": [{"kind": each.kind, **_remark(each.remark)} for each in verdict.notices],
        "chain": [_remark(remark) for remark in verdict.chain],
        "doubts": [_remark(remark) for remark in verdict.doubts],
        "evidence": [_remark(remark) for remark in verdict.evidence],
        "notes": [_remark(remark) for remark in verdict.notes],
        "warnings": [notice.text for notice in snapshot.notices if notice.warning],
        "failures": [_failure(failure) for failure in failures],
    }


def next_json(step: NextAction) -> dict[str, Any]:
    return step._asdict() | {"action": step.action.value}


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
        "evidence": [_remark(remark) for remark in hang.evidence],
    }


def frame_json(frame: Frame) -> dict[str, Any]:
    return {"file": frame.file, "line": frame.line, "function": frame.function}


def _progress(progress: RunProgress) -> dict[str, Any] | None:
    if progress.last is None:
        return None
    pace = progress.seconds_per_step
    return {"step": progress.last.step, "total": progress.total, "seconds_per_step": pace}


def _launch(summary: LaunchSummary) -> dict[str, Any]:
    verdict, first = summary.verdict, summary.launch.first
    return {
        "outcome": verdict and verdict.outcome.value,
        "signature": verdict.failures[0].signature if verdict and verdict.failures else None,
        "last_step": verdict and verdict.details.last_step,
        "first": first and _place(first),
    }


def _failure(failure: Failure) -> dict[str, Any]:
    frame = failure.user_frame
    return {
        "signature": failure.signature,
        "title": failure.title,
        "role": failure.role.value,
        "survived": failure.survived,
        "ranks": failure.ranks,
        "count": failure.count,
        "hint": failure.hint,
        "message": failure.message,
        "first": _place(failure.first.line),
        "user_frame": frame and frame_json(frame),
    }


def _remark(remark: Remark) -> dict[str, Any]:
    return {"text": remark.text, **(_place(remark.line) if remark.line else {})}


def _place(line: Line) -> dict[str, Any]:
    return {"file": line.file, "line": line.number}
