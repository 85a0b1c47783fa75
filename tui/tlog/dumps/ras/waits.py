"""The waits that NCCL's reports show: ranks that launched a collective wait for those behind."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tlog.dumps.frames import plain_collective
from tlog.dumps.model import WITH_TIMING
from tlog.dumps.ras.report import Launched, Member, Report
from tlog.remarks import Confidence, Remark
from tlog.waits import Elsewhere, HangKind, Process, Reader, Wait, Who
from tlog.waits.who import name_all
from tlog.words import capitalised, counted, verb

Counts = Mapping[str, list[Launched]]  # of one communicator, by kind of collective

_ASK_TWICE = "The ranks of a running job differ for moments too. A second report would settle it."
_UNCOUNTED = "Some may wait in a send or a receive, which NCCL doesn't count. Stacks would show it."
_TAKE_STACKS = "The ranks' stacks, or the flight recorder's dumps, would settle it."


class RasWaits:
    """Reads the last report, and tells from the one before whether the job has moved."""

    def __init__(
        self, reports: Sequence[Report], pid_ranks: Mapping[int, set[int]], timed_out: bool
    ) -> None:
        *earlier, self._report = reports
        self._is_steady = timed_out or bool(earlier)
        self._has_two_whole = len(reports) > 1 and all(each.is_whole for each in reports)
        self.has_moved = any(_has_moved(each, self._report) for each in earlier[-1:])
        self._who = _identify(self._report, pid_ranks)
        self.hosts = {who: member.host for member, who in self._who.items()}

    @property
    def no_hang(self) -> str:
        if self.has_moved:
            return "The ranks launched more collectives between NCCL's two reports."
        if self._has_two_whole:
            return (
                "NCCL sees no rank behind another, though none has launched a collective lately: "
                "the job is in a long step, or a kernel is stuck."
            )
        return "NCCL sees no rank behind another, though a stuck kernel would not show there."

    @property
    def unanswered(self) -> list[Remark]:
        members = self._report.unresponsive
        time = " for over a minute" if all(members.values()) else ""
        said = f"{capitalised(name_all(self._named(members)))} gave NCCL no answer{time}."
        return [Remark(said, self._report.line)] if members else []

    def unresponsive_rows(self) -> list[Wait | Elsewhere]:
        members = self._report.unresponsive
        if not members:
            return []
        silent, is_dead = self._named(members), all(members.values())
        others = self._named(self._report.members - members.keys()) if self._report.is_whole else []
        wait = Wait(
            Reader.RAS,
            others,
            silent,
            f"{verb(silent, 'does', 'do')} not answer NCCL, as when a process is stopped or "
            "killed, or its host is lost",
            Confidence.HIGH if is_dead or self._is_steady else Confidence.MEDIUM,
            evidence=self.unanswered,
            unnamed=not others,
        )
        return [wait, Elsewhere(Reader.RAS, silent)]

    def lagging_rows(self, all_wait_alike: bool) -> list[Wait]:
        """`all_wait_alike` is what stacks show. Ranks that differ then have made other calls."""
        mismatches, lags = [], []
        for name, kinds in self._report.launched.items():
            uneven = {
                kind: sorted(counts, key=lambda each: each.count)
                for kind, counts in kinds.items()
                if len(counts) > 1
            }
            where = f"communicator {name.partition(' ')[0].zfill(16)[:8]}"
            if uneven and (mismatch := self._mismatch(where, uneven, all_wait_alike)):
                mismatches.append(mismatch)
            for kind, counts in uneven.items():
                row = self._lag(where, kind, counts)
                # The counts don't show which kind was launched first.
                lags.append(row if len(uneven) == 1 else replace(row, collective=None))
        if len({frozenset(row.awaited) for row in mismatches}) == 1:
            return mismatches
        waiting = {who for row in lags for who in row.who}
        ends = {frozenset(row.awaited) - waiting for row in lags} - {frozenset()}
        if len(ends) > 1 and self._report.is_whole:  # as in a pipeline, whose stages all lag
            return [replace(row, confidence=Confidence.LOW, remedy=_UNCOUNTED) for row in lags]
        return lags

    def with_equal_counts(self, wait: Wait) -> Wait:
        """The row of ranks that all wait alike, and have all launched the same."""
        text = (
            "By NCCL's counts no rank is behind, which points to a kernel that never returns, "
            "a GPU or the network."
        )
        evidence = (*wait.evidence, Remark(text, self._report.line))
        return replace(wait, evidence=evidence, remedy=WITH_TIMING)

    def _mismatch(self, where: str, uneven: Counts, all_wait_alike: bool) -> Wait | None:
        """A minority that is ahead in one kind and behind in another called the wrong one."""
        if any(len(each) != 2 or each[0].size == each[1].size for each in uneven.values()):
            return None
        sides = {kind: sorted(each, key=lambda side: side.size) for kind, each in uneven.items()}
        odd = {frozenset(few.members) for few, _ in sides.values()}
        directions = {few.count > most.count for few, most in sides.values()}
        if len(odd) > 1 or not all(odd) or not (all_wait_alike or len(directions) > 1):
            return None
        kind, (few, most) = max(sides.items(), key=lambda item: item[1][0].count > item[1][1].count)
        gap = f"{abs(few.count - most.count):,} {'more' if few.count > most.count else 'fewer'}"
        finding = f"{verb(few.members, 'has', 'have')} launched {gap} {kind} than the others"
        return Wait(
            Reader.RAS,
            self._named(most.members),
            self._named(few.members),
            finding + (", and all wait at the same line" if all_wait_alike else ""),
            Confidence.MEDIUM if self._is_steady else Confidence.LOW,
            HangKind.MISMATCH,
            evidence=[self._remark(where, kind, counts) for kind, counts in uneven.items()],
            remedy="The flight recorder's dumps would show the line that made the call.",
        )

    def _lag(self, where: str, kind: str, counts: list[Launched]) -> Wait:
        behind, *ahead = counts
        waiters = self._named(member for each in ahead for member in each.members)
        size, awaited = sum(each.size for each in ahead), self._named(behind.members)
        finding = f"{verb(awaited, 'has', 'have')} not launched {kind} {behind.count + 1:,}"
        confidence = Confidence.MEDIUM if self._is_steady else Confidence.LOW
        remedy = "" if self._is_steady else _ASK_TWICE
        if behind.size > 2 * size:
            awaited, confidence, remedy = [], Confidence.LOW, remedy or _TAKE_STACKS
            finding = (
                f"{capitalised(name_all(waiters) if waiters else counted(size, 'rank'))} launched "
                f"{kind} {behind.count + 1:,}, and {behind.size:,} others did not: either that "
                "call is one too many, or they are all held up."
            )
        elif not awaited:
            confidence, remedy = Confidence.LOW, _TAKE_STACKS
            finding = f"NCCL counts {counted(behind.size, 'rank')} as behind, and names none."
        return Wait(
            Reader.RAS,
            waiters,
            awaited,
            finding,
            confidence,
            operation=f"in {kind} {behind.count + 1:,} of {where}",
            collective=None if kind == "collective" else plain_collective(_snake_case(kind)),
            evidence=[self._remark(where, kind, counts)],
            remedy=remedy,
            unnamed=size - len(waiters),
        )

    def _remark(self, where: str, kind: str, counts: list[Launched]) -> Remark:
        first, second = (
            name_all(self._named(each.members)) if each.members else counted(each.size, "rank")
            for each in (counts[0], counts[-1])
        )
        text = (
            f"In NCCL's {where}, {first} launched {counts[0].count:,} {kind}, "
            f"and {second} launched {counts[-1].count:,}."
        )
        return Remark(text, self._report.line)

    def _named(self, members: Iterable[Member]) -> list[Who]:
        return list(dict.fromkeys(self._who[member] for member in members))


def _identify(report: Report, pid_ranks: Mapping[int, set[int]]) -> dict[Member, Who]:
    """NCCL numbers ranks within each communicator, so only a pid ties one to a global rank."""
    members = report.members
    uses = Counter(member.pid for member in members)
    found: dict[Member, Who] = {}
    for member in members:
        ranks = pid_ranks.get(member.pid, set())
        if len(ranks) > 1 or uses[member.pid] > 1:  # containers have the same pids on every host
            ranks = ranks & {report.numbers.get(member, -1)}
        unranked = Process(member.pid, member.host if uses[member.pid] > 1 else "")
        found[member] = min(ranks) if ranks else unranked
    return found


def _has_moved(earlier: Report, later: Report) -> bool:
    """Only a report in JSON has the counts on which all ranks agree."""
    is_whole = earlier.is_whole and later.is_whole
    before, after = (
        {
            (name.partition(" ")[0].lstrip("0"), kind, each.count, each.size)
            for name, kinds in report.launched.items()
            for kind, counts in kinds.items()
            for each in counts
            if is_whole or len(counts) > 1
        }
        for report in (earlier, later)
    )
    return before != after and earlier.unresponsive.keys() == later.unresponsive.keys()


def _snake_case(kind: str) -> str:
    return kind.lower().replace("reducescatter", "reduce_scatter")
