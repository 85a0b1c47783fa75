"""Stacks and flight-recorder files: where each rank stands, and who holds up whom."""

from __future__ import annotations

from collections.abc import Sequence

from tlog.dumps.model import Dumps, Hang, HangKind, RankGroup, Stack
from tlog.dumps.stack_locations import stack_spans
from tlog.ranks.roster import Roster
from tlog.scan.scan import ScanResult
from tlog.sources import Attachment

__all__ = ["Dumps", "Hang", "HangKind", "RankGroup", "Stack", "read_dumps"]

WHERE_DUMPS_ARE = (
    "After an NCCL time-out, recent PyTorch leaves a dump for each rank on that rank's host, as "
    "~/.cache/torch/comm_lib_trace_rank_N or under $TORCH_FR_DUMP_TEMP_FILE. Name those files "
    "along with the log."
)


def read_dumps(scanned: ScanResult, roster: Roster, attachments: Sequence[Attachment]) -> Dumps:
    """A run without stacks or dumps costs nothing, and no file is parsed twice."""
    spans = stack_spans(scanned)
    if not spans and not attachments:
        return Dumps()
    from tlog.dumps.reading import read_all

    return read_all(scanned, roster, spans, attachments)
