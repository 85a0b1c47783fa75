"""What torch.compile logged in the launch that a run's verdict is about."""

from __future__ import annotations

from collections.abc import Callable

from tlog.compiles.collect import read_compiles
from tlog.compiles.model import Compiles
from tlog.run import Snapshot


def compiles_in(snapshot: Snapshot, cancelled: Callable[[], bool] = lambda: False) -> Compiles:
    launches = snapshot.verdict.launches if snapshot.verdict else ()
    number = snapshot.verdict.launch_number if snapshot.verdict else 0
    starts = launches[number - 1].launch.starts if launches else ()
    # A followed log has grown since the verdict, and the new lines are the last launch's.
    ends = launches[number - 1].launch.ends if number < len(launches) else ()
    return read_compiles(snapshot.index, snapshot.rules, starts, ends, cancelled)
