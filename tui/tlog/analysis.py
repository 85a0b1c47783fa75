"""From a scan to a verdict: launches, then one launch's events, ranks, dumps and diagnosis."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tlog.diagnosis.diagnose import diagnose
from tlog.diagnosis.reading import with_notes_on_reading
from tlog.diagnosis.verdict import LaunchSummary, Verdict
from tlog.dumps import Dumps, read_dumps
from tlog.errors import TlogError
from tlog.events.collect import collect
from tlog.events.pid_to_rank import PidToRank
from tlog.labels.rows import Place
from tlog.labels.writers import Writer
from tlog.launches import Launch, LaunchFinder
from tlog.ranks.roster import Roster
from tlog.scan.scan import ScanResult
from tlog.sources import Attachment
from tlog.words import counted

_MOST_JUDGED = 24  # launches besides the one that is reported; each takes as long as a small log


class Analysis(NamedTuple):
    corrections: dict[Place, tuple[Writer, Writer]]  # what a line says of its writer, and the truth
    pid_ranks: list[PidToRank]
    roster: Roster | None  # if it covers every line, as it does where there is one launch
    dumps: Dumps
    verdict: Verdict


class Analyser:
    """Analyses a run again as its logs grow. A launch that is over is judged only once."""

    def __init__(self, ranks_per_node: int | None, launch: int | None = None) -> None:
        self._ranks_per_node = ranks_per_node
        self._wanted = launch  # counted from 1; by default, the last
        self._finder = LaunchFinder()
        self._others: dict[object, Analysis] = {}

    def analyse(self, scanned: ScanResult, attachments: Sequence[Attachment] = ()) -> Analysis:
        """The verdict is on one launch, and the rest covers them all."""
        gone = [log.was_replaced and not log.read(0, 1) for log in scanned.logs]
        if any(gone):  # a file that was too large to be copied has been emptied
            ends = [
                0 if is_gone else size for is_gone, size in zip(gone, scanned.sizes, strict=True)
            ]
            scanned = scanned.between(scanned.starts, ends)
        launches = self._finder.launches(scanned)
        at = (self._wanted or len(launches)) - 1
        if at >= len(launches):
            count = counted(len(launches), "launch")
            raise TlogError(f"there is no launch {at + 1:,}: the log has {count}")
        if len(launches) == 1:
            return self._of_launch(scanned, launches[0], attachments, (), ())
        others = sorted(range(len(launches)), key=lambda n: abs(n - at))[1 : _MOST_JUDGED + 1]
        known, self._others = self._others, {}
        summaries = [LaunchSummary(launch) for launch in launches]
        for number in sorted(others):
            launch = launches[number]
            key = (number, launch.starts, launch.ends)
            each = known.get(key) or self._of_launch(
                scanned, launch, (), summaries[:number], (), is_reported=False
            )
            self._others[key], summaries[number] = each, each.verdict.launches[number]
        attachments = attachments if at == len(launches) - 1 else ()
        own = self._of_launch(
            scanned, launches[at], attachments, summaries[:at], summaries[at + 1 :]
        )
        every = [*self._others.values(), own]
        return own._replace(
            corrections={at: pair for each in every for at, pair in each.corrections.items()},
            pid_ranks=[pid_rank for each in every for pid_rank in each.pid_ranks],
            roster=None,
        )

    def _of_launch(
        self,
        scanned: ScanResult,
        launch: Launch,
        attachments: Sequence[Attachment],
        earlier: Sequence[LaunchSummary],
        later: Sequence[LaunchSummary],
        is_reported: bool = True,
    ) -> Analysis:
        if launch.ends != scanned.sizes or any(launch.starts):
            scanned = scanned.between(launch.starts, launch.ends)
        assembled, writers = collect(scanned), scanned.table.writers
        line_counts = scanned.line_counts.corrected(writers, assembled.corrections)
        roster = Roster(scanned.logs, line_counts, assembled.pid_ranks, self._ranks_per_node)
        dumps = read_dumps(scanned, roster, attachments)
        verdict = diagnose(
            scanned,
            assembled,
            roster,
            dumps,
            [e.verdict for e in earlier if e.verdict],
            is_reported,
        )
        launches = (*earlier, LaunchSummary(launch, verdict), *later)
        verdict = replace(verdict, launches=launches, launch_number=len(earlier) + 1)
        corrections = {
            place: (writers[was], writers[writer])
            for place, (was, writer) in assembled.corrections.items()
        }
        verdict = with_notes_on_reading(verdict, scanned.logs)
        return Analysis(corrections, assembled.pid_ranks, roster, dumps, verdict)
