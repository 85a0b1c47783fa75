"""The verdict as JSON."""

from __future__ import annotations

from typing import Any

from tlog.diagnosis.verdict import Failure, LaunchSummary, Verdict
from tlog.labels.times import format_time
from tlog.metrics.progress import RunProgress
from tlog.report.fields import SCHEMA, frame_json, hang_json, place_json, remark_json
from tlog.run import Snapshot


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
        "last_epoch": details.last_epoch and int(details.last_epoch),
        "last_checkpoint": details.last_checkpoint,
        "progress": _progress(verdict.progress),
        "rule": verdict.rule,
        "launch": verdict.launch_number,
        "launches": [_launch(each) for each in verdict.launches],
        "hang": verdict.hang and hang_json(verdict.hang),
        "silent_seconds": snapshot.stall and snapshot.stall.seconds,
        "loss_went_bad": verdict.loss_went_bad,
        "next": verdict.next and verdict.next._asdict() | {"action": verdict.next.action.value},
        "notices": [{"kind": each.kind, **remark_json(each.remark)} for each in verdict.notices],
        "chain": [remark_json(remark) for remark in verdict.chain],
        "doubts": [remark_json(remark) for remark in verdict.doubts],
        "evidence": [remark_json(remark) for remark in verdict.evidence],
        "notes": [remark_json(remark) for remark in verdict.notes],
        "warnings": [notice.text for notice in snapshot.notices if notice.warning],
        "failures": [_failure(failure) for failure in failures],
    }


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
        "first": first and place_json(first),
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
        "first": place_json(failure.first.line),
        "user_frame": frame and frame_json(frame),
    }
