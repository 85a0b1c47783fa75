"""Add the waits that stacks and NCCL's reports show, whether they come from files or a live job."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from tlog.dumps.flight.blocked_operations import BlockedOperations
from tlog.dumps.groups import group_recordings, group_stacks
from tlog.dumps.model import Dumps, Stack
from tlog.dumps.ras.report import Report
from tlog.dumps.ras.waits import RasWaits
from tlog.dumps.stacks.wait_state import wait_state_of
from tlog.dumps.stacks.waits import StackWaits, elsewhere_row
from tlog.ranksets import MAX_RANK, name_ranks
from tlog.waits import Wait, WaitTable, follow
from tlog.words import counted


@dataclass
class Findings:
    """What the readers have found so far."""

    table: WaitTable = field(default_factory=WaitTable)
    no_hang: str = ""  # the first reason that a reader had for adding nothing
    warnings: list[str] = field(default_factory=list)

    def add_samples(
        self,
        stacks: Sequence[Stack],
        reports: Sequence[Report],
        pid_ranks: Mapping[int, set[int]],
        expected: Collection[int] = (),
        timed_out: bool = False,
    ) -> None:
        """`expected` are the ranks that the job is known to have."""
        answered = [stack for stack in stacks if stack.main.frames]
        sampled = StackWaits(answered, timed_out)
        ras = RasWaits(reports, _with_stacks(pid_ranks, stacks), timed_out) if reports else None
        self.table.hosts |= {stack.who: stack.host for stack in stacks if stack.host}
        health = sampled.sign_of_health
        if ras:
            self.table.hosts = ras.hosts | self.table.hosts
            health = health or (ras.no_hang if ras.has_moved and not timed_out else None)
            if health:  # a job may go on without a process that it has lost
                self.warnings += [remark.text for remark in ras.unanswered]
            else:
                self.table.add(*ras.unresponsive_rows())
                self.table.add(*() if ras.has_moved else ras.lagging_rows(sampled.all_wait_alike))
        if answered:
            missing = self._missing_ranks(answered, expected)
            unanswered = [s.rank for s in stacks if s.timed_out and s.rank is not None]
            rows = [] if health else sampled.rows(unanswered, missing)
            if ras and sampled.all_wait_alike and not (ras.has_moved or self.table.waits):
                rows = [
                    ras.with_equal_counts(row) if isinstance(row, Wait) else row for row in rows
                ]
            self.table.add(*rows)
        self.no_hang = self.no_hang or health or (ras.no_hang if ras else _no_waits(answered))

    def conclude(
        self, stacks: Sequence[Stack], are_current: bool, lineup: BlockedOperations | None = None
    ) -> Dumps:
        stacks = [stack for stack in stacks if stack.main.frames]
        hang = follow(self.table)
        # Whichever reader names the holders, their stacks show where they are.
        holders = set(hang.holders if hang and are_current else ())
        if own := [wait_state_of(stack) for stack in stacks if stack.who in holders]:
            self.table.elsewhere.insert(0, elsewhere_row(own))
            hang = follow(self.table)
        return Dumps(
            tuple(stacks),
            tuple(lineup.recordings) if lineup else (),
            (*group_stacks(stacks, hang), *(group_recordings(lineup, hang) if lineup else ())),
            self.table,
            hang,
            "" if hang else self.no_hang,
            tuple(self.warnings),
        )

    def _missing_ranks(self, stacks: Sequence[Stack], expected: Collection[int]) -> set[int]:
        ranks = {stack.rank for stack in stacks if stack.rank is not None}
        if unknown := len(stacks) - len(ranks):
            was_attached = any(stack.state for stack in stacks)
            advice = "" if was_attached else ", or name the files as in rank3.txt"
            said = f"Nothing ties {counted(unknown, 'stack')} to a rank."
            self.warnings.append(f"{said} Have each rank log its pid{advice}.")
            return set()
        world_size = min(max(stack.world_size or 0 for stack in stacks), MAX_RANK)
        if missing := {*expected, *range(world_size)} - ranks:
            self.warnings.append(f"There is no stack of {name_ranks(missing)}.")
        return missing


def _with_stacks(pid_ranks: Mapping[int, set[int]], stacks: Sequence[Stack]) -> dict[int, set[int]]:
    merged = {pid: set(ranks) for pid, ranks in pid_ranks.items()}
    for stack in stacks:
        if stack.pid is not None and stack.rank is not None:
            merged.setdefault(stack.pid, set()).add(stack.rank)
    return merged


def _no_waits(stacks: Sequence[Stack]) -> str:
    if len(stacks) > 1:
        return "The ranks are in different places, and none is seen waiting for another."
    return "One stack can't show who waits for whom." if stacks else ""
