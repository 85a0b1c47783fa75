"""Open the browser's runs, without holding up the screen."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Protocol

from tlog.app.background import check_cancelled, run_in_thread
from tlog.app.screens.base import BaseScreen
from tlog.app.screens.log import LogScreen
from tlog.errors import TlogError
from tlog.labels.rows import Place
from tlog.run import Run, Snapshot
from tlog.runs.several_jobs import warning_of_several_jobs
from tlog.runs.summary import RunSummary


class OpenRun(Protocol):
    def __call__(
        self, summary: RunSummary, follow: bool = False
    ) -> AbstractContextManager[Run]: ...


def show_run(
    screen: BaseScreen,
    open_run: OpenRun,
    summary: RunSummary,
    start_at: Place | None = None,
    follow: bool = False,
) -> None:
    """In the explorer, at the run's cause or `start_at`. Leaving that comes back to `screen`."""
    stack = ExitStack()

    def snapshots() -> Iterator[Snapshot]:
        """The explorer reads these in a worker, so a slow login doesn't freeze it."""
        opening = open_run(summary, follow=True) if follow else open_run(summary)
        yield from warning_of_several_jobs(stack.enter_context(opening).snapshots())

    def close() -> None:
        with suppress(TlogError):  # a fault in the diagnosis, which has been shown already
            stack.close()

    def come_back(error: Exception | None) -> None:
        if error:
            screen.say(str(error))
        run_in_thread(screen, close)

    screen.app.push_screen(
        LogScreen(
            snapshots(),
            sources=summary.sources,
            start_at=start_at,
            follow=follow,
            slurm_job=summary.job,
        ),
        come_back,
    )


def read_to_the_end(run: Run) -> Snapshot:
    """In a worker."""
    for snapshot in run.snapshots():
        check_cancelled()
        last = snapshot
    return last
