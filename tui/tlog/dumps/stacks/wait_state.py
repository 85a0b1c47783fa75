"""Whether a rank waits for its peers, going by its stack alone."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from tlog.dumps.frames import site_of
from tlog.dumps.model import Activity, Stack
from tlog.events.frames import Frame, FrameRole

_OF_TENSORS = ("all_reduce", "all_gather", "all_to_all", "reduce_scatter", "broadcast")


class CollectiveState(Enum):
    IN_COLLECTIVE = auto()
    BEHIND_COLLECTIVE = auto()  # in backward, or waiting for the GPU: a collective may be why
    UNCLEAR = auto()  # in native code, and `.item()` waiting for the GPU looks just like this
    ELSEWHERE = auto()


class WaitState(NamedTuple):
    stack: Stack
    posture: CollectiveState
    call: str | None  # what it waits in: `barrier`, `backward`
    collective: str | None
    site: Frame | None
    is_computing: bool  # seen running a model's code, as any healthy rank is

    @property
    def waits(self) -> bool:
        return self.posture in (CollectiveState.IN_COLLECTIVE, CollectiveState.BEHIND_COLLECTIVE)

    @property
    def is_in_blocking_collective(self) -> bool:
        """Under NCCL a collective of tensors returns at once, so this is gloo or the like."""
        inner = next(iter(python_frames(self.stack)), None)
        return bool(inner and inner.collective in _OF_TENSORS and "object" not in inner.function)

    @property
    def place(self) -> str:
        return str(self.site or next(iter(python_frames(self.stack)), self.stack.main.frames[0]))

    @property
    def doing(self) -> str:
        where = f"in {self.call or self.place}"
        if self.stack.state in ("T", "t"):
            return f"stopped by a signal or a debugger, {where}"
        if self.posture is CollectiveState.ELSEWHERE and (worker := self._awaited_worker):
            return f"{where}, waiting for a worker in {worker}"
        return f"still running, {where}" if self.stack.moved else where

    @property
    def _awaited_worker(self) -> Frame | None:
        if not any(frame.function == "_try_get_data" for frame in self.stack.main.frames):
            return None
        return next(filter(None, map(busy_site, self.stack.workers)), None)


def busy_site(worker: Stack) -> Frame | None:
    """A forked worker's stack goes on into its parent's code, which says nothing about it."""
    return site_of(takewhile(lambda frame: frame.role is not FrameRole.HELPER, worker.main.frames))


def telling_frame(called: Sequence[Frame]) -> Frame:
    """Of library frames, innermost first: the DataLoader's `__next__` says more than `select`."""
    return next((each for each in reversed(called) if each.role is FrameRole.ELSEWHERE), called[0])


def python_frames(stack: Stack) -> tuple[Frame, ...]:
    return tuple(frame for frame in stack.main.frames if not frame.is_native)


def wait_state_of(stack: Stack) -> WaitState:
    frames, activity = stack.main.frames, stack.main.activity
    native = list(takewhile(lambda frame: frame.is_native, frames))
    called = list(takewhile(lambda frame: frame.in_library, python_frames(stack)))
    # A collective that is further out has called back into Python, and isn't what blocks.
    inner = {frame.role for frame in native + called[:1]}
    roles = {frame.role for frame in called}
    names = [frame.collective for frame in called if frame.collective]
    call = collective = None
    if names or FrameRole.COLLECTIVE in inner:
        posture, collective = CollectiveState.IN_COLLECTIVE, names[-1] if names else None
        call = collective or ("backward" if FrameRole.BACKWARD in inner else "a collective")
    elif FrameRole.BACKWARD in inner:
        posture, call = CollectiveState.BEHIND_COLLECTIVE, "backward"
    elif FrameRole.DEVICE in inner:
        posture, call = CollectiveState.BEHIND_COLLECTIVE, "a wait for the GPU"
    elif FrameRole.ELSEWHERE in roles or activity in (Activity.IDLE, Activity.PYTHON):
        posture = CollectiveState.ELSEWHERE
    else:
        posture = CollectiveState.UNCLEAR
    if stack.state in ("T", "t", "D"):  # it waits for no peer, wherever it is
        posture = CollectiveState.ELSEWHERE
    # A rank in backward may just as well be waiting, unless it is seen to run.
    in_model = FrameRole.COMPUTE in inner and activity is not Activity.IDLE
    is_computing = in_model or (activity.is_running and FrameRole.BACKWARD in inner)
    is_computing &= not inner & {FrameRole.COLLECTIVE, FrameRole.DEVICE}
    return WaitState(stack, posture, call, collective, site_of(frames), is_computing)
