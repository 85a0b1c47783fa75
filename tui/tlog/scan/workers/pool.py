"""Start workers, hand them chunks and collect their summaries.

A worker is a new interpreter, since forking is unsafe beside threads and on macOS. It is sent open
files, not paths, so it also reads the nameless spool and files that have been deleted.
"""

from __future__ import annotations

import select
import signal
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from tlog.errors import Cancelled, TlogError
from tlog.scan.chunk_scanner import (
    ChunkTask,
    CompiledRules,
    MakeReader,
    PendingChunk,
    WriterNumbers,
)
from tlog.scan.workers.channel import receive, send
from tlog.sources.files.descriptors import FileRange

_QUEUED = 3  # chunks for each worker, which keep it busy while this process scans one itself
# The path is replaced before any import, because `-c` starts it with the working folder.
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from tlog.scan.workers.worker import serve; serve(int(sys.argv[1]))"
)


class _Worker:
    def __init__(self) -> None:
        self.numbers = WriterNumbers()
        # With their files: macOS loses a descriptor that is closed while on its way.
        self.queue: deque[tuple[PendingChunk, Sequence[FileRange]]] = deque()
        self.is_ready = False
        self.channel, theirs = socket.socketpair()
        # The worker inherits the mask, so Ctrl-C reaches only this process.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, str(theirs.fileno()), *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        finally:
            theirs.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class WorkerPool:
    """For one thread, but any may call `close`."""

    def __init__(self, compiled: CompiledRules, readers: Sequence[MakeReader]) -> None:
        self._setup = compiled.rules, compiled.marks, readers
        self._workers: dict[int, _Worker] = {}  # by the descriptor of its channel
        self._poll = select.poll()
        self._lock = threading.Lock()
        self._is_closed = False

    def __len__(self) -> int:
        return len(self._workers)

    @property
    def has_room(self) -> bool:
        return any(each.is_ready and len(each.queue) < _QUEUED for each in self._workers.values())

    def grow_to(self, count: int) -> None:
        """Where the user may have no more processes, those that there are do the work."""
        with self._lock, suppress(OSError):
            while len(self._workers) < count and not self._is_closed:
                worker = _Worker()
                self._workers[worker.channel.fileno()] = worker
                self._poll.register(worker.channel, select.POLLIN)

    def submit(self, task: ChunkTask, ranges: Sequence[FileRange]) -> PendingChunk:
        """Only if it `has_room`."""
        ready = (each for each in self._workers.values() if each.is_ready)
        worker = min(ready, key=lambda each: len(each.queue))
        message = task, [each[1:] for each in ranges]
        try:
            send(worker.channel, message, [each.file.number for each in ranges])
        except ConnectionError:
            raise self._lost(worker) from None
        worker.queue.append((chunk := PendingChunk(task, worker.numbers), ranges))
        return chunk

    def collect(self, wait: bool) -> None:
        """Take the answers that have come, or wait for one."""
        while events := self._poll.poll(None if wait else 0):
            wait = False
            for descriptor, _ in events:
                try:
                    self._take_answer(self._workers[descriptor])
                except (EOFError, ConnectionError):
                    raise self._lost(self._workers[descriptor]) from None

    def close(self) -> None:
        """Returns once the workers are gone. They hold nothing that is worth saving."""
        with self._lock:
            self._is_closed = True
        for worker in self._workers.values():
            worker.process.kill()
        for worker in self._workers.values():
            worker.process.wait()

    def __del__(self) -> None:
        """Not in `close`, during which the scan's thread may still be using the channels."""
        for worker in self._workers.values():
            worker.channel.close()

    def _take_answer(self, worker: _Worker) -> None:
        answer, _ = receive(worker.channel)
        if isinstance(answer, Exception):
            raise answer
        if worker.is_ready:
            chunk, _ = worker.queue.popleft()
            chunk.summary, chunk.is_done = answer, True
        else:  # sent only now, as it is larger than the socket's buffer
            send(worker.channel, self._setup)
            worker.is_ready = True

    def _lost(self, worker: _Worker) -> Exception:
        if self._is_closed:
            return Cancelled()
        code = worker.process.wait()
        how = f"exited with code {code}"
        if code < 0:
            names = {each.value: each.name for each in signal.Signals}
            how = f"was killed by {names.get(-code, f'signal {-code}')}"
            how += ", perhaps for lack of memory" * (-code == signal.SIGKILL)
        return TlogError(
            f"a worker process (pid {worker.process.pid}) {how}; "
            "try again, or with --jobs 1 to use no workers"
        )
