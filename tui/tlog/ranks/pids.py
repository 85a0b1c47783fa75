"""Pids and thread ids whose rank the log shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tlog.events.pid_to_rank import PidToRank, short_host
from tlog.labels.writers import Writer
from tlog.ranks.nodes import Node, NodeTable, RankAssignment


class _PidSighting(NamedTuple):
    node: Node
    host: str | None
    rank: int
    by: str


class PidTable:
    def __init__(
        self,
        nodes: NodeTable,
        assigned: Sequence[tuple[Writer, RankAssignment | None]],
        pid_ranks: Sequence[PidToRank],
    ) -> None:
        self._nodes = nodes
        # A pid is unique only on one host, and containers all start counting from 1.
        self._hosts: defaultdict[tuple[Node, int], set[str]] = defaultdict(set)
        self._by_node: defaultdict[tuple[Node, int], set[_PidSighting]] = defaultdict(set)
        self._by_host: defaultdict[tuple[str, int], set[_PidSighting]] = defaultdict(set)
        for writer, assignment in assigned:
            for number in _numbers(writer):
                if host := _host_of(writer):
                    self._hosts[self._node_of(writer), number].add(host)
                if assignment and not assignment.inferred:
                    self._add(writer, number, host, assignment.rank, "its label on other lines")
        for pid_rank in _with_global_ranks(pid_ranks):
            rank = pid_rank.rank
            if rank is None and pid_rank.local_rank is not None:
                assignment = nodes.global_rank(pid_rank.reporter, pid_rank.local_rank)
                rank = assignment.rank if assignment else None
            if pid_rank.pid is not None and rank is not None:
                host = short_host(pid_rank.host) if pid_rank.host else None
                self._add(pid_rank.reporter, pid_rank.pid, host, rank, pid_rank.by)

    def rank_of(self, writer: Writer) -> RankAssignment | None:
        for number in _numbers(writer):
            if assignment := self.find(writer, number, _host_of(writer)):
                return assignment
        return None

    def find(self, near: Writer, number: int, host: str | None) -> RankAssignment | None:
        """The rank of a process on `host`, or else on the machine that `near` writes from."""
        node = self._node_of(near)
        seen = self._by_host.get((host, number), set()) if host else set()
        if not seen and len(self._hosts.get((node, number), ())) <= 1:
            seen = self._by_node.get((node, number), set())
            seen = {each for each in seen if not (host and each.host)}
        if len({each.rank for each in seen}) != 1:
            return None
        _, _, rank, by = min(seen, key=lambda each: each.by)
        kind = "thread" if number == near.thread else "pid"
        return RankAssignment(rank, f"{kind} {number} is rank {rank} by {by}", inferred=True)

    def _node_of(self, writer: Writer) -> Node:
        node = self._nodes.of(writer)
        return node if writer.pid is None else node._replace(host=None)  # Ray's is the worker's

    def _add(self, writer: Writer, number: int, host: str | None, rank: int, by: str) -> None:
        sighting = _PidSighting(self._node_of(writer), host, rank, by)
        self._by_node[sighting.node, number].add(sighting)
        if host:
            self._by_host[host, number].add(sighting)


def _host_of(writer: Writer) -> str | None:
    host = writer.logged_host or (writer.host if writer.pid is not None else None)
    return short_host(host) if host else None


def _numbers(writer: Writer) -> list[int]:
    return [each for each in (writer.pid, writer.logged_pid, writer.thread) if each is not None]


def _with_global_ranks(pid_ranks: Sequence[PidToRank]) -> Iterable[PidToRank]:
    """Ranks within a communicator count only if the largest one holds every process, once."""
    plain = [each for each in pid_ranks if each.group_size is None]
    grouped = [each for each in pid_ranks if each.group_size is not None]
    size = max((each.group_size or 0 for each in grouped), default=0)
    largest = [each for each in grouped if each.group_size == size]
    processes = {(each.host, each.pid) for each in grouped}
    pairs = {(each.host, each.pid, each.rank) for each in largest}
    is_world = size > 1 and len(processes) <= size
    is_world &= len(pairs) == len({pair[:2] for pair in pairs}) == len({pair[2] for pair in pairs})
    return plain + largest if is_world else plain
