"""From all the stacks that were found to one for each rank."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from tlog.dumps.log_context import LogContext
from tlog.dumps.model import Stack
from tlog.dumps.stacks.wait_state import python_frames, wait_state_of
from tlog.events.frames import FrameRole
from tlog.ranks.path_labels import read_paths


def with_ranks(stacks: Sequence[Stack], context: LogContext) -> list[Stack]:
    """No tool prints a rank. It comes from a label, a file's name or a pid that the log names."""
    paths = read_paths([stack.file for stack in stacks])
    ranks = [
        context.rank_of(stack.line) if stack.line else path.rank
        for stack, path in zip(stacks, paths, strict=True)
    ]
    pids: defaultdict[tuple[str, int | None], set[int | None]] = defaultdict(set)
    for stack, rank in zip(stacks, ranks, strict=True):
        if stack.pid is not None and role_of(stack) is None and stack.parent is None:
            pids[stack.file, rank].add(stack.pid)
    tied = []
    for stack, rank in zip(stacks, ranks, strict=True):
        if stack.host is not None and stack.rank is not None:  # tlog saved it
            rank = stack.rank
        elif stack.pid is not None and (rank is None or len(pids[stack.file, rank]) > 1):
            # A label on the stacks of several processes names the rank that dumped them all.
            named = context.pid_ranks.get(stack.pid, set())
            rank = min(named) if len(named) == 1 else None
        host = stack.host or (None if rank is None else context.roster.host_of(rank))
        tied.append(replace(stack, rank=rank, host=host))
    return tied


def role_of(stack: Stack) -> FrameRole | None:
    """Whether the process is a launcher or a rank's helper, and so no rank."""
    roles = (frame.role for frame in stack.main.frames)
    return next((role for role in roles if role in (FrameRole.HELPER, FrameRole.LAUNCHER)), None)


def latest_of_each(stacks: Sequence[Stack]) -> list[Stack]:
    """In order of rank, each with its helpers and whether it moved since the sample before."""
    stacks = [stack for stack in stacks if role_of(stack) is not FrameRole.LAUNCHER]
    by_pid = {(stack.file, stack.host, stack.pid): stack for stack in stacks if stack.pid}
    latest: dict[object, Stack] = {}
    workers: defaultdict[object, dict[int | None, Stack]] = defaultdict(dict)
    for stack in stacks:
        parent = stack.file, stack.host, stack.parent
        if role_of(stack) or (parent in by_pid and _works_for(stack, by_pid[parent])):
            workers[parent if stack.parent else stack.rank][stack.pid] = stack
            continue
        process = (stack.file, stack.host, stack.pid or stack.main.id)
        key = process if stack.rank is None else stack.rank
        if (earlier := latest.get(key)) and earlier.pid == stack.pid:
            stack = replace(stack, moved=_has_moved(earlier, stack))
        if earlier is None or python_frames(stack) or not python_frames(earlier):
            latest[key] = stack
    found = []
    for stack in latest.values():
        own = workers[stack.file, stack.host, stack.pid]
        if stack.rank is not None:
            own |= workers[stack.rank]
        found.append(replace(stack, workers=tuple(own.values())))
    return sorted(_with_last_rank(found), key=lambda each: (each.rank is None, each.rank or 0))


def without_strangers(stacks: Sequence[Stack], expected: Collection[int]) -> list[Stack]:
    """A loop over `pgrep python` also dumps programs that have nothing to do with the job."""
    ranks = {stack.rank for stack in stacks} - {None}
    if len(expected) > 1 and ranks.issuperset(expected):
        return [stack for stack in stacks if stack.rank is not None]
    scripts = {
        _script(stack) for stack in stacks if stack.rank is not None or wait_state_of(stack).waits
    }
    scripts.discard(None)
    return [
        stack
        for stack in stacks
        if stack.rank is not None or not scripts or _script(stack) in (None, *scripts)
    ]


def _works_for(child: Stack, parent: Stack) -> bool:
    """Not if it runs the parent's script from the start, as Lightning's other ranks do."""
    is_forked = any(
        "multiprocessing/" in frame.file
        for frame in child.main.frames
        if frame.function == "_bootstrap"
    )
    return child.rank in (None, parent.rank) and (is_forked or _script(child) != _script(parent))


def _script(stack: Stack) -> str | None:
    modules = (frame for frame in reversed(stack.main.frames) if frame.function == "<module>")
    return next((frame.file.rpartition("/")[2] for frame in modules), None)


def _has_moved(earlier: Stack, later: Stack) -> bool | None:
    """Paths are left out, because tools spell them differently."""
    before, after = (
        [(frame.function, frame.line) for frame in python_frames(stack)]
        for stack in (earlier, later)
    )
    if not before or not after:
        return None
    return before != after or later.places > 1


def _with_last_rank(stacks: list[Stack]) -> list[Stack]:
    """Lightning's rank 0 starts the others, and only they are told their rank."""
    unknown = [stack for stack in stacks if stack.rank is None]
    world_size = max((stack.world_size or 0 for stack in stacks), default=0)
    if len(unknown) != 1 or len(stacks) != world_size:
        return stacks
    rank = min(set(range(world_size)) - {stack.rank for stack in stacks})
    return [replace(stack, rank=rank) if stack in unknown else stack for stack in stacks]
