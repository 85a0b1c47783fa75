"""Read runs side by side, on local processes or a Dask cluster."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from multiprocessing import resource_tracker
from typing import Any

from tlog.runs.summary import RunSummary, RunTask, summarise, unreadable

_TICK = 0.25


@dataclass(frozen=True)
class Workers:
    start: Callable[[], AbstractContextManager[Executor]]  # called again if the executor breaks
    at_once: int  # runs to hand over, so that no worker idles and memory stays flat
    check: Callable[[], None] = lambda: None  # raises TlogError if the workers are gone


def summarise_all(
    tasks: Sequence[RunTask], workers: Workers, is_cancelled: Callable[[], bool] = bool
) -> Generator[tuple[int, RunSummary]]:
    """Each task's number and summary, as they come."""
    waiting, to_retry = deque(range(len(tasks))), deque[int]()
    while (waiting or to_retry) and not is_cancelled():
        # A process that dies takes the pool's other runs with it. Those get a second try alone.
        is_retry = bool(to_retry)
        queue, at_once = (to_retry, 1) if is_retry else (waiting, workers.at_once)
        with workers.start() as executor:
            done = _completed(executor, tasks, queue, at_once, workers.check, is_cancelled)
            for number, future in done:
                error = None if future.cancelled() else future.exception()
                if isinstance(error, BrokenExecutor) and not is_retry:
                    to_retry.append(number)
                elif error or future.cancelled():
                    workers.check()
                    task = tasks[number]
                    yield number, unreadable(task, f"{task.name}: {_why_lost(error)}")
                else:
                    yield number, future.result()


def _completed(
    executor: Executor,
    tasks: Sequence[RunTask],
    queue: deque[int],
    at_once: int,
    check: Callable[[], None],
    is_cancelled: Callable[[], bool],
) -> Iterator[tuple[int, Future[RunSummary]]]:
    """Submit the queue's tasks and give each as it ends, until all have or the executor breaks."""
    running: dict[Future[RunSummary], int] = {}
    while not is_cancelled():
        with suppress(BrokenExecutor):
            while queue and len(running) < at_once:
                running[executor.submit(summarise, tasks[queue[0]])] = queue[0]
                queue.popleft()
        if not running:
            return
        done = wait(running, _TICK, FIRST_COMPLETED).done
        if not done:
            check()
        for future in done:
            yield running.pop(future), future


def _why_lost(error: BaseException | None) -> str:
    if error is None or isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
        return "the workers that read it died, perhaps for lack of memory"
    return f"its worker failed: {type(error).__name__}: {error}"


def in_this_process() -> Workers:
    """For sources that only this process can open, such as its standard input."""
    return Workers(lambda: nullcontext(ThreadPoolExecutor(1)), at_once=1)


@contextmanager
def local_processes(count: int) -> Iterator[Workers]:
    context = multiprocessing.get_context("spawn")  # forking is unsafe once there are threads
    # The tracker needs the real stderr, which the browser hides.
    resource_tracker.ensure_running()
    others, is_in_use = set(multiprocessing.active_children()), threading.Lock()

    def kill_workers() -> None:
        """Shutting the pool down would wait for the runs being read."""
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()

    @contextmanager
    def start() -> Iterator[Executor]:
        with is_in_use, _Pool(count, context, _leave_with_parent) as pool:
            try:
                yield pool
            finally:
                kill_workers()

    try:
        yield Workers(start, at_once=3 * count)
    finally:
        # The browser's thread may still hold the pool, whose semaphores would then be left behind.
        is_in_use.acquire(timeout=4 * _TICK)
        kill_workers()


class _Pool(ProcessPoolExecutor):
    def submit(self, *arguments: Any, **options: Any) -> Future[Any]:
        """Workers start here and inherit the mask, so Ctrl-C reaches only this process."""
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return super().submit(*arguments, **options)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _leave_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
