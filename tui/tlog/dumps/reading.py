"""Gather a run's stacks and dumps, and set them against its log."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

from tlog.dumps.flight.belonging import of_this_run, world_size
from tlog.dumps.flight.blocked_operations import BlockedOperations
from tlog.dumps.flight.recording import Recording, read_recording
from tlog.dumps.flight.tables import read_tables, table_rows
from tlog.dumps.flight.waits import add_recorded_waits
from tlog.dumps.judging import Findings
from tlog.dumps.log_context import LogContext
from tlog.dumps.model import Dumps, Stack
from tlog.dumps.ras.report import Report, read_report
from tlog.dumps.reports_in_logs import last_two
from tlog.dumps.stack_locations import spans_of
from tlog.dumps.stacks.in_logs import stacks_in_log
from tlog.dumps.stacks.processes import ranks_among
from tlog.dumps.stacks.py_spy_json import read_py_spy_json
from tlog.errors import TlogError
from tlog.events.marks import FR_TABLE_MARKS, RAS_MARKS, THREAD_MARKS
from tlog.labels.line import Line
from tlog.ranks.roster import Roster
from tlog.ranksets import name_ranks
from tlog.rules import RuleSet
from tlog.scan.scan import ScanResult
from tlog.sources import Attachment, AttachmentKind
from tlog.text import inert

MAX_DUMP_BYTES = 64 << 20
_MOST_COMPLAINTS = 3
_MOMENTS = 5  # seconds from a dump's last operation to its writing, in a job that is running

_Parsed = Recording | list[Stack] | str  # the last says why it can't be read
_parsed: WeakKeyDictionary[Attachment, _Parsed] = WeakKeyDictionary()


def read_all(
    scanned: ScanResult,
    roster: Roster,
    spans: Mapping[int, tuple[int, int]],
    attachments: Sequence[Attachment],
) -> Dumps:
    context = LogContext(scanned, roster, spans)
    contents = {each: _content(scanned.compiled.rules, each) for each in attachments}
    warnings = [each for each in contents.values() if isinstance(each, str)]
    if len(warnings) > _MOST_COMPLAINTS + 1:
        warnings[_MOST_COMPLAINTS:] = [
            f"Nor could {len(warnings) - _MOST_COMPLAINTS:,} more files."
        ]

    findings = Findings(warnings=warnings)
    findings.table.hosts = {r: host for r in roster.ranks if (host := roster.host_of(r))}
    lineup = _add_recordings(findings, context, contents)

    threads = spans_of(scanned, THREAD_MARKS)
    found = [each for source in threads for each in stacks_in_log(context, source, threads[source])]
    found += [stack for each in contents.values() if isinstance(each, list) for stack in each]
    stacks, outdated = ranks_among(found, context), ""
    py_spy_times = [each.modified for each in attachments if each.kind is AttachmentKind.PY_SPY]
    if stacks and _went_on(context, [stack.line for stack in stacks], py_spy_times):
        outdated = "The job went on after these stacks were taken."
    elif stacks and all(stack.on_signal for stack in stacks) and context.was_cut_short():
        outdated = "The job was making steps until a signal ended it."
    findings.no_hang = findings.no_hang or outdated
    reports = _reports_of_this_run(findings, context)
    findings.add_samples(
        () if outdated else stacks,
        reports,
        context.pid_ranks if reports else {},
        context.ranks,
        bool(context.time_outs),
    )
    return findings.conclude(stacks, not outdated, lineup)


def _add_recordings(
    findings: Findings, context: LogContext, contents: Mapping[Attachment, _Parsed]
) -> BlockedOperations | None:
    written = {r: file.modified for file, r in contents.items() if isinstance(r, Recording)}
    recordings, warnings = of_this_run(list(written), context)
    findings.warnings += warnings
    if not recordings:
        # The debug server's tables have less than the dumps that they are made from.
        rounds = last_two(context.scanned, FR_TABLE_MARKS, read_tables, findings.warnings)
        if rounds and not _went_on(context, [rounds[-1].line]):
            findings.table.add(*table_rows(rounds))
        return None
    size = max(world_size(recordings), max(context.ranks, default=0) + 1)
    lineup = BlockedOperations(recordings, size, bool(context.time_outs))
    was_moving = all(-1 < (written[r] or 0) - r.last_time < _MOMENTS for r in recordings)
    findings.no_hang = add_recorded_waits(findings.table, lineup, context, was_moving)
    if missing := set(range(size)) - lineup.recordings.keys():
        findings.warnings.append(f"There is no flight-recorder dump of {name_ranks(missing)}.")
    return lineup


def _reports_of_this_run(findings: Findings, context: LogContext) -> list[Report]:
    reports = last_two(context.scanned, RAS_MARKS, read_report, findings.warnings)
    if not reports:
        return []
    pids, known = {member.pid for member in reports[-1].members}, context.pid_ranks
    knows_all = len(context.ranks) > 1 and set[int]().union(*known.values()) >= context.ranks
    if pids and knows_all and pids.isdisjoint(known):
        findings.warnings.append(
            "NCCL's report is of other processes than the log, and was not used."
        )
    elif _went_on(context, [reports[-1].line]):
        findings.no_hang = findings.no_hang or "The job went on after NCCL's report was taken."
    else:
        return reports
    return []


def _content(rules: RuleSet, attachment: Attachment) -> _Parsed:
    if attachment not in _parsed:
        name = inert(attachment.name)
        try:
            if attachment.size > MAX_DUMP_BYTES:
                raise TlogError(f"it is larger than {MAX_DUMP_BYTES >> 20} MB")
            if attachment.kind is AttachmentKind.PY_SPY:
                _parsed[attachment] = read_py_spy_json(rules, name, attachment.read())
            else:
                _parsed[attachment] = read_recording(rules, name, attachment.read())
        except TlogError as error:
            _parsed[attachment] = f"{name} could not be read: {inert(str(error))}."
    return _parsed[attachment]


def _went_on(
    context: LogContext, starts: Sequence[Line | None], file_times: Sequence[float | None] = ()
) -> bool:
    """Whether the log shows progress after the last of these lines and files was written."""
    lines = [line for line in starts if line]
    if lines and context.has_steps_after_line(max(lines, key=lambda line: line.place)):
        return True
    times = [*file_times, *(context.scanned.logs[line.place.source].modified for line in lines)]
    return context.has_steps_after_file(max(filter(None, times), default=None))
