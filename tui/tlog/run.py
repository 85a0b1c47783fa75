"""The one model of a run. It owns the scan and publishes snapshots that never change.

A finished file is a live log that has ended, so the explorer and every command take this path.
"""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

from tlog.analysis import Analyser, Analysis
from tlog.diagnosis.verdict import Verdict
from tlog.dumps import Dumps
from tlog.errors import TlogError, report_bug
from tlog.events.marks import MARKS
from tlog.index.builder import IndexBuilder
from tlog.index.index import Index
from tlog.labels.rows import Place
from tlog.labels.writers import MAX_WRITERS
from tlog.launches.markers import opening_texts
from tlog.provisional import MANY_BYTES, MANY_FILES, provisional_sentence
from tlog.ranks.roster import Roster
from tlog.rules import RuleSet
from tlog.scan.chunks import MAX_RECORD
from tlog.scan.line_counts import LineCounts, WriterCorrection
from tlog.scan.scan import CompiledRules, Scan, ScannedChunk, ScanResult
from tlog.scan.workers.pool import WorkerPool
from tlog.sources import Attachment, Log, Notice, Sources, SourcesState
from tlog.sources.log import is_slurms_report
from tlog.stalls import Stall, StallWatch, with_stall

_TICK = 0.05  # seconds between snapshots, at least
_IDLE_TICK = 1.0
_PREVIEW = 256 << 10
_TOO_MANY = Notice(f"more than {MAX_WRITERS:,} different labels; the rest count as none", True)


@dataclass(frozen=True)
class Snapshot:
    logs: tuple[Log, ...]
    rules: RuleSet
    roster: Roster
    index: Index  # empty unless the run was asked to keep one
    verdict: Verdict | None  # none until `caught_up`, or if the diagnosis failed
    caught_up: bool  # all that existed at the start has been read and diagnosed
    read: int  # bytes
    size: int
    notices: tuple[Notice, ...]
    troubles: tuple[str, ...]
    ended: bool  # this is the last snapshot
    is_judged: bool = False  # the verdict covers all that has been read
    attachments: tuple[Attachment, ...] = ()
    dumps: Dumps = field(default_factory=Dumps)
    provisional: str | None = None  # a verdict on the end alone, until there is one on the whole
    last_written: float | None = None  # seconds since 1970
    stall: Stall | None = None  # the verdict tells of it too
    quiet_after: float = 0  # the seconds of silence that would be a stall
    may_lag: bool = False  # after a lost link or a sleep, lines may have yet to be read
    bug: str | None = None  # why there is no verdict

    @property
    def unread(self) -> int:
        """Bytes at the start of remote files that were left out."""
        return sum(log.skipped for log in self.logs)


class Run:
    def __init__(
        self,
        sources: Sources,
        rules: RuleSet,
        *,
        index: bool = True,
        ranks_per_node: int | None = None,
        launch: int | None = None,  # counted from 1; by default, the last
        chunk_size: int = MAX_RECORD,
        clock: Callable[[], float] = time.time,  # for stalls
        quiet_after: float | None = None,  # seconds; by default, by the job's own pace
        workers: WorkerPool | None = None,  # it closes them when it ends
    ) -> None:
        self._sources = sources
        self._rules = rules
        self._keeps_index = index
        self._ranks_per_node = ranks_per_node
        self._builder = IndexBuilder(_compiled(rules).labeller.parser)
        self._workers = WorkerPool() if workers is None else workers
        on_rows = self._builder.add if index else None
        self._scan = Scan(_compiled(rules), chunk_size, self._workers, on_rows, opening_texts)
        self.read_chunks = self._scan.read_chunks
        self._analyser = Analyser(ranks_per_node, launch)
        self._analysis: Analysis | None = None
        self._analysing: Future[Analysis] | None = None
        self._corrections: dict[Place, WriterCorrection] = {}
        self.bug: str | None = None  # the first fault of the diagnosis, even if it has recovered
        self._analysis_failed = False
        self._has_new_lines = True
        self._snapshot_pace, self._analysis_pace = _Pace(0.25, _TICK), _Pace(0.2, 0.25)
        self._watch, self._clock = StallWatch(quiet_after), clock
        self._attachments: tuple[Attachment, ...] = ()
        self.judges_end_first = False
        self._provisional_sentence: str | None = None
        self._stopped = threading.Event()
        self._polled: SourcesState | None = None  # these three are for `look`
        self._reading: Iterator[Snapshot] = iter(())
        self._looked: Snapshot | None = None

    def finish(self) -> Snapshot:
        return deque(self.snapshots(), maxlen=1)[0]

    def scanned(self) -> ScanResult:
        """What the scan knows. Only for the thread that takes the snapshots."""
        return self._scan.so_far()

    def stop(self) -> None:
        """From any thread. Closing the sources then ends `snapshots` at once."""
        self._stopped.set()
        self._workers.close()

    def snapshots(self) -> Iterator[Snapshot]:
        """One whenever something has changed, at a bounded rate, until the sources end."""
        try:
            yield from self._snapshots()
        finally:
            self._workers.close()

    def _snapshots(self) -> Iterator[Snapshot]:
        latest, shown = None, None
        if not self.judges_end_first:
            self._sources.done_with_ends()
        while not self._stopped.is_set():
            poll = self._sources.poll()
            self._workers.end_if_idle()
            if poll is not shown:
                yield from self._read(poll)
                yield from self._judge_end(poll)
            if self._stopped.is_set():
                return
            if (poll.caught_up or poll.ended) and self._builder.wants_times:
                self._builder.merge(self._logs())
            if poll.ended:
                self._workers.close()
                self._adopt(self._analyse(self._scan.so_far(), Future()))
                yield self._with_stall(self._snapshot(poll, ended=True))
                return
            if (poll.caught_up and self._tend_analysis()) or latest is None or poll != shown:
                latest, shown = self._snapshot(poll), poll
                yield (told := self._with_stall(latest))
                self._stopped.wait(self._snapshot_pace.left())
            elif (timed := self._with_stall(latest)).stall != told.stall:
                yield (told := timed)
            else:
                busy = self._has_new_lines or self._analysing
                self._sources.wait(_TICK if busy else _IDLE_TICK)

    def look(self, *, diagnose: bool = False) -> Snapshot:
        """In place of `snapshots`, for a thread that follows many runs and paces the work itself.

        It reads what is new, or a part of a long backlog, and diagnoses only if it is asked to.
        """
        self._sources.done_with_ends()
        self._workers.end_if_idle()
        if partway := next(self._reading, None):
            return partway
        if self._polled is not (poll := self._sources.poll()):
            self._polled, self._reading, self._looked = poll, self._read(poll), None
            if partway := next(self._reading, None):
                return partway
        if diagnose and self._has_new_lines and poll.caught_up:
            self._has_new_lines, self._looked = False, None
            self._adopt(self._analyse(self._scan.so_far(), Future()))
        self._looked = self._looked or self._snapshot(poll)
        return self._with_stall(self._looked)

    @property
    def is_behind(self) -> bool:
        """The last `look` left some of a backlog unread."""
        return self._looked is None

    @property
    def signs_of_trouble(self) -> int:
        """Changes with each line that a signature knows, and costs far less than a diagnosis."""
        return int(self._scan.so_far().hits.counts.sum())

    def _with_stall(self, snapshot: Snapshot) -> Snapshot:
        verdict, watch, now, job = snapshot.verdict, self._watch, self._clock(), self._sources.job
        is_cut_off = any(not is_slurms_report(each.partition(":")[0]) for each in snapshot.troubles)
        watch.pass_time(now, not snapshot.ended and (is_cut_off or bool(job and job.is_waiting)))
        if snapshot.caught_up:
            watch.hear(snapshot.roster.streams, snapshot.size, now)
        written = watch.last_written(snapshot.logs, verdict)
        stall = watch.stall(verdict, written) if verdict else None
        verdict = with_stall(verdict, stall) if verdict and stall else verdict
        return replace(
            snapshot,
            verdict=verdict,
            stall=stall,
            last_written=written,
            quiet_after=watch.limit(verdict) if verdict else 0,
            may_lag=watch.is_unsure,
        )

    def _read(self, poll: SourcesState) -> Iterator[Snapshot]:
        self._has_new_lines |= poll.attachments != self._attachments
        self._attachments = poll.attachments
        several = len(poll.extents) > 1 or not poll.caught_up
        timed = self._keeps_index and self._builder.wants_times and several
        if self._keeps_index and self._builder.wants_times:
            self._builder.expect(sum(extent.size for extent in poll.extents))
        backlog_pace = _Pace(0.03, _TICK)
        backlog_pace.rest(0)
        for _ in self._scan.advance(poll.extents, timed):
            self._has_new_lines = True
            if self._stopped.is_set():
                return
            if not backlog_pace.left():
                started = time.monotonic()
                yield self._snapshot(poll)
                backlog_pace.rest(time.monotonic() - started)
                yield from self._judge_end(poll)

    def _judge_end(self, poll: SourcesState) -> Iterator[Snapshot]:
        """Once, as soon as the sources have their ends, if the whole will take a while."""
        has_ends = poll.ends or poll.caught_up or poll.ended
        if not self.judges_end_first or not has_ends or self._stopped.is_set():
            return
        self.judges_end_first = False
        left = sum(e.size for e in poll.extents) - sum(c.offset for c in self._scan.cursors)
        if poll.ends or left > MANY_BYTES or len(poll.extents) > MANY_FILES:
            with suppress(Exception):  # the diagnosis of the whole will report the same fault
                self._provisional_sentence = provisional_sentence(
                    poll.ends or poll.extents, _compiled(self._rules), self._ranks_per_node
                )
            yield self._snapshot(poll)
        self._sources.done_with_ends()

    def _tend_analysis(self) -> bool:
        """Diagnose beside the scan, so that new lines never wait for it. True if there is news."""
        if self._analysing and self._analysing.done():
            self._adopt(self._analysing)
            self._analysing = None
            return True
        if self._has_new_lines and not self._analysing and not self._analysis_pace.left():
            self._has_new_lines = False
            self._analysing = Future()
            work = self._scan.so_far(), self._analysing
            threading.Thread(target=self._analyse, args=work, daemon=True).start()
        return False

    def _analyse(self, scanned: ScanResult, result: Future[Analysis]) -> Future[Analysis]:
        started = time.monotonic()
        try:
            result.set_result(self._analyser.analyse(scanned, self._attachments))
        except Exception as error:
            result.set_exception(error)
        self._analysis_pace.rest(time.monotonic() - started)
        return result

    def _adopt(self, result: Future[Analysis]) -> None:
        """A fault in the diagnosis costs the verdict, and none of the lines."""
        self._analysis_failed = result.exception() is not None
        if error := result.exception():
            said = str(error) if isinstance(error, TlogError) else None
            self.bug = self.bug or said or f"no verdict: {report_bug(error)}"
            return
        self._analysis = analysis = result.result()
        self._corrections = {
            place: WriterCorrection(*map(self._scan.table.number, writers))
            for place, writers in analysis.corrections.items()
        }

    def _snapshot(self, poll: SourcesState, ended: bool = False) -> Snapshot:
        started = time.monotonic()
        logs = self._logs()
        provisional = self._previews(poll) if self._keeps_index and not ended else []
        analysis = None if self._analysis_failed else self._analysis
        if analysis and analysis.roster and ended and not self._corrections:
            roster, corrections = analysis.roster, self._corrections
        elif self._keeps_index or analysis or ended:
            roster, corrections = self._roster(logs), self._corrections
        else:  # the snapshot only shows how much has been read
            roster, corrections = Roster(logs, LineCounts([], [])), {}
        if self._keeps_index:
            self._builder.correct(corrections, logs, roster)
        snapshot = Snapshot(
            logs=logs,
            rules=self._rules,
            roster=roster,
            index=self._builder.index(logs, roster, provisional),
            verdict=analysis.verdict if analysis else None,
            caught_up=bool(analysis) or self._analysis_failed,
            read=sum(cursor.offset for cursor in self._scan.cursors),
            size=sum(extent.size for extent in poll.extents),
            notices=poll.notices + (_TOO_MANY,) * self._scan.table.overflowed,
            troubles=poll.troubles,
            ended=ended,
            provisional=None if self._analysis else self._provisional_sentence,
            dumps=analysis.dumps if analysis else Dumps(),
            attachments=poll.attachments,
            is_judged=ended or not (self._has_new_lines or self._analysing),
            bug=self.bug if self._analysis_failed else None,
        )
        self._snapshot_pace.rest(time.monotonic() - started)
        return snapshot

    def _logs(self) -> tuple[Log, ...]:
        return tuple(cursor.log for cursor in self._scan.cursors)

    def _roster(self, logs: tuple[Log, ...]) -> Roster:
        line_counts = self._scan.line_counts()
        if not self._analysis:
            return Roster(logs, line_counts, (), self._ranks_per_node)
        line_counts = line_counts.corrected(line_counts.writers, self._corrections)
        return Roster(logs, line_counts, self._analysis.pid_ranks, self._ranks_per_node)

    def _previews(self, poll: SourcesState) -> list[ScannedChunk]:
        """Half-written lines; or, while there is much left to read, the very end."""
        cursors = self._scan.cursors
        behind = [n for n, extent in enumerate(poll.extents) if cursors[n].offset < extent.size]
        if sum(poll.extents[n].size - cursors[n].offset for n in behind) > MAX_RECORD:
            behind = behind[-1:]
        batches = (self._scan.preview(n, poll.extents[n], _PREVIEW) for n in behind[-64:])
        return [batch for batch in batches if batch]


class _Pace:
    """Keeps work that is repeated to a share of the time."""

    def __init__(self, share: float, shortest_rest: float) -> None:
        self._share = share
        self._shortest_rest = shortest_rest
        self._due = 0.0

    def rest(self, worked: float) -> None:
        rest = max(worked / self._share - worked, self._shortest_rest)
        self._due = max(self._due, time.monotonic() + rest)

    def left(self) -> float:
        return max(self._due - time.monotonic(), 0)


@lru_cache(maxsize=1)
def _compiled(rules: RuleSet) -> CompiledRules:
    return CompiledRules(rules, MARKS)
