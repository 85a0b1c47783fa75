"""Frames, with what the rule packs know about them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from tlog.events.code_origin import Origin
from tlog.events.frames import Frame, FrameRole
from tlog.rules import RuleSet
from tlog.text import inert

MOST_FRAMES = 400  # of one thread; a deeper one is in a runaway recursion
_LONGEST_NAME = 300
_ROLES = {f"stacks.{role.value}": role for role in FrameRole}


@lru_cache(maxsize=1 << 16)
def make_frame(rules: RuleSet, file: str, line: int, function: str, is_native: bool) -> Frame:
    file, function = inert(file[-_LONGEST_NAME:]), inert(function[:_LONGEST_NAME])
    if not is_native:
        function = function.rpartition(".")[2]
    matches = rules.topic("stacks").matches(f"{function} ({file})")
    known = next((match for match in matches if match.rule.means in _ROLES), None)
    role, op = (_ROLES[known.rule.means], known.values.get("op")) if known else (None, None)
    return Frame(file, line, function, is_native, role, op and plain_collective(op))


def plain_collective(name: str) -> str:
    """`_all_gather_base` and `all_gather_into_tensor` are both an all_gather to their caller."""
    bare = name.lower().replace("allreduce", "all_reduce").replace("allgather", "all_gather")
    kinds = ("barrier", "all_reduce", "all_gather", "all_to_all", "reduce_scatter", "broadcast")
    return next((kind for kind in kinds if kind in bare), name.strip("_"))


def site_of(frames: Iterable[Frame]) -> Frame | None:
    """The innermost frame of the user's own code.

    A job that is itself installed as a package has none, and the one that called PyTorch counts.
    """
    frames = list(frames)
    own = (each for each in frames if each.origin is Origin.USER)
    installed = (each for each in frames if each.origin is Origin.PACKAGE)
    return next(own, None) or next(installed, None)
