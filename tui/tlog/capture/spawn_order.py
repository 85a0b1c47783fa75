"""The index that mp.spawn gave a worker, which shows only in the order of starting."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass, field

from tlog.capture.processes import (
    Process,
    can_list_children,
    is_writing_to_full_pipe,
    listens_on_unix_socket,
)
from tlog.capture.rank_hints import is_loader_worker

# One call starts its workers milliseconds apart. After a longer pause it may be another call.
_PAUSE_SECONDS = 0.5
_HANDLE = re.compile(r"spawn_main\(.*pipe_handle=(\d+)")


@dataclass
class SpawnGroup:
    """Workers that one call started, in order."""

    from_zero: bool  # whether the first of them is surely the call's first
    workers: list[Process] = field(default_factory=list)
    busy_until: float = 0.0  # when the parent was last seen starting them, in seconds since boot

    def index(self, worker: Process) -> int | None:
        # A worker on its own is more often a helper than a job of one rank.
        if not self.from_zero or len(self.workers) < 2 or any(map(is_loader_worker, self.workers)):
            return None
        return self.workers.index(worker)


class SpawnOrder:
    def __init__(self) -> None:
        self._sees_all = can_list_children()
        self._groups: dict[Process, list[SpawnGroup]] = {}

    def groups(self, parent: Process) -> list[SpawnGroup]:
        return self._groups.get(parent, [])

    def group_of(self, worker: Process) -> SpawnGroup | None:
        groups = self.groups(worker.parent) if worker.parent else []
        return next((group for group in groups if worker in group.workers), None)

    def update(self, parent: Process) -> None:
        """Place new workers. Call it soon after they start: it matters who is alive then."""
        for child in parent.children:
            if is_spawned(child) and not self.group_of(child):
                self._place(child, parent)
        # Large arguments keep the parent waiting until a worker has done its imports.
        for group in self.groups(parent)[-1:]:
            now = time.clock_gettime(time.CLOCK_BOOTTIME)
            if now - group.busy_until <= _PAUSE_SECONDS and is_writing_to_full_pipe(parent.pid):
                group.busy_until = now

    def forget_ended(self) -> None:
        for parent, groups in list(self._groups.items()):
            if all(
                w.gone_since is not None and w not in parent.children
                for b in groups
                for w in b.workers
            ):
                del self._groups[parent]

    def _place(self, worker: Process, parent: Process) -> None:
        groups = self._groups.setdefault(parent, [])
        last = groups[-1].workers if groups else []
        if len(last) == 1 and listens_on_unix_socket(last[0].pid):  # a multiprocessing.Manager
            groups[-1].from_zero = False
            last = []
        if last and _continues(groups[-1], worker):
            groups[-1].workers.append(worker)
        else:
            alone = not any(_has_running_worker(group) for group in groups)
            groups.append(SpawnGroup(self._sees_all and alone, [worker]))
        groups[-1].busy_until = worker.started
        if any(_may_be_a_missed_worker(other, worker) for other in parent.children):
            groups[-1].from_zero = False
        groups[:-1] = [b for b in groups[:-1] if any(w in parent.children for w in b.workers)]


def is_spawned(process: Process) -> bool:
    """True for a worker of the `spawn` start method, but not for its forks or the tracker."""
    return not process.forked and process.argv[-1:] == ["--multiprocessing-fork"]


def is_tracker(process: Process) -> bool:
    return "multiprocessing.resource_tracker" in " ".join(process.argv)


def _continues(group: SpawnGroup, worker: Process) -> bool:
    earlier = group.workers
    if worker.started - group.busy_until > _PAUSE_SECONDS:
        return False
    # The parent keeps a pipe open for each worker of a call, so a lower number means a new call.
    running = any(other.gone_since is None for other in earlier)
    return running or _handle(worker) > _handle(earlier[-1])


def _handle(worker: Process) -> int:
    found = _HANDLE.search(" ".join(worker.argv))
    return int(found[1]) if found else 0


def _has_running_worker(group: SpawnGroup) -> bool:
    running = [worker for worker in group.workers if worker.gone_since is None]
    is_manager = len(group.workers) == 1 and listens_on_unix_socket(group.workers[0].pid)
    return bool(running) and not is_manager


def _may_be_a_missed_worker(other: Process, worker: Process) -> bool:
    just_before = 0 <= worker.started - other.started <= _PAUSE_SECONDS and other.pid < worker.pid
    return just_before and not other.argv and other.name == worker.name
