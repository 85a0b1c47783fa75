"""The waits that the flight recorder shows."""

from __future__ import annotations

from collections.abc import Iterator

from tlog.dumps.flight.blocked_operations import BlockedOperations
from tlog.dumps.flight.mismatch import Mismatch, Variant, find_mismatch
from tlog.dumps.flight.recording import Call, Operation
from tlog.dumps.frames import site_of
from tlog.dumps.log_context import LogContext
from tlog.dumps.model import WITH_TIMING
from tlog.ranksets import name_ranks
from tlog.remarks import Confidence, Remark
from tlog.waits import Elsewhere, HangKind, Reader, Wait, WaitTable, follow
from tlog.words import capitalised, counted, first_few, verb

_MOST_VARIANTS = 5
_MOST_DESCRIBED = 2


def add_recorded_waits(
    table: WaitTable, lineup: BlockedOperations, context: LogContext, was_moving: bool
) -> str:
    """Returns why there is no hang, if it adds nothing."""
    if not lineup.blocked:
        return "The dumps show no collective that is stuck."
    if context.has_steps_after_time(max(each.last_time for each in lineup.recordings.values())):
        return "The job went on after these dumps were written."
    # Dumps that were asked for in mid-run always catch some collectives under way.
    may_be_stuck = context.is_empty and not lineup.dumped_early and not was_moving
    is_stuck = bool(context.time_outs) or may_be_stuck
    rows = WaitTable()
    rows.add(*_Rows(lineup, context, is_stuck))
    if not is_stuck and (hang := follow(rows)) and hang.kind is HangKind.ALL_WAIT:
        return "The dumps caught collectives under way, and no rank is seen to be missing from one."
    table.add(*rows.waits, *rows.elsewhere)
    return ""


def name_operation(operation: Operation) -> str:
    """`all_reduce 24 of group 3`, or `recv from rank 2`."""
    name = operation.call.collective
    if not operation.is_p2p:
        return f"{name} {operation.sequence} of {operation.group}"
    if operation.peer is None:
        return name
    return f"{name} {'to' if name == 'send' else 'from'} rank {operation.peer}"


def name_call(call: Call) -> str:
    """`all_reduce of Float[8, 32]`."""
    pairs = zip(call.dtypes, call.shapes, strict=False)
    tensors = [f"{dtype}{list(shape)}" for dtype, shape in pairs if call.collective != "barrier"]
    return call.collective + (f" of {first_few(tensors, 3)}" if tensors else "")


class _Rows:
    def __init__(self, lineup: BlockedOperations, context: LogContext, is_stuck: bool) -> None:
        self._lineup = lineup
        self._context = context
        self._time_outs = {each.rank: each.line for each in reversed(context.time_outs)}
        self._unstarted = lineup.unstarted() if is_stuck else {}
        self._links: dict[tuple[object, frozenset[int]], list[int]] = {}
        for rank in sorted(lineup.blocked.keys() - self._unstarted.keys()):
            first = lineup.blocked[rank][0]
            link = (name_operation(first), first.is_p2p and rank + 1), lineup.awaited(rank)
            self._links.setdefault(link, []).append(rank)
        absent = set[int]().union(*(awaited for _, awaited in self._links)) - lineup.blocked.keys()
        self._idle = absent & lineup.recordings.keys()
        self._undumped = absent - self._idle
        # A rank that reports a time-out was waiting as well, and only its dump is lost.
        self._lost = self._undumped - self._time_outs.keys()
        if 2 * len(self._lost) > lineup.world_size:
            self._lost = set()

    def __iter__(self) -> Iterator[Wait | Elsewhere]:
        if mismatch := find_mismatch(self._lineup):
            yield _mismatch_row(mismatch)
        for (_, awaited), waiters in self._links.items():
            yield self._wait(waiters, awaited)
        for number, rank in enumerate(sorted(self._idle)):
            last = self._lineup.recordings[rank].operations[-1:] if number < _MOST_DESCRIBED else ()
            said = f"Rank {rank} has nothing unfinished. Its last operation was"
            remarks = [Remark(f"{said} {name_operation(op)}{_issued_from(op)}.") for op in last]
            yield Elsewhere(Reader.RECORDER, [rank], evidence=remarks)
        if self._unstarted:
            yield Elsewhere(Reader.RECORDER, sorted(self._unstarted))

    def _wait(self, waiters: list[int], absent: frozenset[int]) -> Wait:
        batch = self._lineup.blocked[waiters[0]]
        operation = next((each for each in batch if each.peer in self._idle | self._lost), batch[0])
        name, call = name_operation(operation), operation.call
        unstarted = [rank for rank, op in self._unstarted.items() if name_operation(op) == name]
        awaited = sorted(absent - (self._undumped - self._lost)) or unstarted
        text = f"{capitalised(name_ranks(waiters))} {verb(waiters, 'waits', 'wait')}"
        if (absent or unstarted) and absent != {operation.peer}:
            text += f" for {name_ranks(absent or unstarted)}"
        line = next((self._time_outs[rank] for rank in waiters if rank in self._time_outs), None)
        evidence, remedy = [Remark(f"{text} in {name}{_issued_from(operation)}.", line)], ""
        confidence = Confidence.HIGH if self._time_outs else Confidence.MEDIUM
        if not awaited and self._undumped:
            blocked, confidence = self._lineup.blocked, Confidence.LOW
            finding = (
                f"{counted(len(blocked), 'rank')} {verb(blocked, 'waits', 'wait')} in "
                f"{call.collective}, and too few dumps are here to show for whom."
            )
        elif not awaited:
            confidence = Confidence.MEDIUM if self._time_outs else Confidence.LOW
            remedy = "" if operation.is_started else WITH_TIMING
            finding = f"Every rank that {name} needs has joined it, and it " + (
                "never finished: suspect the network or a GPU."
                if self._time_outs
                else "had not finished. If the job hung there, suspect the network or a GPU."
            )
        elif awaited == unstarted:
            finding = f"issued {name}, but the GPU is stuck in earlier work, and never started it"
        elif (lost := self._lost & absent) and not self._idle & absent:
            finding = f"left no dump, and the others wait in {call.collective}"
            cause = "as happens when a process is frozen or killed, or its host is lost"
            evidence.insert(0, Remark(f"{capitalised(name_ranks(lost))} wrote no dump, {cause}."))
            if not (self._time_outs and self._lost <= self._context.ranks):
                confidence = Confidence.LOW if len(self._lost) > 1 else Confidence.MEDIUM
        elif operation.is_p2p:
            never = "never sent to" if call.name == "recv" else "never received from"
            finding = f"{never} rank {waiters[0]}"
        else:
            finding = f"never joined {name}"
        return Wait(
            Reader.RECORDER,
            waiters,
            awaited,
            finding,
            confidence,
            operation=f"in {name}",
            collective=call.collective,
            site=site_of(call.frames),
            evidence=evidence,
            remedy=remedy,
        )


def _mismatch_row(mismatch: Mismatch) -> Wait:
    usual, odd = mismatch.usual, mismatch.odd[0]
    blamed = [] if mismatch.is_tie else sorted(rank for each in mismatch.odd for rank in each.ranks)
    site, operation = site_of(odd.operation.call.frames), usual.operation
    finding = (
        f"called {_contrast(odd, usual)}{f' in {site}' if site else ''} "
        f"where {name_ranks(usual.ranks)} called {_contrast(usual, odd)}"
    )
    confidence = Confidence.HIGH if len(usual.ranks) > len(blamed) else Confidence.MEDIUM
    if not blamed:
        finding = f"The ranks are out of step: {name_ranks(odd.ranks)} {finding}."
        confidence = Confidence.LOW
    elif len(mismatch.odd) > 1:
        finding = f"made different calls, and {name_ranks(odd.ranks)} {finding}"
    place = f"collective {operation.sequence} of {operation.group}"
    evidence = [
        Remark(
            f"As {'a message' if operation.is_p2p else place}, {name_ranks(each.ranks)} issued "
            f"{name_call(each.operation.call)}{_issued_from(each.operation)}."
        )
        for each in (*mismatch.odd[:_MOST_VARIANTS], usual)
    ]
    return Wait(
        Reader.RECORDER,
        usual.ranks,
        blamed,
        finding,
        confidence,
        HangKind.MISMATCH,
        collective=operation.call.collective,
        site=site,
        evidence=evidence,
    )


def _contrast(variant: Variant, other: Variant) -> str:
    """The call, with as much as tells it from the other."""
    call, theirs = variant.operation.call, other.operation.call
    if call.name != theirs.name and not variant.operation.is_p2p:
        return call.name if call.collective == theirs.collective else call.collective
    if call.elements != theirs.elements:
        return f"{call.collective} on {counted(call.elements, 'element')}"
    return f"{call.collective} on {', '.join(dict.fromkeys(call.dtypes))}"


def _issued_from(operation: Operation) -> str:
    site = site_of(operation.call.frames)
    return f", from {site}" if site else ""
