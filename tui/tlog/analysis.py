"""From a scan to a verdict: events, ranks, dumps, then the diagnosis. Each is worked out once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tlog.diagnosis.diagnose import diagnose
from tlog.diagnosis.reading import with_notes_on_reading
from tlog.diagnosis.verdict import Verdict
from tlog.dumps import Dumps, read_dumps
from tlog.events.assembled import AssembledEvents
from tlog.events.collect import collect
from tlog.ranks.roster import Roster
from tlog.scan.scan import ScanResult
from tlog.sources import Attachment


class Analysis(NamedTuple):
    assembled: AssembledEvents
    roster: Roster
    dumps: Dumps
    verdict: Verdict


def analyse(
    scanned: ScanResult, attachments: Sequence[Attachment], ranks_per_node: int | None
) -> Analysis:
    assembled = collect(scanned)
    line_counts = scanned.line_counts.corrected(scanned.table.writers, assembled.corrections)
    roster = Roster(scanned.logs, line_counts, assembled.pid_ranks, ranks_per_node)
    dumps = read_dumps(scanned, roster, attachments)
    verdict = with_notes_on_reading(diagnose(scanned, assembled, roster, dumps), scanned.logs)
    return Analysis(assembled, roster, dumps, verdict)
