"""The workers of a Dask cluster that is already running, and that sees the same files."""

from __future__ import annotations

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from tlog import __version__
from tlog.errors import TlogError
from tlog.runs.workers import Workers

_NAMES = ["tlog-explorer", "tlog"]  # newer Dask looks up a distribution, and older Dask a module
_CONNECT_SECONDS = 10
_NO_WORKERS_SECONDS = 120  # they may be restarting, or in Slurm's queue
_AT_ONCE = 1000


@contextmanager
def dask_workers(address: str, warn: Callable[[str], None]) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise TlogError("--scheduler needs Dask: install tlog with its `dask` extra") from None
    # Dask tells of trouble in tracebacks, which would also be drawn over the browser.
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    warnings.filterwarnings("ignore", module="distributed")
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # which kind depends on the address's scheme
        reason = error.__cause__ or error
        raise TlogError(f"can't reach a Dask scheduler at {address!r}: {reason}") from None
    with client:
        _check_versions(client)
        if not client.nthreads():
            warn(f"waiting for workers to join {address}")
        executor = client.get_executor(pure=False)
        yield Workers(lambda: nullcontext(executor), _AT_ONCE, _liveness_check(client, address))


def _check_versions(client: Any) -> None:
    """Another version would have other rules, and so give other results."""
    versions = client.get_versions(packages=_NAMES)
    for name, about in {"scheduler": versions["scheduler"], **versions["workers"]}.items():
        theirs = next(filter(None, map(about["packages"].get, _NAMES)), None)
        if theirs != __version__:
            has = f"has tlog {theirs}" if theirs else "has no tlog"
            who = name if name == "scheduler" else f"worker at {name}"
            raise TlogError(f"the Dask {who} {has}; install tlog {__version__} there")


def _liveness_check(client: Any, address: str) -> Callable[[], None]:
    """A function that raises once the scheduler is lost, or has long had no workers."""
    seen_at = time.monotonic()

    def check() -> None:
        nonlocal seen_at
        with suppress(OSError):
            if client.status == "running" and client.nthreads():
                seen_at = time.monotonic()
                return
        if client.status != "running":
            raise TlogError(f"lost the Dask scheduler at {address}")
        if time.monotonic() - seen_at > _NO_WORKERS_SECONDS:
            raise TlogError(f"{address} has had no workers for {_NO_WORKERS_SECONDS} s")

    return check
