"""What stacks and dumps show. Every text here is safe for a terminal, though never as markup."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from tlog.events.frames import Frame
from tlog.labels.line import Line
from tlog.waits import Hang, Process, WaitTable, Who
from tlog.waits.who import name_all

WITH_TIMING = "With TORCH_NCCL_ENABLE_TIMING=1, the flight recorder would show whose GPU is stuck."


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
    main: Thread  # without frames, if they could not be taken
    others: tuple[Thread, ...] = ()
    line: Line | None = None
    rank: int | None = None
    host: str | None = None
    pid: int | None = None
    parent: int | None = None
    on_signal: bool = False  # faulthandler printed it because the process got a signal
    timed_out: bool = False  # PyTorch's debug server asked for it in vain
    # Known only of a process that tlog attached to:
    world_size: int | None = None
    state: str = ""  # the kernel's letter: T is stopped, D is in a call that can't be interrupted
    places: int = 0  # how many the main thread was seen in, between the two samples
    # Known once the stacks have been sorted out:
    moved: bool | None = None  # since an earlier sample, if there is one
    workers: tuple[Stack, ...] = ()
    where: str = ""  # what tells it from the others, if neither a rank nor its pid does

    @property
    def who(self) -> Who:
        return Process(self.pid or 0, self.where) if self.rank is None else self.rank

    @property
    def name(self) -> str:
        return name_all([self.who])


@dataclass(frozen=True)
class RankGroup:
    """Ranks that stand in the same place."""

    ranks: tuple[int, ...]
    doing: str  # `in barrier`
    frames: tuple[Frame, ...]  # innermost first
    stacks: tuple[Stack, ...] = ()  # none if `frames` show where a recorded collective was issued
    holds_up: bool = False


@dataclass(frozen=True)
class Dumps:
    stacks: tuple[Stack, ...] = ()  # the latest of each rank, then those of no known rank
    recorded: tuple[int, ...] = ()  # the ranks that have a flight-recorder dump
    groups: tuple[RankGroup, ...] = ()  # the odd ones first
    waits: WaitTable = field(default_factory=WaitTable, compare=False)
    hang: Hang | None = None  # where those waits end
    no_hang: str = ""  # why there is none, as a sentence
    warnings: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.groups or self.hang or self.no_hang or self.warnings)
