"""Many runs as JSON, for `tlog runs` and `tlog failures --each`."""

from __future__ import annotations

from typing import Any

from tlog.report.fields import SCHEMA
from tlog.runs.ranking import HostRecord, RunGroup, Survey, recurring_hosts
from tlog.runs.summary import UNREADABLE, RunSummary


def survey_json(survey: Survey) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "status": "failed" if survey.counts["failed"] else "ok",
        "causes": [
            {
                "signature": cause.signature,
                **_group(cause),
                "recurring_hosts": cause.recurring_hosts,
            }
            for cause in survey.causes
        ],
        "groups": [{"state": group.state, **_group(group)} for group in survey.other_groups],
        "recurring_hosts": recurring_hosts(survey.runs),
        "hosts": [_host(host) for host in survey.hosts],
        "runs": [_run(run) for run in survey.runs],
    }


def _group(group: RunGroup) -> dict[str, Any]:
    return {
        "title": group.title,
        "count": len(group.runs),
        "runs": [run.name for run in group.runs],
        "gpu_hours_lost": _rounded(group.gpu_hours_lost),
    }


def _host(host: HostRecord) -> dict[str, Any]:
    return {
        "host": host.name,
        "runs": len(host.runs),
        "failed": host.failed,
        "blamed": host.blamed,
        "suspect": host.is_suspect,
    }


def _run(run: RunSummary) -> dict[str, Any]:
    is_read = run.outcome != UNREADABLE
    fields = {
        "source": run.name,
        "name": run.name,
        "sources": run.sources,
        "status": ("failed" if run.failed else "ok") if is_read else UNREADABLE,
        "outcome": run.outcome,
        "verdict": run.sentence,
    }
    if not is_read:
        return fields
    return fields | {
        "state": run.shown_state,
        "signature": run.signature,
        "confidence": run.confidence,
        "first": run.file and {"file": run.file, "line": run.line},
        "blamed_ranks": run.blamed,
        "hosts": run.blamed_hosts,
        "all_hosts": run.hosts,
        "diverged": run.loss_went_bad,
        "world_size": run.world_size or None,
        "seconds": run.seconds,
        "gpu_hours_lost": _rounded(run.gpu_hours_lost),
        "last_step": run.last_step,
        "warnings": run.warnings,
    }


def _rounded(hours: float | None) -> float | None:
    return None if hours is None else round(hours, 4)
