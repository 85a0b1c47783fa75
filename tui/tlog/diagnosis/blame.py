"""Which ranks are guilty, and what shows it. When the log doesn't, that is said."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from enum import IntEnum
from typing import NamedTuple

from tlog.facts.model import Fact
from tlog.remarks import Remark


class Basis(IntEnum):
    NONE = 0
    GUESSED = 1  # from silence, or from a difference that need not matter
    DEDUCED = 2  # every other rank is accounted for
    STATED = 3  # a label or a message says so
    OBSERVED = 4  # stacks or dumps show it


class Blame(NamedTuple):
    ranks: tuple[int, ...]
    basis: Basis
    evidence: tuple[Remark, ...] = ()
    action: str = ""  # what they did, if not raise the cause: "never reached ALLREDUCE 17"
    hosts: tuple[str, ...] = ()  # where the log shows a host but not its ranks
    remedy: str = ""  # what would settle it
    sentence: str = ""  # the whole headline, where there is more to say than an action


def no_blame(reason: str, proof: Fact | None = None, remedy: str = "") -> Blame:
    remark = Remark(f"The log doesn't show which rank: {reason}.", proof.line if proof else None)
    return Blame((), Basis.NONE, (remark,), remedy=remedy)


def minority(choices: Mapping[int, Hashable]) -> list[int]:
    """The ranks that differ from what more than half agree on."""
    if not choices:
        return []
    usual, count = Counter(choices.values()).most_common(1)[0]
    odd = sorted(rank for rank, choice in choices.items() if choice != usual)
    return odd if count > len(odd) else []
