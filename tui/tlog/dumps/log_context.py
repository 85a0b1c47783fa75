"""What the log itself says, to set stacks and dumps against."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime, timezone
from functools import cached_property
from typing import NamedTuple

from tlog.events.progress import ProgressReader
from tlog.events.regions import lines_in
from tlog.labels.line import Line
from tlog.labels.times import DAY, SECOND, elapsed, read_time
from tlog.labels.writers import Writer
from tlog.ranks.roster import Roster
from tlog.rules import Trait
from tlog.scan.scan import ScanResult

_TAIL = 16 << 10
_STACK_HEADER = 4 << 10  # what a tool prints before the first thread
_MOST_TAILS = 8
_MOST_TIME_OUTS = 4096
_LATE_STEPS = 3
_SOON = 10 * SECOND
_HALF_HOUR = 1800
_WIDEST_ZONE = 15 * 3600
_PID = re.compile(r"(?i)\b(?:pid|process id)\W{1,4}(\d{1,9})\b")
_PID_BYTES = re.compile(_PID.pattern.encode())
_RANK = re.compile(r"(?i)(?<!local[ _-])(?<!node[ _-])\b(?:global_)?rank\W{0,3}(\d{1,6})\b")
_PID_SEARCH = 8 << 20  # ranks say their pids as they start; this is shared among the logs
_MOST_PID_LINES = 20_000


class TimeOut(NamedTuple):
    rank: int | None
    sequence: int | None
    line: Line


class LogContext:
    """Reads a bounded part of the log, and only when asked."""

    def __init__(
        self, scanned: ScanResult, roster: Roster, spans: Mapping[int, tuple[int, int]]
    ) -> None:
        """`spans` tell where each source has stacks."""
        self.scanned = scanned
        self.roster = roster
        logged = {
            writer.source for writer, _ in scanned.line_counts if writer != Writer(writer.source)
        }
        self._stack_files = {
            source
            for source, (first, last) in spans.items()
            if first < _STACK_HEADER
            and scanned.sizes[source] - last < _TAIL
            and source not in logged
        }
        self._logs = [
            n
            for n, size in enumerate(scanned.sizes)
            if size > scanned.starts[n] and n not in self._stack_files
        ]

    @property
    def is_empty(self) -> bool:
        return not self._logs

    def rank_of(self, line: Line) -> int | None:
        is_known = line.writer_id < len(self.roster.writers)
        return self.roster.stream_of(line.writer_id).rank if is_known else None

    @cached_property
    def ranks(self) -> frozenset[int]:
        """Those that wrote to the log, rather than only naming a file of stacks."""
        return frozenset(
            stream.rank
            for stream in self.roster.streams
            if stream.rank is not None
            and any(last.source not in self._stack_files for last in stream.lasts)
        )

    @cached_property
    def time_outs(self) -> list[TimeOut]:
        """Lines in which a rank gives up waiting for its peers."""
        rules, kinds = self.scanned.compiled.rules, self.scanned.compiled.kinds_with(Trait.WAITED)
        regions: dict[int, list[tuple[int, int]]] = {}
        for source, at in self.scanned.places_of(kinds)[:_MOST_TIME_OUTS]:
            regions.setdefault(source, []).append((at, at + 1))
        time_outs = []
        for source, places in regions.items():
            for line in lines_in(self.scanned, source, sorted(places)):
                if line.has(Trait.WAITED):
                    text = rules.captures(line.matches[0].rule, line.message).get("seq", "")
                    sequence = int(text) if text.isdecimal() and len(text) < 19 else None
                    time_outs.append(TimeOut(self.rank_of(line), sequence, line))
        return time_outs

    @cached_property
    def pid_ranks(self) -> dict[int, set[int]]:
        """The ranks that each pid is said to be. On several hosts one pid may be several ranks."""
        by_pid = pids_in_roster(self.roster)
        for source in self._logs:
            start, end = self.scanned.starts[source], self.scanned.sizes[source]
            size = min(max(_PID_SEARCH // len(self._logs), 8 << 10), end - start)
            head = self.scanned.logs[source].read(start, size)
            places = [(start + f.start(), start + f.end()) for f in _PID_BYTES.finditer(head)]
            for line in lines_in(self.scanned, source, places[:_MOST_PID_LINES]):
                pids, ranks = _PID.findall(line.body), _RANK.findall(line.message)
                if len(pids) == 1 and not line.writer.launcher and "worker" not in line.message:
                    rank = int(ranks[0]) if len(ranks) == 1 else self.rank_of(line)
                    by_pid.setdefault(int(pids[0]), set()).update(
                        {rank} if rank is not None else ()
                    )
        return by_pid

    def has_steps_after_line(self, last: Line) -> bool:
        """Whether the job went on to make progress."""
        source, start = last.place
        size, rank = self.scanned.sizes[source], self.rank_of(last)
        regions = [(start, start + 4 * _TAIL), (size - _TAIL, size)]
        later = [
            line for line in lines_in(self.scanned, source, regions) if line.place > last.place
        ]
        own = [line for line in later if rank is not None and self.rank_of(line) == rank]
        # Output from other ranks may be late, but not by much.
        by_writer = Counter(line.writer_id for line in self._steps(later))
        return bool(self._steps(own)) or max(by_writer.values(), default=0) > _LATE_STEPS

    def has_steps_after_time(self, moment: float) -> bool:
        """The log's zone is unknown, so this sees only steps within minutes of the moment."""
        stamps = [
            line.time for tail in self._tails for line in self._steps(tail)[-3:-2] if line.time
        ]
        gaps = [elapsed(_stamp(moment), stamp) / SECOND % _HALF_HOUR for stamp in stamps]
        return not self.time_outs and any(1 < gap < _HALF_HOUR * 2 / 3 for gap in gaps)

    def has_steps_after_file(self, written: float | None) -> bool:
        """A file's time counts only if the log's agrees with its last line: a copy's doesn't."""
        for tail in self._tails:
            last = tail[-1]
            modified = self.scanned.logs[last.place.source].modified
            if (
                written
                and modified
                and last.time
                and modified > written + 5
                and self._steps(tail[-1:])
            ):
                gap = elapsed(_stamp(modified), last.time) / SECOND
                if abs((gap + 450) % 900 - 450) < 5:  # zones differ by quarters of an hour
                    return True
        return False

    def was_cut_short(self) -> bool:
        """Whether a launcher began to end the job within seconds of a step."""
        for tail in self._tails:
            stamped = [line for line in tail if line.time]
            for step in self._steps(stamped)[-1:]:
                ends = [
                    line.time
                    for line in stamped
                    if line.place > step.place and line.writer.launcher
                ][:1]
                if any(step.time and end and 0 <= elapsed(step.time, end) < _SOON for end in ends):
                    return not self.time_outs
        return False

    def could_include(self, moment: float) -> bool:
        """False if the log's dates rule the moment out, in whatever zone it is written."""
        firsts = [(source, self.scanned.starts[source]) for source in self._logs[:_MOST_TAILS]]
        heads = (lines_in(self.scanned, source, [(at, at + _TAIL)]) for source, at in firsts)
        starts, ends = (
            [
                elapsed(_stamp(moment), line.time)
                for part in parts
                for line in part
                if (line.time or 0) > DAY and line.time
            ]
            for parts in (heads, self._tails)
        )
        if not starts or not ends or min(starts) > max(ends):  # no dates, or over New Year
            return True
        return min(starts) < _WIDEST_ZONE * SECOND and max(ends) > -_WIDEST_ZONE * SECOND

    def _steps(self, lines: Iterable[Line]) -> list[Line]:
        """A line that repeats, as a heartbeat does, counts once. Indented ones are source code."""
        reader, firsts = ProgressReader(self.scanned.compiled.rules), dict[str, Line]()
        for line in lines:
            if reader.is_work(line) and not line.message.startswith(("    ", "  File ")):
                firsts.setdefault(line.message, line)
        return list(firsts.values())

    @cached_property
    def _tails(self) -> list[list[Line]]:
        sizes = self.scanned.sizes
        longest = sorted(self._logs, key=sizes.__getitem__)[-_MOST_TAILS:]
        tails = (list(lines_in(self.scanned, n, [(sizes[n] - _TAIL, sizes[n])])) for n in longest)
        return [tail for tail in tails if tail]


def pids_in_roster(roster: Roster) -> dict[int, set[int]]:
    """The ranks of the pids that labels, loggers' headers and launchers give."""
    ties = [(tie.pid, tie.rank) for tie in roster.resolver.pid_ranks if tie.group_size is None]
    for writer, assignment in zip(roster.writers, roster.assignments, strict=True):
        if assignment:
            ties += [(writer.pid, assignment.rank), (writer.logged_pid, assignment.rank)]
    by_pid: dict[int, set[int]] = {}
    for pid, rank in ties:
        if pid is not None and rank is not None:
            by_pid.setdefault(pid, set()).add(rank)
    return by_pid


def _stamp(moment: float) -> int:
    utc = datetime.fromtimestamp(min(max(moment, 0), 2**33), timezone.utc)
    return read_time(f"{utc:%Y-%m-%d %H:%M:%S.%f}".encode()) or 0
