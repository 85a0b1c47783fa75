"""Ranks that stand in the same place, with the odd ones first."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tlog.dumps.flight.blocked_operations import BlockedOperations
from tlog.dumps.flight.recording import Operation
from tlog.dumps.flight.waits import name_call, name_operation
from tlog.dumps.model import RankGroup, Stack
from tlog.dumps.stacks.wait_state import python_frames, wait_state_of
from tlog.events.frames import Frame
from tlog.waits import Hang, HangKind


def group_stacks(stacks: Sequence[Stack], hang: Hang | None) -> list[RankGroup]:
    """Native frames are not compared, because a spinning thread's never stay the same."""
    holders = set(hang.holders if hang else ())
    alike: dict[tuple[object, str, bool], list[Stack]] = {}
    for stack in stacks:
        places = tuple((f.function, f.line, f.file_name) for f in python_frames(stack))
        holds_up = stack.who in holders
        alike.setdefault((places, wait_state_of(stack).doing, holds_up), []).append(stack)
    return _odd_first(
        RankGroup(
            tuple(stack.rank for stack in members if stack.rank is not None),
            doing,
            members[0].main.frames,
            tuple(members),
            holds_up,
        )
        for (_, doing, holds_up), members in alike.items()
    )


def group_recordings(lineup: BlockedOperations, hang: Hang | None) -> list[RankGroup]:
    """Ranks at the same call stand together, even if each is in a process group of its own."""
    guilty = set(hang.ranks if hang else ())
    is_mismatch = hang is not None and hang.kind is HangKind.MISMATCH
    alike: dict[tuple[str, str, tuple[Frame, ...], bool], dict[int, str]] = {}
    for rank in range(lineup.world_size):
        state, last = _last_operation(lineup, rank)
        call = "" if last is None else name_call(last.call) if is_mismatch else last.call.collective
        place = state, call, last.call.frames if last else (), rank in guilty
        alike.setdefault(place, {})[rank] = (
            name_operation(last) if last and not is_mismatch else call
        )
    groups = []
    for (state, call, frames, holds_up), names in alike.items():
        name, *other_names = set(names.values())
        doing = f"{state} {call if other_names else name}".strip()
        groups.append(RankGroup(tuple(names), doing, frames, (), holds_up))
    return _odd_first(groups)


def _last_operation(lineup: BlockedOperations, rank: int) -> tuple[str, Operation | None]:
    if rank in lineup.blocked:
        return "in", lineup.blocked[rank][0]
    if rank not in lineup.recordings:
        return "no dump", None
    operations = lineup.recordings[rank].operations
    return ("past", operations[-1]) if operations else ("issued no collective", None)


def _odd_first(groups: Iterable[RankGroup]) -> list[RankGroup]:
    return sorted(groups, key=lambda each: (not each.holds_up, len(each.stacks or each.ranks)))
