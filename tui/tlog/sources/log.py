"""What the rest of tlog sees of its sources: logs that only grow, dumps, and notices."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, Protocol

# A first verdict rests on this much of all logs' ends together, and at least that much of each.
END_BYTES = 2 << 20
SHORTEST_END = 4 << 10


class Log(Protocol):
    """One generation of one file, as bytes that are only ever appended to.

    Archives are unpacked and UTF-16 is turned to UTF-8 by now. After truncation or rotation the
    old log is complete, and a new one with the same name and the next generation carries on.
    """

    @property
    def name(self) -> str:
        """As the user would write it: `logs/a.log`, `gpu01:/runs/a.log`, `-`."""

    @property
    def host(self) -> str | None:
        """The ssh host that it comes from."""

    @property
    def generation(self) -> int: ...

    @property
    def skipped(self) -> int:
        """Bytes at the start of the real file that were left unread. Offset 0 comes after them."""

    @property
    def modified(self) -> float | None:
        """When the file was last written, in seconds since 1970 by its own machine's clock."""

    @property
    def is_other_half(self) -> bool:
        """It was not named, but lies beside a named file, as `job.err` does beside `job.out`."""

    @property
    def is_partial(self) -> bool:
        """Lines are known to be missing, as from one page of an export, so it may not end here."""

    @property
    def was_replaced(self) -> bool:
        """Its file was emptied or removed, not rotated, so the next log is a new launch's."""

    def read(self, offset: int, length: int) -> bytes:
        """Safe from any thread. If the bytes are gone it returns fewer, and never raises."""


def is_slurms_report(log_name: str) -> bool:
    return re.fullmatch(r"job [\d_+]+", log_name) is not None


class LogExtent(NamedTuple):
    """How much of a log could be read at one moment."""

    log: Log
    size: int
    complete: bool  # no more bytes will come


class AttachmentKind(Enum):
    FLIGHT_RECORDER = "flight recorder"  # a pickle, or JSON
    PY_SPY = "py-spy"  # JSON


@dataclass(frozen=True)
class Attachment:
    """A dump that belongs to the run. A new one replaces it when the file changes."""

    name: str
    kind: AttachmentKind
    size: int
    modified: float | None
    stored: Log

    @property
    def host(self) -> str | None:
        return self.stored.host

    def read(self) -> bytes:
        """Safe from any thread. Short if the file is gone, and cut off if it is being written."""
        return self.stored.read(0, self.size)


class Notice(NamedTuple):
    """Something that happened to a source, as a sentence: `a.log was rotated`."""

    text: str
    warning: bool = False  # lines may be missing


@dataclass(frozen=True)
class SourcesState:
    """The sources at one moment. `extents` and `notices` keep their order and only grow."""

    extents: tuple[LogExtent, ...]
    notices: tuple[Notice, ...]
    troubles: tuple[str, ...]  # what is wrong right now: `gpu01: link lost, retrying`
    caught_up: bool  # what existed when the sources were opened can all be read by now
    ended: bool  # nothing will change again
    attachments: tuple[Attachment, ...] = ()  # the newest under each name
    # Until `caught_up`: a copy of each log's last bytes, once all hosts have sent theirs.
    ends: tuple[LogExtent, ...] = ()
