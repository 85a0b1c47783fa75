"""Start as many workers as a backlog is worth, and end them.

It imports little, so that workers can start while this process still loads NumPy and the rest.
"""

from __future__ import annotations

import select
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from tlog.errors import Cancelled
from tlog.scan.chunks import MAX_RECORD

if TYPE_CHECKING:
    from tlog.scan.workers.process import WorkerProcess
    from tlog.sources.files.descriptors import FileRange

_CHUNKS_PER_PROCESS = 16  # about what this process scans while a worker starts
_FILES_PER_CHUNK = 16  # that many small files take as long as a whole chunk
_QUEUED = 3  # chunks for each worker, which keep it busy while this process scans one itself
_IDLE_SECONDS = 5


class WorkerPool:
    """For one scan and one thread, but any may call `close`."""

    def __init__(self, processes: int = 1) -> None:
        """`processes` includes this one."""
        self._most = processes - 1
        self._workers: dict[int, WorkerProcess] = {}  # by the descriptor of its channel
        self._poll = select.poll()
        self._needed_at = 0.0
        self._lock = threading.Lock()
        self._is_closed = False

    def __len__(self) -> int:
        return len(self._workers)

    def start_for(self, backlog: Sequence[int], chunk_size: int = MAX_RECORD) -> bool:
        """`backlog` holds the unread bytes of each log. False if workers won't help with it."""
        chunks = sum(backlog) // chunk_size + sum(map(bool, backlog)) // _FILES_PER_CHUNK
        wanted = min(self._most, chunks // _CHUNKS_PER_PROCESS - 1)
        # Where the user may have no more processes, those that there are do the work.
        with self._lock, suppress(OSError):
            while len(self._workers) < wanted and not self._is_closed:
                from tlog.scan.workers.process import WorkerProcess

                worker = WorkerProcess()
                self._workers[worker.channel.fileno()] = worker
                self._poll.register(worker.channel, select.POLLIN)
                self._needed_at = time.monotonic()
        return bool(self._workers) and chunks > 1

    def submit(self, task: object, ranges: Sequence[FileRange]) -> WorkerProcess | None:
        """The worker that has taken the task, unless all have enough to do."""
        free = [w for w in self._workers.values() if w.is_ready and len(w.queue) < _QUEUED]
        if worker := min(free, key=lambda each: len(each.queue), default=None):
            with self._talking_to(worker):
                worker.submit(task, ranges)
        return worker

    def collect(self, setup: object, wait: bool) -> None:
        """Take the answers that have come, or wait for one. Workers that are new get `setup`."""
        while events := self._poll.poll(None if wait else 0):
            wait = False
            for descriptor, _ in events:
                with self._talking_to(self._workers[descriptor]):
                    self._workers[descriptor].take_message(setup)
            self._needed_at = time.monotonic()

    def end_if_idle(self) -> None:
        """A log that is followed seldom needs them again once it has been caught up with."""
        if self._workers and time.monotonic() > self._needed_at + _IDLE_SECONDS:
            self._kill()
            self._workers, self._poll = {}, select.poll()

    def close(self) -> None:
        """Returns once the workers are gone. A scan that uses them is then `Cancelled`."""
        with self._lock:
            self._is_closed = True
        self._kill()

    def _kill(self) -> None:
        processes = [worker.process for worker in self._workers.values()]
        for process in processes:
            process.kill()
        for process in processes:
            process.wait()

    @contextmanager
    def _talking_to(self, worker: WorkerProcess) -> Iterator[None]:
        try:
            yield
        except (EOFError, ConnectionError):
            raise Cancelled if self._is_closed else worker.death() from None
