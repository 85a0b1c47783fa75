"""Which failures are the same bug, and which of them a host can be at fault for."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Sequence

from tlog.diagnosis.verdict import Failure, Verdict
from tlog.masks import wording
from tlog.rules import Action

# What these errors quote is a name in the code, and not a piece of data.
_ABOUT_CODE = ("AttributeError", "NameError", "ImportError", "TypeError", "UnboundLocalError")
_FEW_WORDS = 3
# Packs of causes that may need inspecting, but not on the host
_NOT_THE_HOSTS = (
    *("unknown.", "launcher.", "subprocess.", "numerics.", "hydra.", "huggingface.", "wandb."),
    *("io.bad-pickle", "io.file-exists", "collective.", "ddp."),
)


def cause_keys(failure: Failure) -> frozenset[Hashable]:
    """Failures that share a key are the same bug.

    A known signature is its own key. An unknown one's id is coarse, since `KeyError: …` covers any
    key, so such errors must also have the same words in the same file, or come from the same code.
    A sentence that a `raise` wrote needs no file, which the mixed tracebacks of several ranks may
    get wrong. Line numbers and folders are left out, since code is edited and moved between runs.
    """
    if not failure.signature.startswith("unknown."):
        return frozenset([failure.signature])
    event, line = failure.first.event, failure.first.line
    frames = next((raised.frames for raised in event.chain if line in raised.lines), event.frames)
    file = os.path.basename(frames[-1].file) if frames else None
    keys: list[Hashable] = [(failure.signature, wording(line.message), file)]
    is_raised = any(each.message.lstrip().startswith("raise ") for each in event.lines)
    if is_raised and len(line.message.split()) > _FEW_WORDS:
        keys.append((failure.signature, wording(line.message)))
    if frames and failure.signature.split(".")[1] not in _ABOUT_CODE:
        code = [
            (os.path.basename(frame.file), frame.function, each.message.strip())
            for frame in (*frames[-2:], failure.user_frame or frames[-1])
            for each in frame.lines[1:2]
        ]
        keys += [(failure.signature, *code)] if code else []
    return frozenset(keys)


def link(keys: Sequence[Iterable[Hashable]]) -> list[list[int]]:
    """The positions of the items, grouped so that items with a key in common are together."""
    leaders = list(range(len(keys)))

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = leaders[leaders[at]]
            at = leaders[at]
        return at

    first_with: dict[Hashable, int] = {}
    for at, own in enumerate(keys):
        for key in own:
            leaders[leader(at)] = leader(first_with.setdefault(key, at))
    groups: dict[int, list[int]] = {}
    for at in range(len(keys)):
        groups.setdefault(leader(at), []).append(at)
    return list(groups.values())


def hosts_at_fault(verdict: Verdict, blamed_hosts: tuple[str, ...]) -> tuple[str, ...]:
    """Empty for the job's own faults, such as a missing script, which any host would have had."""
    if not (verdict.failed and verdict.next and verdict.failures):
        return ()
    signature, action = verdict.failures[0].signature, verdict.next.action
    is_open = action in (Action.INSPECT, Action.RETRY) and not signature.startswith(_NOT_THE_HOSTS)
    return verdict.next.exclude_hosts or (blamed_hosts if is_open else ())
