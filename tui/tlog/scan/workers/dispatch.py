"""Share chunks between this process and its workers, and return their summaries in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from tlog.scan.chunk_scanner import (
    ChunkScanner,
    ChunkSummary,
    ChunkTask,
    CompiledRules,
    MakeReader,
    WriterNumbers,
)
from tlog.scan.workers.pool import WorkerPool
from tlog.sources import Log
from tlog.sources.stored_log import StoredLog

if TYPE_CHECKING:
    from tlog.scan.workers.process import WorkerProcess

_AHEAD_PER_PROCESS = 5  # chunks that may be out, or wait for their turn


class Summarised(NamedTuple):
    task: ChunkTask
    summary: ChunkSummary | None  # none if its bytes are gone
    numbers: WriterNumbers  # of the process that made it


class Dispatcher:
    def __init__(
        self, compiled: CompiledRules, readers: list[MakeReader], workers: WorkerPool
    ) -> None:
        self._scanner, self._numbers = ChunkScanner(compiled, readers), WriterNumbers()
        self._workers = workers
        self._setup = compiled.rules, compiled.marks, readers
        self._workers_numbers = WeakKeyDictionary[object, WriterNumbers]()

    def set_up_workers(self) -> None:
        """Those that have started can then compile the rules while this process is busy."""
        self._workers.collect(self._setup, wait=False)

    def scan_here(self, log: Log, task: ChunkTask) -> Summarised:
        raw = log.read(task.offset, task.length)
        return Summarised(task, self._scanner.scan(task, raw) if raw else None, self._numbers)

    def share(self, tasks: Iterator[tuple[Log, ChunkTask]]) -> Iterator[Summarised]:
        """This process scans a chunk itself whenever it would have to wait."""
        pending: deque[tuple[Log, ChunkTask, WorkerProcess] | Summarised] = deque()
        most, upcoming = _AHEAD_PER_PROCESS * (len(self._workers) + 1), next(tasks, None)
        while upcoming or pending:
            self._workers.collect(self._setup, wait=False)
            while upcoming and len(pending) < most and (worker := self._submit(*upcoming)):
                pending.append((*upcoming, worker))
                upcoming = next(tasks, None)
            first = pending[0] if pending else None
            if done := first if isinstance(first, Summarised | None) else self._answer(*first):
                pending.popleft()
                yield done
            elif upcoming and len(pending) < most:
                pending.append(self.scan_here(*upcoming))
                upcoming = next(tasks, None)
            else:
                self._workers.collect(self._setup, wait=True)

    def _submit(self, log: Log, task: ChunkTask) -> WorkerProcess | None:
        ranges = log.ranges(task.offset, task.length) if isinstance(log, StoredLog) else []
        return self._workers.submit(task, ranges)

    def _answer(self, log: Log, task: ChunkTask, worker: WorkerProcess) -> Summarised | None:
        if not worker.answers:
            return None
        if not (summary := worker.answers.popleft()):
            return self.scan_here(log, task)  # the file has shrunk, but there may be a copy by now
        return Summarised(task, summary, self._workers_numbers.setdefault(worker, WriterNumbers()))
