"""Gives each writing process its label: its rank where that is certain, or else its pid."""

from __future__ import annotations

import re
import time
from weakref import WeakKeyDictionary, WeakSet

from tlog.capture import rank_hints
from tlog.capture.lines import BARE, BRACKET, Label
from tlog.capture.processes import Process, ProcessTree
from tlog.capture.rank_hints import Environment
from tlog.capture.spawn_order import SpawnOrder, is_spawned, is_tracker

_LAUNCHER = Label(b"[launcher]: ")
# At the start of a line; written so that the search can skip ahead to each bracket.
_TORCH_LABEL = re.compile(rb"\[(?<![^\n]\[)rank(\d{1,9})\]:(?: Traceback|\[?[VIWEC]\d{3,4} )")
# Look at the job this often, and less often where that would take over 2% of a core.
_FRESH_SECONDS, _STALE_SECONDS, _CPU_SHARE = 0.025, 0.1, 0.02
_SWEEP_SECONDS = 1.0


class RankLabeller:
    def __init__(self, top: int, outside: Environment) -> None:
        self._tree = ProcessTree(top)
        self._order = SpawnOrder()
        self._outside = outside
        self._labels: dict[int, Label] = {}
        self._had_rank: set[int] = set()
        self._due = self._swept_at = 0.0
        self._stated: WeakKeyDictionary[Process, int] = WeakKeyDictionary()
        self._launchers: WeakSet[Process] = WeakSet()
        self._not_a_rank: WeakSet[Process] = WeakSet()
        self._rank_zero_parents: WeakSet[Process] = WeakSet()
        self._local_is_global = True

    def watch(self, now: float) -> float:
        """Look for new workers, since /proc forgets those that end. Returns when to call again."""
        if now >= self._due:
            began = time.thread_time()
            self._had_rank = {pid for pid, label in self._labels.items() if label.is_rank}
            self._labels.clear()
            if top := self._tree.find(self._tree.top, now):
                self._watch_below(top, now)
            rest = (time.thread_time() - began) / _CPU_SHARE
            self._due = now + min(max(rest, _FRESH_SECONDS), _STALE_SECONDS)
        if now - self._swept_at >= _SWEEP_SECONDS:
            self._swept_at = now
            self._tree.forget_ended(now)
            self._order.forget_ended()
        return self._due

    def label(self, pid: int, data: bytes, now: float) -> Label:
        if BRACKET in data and (stated := _TORCH_LABEL.search(data)):
            self._take_torch_label(pid, int(stated[1]), now)
        label = self._labels.get(pid)
        if label is None:
            label = self._labels[pid] = self._new_label(pid, now)
        return label

    def _watch_below(self, process: Process, now: float) -> None:
        self._classify(process, now)
        for child in process.children:
            if child.gone_since is not None:
                continue
            if child.forked or self._rank(child) is not None:
                # A DataLoader worker may write only as it ends, and be gone when we look.
                self._tree.add_new_children(child, now)
            else:
                self._watch_below(child, now)

    def _new_label(self, pid: int, now: float) -> Label:
        is_top = pid == self._tree.top
        if process := self._tree.find(pid, now):
            if pid not in self._had_rank:  # for those, `watch` has just done this
                for member in reversed([process, *process.ancestors()]):
                    self._classify(member, now)
            if rank_hints.is_relay(process) and self._rank(process.parent) is None:
                return BARE
            if (rank := self._rank(process)) is not None:
                return Label(b"[rank%d]: " % rank, is_rank=True)
            if process in self._launchers:
                return _LAUNCHER
        # The command itself may yet turn out to be the launcher or rank 0.
        return BARE if is_top else Label(b"[pid %d]: " % pid)

    def _classify(self, parent: Process, now: float) -> None:
        """Decide from its children whether a process is a launcher, rank 0, or no rank at all."""
        if parent.gone_since is None:
            self._tree.refresh_children(parent, now)
        self._order.update(parent)
        if parent in self._launchers:
            return
        numbers = {self._number(child) for child in parent.children} - {None}
        local = {rank_hints.number(child.environment, "LOCAL_RANK") for child in parent.children}
        if rank_hints.is_launcher(parent) or (len(numbers) > 1 and 0 in numbers | local):
            self._launchers.update([parent, *parent.ancestors()])
        elif 0 not in local and any(self._is_relaunch(child) for child in parent.children):
            self._rank_zero_parents.add(parent)
        elif len(numbers) > 1:
            self._not_a_rank.add(parent)

    def _spawns_ranks(self, parent: Process) -> bool:
        """If so, its own RANK is the number of its node."""
        groups = self._order.groups(parent)
        numbered = any(group.index(group.workers[0]) is not None for group in groups)
        return numbered and not self._is_worker(parent)

    def _rank(self, process: Process | None) -> int | None:
        if process is None or process in self._launchers or rank_hints.is_launcher(process):
            return None
        if process in self._stated:
            return self._stated[process]
        if process in self._rank_zero_parents:
            first = next(filter(self._is_relaunch, process.children), process)
            return self._as_global(0, first)
        if process in self._not_a_rank or self._spawns_ranks(process):
            return None
        if (rank := self._assigned(process)) is not None:
            return rank
        if (local := self._local(process)) is not None:
            return self._as_global(local, process)
        if process.pid == self._tree.top:
            return rank_hints.outside_rank(self._outside)
        if self._may_be_an_unnumbered_rank(process):
            return None
        return self._rank(process.parent)

    def _may_be_an_unnumbered_rank(self, process: Process) -> bool:
        """A spawned worker doesn't inherit its parent's RANK, which may be a node's number."""
        return (
            is_spawned(process)
            and not rank_hints.is_loader_worker(process)
            and not (process.parent and self._is_worker(process.parent))
        )

    def _number(self, process: Process) -> int | None:
        """The rank, global or local, that was given to this very process."""
        rank = self._assigned(process)
        return self._local(process) if rank is None else rank

    def _assigned(self, process: Process) -> int | None:
        rank = rank_hints.assigned_rank(process.environment, self._inherited(process))
        if rank is not None and (is_tracker(process) or self._shares_with_group(process, "RANK")):
            return None
        return rank

    def _local(self, process: Process) -> int | None:
        local = rank_hints.assigned_local_rank(process.environment, self._inherited(process))
        if local is not None and not self._shares_with_group(process, "LOCAL_RANK"):
            return local
        group = self._order.group_of(process)
        parent = process.parent
        if group and parent and not self._is_worker(parent) and self._assigned(parent) is None:
            return group.index(process)
        return None

    def _is_worker(self, process: Process) -> bool:
        """Whether what it spawns are its helpers, and not ranks."""
        if process in self._launchers:
            return False
        return rank_hints.is_one_of_several_here(process.environment) or any(
            member in self._rank_zero_parents
            or self._local(member) is not None
            or is_spawned(member)
            for member in (process, *process.ancestors())
        )

    def _as_global(self, local: int, process: Process) -> int | None:
        sure = self._local_is_global and not rank_hints.may_be_on_a_later_node(process)
        return local if sure else None

    def _inherited(self, process: Process) -> Environment:
        return process.parent.environment if process.parent else self._outside

    def _shares_with_group(self, process: Process, name: str) -> bool:
        """A variable that a parent set once, for all that it spawns, tells none of them apart."""
        group = self._order.group_of(process)
        values = [worker.environment.get(name) for worker in group.workers] if group else []
        return values.count(process.environment.get(name, "")) > 1

    def _is_relaunch(self, child: Process) -> bool:
        """Lightning's way: the script starts itself for local ranks 1 and up, and goes on as 0."""
        parent, environment = child.parent, child.environment
        return (
            parent is not None
            and "NODE_RANK" in environment
            and rank_hints.program(child) == rank_hints.program(parent)
            and rank_hints.assigned_rank(environment, parent.environment) is None
            and rank_hints.assigned_local_rank(environment, parent.environment) == 1
        )

    def _take_torch_label(self, pid: int, rank: int, now: float) -> None:
        """Prefer torch's label to ours, unless the process may be relaying another's lines."""
        if self._labels.get(pid) == Label(b"[rank%d]: " % rank, is_rank=True):
            return
        process = self._tree.find(pid, now)
        if not process or not process.parent or process in self._launchers:
            return
        self._classify(process.parent, now)
        if is_spawned(process) or self._number(process) is not None:
            if self._assigned(process) is None and self._local(process) not in (None, rank):
                self._local_is_global = False
            self._stated[process] = rank
            self._labels.clear()
