"""Work that would hold up the screen, in Textual's thread workers."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from textual.message import Message
from textual.screen import Screen
from textual.worker import Worker, get_current_worker

from tlog.errors import Cancelled, TlogError, report_bug

_REST = 4  # times as long as repeated work took
_NICENESS = 5
_THREADS = 64  # some wait for as long as a log is open, and must not keep the rest waiting

survived_bugs: list[str] = []  # told again, with exit code 2, when the explorer ends

Result = TypeVar("Result")


@dataclass
class WorkerReport(Message, bubble=False):
    """The screen makes the call unless the worker is cancelled by then, and redraws."""

    worker: Worker[None]
    call: Callable[[], object]


def run_in_thread(
    screen: Screen[Any],
    work: Callable[[], Result],
    done: Callable[[Result], object] = lambda result: None,
) -> Worker[None]:
    return screen.run_worker(lambda: report(done, work()), thread=True)


class RepeatedWork:
    """Work that is done again when its subject changes: one at a time, with rests between."""

    def __init__(self, screen: Screen[Any], shortest_rest: float = 0) -> None:
        self.worker: Worker[None] | None = None
        self._screen, self._shortest_rest = screen, shortest_rest
        self._subject: object = None
        self._due = 0.0

    def run(
        self, subject: object, work: Callable[[], Result], done: Callable[[Result], object]
    ) -> None:
        """Does nothing while it is busy, so ask again when it is done."""

        def work_when_due() -> Result:
            time.sleep(max(self._due - time.monotonic(), 0))
            started, result = time.monotonic(), work()
            now = time.monotonic()
            self._due = now + max(_REST * (now - started), self._shortest_rest)
            return result

        def finish(result: Result) -> None:
            self.worker = None
            done(result)

        if not self.worker and subject != self._subject:
            self._subject, self.worker = subject, run_in_thread(self._screen, work_when_due, finish)

    def cancel(self) -> None:
        if self.worker:
            self.worker.cancel()
        self.worker, self._subject, self._due = None, None, 0.0


def report(function: Callable[..., object], *arguments: object) -> None:
    """From a worker, call a function on the screen's thread."""
    worker = get_current_worker()
    worker.node.post_message(WorkerReport(worker, lambda: function(*arguments)))


@contextmanager
def saying_errors(say: Callable[[str], None]) -> Iterator[None]:
    """Around a worker's optional work, whose failure must not take the log off the screen."""
    try:
        yield
    except Exception as error:
        check_cancelled()
        if isinstance(error, TlogError):
            report(say, str(error))
        else:
            survived_bugs.append(report_bug(error))
            report(say, survived_bugs[-1])


def is_cancelled() -> bool:
    return get_current_worker().is_cancelled


def check_cancelled() -> None:
    """Long work calls this often. Textual drops whatever a cancelled worker raises."""
    if is_cancelled():
        raise Cancelled


def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_THREADS, initializer=_give_way)


def _give_way() -> None:
    """Let keys go before this thread and those that it starts. Only Linux has a nice per thread."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(_NICENESS)
