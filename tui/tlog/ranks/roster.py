"""The streams of a run, and which writer belongs to which."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.events.pid_to_rank import PidToRank
from tlog.labels.rows import CONTINUES, Place
from tlog.labels.writers import Writer
from tlog.ranks.nodes import RankAssignment
from tlog.ranks.resolver import RankResolver
from tlog.scan.line_counts import LineCounts, WriterLines
from tlog.sources import Log
from tlog.text import inert, natural_key


class StreamKey(NamedTuple):
    """What tells a stream from the others: its rank, or else all that is known of its writer."""

    rank: int | None = None
    is_launcher: bool = False
    scope: str = ""  # see `PathLabels`
    host: str | None = None
    task: int | None = None
    local_rank: int | None = None
    process_name: str | None = None
    pid: int | None = None
    thread: int | None = None


class StreamKind(IntEnum):
    """In the order shown."""

    RANK = 0
    UNNUMBERED = 1  # a file, host or process whose rank is unknown
    LAUNCHER = 2
    UNLABELLED = 3


@dataclass(frozen=True)
class Stream:
    key: StreamKey
    kind: StreamKind
    name: str  # `rank 2`, `launcher`, `node07`, `pid 4711`, `unlabelled`
    inferred: bool  # no label names this rank
    host: str | None
    lines: int
    lasts: tuple[Place, ...]  # its last record in each source

    @property
    def rank(self) -> int | None:
        return self.key.rank


class Roster:
    """Maps writers to streams. It is built again as evidence arrives, with no new scan."""

    def __init__(
        self,
        logs: Sequence[Log],
        line_counts: LineCounts,
        pid_ranks: Sequence[PidToRank] = (),
        ranks_per_node: int | None = None,
    ) -> None:
        self.resolver = RankResolver(logs, line_counts, pid_ranks, ranks_per_node)
        self.raw_writers = line_counts.writers
        self.writers = [self.resolver.settle(writer) for writer in line_counts.writers]
        self.assignments = [self.resolver.rank_of(writer) for writer in self.writers]
        self._keys = [
            _stream_key(writer, assignment, self.resolver.paths[writer.source].scope)
            for writer, assignment in zip(self.writers, self.assignments, strict=True)
        ]
        self._reported_hosts = {
            each.rank: each.host for each in pid_ranks if each.group_size is None and each.host
        }
        self._by_key = self._gather(line_counts.by_writer)
        self._of_writer = [self._by_key[key] for key in self._keys]
        order = sorted(self._by_key.values(), key=_display_order)
        self.streams = tuple(stream for stream in order if stream.lines)
        self.ranks = tuple(s.rank for s in self.streams if s.rank is not None)
        self.inferred_ranks = tuple(
            s.rank for s in self.streams if s.inferred and s.rank is not None
        )

    @cached_property
    def lines(self) -> int:
        return sum(stream.lines for stream in self.streams)

    def stream_of(self, writer: int) -> Stream:
        return self._of_writer[writer]

    def find(self, key: StreamKey) -> Stream | None:
        return self._by_key.get(key)

    def named(self, name: str) -> Stream | None:
        """The stream with the name that a user typed."""
        return next((stream for stream in self._by_key.values() if stream.name == name), None)

    def comparable(self) -> list[Stream]:
        """The ranks' streams. With fewer than two ranks, the unnumbered streams too."""
        widest = StreamKind.RANK if len(self.ranks) > 1 else StreamKind.UNNUMBERED
        return [stream for stream in self.streams if stream.kind <= widest]

    def host_of(self, rank: int) -> str | None:
        """A launcher's report may give the host of a rank that wrote nothing."""
        stream = self.find(StreamKey(rank))
        return stream.host if stream else self._reported_hosts.get(rank)

    def writers_in(self, keys: frozenset[StreamKey]) -> Array:
        """For each writer, whether it belongs to one of the streams."""
        return np.fromiter(map(keys.__contains__, self._keys), bool, len(self._keys))

    def extends(self, earlier: Roster) -> bool:
        """Whether every writer of the earlier roster is still in the same stream."""
        return self is earlier or self._keys[: len(earlier._keys)] == earlier._keys

    def has_false_label(self, writer: int) -> bool:
        return self.writers[writer].doubted != self.raw_writers[writer].doubted

    def explain(self, writer: int, flags: int) -> tuple[bool, str]:
        """Whether a row's rank is inferred, and what shows it."""
        assignment = self.assignments[writer]
        if assignment is None:
            return False, "nothing on or around this line proves its rank"
        if flags & CONTINUES and not assignment.inferred:
            own = self.resolver.rank_of(self.resolver.settle(self.raw_writers[writer].wrapper))
            if own is None:
                return True, "it continues a record of this rank"
            assignment = own
        return assignment.inferred, assignment.why

    def _gather(self, by_writer: Sequence[WriterLines]) -> dict[StreamKey, Stream]:
        members: dict[StreamKey, list[int]] = {}
        for number, key in enumerate(self._keys):
            members.setdefault(key, []).append(number)
        counted = zip(self.writers, by_writer, strict=True)
        sources = {each.source for each, written in counted if written.lines and not each.launcher}
        streams, files = {}, _file_names({self.resolver.paths[each].scope for each in sources})
        for key, numbers in members.items():
            assignment = self.assignments[numbers[0]]
            lasts: dict[int, int] = {}
            named_hosts, lines, labelled = set(), 0, False
            for number in numbers:
                writer, written = self.writers[number], by_writer[number]
                own = self.assignments[number]
                if written.lines:
                    lines += written.lines
                    lasts[writer.source] = max(written.last, lasts.get(writer.source, 0))
                    labelled |= own is not None and not own.inferred
                    named_hosts.add(writer.host or writer.logged_host or "")
            host = max(named_hosts, default="") or (
                assignment and self._reported_hosts.get(assignment.rank)
            )
            streams[key] = Stream(
                key,
                *_kind_and_name(key, files.get(key.scope, "")),
                inferred=assignment is not None and not labelled,
                host=host or None,
                lines=lines,
                lasts=tuple(sorted(Place(*last) for last in lasts.items())),
            )
        return streams


def _stream_key(writer: Writer, assignment: RankAssignment | None, scope: str) -> StreamKey:
    if assignment:
        return StreamKey(assignment.rank)
    if writer.launcher and writer.local_rank is None:
        return StreamKey(is_launcher=True)
    node = StreamKey(scope=scope, host=writer.host or writer.logged_host, task=writer.task)
    local_rank = writer.spawn_index if writer.local_rank is None else writer.local_rank
    if local_rank is not None:
        return node._replace(local_rank=local_rank)
    if (pid := writer.logged_pid if writer.pid is None else writer.pid) is not None:
        return node._replace(process_name=writer.name, pid=pid)
    return node._replace(thread=writer.thread)


def _kind_and_name(key: StreamKey, file: str) -> tuple[StreamKind, str]:
    if key.rank is not None:
        return StreamKind.RANK, f"rank {key.rank}"
    if key.is_launcher:
        return StreamKind.LAUNCHER, "launcher"

    def numbered(word: str, number: int | None) -> str:
        return "" if number is None else f"{word} {number}"

    parts = [file, key.host, numbered("task", key.task), numbered("local", key.local_rank)]
    parts += [key.process_name, numbered("pid", key.pid), numbered("thread", key.thread)]
    name = " ".join(filter(None, parts))
    return (StreamKind.UNNUMBERED, name) if name else (StreamKind.UNLABELLED, "unlabelled")


def _file_names(scopes: set[str]) -> dict[str, str]:
    """Just enough of each path to tell the files apart; nothing, if there is only one."""
    shared = os.path.commonprefix(list(scopes)).rfind("/") + 1  # noqa: RUF071
    return {scope: inert(scope[shared:]) for scope in scopes if len(scopes) > 1}


def _display_order(stream: Stream) -> tuple[object, ...]:
    return stream.kind, natural_key(stream.name) if stream.rank is None else stream.rank
