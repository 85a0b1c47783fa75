"""Which ranks a message is about, where that isn't its writer."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from tlog.errors import TlogError
from tlog.events.model import Event
from tlog.events.pid_to_rank import short_host
from tlog.ranks.roster import Roster
from tlog.ranksets import MAX_RANK, parse_ranks
from tlog.rules import number_in


class MentionedRanks:
    def __init__(self, roster: Roster, events: Sequence[Event]) -> None:
        self._roster = roster
        self._events = events

    def reported(self, reporter: int, values: dict[str, str]) -> tuple[int, ...]:
        """The ranks whose end a launcher reports."""
        resolver, writer = self._roster.resolver, self._roster.writers[reporter]
        rank, local_rank, pid = (number_in(values, name) for name in ("rank", "local_rank", "pid"))
        if rank is not None and 0 <= rank <= MAX_RANK:
            return (rank,)
        if "task" in values:
            return _ranks_in(values["task"]) if self._tasks_are_ranks else ()
        assignment = None
        if pid is not None:
            host = short_host(values["host"]) if "host" in values else None
            assignment = resolver.processes.find(writer, pid, host)
        if assignment is None and local_rank is not None:
            assignment = resolver.nodes.global_rank(writer, local_rank)
        return (assignment.rank,) if assignment else ()

    def named(self, values: dict[str, str]) -> tuple[int, ...]:
        """The ranks that an error's own words say it happened on."""
        return _ranks_in(values["culprit"]) if "culprit" in values else ()

    @cached_property
    def _tasks_are_ranks(self) -> bool:
        """Whether each of srun's tasks is one rank. Without task labels, its reports show that."""
        writers = self._roster.writers
        if any(writer.task is not None for writer in writers):
            return self._roster.resolver.tasks_are_ranks
        if any(writer.has_node_launcher for writer in writers):
            return False
        reports = [m.values for e in self._events for m in e.lines[0].matches if "task" in m.values]
        tasks = {task for values in reports for task in _ranks_in(values["task"])}
        hosts = {values.get("host") for values in reports}
        shares_a_node = len(tasks) > len(hosts)
        highest = max(tasks, default=0)
        return shares_a_node or 0 < max(self._roster.ranks, default=0) == highest


def _ranks_in(text: str) -> tuple[int, ...]:
    try:
        return tuple(sorted(parse_ranks(text)))
    except TlogError:
        return ()
