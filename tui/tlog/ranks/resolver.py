"""Which rank a writer is, and why. A wrong rank is worse than none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from tlog.events.pid_to_rank import PidToRank
from tlog.labels.writers import Writer
from tlog.ranks.label_validation import LabelValidator
from tlog.ranks.nodes import NodeTable, RankAssignment
from tlog.ranks.parallel_axes import rank_axes
from tlog.ranks.path_labels import read_paths
from tlog.ranks.pids import PidTable
from tlog.ranks.printed import PrintedRanks
from tlog.scan.line_counts import LineCounts
from tlog.sources import Log


class RankResolver:
    def __init__(
        self,
        logs: Sequence[Log],
        line_counts: LineCounts,
        pid_ranks: Sequence[PidToRank],
        ranks_per_node: int | None,
    ) -> None:
        self.paths = read_paths([log.name for log in logs])
        self.settle = LabelValidator(line_counts, self.paths, [log.host for log in logs]).settle
        writers = [(self.settle(writer), written) for writer, written in line_counts]
        self.pid_ranks = [
            pid_rank._replace(reporter=self.settle(pid_rank.reporter)) for pid_rank in pid_ranks
        ]
        self.nodes = NodeTable(
            [path.scope for path in self.paths], writers, self.pid_ranks, ranks_per_node
        )
        self._axes = rank_axes(axes for w, _ in writers if (axes := w.axes or w.logged_axes))
        assigned = [(writer, self._by_label(writer)) for writer, _ in writers]
        self.processes = PidTable(self.nodes, assigned, self.pid_ranks)
        tasks = [writer for writer, _ in writers if writer.task is not None]
        self.tasks_are_ranks = bool(tasks) and not any(map(self.nodes.task_is_node, tasks))
        self._files = self._whole_files(assigned)
        self._printed = PrintedRanks(assigned, [written.lines for _, written in writers])

    def rank_of(self, writer: Writer) -> RankAssignment | None:
        """`writer` has been through `settle`."""
        if writer.launcher and writer.rank is None and writer.local_rank is None:
            return None
        if assignment := self._by_label(writer) or self.processes.rank_of(writer):
            return assignment
        if writer.spawn_index is not None:
            spawned = self.nodes.global_rank(writer, writer.spawn_index)
            why = f"mp.spawn reports it as the traceback of process {writer.spawn_index}"
            return spawned and RankAssignment(spawned.rank, why, inferred=True)
        if writer.source in self._files:
            return self._files[writer.source]
        return self._printed.rank_of(writer)

    def _by_label(self, writer: Writer) -> RankAssignment | None:
        if writer.rank is not None:
            return RankAssignment(writer.rank, "its label")
        if writer.local_rank is not None and (
            assignment := self.nodes.global_rank(writer, writer.local_rank)
        ):
            return assignment
        if writer.logged_rank is not None:
            return RankAssignment(writer.logged_rank, "its logger's header")
        if axes := writer.axes or writer.logged_axes:
            return self._axes.get(axes)
        if writer.task is not None and not self.nodes.task_is_node(writer) and not writer.launcher:
            return RankAssignment(
                writer.task, "the launcher's task number, and each task is one rank"
            )
        return None

    def _whole_files(
        self, assigned: Sequence[tuple[Writer, RankAssignment | None]]
    ) -> dict[int, RankAssignment]:
        """The sources that only one rank writes to."""
        ranks: defaultdict[str, set[int]] = defaultdict(set)
        shared = set()
        for writer, assignment in assigned:
            scope = self.paths[writer.source].scope
            if assignment:
                ranks[scope].add(assignment.rank)
            if writer.has_node_launcher:
                shared.add(scope)
        files = {
            source: RankAssignment(path.rank, "its file's name")
            for source, path in enumerate(self.paths)
            if path.rank is not None and ranks.get(path.scope, set()) <= {path.rank}
        }
        own = sorted(rank for each in ranks.values() for rank in each)
        if len(own) == len(ranks) > 1 and own == list(range(len(own))) and not shared:
            for source, path in enumerate(self.paths):
                if path.scope in ranks:
                    why = "each rank has its own file"
                    files.setdefault(
                        source, RankAssignment(min(ranks[path.scope]), why, inferred=True)
                    )
        return files
