"""Turn local ranks and launcher tasks into global ranks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tlog.events.pid_to_rank import PidToRank
from tlog.labels.writers import Writer
from tlog.scan.line_counts import WriterLines, interleaved
from tlog.text import natural_key

_Writers = Sequence[tuple[Writer, WriterLines]]


class Node(NamedTuple):
    """The smallest part of a job within which local ranks are known to be unique."""

    scope: str
    host: str | None
    task: int | None


class RankAssignment(NamedTuple):
    rank: int
    why: str
    inferred: bool = False


class NodeTable:
    def __init__(
        self,
        scopes: Sequence[str],
        writers: _Writers,
        pid_ranks: Sequence[PidToRank],
        ranks_per_node: int | None,
    ) -> None:
        self._scopes = scopes
        self._task_is_node = self._scopes_with_node_tasks(writers, pid_ranks, ranks_per_node)
        self._locals: defaultdict[Node, set[int]] = defaultdict(set)
        stated: defaultdict[Node, set[int]] = defaultdict(set)
        logged: defaultdict[Node, set[int]] = defaultdict(set)
        pairs = [(w, w.local_rank, w.rank, w.logged_rank) for w, _ in writers]
        pairs += [(w, w.spawn_index, None, None) for w, _ in writers]
        pairs += [(each.reporter, each.local_rank, each.rank, None) for each in pid_ranks]
        for writer, local_rank, rank, logged_rank in pairs:
            if local_rank is not None:
                node = self.of(writer)
                self._locals[node].add(local_rank)
                if rank is not None:
                    stated[node].add(rank - local_rank)
                elif logged_rank is not None:
                    logged[node].add(logged_rank - local_rank)
        self._mixed = self._mixed_nodes(writers, pid_ranks)
        bases = {**logged, **stated}
        self._mixed |= {node for node, seen in bases.items() if len(seen) > 1 or min(seen) < 0}
        self._firsts = {
            node: RankAssignment(min(seen), "other lines give this node's global ranks")
            for node, seen in bases.items()
            if node not in self._mixed
        }
        self._guess_firsts(writers, ranks_per_node, stated_firsts=set().union(*bases.values()))

    def of(self, writer: Writer) -> Node:
        return Node(self._scopes[writer.source], writer.host, writer.task)

    def task_is_node(self, writer: Writer) -> bool:
        return self._scopes[writer.source] in self._task_is_node

    def global_rank(self, writer: Writer, local_rank: int) -> RankAssignment | None:
        first = self._firsts.get(self.of(writer))
        if first is None:
            return None
        why = f"local rank {local_rank}, and {first.why}"
        return RankAssignment(first.rank + local_rank, why, first.inferred)

    def _scopes_with_node_tasks(
        self, writers: _Writers, pid_ranks: Sequence[PidToRank], per_node: int | None
    ) -> set[str]:
        """The scopes in which each task started several ranks. Elsewhere a task is one rank."""
        scopes = {self._scopes[t.reporter.source] for t in pid_ranks if t.local_rank is not None}
        devices: defaultdict[Node, set[int]] = defaultdict(set)
        for writer, _ in writers:
            if writer.task is None:
                continue
            if writer.logged_host and writer.logged_pid is not None:
                devices[self.of(writer)].add(writer.logged_pid)
            is_other_rank = {writer.rank, writer.logged_rank} - {None, writer.task}
            if writer.has_node_launcher or (per_node or 1) > 1 or is_other_rank:
                scopes.add(self._scopes[writer.source])
        return scopes | {node.scope for node, pids in devices.items() if len(pids) > 1}

    def _mixed_nodes(self, writers: _Writers, pid_ranks: Sequence[PidToRank]) -> set[Node]:
        """The nodes that are really several machines, with nothing to tell them apart."""
        agents: defaultdict[Node, dict[tuple[int, int], WriterLines]] = defaultdict(dict)
        hosts: defaultdict[Node, set[str]] = defaultdict(set)
        for writer, written in writers:
            is_worker = writer.local_rank is not None or writer.rank is not None
            if writer.agent and writer.logged_pid is not None and not is_worker:
                agents[self.of(writer)][writer.source, writer.logged_pid] = written
        for pid_rank in pid_ranks:
            if pid_rank.host and pid_rank.local_rank is not None:
                hosts[self.of(pid_rank.reporter)].add(pid_rank.host)
        return {node for node, names in hosts.items() if len(names) > 1} | {
            node for node, by_writer in agents.items() if interleaved(by_writer.values())
        }

    def _guess_firsts(
        self, writers: _Writers, per_node: int | None, stated_firsts: set[int]
    ) -> None:
        """Work out the first rank of the nodes for which no line gives a global rank."""
        unknown = list(self._locals.keys() - self._firsts.keys() - self._mixed)
        if not unknown:
            return
        size = max(max(ranks) for ranks in self._locals.values()) + 1
        if per_node:
            places = {node: n for n, node in enumerate(sorted(self._locals, key=_order))}
            for node in unknown:
                number = places[node] if node.task is None else node.task
                self._firsts[node] = RankAssignment(
                    number * per_node, "--ranks-per-node", inferred=True
                )
        elif self._is_one_machine(unknown, writers, stated_firsts):
            for node in unknown:
                self._firsts[node] = RankAssignment(0, "the log shows only one node")
        elif any(node.task for node in self._firsts) and all(
            node.task is not None and first.rank == node.task * size
            for node, first in self._firsts.items()
        ):
            why = f"every other task holds {size} ranks, in order"
            for node in unknown:
                if node.task is not None:
                    self._firsts[node] = RankAssignment(node.task * size, why, inferred=True)

    def _is_one_machine(
        self,
        unknown: list[Node],
        writers: _Writers,
        stated_firsts: set[int],
    ) -> bool:
        # A node with known ranks may be the same machine, seen through the launcher's own file.
        with_labels = {self.of(writer) for writer, _ in writers if writer.local_rank is not None}
        labelled = {(writer.host, writer.task) for writer, _ in writers} - {(None, None)}
        return (
            len(with_labels | set(unknown)) == 1
            and len(labelled) <= 1
            and not unknown[0].task
            and stated_firsts <= {0}
        )


def _order(node: Node) -> tuple[object, ...]:
    return natural_key(f"{node.scope} {node.host} {node.task}")
