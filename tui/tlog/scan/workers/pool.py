"""Start as many workers as a backlog is worth, and end them.

It imports little, so that workers can start while this process still loads NumPy and the rest.
"""

from __future__ import annotations

import selectors
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from tlog.errors import Cancelled
from tlog.scan.chunks import MAX_RECORD

if TYPE_CHECKING:
    from tlog.scan.workers.process import WorkerProcess
    from tlog.sources.files.descriptors import FileRange

_MOST_PROCESSES = 64  # more would only wait for this one, and use up its open files
_CHUNKS_PER_PROCESS = 16  # about what this process scans while a worker starts
_FILES_PER_CHUNK = 16  # that many small files take as long as a whole chunk
_QUEUED = 3  # chunks for each worker, which keep it busy while this process scans one itself
_IDLE_SECONDS = 5


class WorkerPool:
    """For one scan and one thread, but any may call `close`."""

    def __init__(self, processes: int = 1) -> None:
        """`processes` includes this one."""
        self._most = min(processes, _MOST_PROCESSES) - 1
        self._workers: list[WorkerProcess] = []
        self._needed_at = 0.0
        self._lock = threading.Lock()
        self._is_closed = False

    def __len__(self) -> int:
        return len(self._workers)

    @cached_property
    def _selector(self) -> selectors.BaseSelector:
        return selectors.DefaultSelector()

    def start_for(self, backlog: Sequence[int], chunk_size: int = MAX_RECORD) -> bool:
        """`backlog` holds the unread bytes of each log. False if workers won't help with it."""
        chunks = sum(backlog) // chunk_size + sum(map(bool, backlog)) // _FILES_PER_CHUNK
        wanted = min(self._most, chunks // _CHUNKS_PER_PROCESS - 1)
        if wanted > len(self._workers):
            # On a thread, so that Ctrl-C can't come between starting a worker and noting it.
            starter = threading.Thread(target=self._start, args=[wanted])
            with suppress(RuntimeError):
                starter.start()
                starter.join()
            self._needed_at = time.monotonic()
        return bool(self._workers) and chunks > 1

    def submit(self, task: object, ranges: Sequence[FileRange]) -> WorkerProcess | None:
        """The worker that has taken the task, unless all have enough to do."""
        free = [w for w in self._workers if w.is_ready and len(w.queue) < _QUEUED]
        if worker := min(free, key=lambda each: len(each.queue), default=None):
            with self._talking_to(worker):
                worker.submit(task, ranges)
        return worker

    def collect(self, setup: object, wait: bool) -> None:
        """Take the answers that have come, or wait for one. Workers that are new get `setup`."""
        while self._workers and (events := self._selector.select(None if wait else 0)):
            wait = False
            for key, _ in events:
                with self._talking_to(key.data):
                    key.data.take_message(setup)
            self._needed_at = time.monotonic()

    def end_if_idle(self) -> None:
        """A log that is followed seldom needs them again once it has been caught up with."""
        is_idle = not any(worker.queue for worker in self._workers)
        if is_idle and time.monotonic() > self._needed_at + _IDLE_SECONDS:
            self._kill()
            while self._workers:
                self._selector.unregister(self._workers.pop().channel)

    def close(self) -> None:
        """Returns once the workers are gone. A scan that uses them is then `Cancelled`."""
        with self._lock:
            self._is_closed = True
        self._kill()

    def _start(self, wanted: int) -> None:
        """Where the user may have no more processes, those that there are do the work."""
        from tlog.scan.workers.process import WorkerProcess

        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # workers inherit the mask
        with self._lock, suppress(OSError):
            while len(self._workers) < wanted and not self._is_closed:
                worker = WorkerProcess()
                self._selector.register(worker.channel, selectors.EVENT_READ, worker)
                self._workers.append(worker)

    def _kill(self) -> None:
        processes = [worker.process for worker in self._workers]
        for process in processes:
            process.kill()
        for process in processes:
            process.wait()

    @contextmanager
    def _talking_to(self, worker: WorkerProcess) -> Iterator[None]:
        try:
            yield
        except (EOFError, ConnectionError):
            if self._is_closed:
                raise Cancelled from None
            if worker.is_ready or worker.process.wait() < 0:
                raise worker.death() from None
            self._selector.unregister(worker.channel)  # it could not start, as under a low ulimit
            self._workers.remove(worker)
