"""Where the waits end. Every text here is safe for a terminal, though never as markup."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from tlog.events.frames import Frame
from tlog.remarks import Confidence, Remark
from tlog.waits.who import Who, ranks_in

THIS_HOST = ("127.", "::1", "localhost")


class Reader(Enum):
    """What added a row. Of two that are equally sure, the earlier one is believed."""

    RECORDER = "flight recorder"
    STACKS = "stack"
    RAS = "NCCL RAS"
    LOG = "log"
    PACE = "pace"


class HangKind(Enum):
    NEVER_ARRIVED = "never arrived"
    MISMATCH = "mismatch"
    DEADLOCK = "deadlock"
    ALL_WAIT = "all wait alike"


@dataclass(frozen=True)
class Hang:
    kind: HangKind
    sentence: str
    confidence: Confidence
    reader: Reader
    holders: tuple[Who, ...] = ()  # they hold the others up; none if the evidence names nobody
    waiting: tuple[int, ...] = ()
    collective: str | None = None  # the one that waits for the holders themselves
    site: Frame | None = None  # where they are or issued the odd collective, or where all wait
    evidence: tuple[Remark, ...] = ()
    remedy: str = ""  # what would settle it
    hosts: tuple[str | None, ...] = ()  # of each holder

    @property
    def ranks(self) -> tuple[int, ...]:
        return ranks_in(self.holders)

    @property
    def named_hosts(self) -> tuple[str, ...]:
        """Those of the holders, without the addresses that every host has."""
        named = (host for host in self.hosts if host and not host.startswith(THIS_HOST))
        return tuple(dict.fromkeys(named))
