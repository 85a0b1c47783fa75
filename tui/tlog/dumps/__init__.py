"""Stacks, flight-recorder files and NCCL's reports: where each rank stands and waits."""

from __future__ import annotations

from collections.abc import Sequence

from tlog.dumps.model import Dumps, RankGroup, Stack
from tlog.dumps.stack_locations import spans_of
from tlog.events.marks import STACK_MARKS
from tlog.ranks.roster import Roster
from tlog.scan.scan import ScanResult
from tlog.sources import Attachment

__all__ = ["Dumps", "RankGroup", "Stack", "read_dumps"]

WHERE_DUMPS_ARE = (
    "After an NCCL time-out, PyTorch leaves a dump for each rank on that rank's host, as "
    "~/.cache/torch/*_trace_rank_N. Name those files along with the log. They are in "
    "$XDG_CACHE_HOME/torch or at $TORCH_FR_DUMP_TEMP_FILE if one is set, and up to PyTorch 2.6, "
    "which dumps only if asked to, at /tmp/nccl_trace_rank_N."
)


def read_dumps(scanned: ScanResult, roster: Roster, attachments: Sequence[Attachment]) -> Dumps:
    """A run without stacks or dumps costs nothing, and no file is parsed twice."""
    spans = spans_of(scanned, STACK_MARKS)
    if not spans and not attachments:
        return Dumps()
    from tlog.dumps.reading import read_all

    return read_all(scanned, roster, spans, attachments)
