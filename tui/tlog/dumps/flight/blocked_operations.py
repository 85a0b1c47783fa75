"""The ranks' operations side by side: which one each rank is blocked in, and for whom."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from tlog.dumps.flight.recording import Operation, ProcessGroup, Recording

# No rank can finish one of these until every rank has started it.
_NEED_EVERYONE = {"all_reduce", "all_gather", "reduce_scatter", "barrier"}
_COUNTERPART = {"send": "recv", "recv": "send"}

Slot = tuple[ProcessGroup, int]  # a collective's group and sequence number


class BlockedOperations:
    def __init__(self, recordings: Sequence[Recording], world_size: int, timed_out: bool) -> None:
        self.recordings = {each.rank: each for each in recordings}
        self.world_size = world_size
        self.slots: defaultdict[Slot, dict[int, Operation]] = defaultdict(dict)
        self._seen_in: defaultdict[ProcessGroup, set[int]] = defaultdict(set)
        for recording in recordings:
            for group in recording.last_issued:
                self._seen_in[group].add(recording.rank)
            for operation in recording.operations:
                if not operation.is_p2p:
                    slot = self.slots[operation.group, operation.sequence]
                    slot.setdefault(recording.rank, operation)
        self._absent: dict[Slot, frozenset[int]] = {}
        self.blocked = {r.rank: found for r in recordings if (found := self._blocking(r))}
        if timed_out and not self.blocked:
            self.blocked = dict(self._given_up())
        self.dumped_early = frozenset() if timed_out else frozenset(self._dumped_early())

    def members(self, group: ProcessGroup) -> Sequence[int]:
        return group.ranks or (
            range(self.world_size) if group.is_default else sorted(self._seen_in[group])
        )

    def awaited(self, rank: int) -> frozenset[int]:
        """The ranks that have yet to reach what this one is blocked in."""
        first = self.blocked[rank][0]
        if first.is_p2p:
            peers = (op.peer for op in self.blocked[rank] if not self._is_answered(rank, op))
            return frozenset(peer for peer in peers if peer is not None) - self.dumped_early
        slot = first.group, first.sequence
        if slot not in self._absent:
            absent = (m for m in self.members(first.group) if not self._has_reached(m, slot))
            self._absent[slot] = frozenset(absent) - self.dumped_early
        return self._absent[slot]

    def unstarted(self) -> dict[int, Operation]:
        """Ranks that have nothing earlier to finish, and whose GPU lags its peers' all the same."""
        firsts = {rank: ops[0] for rank, ops in self.blocked.items() if not ops[0].is_p2p}
        started = {_place(op) for op in firsts.values() if op.is_started}
        return {
            rank: op
            for rank, op in firsts.items()
            if not op.is_started and _place(op) in started and not self.awaited(rank)
        }

    def counterpart(self, rank: int, operation: Operation) -> Operation | None:
        """The peer's send or receive for this one, if the peer is blocked in it."""
        wanted = operation.group, _COUNTERPART.get(operation.call.name), rank
        theirs = () if operation.peer is None else self.blocked.get(operation.peer, ())
        return next((op for op in theirs if (op.group, op.call.name, op.peer) == wanted), None)

    @cached_property
    def _finished_slots(self) -> dict[Slot, str]:
        """Dumps are taken at different moments, so one rank's word is enough for these."""
        return {
            slot: operation.call.name
            for slot, by_rank in self.slots.items()
            for operation in [next((op for op in by_rank.values() if op.is_finished), None)]
            if operation
            and operation.call.collective in _NEED_EVERYONE
            # PyTorch 2.11 calls these completed although a rank has not joined them.
            and not operation.call.name.endswith("_uneven")
        }

    def _blocking(self, recording: Recording) -> list[Operation]:
        """Ranks run ahead, so only the first unfinished operation counts, with its batch."""
        unfinished = [
            op
            for op in recording.operations
            if not op.is_finished
            and (op.is_p2p or self._finished_slots.get((op.group, op.sequence)) != op.call.name)
        ]
        return [op for op in unfinished if _place(op) == _place(unfinished[0])]

    def _given_up(self) -> Iterator[tuple[int, list[Operation]]]:
        """A collective that timed out may be recorded as finished, though some never issued it."""
        for rank, recording in self.recordings.items():
            for last in recording.operations[-1:]:
                by_rank = self.slots.get((last.group, last.sequence), {})
                names = {op.call.name for op in by_rank.values()}
                if not last.is_p2p and (
                    len(by_rank) < len(self.members(last.group)) or len(names) > 1
                ):
                    yield rank, [last]

    def _dumped_early(self) -> Iterator[int]:
        """Ranks whose dump lacks a collective that can't have finished without them."""
        furthest: dict[ProcessGroup, int] = {}
        for group, sequence in self._finished_slots:
            furthest[group] = max(sequence, furthest.get(group, 0))
        for rank, recording in self.recordings.items():
            if any(last < furthest.get(group, 0) for group, last in recording.last_issued.items()):
                yield rank

    def _has_reached(self, rank: int, slot: Slot) -> bool:
        group, sequence = slot
        if (
            rank not in self.recordings
            or self.recordings[rank].last_issued.get(group, 0) < sequence
        ):
            return False
        own, blocking = self.slots[slot].get(rank), self.blocked.get(rank)
        if own is None:  # it is further from the first unfinished operation than is kept
            return not blocking
        return (
            own.is_finished
            or not blocking
            or blocking[0].record >= own.record
            or (_place(blocking[0]) == _place(own))
        )

    def _is_answered(self, rank: int, operation: Operation) -> bool:
        """Part of a batch may be done, which only the counts of sends and receives show."""
        if self.counterpart(rank, operation):
            return True
        own = self.recordings[rank]
        peer = None if operation.peer is None else self.recordings.get(operation.peer)
        if peer is None or own.has_wrapped or peer.has_wrapped:
            return False
        name = operation.call.name
        return _finished_p2p(
            peer, operation.group, _COUNTERPART.get(name, ""), rank
        ) > _finished_p2p(own, operation.group, name, peer.rank)


def _finished_p2p(recording: Recording, group: ProcessGroup, name: str, peer: int) -> int:
    key = group, name, peer
    unfinished = (op for op in recording.operations if not op.is_finished)
    return recording.p2p_counts[key] - sum(
        (op.group, op.call.name, op.peer) == key for op in unfinished
    )


def _place(operation: Operation) -> tuple[object, ...]:
    return operation.group, operation.is_p2p, operation.sequence
