"""What stacks and dumps show. Every text here is safe for a terminal, though never as markup."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from tlog.events.frames import Frame
from tlog.labels.line import Line
from tlog.remarks import Confidence, Remark


class Activity(Enum):
    UNKNOWN = "unknown"  # only py-spy tells
    IDLE = "idle"
    NATIVE = "active"  # runs without the GIL: computes, or spins while it waits for the GPU
    PYTHON = "active+gil"

    @property
    def is_running(self) -> bool:
        return self in (Activity.NATIVE, Activity.PYTHON)


class Thread(NamedTuple):
    id: int | None
    name: str
    activity: Activity
    frames: tuple[Frame, ...]  # innermost first
    lines: tuple[Line | None, ...]  # the line that shows each frame


@dataclass(frozen=True, eq=False)
class Stack:
    """One process at one moment."""

    file: str
    main: Thread
    others: tuple[Thread, ...] = ()
    line: Line | None = None
    rank: int | None = None
    host: str | None = None
    pid: int | None = None
    parent: int | None = None
    on_signal: bool = False  # faulthandler printed it because the process got a signal
    # Known only of a process that tlog attached to:
    world_size: int | None = None
    state: str = ""  # the kernel's letter: T is stopped, D is in a call that can't be interrupted
    places: int = 0  # how many the main thread was seen in, between the two samples
    # Known once the stacks have been sorted out:
    moved: bool | None = None  # since an earlier sample, if there is one
    workers: tuple[Stack, ...] = ()

    @property
    def name(self) -> str:
        if self.rank is not None:
            return f"rank {self.rank}"
        if self.pid is not None:
            return f"process {self.pid}"
        return f"the process at {self.file}" + (
            f":{self.line.number}" if self.line and self.line.number else ""
        )


@dataclass(frozen=True)
class RankGroup:
    """Ranks that stand in the same place."""

    ranks: tuple[int, ...]
    doing: str  # `in barrier`
    frames: tuple[Frame, ...]  # innermost first
    stacks: tuple[Stack, ...] = ()  # none if `frames` show where a recorded collective was issued
    holds_up: bool = False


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
    ranks: tuple[int, ...] = ()  # they hold the others up; none if the evidence names nobody
    waiting: tuple[int, ...] = ()
    collective: str | None = None  # the one that waits for `ranks` themselves
    site: Frame | None = None  # where `ranks` are or issued the odd collective, or where all wait
    evidence: tuple[Remark, ...] = ()
    stacks: tuple[Stack, ...] = field(default=(), compare=False)  # of those that hold the others up


@dataclass(frozen=True)
class Dumps:
    stacks: tuple[Stack, ...] = ()  # the latest of each rank, then those of no known rank
    recorded: tuple[int, ...] = ()  # the ranks that have a flight-recorder dump
    groups: tuple[RankGroup, ...] = ()  # the odd ones first
    hang: Hang | None = None
    no_hang: str = ""  # why there is none, as a sentence
    warnings: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.groups or self.warnings)
