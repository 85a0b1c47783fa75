"""Notice when a job, or one of its ranks, is quiet for longer than its own pace explains."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tlog.diagnosis.advice import after_stall
from tlog.diagnosis.hangs.unfinished import with_hang
from tlog.diagnosis.pace import PATIENCE, PATIENCE_WITH_PAUSES
from tlog.diagnosis.verdict import Outcome, Verdict
from tlog.labels.rows import Place
from tlog.labels.times import format_duration, has_year
from tlog.ranks.roster import Stream, StreamKey
from tlog.ranksets import name_ranks
from tlog.remarks import Confidence, Remark
from tlog.sources import Log
from tlog.waits import Source, Wait, WaitTable, follow

_REGULAR = 4  # gaps seen before a stream counts as logging regularly
_AT_LEAST = 10.0  # seconds, for a pace that was watched
_AT_LEAST_BY_STAMPS = 60.0
_WITHOUT_PACE = 600.0
_ONE_BURST = 0.25
_SURELY_STUCK = 300  # seconds, which is half of NCCL's time-out
_ZONE_STEP, _WIDEST_ZONE, _CLOCK_SKEW = 900, 26 * 3600, 120


class Stall(NamedTuple):
    ranks: tuple[int, ...]  # none, if the lines have no ranks
    everyone: bool  # no regular stream goes on
    seconds: int
    last: Place  # where the first to go quiet stopped
    first_quiet: tuple[int, ...] = ()  # of `everyone`, those that stopped well before the rest
    was_watched: bool = False  # the lines were seen to come, and not only found

    def __str__(self) -> str:
        time = format_duration(self.seconds)
        if not self.everyone:
            return f"No line from {name_ranks(self.ranks)} for {time}, while the others go on"
        first = f"; {name_ranks(self.first_quiet)} stopped first" if self.first_quiet else ""
        return f"No line from {'any rank' if self.ranks else 'the job'} for {time}{first}"


@dataclass
class _StreamPace:
    stream: Stream
    heard: float | None = None
    gaps: deque[float] = field(default_factory=lambda: deque(maxlen=32))
    longest: float = 0

    def is_late(self, now: float, at_least: float) -> bool:
        usual = max(PATIENCE * max(self.gaps), PATIENCE_WITH_PAUSES * self.longest, at_least)
        return now - (self.heard or now) > usual


class StallWatch:
    def __init__(self) -> None:
        self._paces: dict[StreamKey, _StreamPace] = {}

    def hear(self, streams: Sequence[Stream], now: float) -> None:
        for stream in streams:
            pace = self._paces.setdefault(stream.key, _StreamPace(stream))
            if stream.lines > pace.stream.lines:
                if pace.heard is not None:
                    gap = now - pace.heard
                    # A flood must not push the gaps between bursts out of memory.
                    if gap < _ONE_BURST and pace.gaps and pace.gaps[-1] < _ONE_BURST:
                        gap += pace.gaps.pop()
                    pace.gaps.append(gap)
                    pace.longest = max(pace.longest, gap)
                pace.heard = now
            pace.stream = stream

    def last_written(
        self, logs: Sequence[Log], verdict: Verdict | None, now: float
    ) -> float | None:
        """As seen here, or else by the files' age, or else by a stamp whose zone is known."""
        if heard := [pace.heard for pace in self._paces.values() if pace.heard]:
            return max(heard)
        if any(log.is_partial for log in logs) or (verdict and _is_copy(logs, verdict)):
            return None
        if ages := [log.modified for log in logs if log.modified]:
            return max(ages)
        line = verdict.last_output.line if verdict and verdict.last_output else None
        if line is None or not line.time or line.parser.calendar.zone is None:
            return None
        return line.parser.calendar.to_epoch(line.time, now) if has_year(line.time) else None

    def stall(self, now: float, verdict: Verdict, written: float | None) -> Stall | None:
        if verdict.outcome is not Outcome.UNFINISHED:
            return None
        output = verdict.last_output
        usual = output.usual_silence if output else None
        if any(len(pace.gaps) >= _REGULAR for pace in self._paces.values()):
            return self.watched_stall(now, max(usual or 0, _AT_LEAST))
        limit = _WITHOUT_PACE if usual is None else max(usual, _AT_LEAST_BY_STAMPS)
        if output is None or written is None or now - written <= limit:
            return None
        ranks = tuple(sorted(key.rank for key in self._paces if key.rank is not None))
        return Stall(ranks, True, int(now - written), output.line.place, output.stopped_first)

    def watched_stall(self, now: float, at_least: float = _AT_LEAST) -> Stall | None:
        regular = [pace for pace in self._paces.values() if len(pace.gaps) >= _REGULAR]
        late = [pace for pace in regular if pace.is_late(now, at_least)]
        everyone = len(late) == len(regular)
        if not everyone:
            late = [pace for pace in late if pace.stream.rank is not None]
        if not late:
            return None
        late.sort(key=lambda pace: pace.heard or 0)
        latest = late[-1].heard or now
        if not everyone and not any(
            (pace.heard or 0) > latest + max(pace.gaps) for pace in regular
        ):
            return None  # the others have stopped too, and will be late in a moment
        early = [p for p in late if latest - (p.heard or 0) > max(p.gaps) / 2 + _ONE_BURST]
        return Stall(
            _ranks(late),
            everyone,
            int(now - latest),
            late[0].stream.lasts[-1],
            _ranks(early) if everyone and 2 * len(early) <= len(late) else (),
            was_watched=True,
        )


def with_stall(verdict: Verdict, stall: Stall) -> Verdict:
    if not verdict.hang and (hang := follow(WaitTable(_waits_in(stall)))):
        verdict = with_hang(verdict, hang)
    verdict = replace(verdict, next=after_stall(verdict))
    position = verdict.details.position
    said = f"{stall}." + (position and f" It had reached {position}.")
    if verdict.hang or verdict.loss_went_bad:
        return replace(verdict, sentence=f"{verdict.sentence} {stall}.")
    return replace(verdict, sentence=f"{said} The job may be hung, or gone without a word.")


def _waits_in(stall: Stall) -> list[Wait]:
    """If a few ranks stopped a step before the rest, the rest are probably waiting for them."""
    waiting = sorted(set(stall.ranks).difference(stall.first_quiet))
    if not stall.was_watched or not 0 < len(stall.first_quiet) < len(waiting):
        return []
    # Ranks with less to evaluate stop early too, and a checkpoint may follow.
    confidence = Confidence.MEDIUM if stall.seconds >= _SURELY_STUCK else Confidence.LOW
    finding = "missed a line that the others wrote"
    remark = Remark(f"The others went on after {name_ranks(stall.first_quiet)}, and then stopped.")
    return [Wait(Source.PACE, waiting, stall.first_quiet, finding, confidence, evidence=[remark])]


def _is_copy(logs: Sequence[Log], verdict: Verdict) -> bool:
    """Whether the file last changed well after its last stamp, in whatever zone that is."""
    if verdict.last_output is None:
        return False
    line = verdict.last_output.line
    modified, stamp = logs[line.place.source].modified, line.time or verdict.details.end
    written = line.parser.calendar.to_epoch(stamp, modified) if modified and stamp else None
    if not modified or written is None:
        return False
    gap = modified - written
    is_zone = abs((gap + _ZONE_STEP / 2) % _ZONE_STEP - _ZONE_STEP / 2) < _CLOCK_SKEW
    # Lines without a stamp may have come at any time since the last one that has a stamp.
    return gap > _WIDEST_ZONE or (bool(line.time) and gap > _ZONE_STEP and not is_zone)


def _ranks(paces: Sequence[_StreamPace]) -> tuple[int, ...]:
    return tuple(sorted(pace.stream.rank for pace in paces if pace.stream.rank is not None))
