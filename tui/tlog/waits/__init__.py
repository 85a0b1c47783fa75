"""Who waits for whom.

The flight recorder, stacks, NCCL's reports, the log and the pace of its lines each have a reader
that adds rows to a `WaitTable`. `follow` follows the waits to the ranks at their end.
"""

from tlog.waits.follow import follow
from tlog.waits.hang import Hang, HangKind, Reader
from tlog.waits.table import Elsewhere, Wait, WaitTable
from tlog.waits.who import Process, Who

__all__ = [
    "Elsewhere",
    "Hang",
    "HangKind",
    "Process",
    "Reader",
    "Wait",
    "WaitTable",
    "Who",
    "follow",
]
