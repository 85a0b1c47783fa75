"""Correct each writer's labels by what the whole run and the names of its files show."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from tlog.labels.writers import Writer
from tlog.ranks.path_labels import PathLabels
from tlog.ranksets import MAX_RANK
from tlog.scan.label_check import LabelCheck
from tlog.scan.line_counts import LineCounts


class LabelValidator:
    def __init__(
        self, line_counts: LineCounts, paths: Sequence[PathLabels], hosts: Sequence[str | None]
    ) -> None:
        self._label_check = LabelCheck(line_counts)
        self._paths = paths
        self._hosts = hosts if len(set(hosts)) > 1 else [None] * len(hosts)
        self._rank_is_role = _sources_with_role_rank(line_counts)
        self._logged_is_local = _logged_ranks_repeat(line_counts, self._label_check)

    def settle(self, writer: Writer) -> Writer:
        """The writer with false labels dropped, and with what its file adds."""
        writer = self._label_check.settle(writer)
        path = self._paths[writer.source]
        changes: dict[str, object] = {}
        if writer.bare_rank and writer.source in self._rank_is_role:
            changes |= {"rank": None, "local_rank": writer.rank}
        elif writer.local_rank is None:
            local_rank = writer.logged_local_rank if path.local_rank is None else path.local_rank
            if local_rank is not None:
                changes["local_rank"] = local_rank
        if writer.task is None and path.task is not None:
            changes["task"] = path.task
        if writer.host is None and self._hosts[writer.source]:
            changes["host"] = self._hosts[writer.source]
        if writer.source in self._logged_is_local:
            changes |= {"logged_rank": None, "logged_axes": None}
        for name in ("rank", "logged_rank", "local_rank", "task"):
            if (getattr(writer, name) or 0) > MAX_RANK:
                changes[name] = None
        return writer._replace(**changes) if changes else writer  # type: ignore[arg-type]


def _sources_with_role_rank(line_counts: LineCounts) -> set[int]:
    """The sources in which `[rank3]:` is from `torchrun --role rank --tee`: a local rank."""
    bare: Counter[int] = Counter()
    tight: Counter[int] = Counter()
    doubled: set[int] = set()
    teed: set[int] = set()
    for writer, written in line_counts:
        if writer.bare_rank:
            bare[writer.source] += written.lines
            tight[writer.source] += written.lines * writer.tight
        elif writer.local_rank is not None:
            (doubled if writer.rank is not None else teed).add(writer.source)
    return {
        source
        for source, lines in bare.items()
        if source not in teed and (source in doubled or tight[source] >= 0.5 * lines)
    }


def _logged_ranks_repeat(line_counts: LineCounts, label_check: LabelCheck) -> set[int]:
    """The sources in which several processes log the same "rank", which is then not global."""
    processes: defaultdict[tuple[int, object], set[tuple[object, ...]]] = defaultdict(set)
    for writer, _ in line_counts:
        if writer.logged_rank is not None or writer.logged_axes:
            settled = label_check.settle(writer)
            process = (settled.host, settled.task, settled.local_rank, settled.pid)
            if process != (None, None, None, None):
                processes[writer.source, writer.logged_axes or writer.logged_rank].add(process)
    return {source for (source, _), seen in processes.items() if len(seen) > 1}
