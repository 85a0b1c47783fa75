"""From all the stacks that were found to one for each rank."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from tlog.dumps.log_context import LogContext
from tlog.dumps.model import Stack
from tlog.dumps.stacks.wait_state import python_frames, wait_state_of
from tlog.events.frames import FrameRole
from tlog.ranks.path_labels import read_paths


def ranks_among(stacks: Sequence[Stack], context: LogContext) -> list[Stack]:
    """The latest stack of each rank, from all that the files hold."""
    ranks = latest_of_each(_with_ranks(_without_launchers(stacks, context), context))
    return _without_strangers(ranks, context.ranks)


def _without_launchers(stacks: Sequence[Stack], context: LogContext) -> list[Stack]:
    """`py-spy dump --subprocesses` gives a tree. Afterwards, only workers have a parent."""
    children: defaultdict[tuple[str, int | None], list[Stack]] = defaultdict(list)
    for stack in stacks:
        if stack.parent is not None and stack.host is None and role_of(stack) is None:
            children[stack.file, stack.parent].append(stack)
    roots = {(stack.file, stack.pid) for stack in stacks if stack.parent is None}
    launchers = {stack for stack in stacks if role_of(stack) is FrameRole.LAUNCHER}
    ranks: set[Stack] = set()
    for parent in stacks:
        own = children.get((parent.file, parent.pid), [])
        # A dump of a whole job has one root, and its ranks may all be in calls that show no wait.
        is_whole_job = roots == {(parent.file, parent.pid)} and len({s.pid for s in own}) > 1
        are_ranks = any(wait_state_of(s).waits or context.pid_ranks.get(s.pid or 0) for s in own)
        script, is_child = _program(parent)
        # Lightning's rank 0 starts the others, which run its script from the top.
        if (
            script
            and not is_child
            and (peers := [s for s in own if _program(s) == (script, False)])
        ):
            ranks.update(peers)
        elif parent in launchers or ((are_ranks or is_whole_job) and not _is_rank(parent, context)):
            launchers.add(parent)
            ranks.update(own)
    return [replace(s, parent=None) if s in ranks else s for s in stacks if s not in launchers]


def _is_rank(stack: Stack, context: LogContext) -> bool:
    return wait_state_of(stack).waits or bool(context.pid_ranks.get(stack.pid or 0))


def _with_ranks(stacks: Sequence[Stack], context: LogContext) -> list[Stack]:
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
    by_pid = {(stack.file, stack.host, stack.pid) for stack in stacks}
    latest: dict[object, Stack] = {}
    workers: defaultdict[object, dict[int | None, Stack]] = defaultdict(dict)
    for stack in stacks:
        parent = stack.file, stack.host, stack.parent
        if role_of(stack) or (stack.parent and parent in by_pid):
            workers[parent if stack.parent else stack.rank][stack.pid] = stack
            continue
        process = (stack.file, stack.host, stack.pid or stack.main.id)
        key = process if stack.rank is None else stack.rank
        if (earlier := latest.get(key)) and earlier.pid == stack.pid:
            stack = replace(stack, moved=_has_moved(earlier, stack))
        if earlier is None or python_frames(stack) or stack.timed_out or not python_frames(earlier):
            latest[key] = stack
    found, uses = [], Counter(stack.pid for stack in latest.values())
    for stack in latest.values():
        own = workers[stack.file, stack.host, stack.pid]
        if stack.rank is not None:
            own |= workers[stack.rank]
        place = stack.file + (f":{stack.line.number}" if stack.line and stack.line.number else "")
        where = "" if stack.pid and uses[stack.pid] == 1 else stack.host or place
        found.append(replace(stack, workers=tuple(own.values()), where=where))
    return sorted(_with_last_rank(found), key=lambda each: (each.rank is None, each.rank or 0))


def _without_strangers(stacks: Sequence[Stack], expected: Collection[int]) -> list[Stack]:
    """A loop over `pgrep python` also dumps programs that have nothing to do with the job."""
    ranks = {stack.rank for stack in stacks} - {None}
    if len(expected) > 1 and ranks.issuperset(expected):
        return [stack for stack in stacks if stack.rank is not None]
    programs = {_program(s) for s in stacks if s.rank is not None or wait_state_of(s).waits}
    if not programs:  # under NCCL, no rank need be seen to wait
        programs = {each for each, count in Counter(map(_program, stacks)).items() if count > 1}
    if not any(script for script, _ in programs):
        return list(stacks)
    return [s for s in stacks if s.rank is not None or _program(s) in {*programs, (None, False)}]


def _program(stack: Stack) -> tuple[str | None, bool]:
    """Its script, and whether multiprocessing started it."""
    frames = stack.main.frames
    modules = (frame for frame in reversed(frames) if frame.function == "<module>")
    is_child = any(f.function == "_bootstrap" and "multiprocessing/" in f.file for f in frames)
    return next((frame.file_name for frame in modules), None), is_child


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
