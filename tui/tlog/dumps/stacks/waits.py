"""The waits that stacks show: ranks in a collective wait for those that are elsewhere."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from itertools import takewhile

from tlog.dumps.model import Activity, Stack
from tlog.dumps.stacks.wait_state import (
    CollectiveState,
    WaitState,
    busy_site,
    python_frames,
    telling_frame,
    wait_state_of,
)
from tlog.ranksets import name_ranks
from tlog.remarks import Confidence, Remark
from tlog.waits import Elsewhere, HangKind, Reader, Wait, Who
from tlog.waits.who import count_all, name_all
from tlog.words import capitalised, verb

WaitStates = Sequence[WaitState]

_MOST_PLACES = 4
_POINT_TO_POINT = ("send", "recv")


class StackWaits:
    def __init__(self, stacks: Sequence[Stack], timed_out: bool) -> None:
        self._everyone = everyone = [wait_state_of(stack) for stack in stacks]
        self._holders = holders = _holders_among(everyone) if len(everyone) > 1 else []
        self._waiters = waiters = _without(everyone, holders)
        self._timed_out = timed_out
        self._is_stuck = timed_out or all(each.stack.moved is False for each in waiters)

    @property
    def sign_of_health(self) -> str | None:
        everyone, holders, waiters = self._everyone, self._holders, self._waiters
        if len(everyone) < 2 or self._timed_out:
            return None
        if 2 * sum(bool(each.stack.moved) for each in waiters) >= len(waiters):
            return "The ranks moved between two samples, so the job is running."
        if self._is_stuck:
            return None
        if any(each.is_computing for each in holders or everyone):
            return "Ranks are at work in the model's code, as in a healthy job."
        # One sample of a healthy job shows some ranks in backward, and others anywhere.
        is_scattered = len(holders) > len(waiters) and len(set(map(_place, holders))) > 2
        is_running = any(each.stack.main.activity is Activity.NATIVE for each in holders)
        if (is_scattered or is_running) and not _any_in_collective(waiters):
            return "Ranks are at work in different places, as in a healthy job."
        is_in_python = any(each.stack.main.activity is Activity.PYTHON for each in everyone)
        if is_in_python and not holders and not any(each.waits for each in everyone):
            return "Ranks are running Python code, and none is seen waiting for another."
        return None

    @property
    def all_wait_alike(self) -> bool:
        """Whether all have the very same frames, in which they may be waiting for each other."""
        frames = {tuple(map(str, python_frames(each.stack))) for each in self._everyone}
        is_elsewhere = any(each.posture is CollectiveState.ELSEWHERE for each in self._everyone)
        return len(self._everyone) > 1 and len(frames) == 1 and not is_elsewhere

    def rows(self, unanswered: Sequence[int], missing: Collection[int]) -> list[Wait | Elsewhere]:
        """`missing` ranks have no stack here, and `unanswered` ones were asked for theirs."""
        everyone = self._everyone
        if self._holders:
            return self._held_up()
        is_one_place = len(set(map(_place, everyone))) == 1
        if len(everyone) < 2 or not (is_one_place or any(each.waits for each in everyone)):
            return []
        calls, is_explicit = {each.call for each in everyone}, _any_in_collective(everyone)
        is_pipeline = any(word in (call or "") for call in calls for word in _POINT_TO_POINT)
        is_alike = is_one_place or calls == {"barrier"}
        odd = _minority(everyone, lambda each: each.call if len(calls) > 1 else each.place)
        may_differ = is_alike or is_pipeline or not is_explicit
        if odd and not may_differ and all(each.waits for each in everyone):
            return [_mismatch(odd, _without(everyone, odd))]
        first, kind, confidence = _typical(everyone), HangKind.ALL_WAIT, Confidence.LOW
        if unanswered:
            finding = "gave no stack in time, as when a process is stopped or holds the GIL"
            return [_wait(everyone, unanswered, finding, Confidence.MEDIUM)]
        if missing:
            finding = (
                f"{capitalised(name_all(_who(everyone)))} wait, perhaps for {name_ranks(missing)}, "
                "of which there is no stack."
            )
        elif is_alike:
            where = f"{first.doing}, from {first.place}" if first.call else first.doing
            finding = f"All {count_all(_who(everyone))} are {where}; none stands out."
            is_sure = is_explicit or (self._is_stuck and self.all_wait_alike)
            confidence = Confidence.MEDIUM if is_sure else confidence
        else:
            kind = HangKind.DEADLOCK if is_pipeline else HangKind.MISMATCH if is_explicit else kind
            finding = (
                f"The {count_all(_who(everyone))} seem to wait in different places, "
                "and their stacks don't show who began it."
            )
        return [_wait(everyone, (), finding, confidence, kind, first if is_alike else None)]

    def _held_up(self) -> list[Wait | Elsewhere]:
        holders, waiters = self._holders, self._waiters
        is_plain = all(each.posture is CollectiveState.ELSEWHERE for each in holders)
        is_few = len(holders) < len(waiters)
        confidence = Confidence.MEDIUM if is_plain and is_few else Confidence.LOW
        if any(each.waits for each in waiters):
            is_busy = any(each.stack.main.activity is Activity.PYTHON for each in holders)
            is_sure = self._is_stuck or (is_plain and not is_busy and is_few)
            is_sure &= not any(each.stack.moved for each in holders)  # it may only be slow
            confidence = Confidence.HIGH if is_sure and (is_plain or is_few) else Confidence.MEDIUM
        finding = f"{verb(holders, 'is', 'are')} elsewhere"
        wait = _wait(waiters, _who(holders), finding, confidence, sampled=self._everyone)
        return [wait, elsewhere_row(holders)]


def elsewhere_row(states: WaitStates) -> Elsewhere:
    """Where ranks are that wait for nobody, and what their helpers are doing."""
    evidence = list(_places(states))
    for stack in (each.stack for each in states[:_MOST_PLACES]):
        if stack.state == "D":
            cause = "which usually means a disk, a network file system or a driver"
            said = f"{capitalised(stack.name)} is in a call that can't be interrupted, {cause}."
            evidence.append(Remark(said))
        for worker in stack.workers:
            if site := busy_site(worker):
                said = f"Process {worker.pid}, a worker of {stack.name}, is in {site}."
                evidence.append(Remark(said, worker.main.lines[worker.main.frames.index(site)]))
                break
    return Elsewhere(Reader.STACKS, _who(states), _doing(states), _typical(states).site, evidence)


def _holders_among(everyone: WaitStates) -> WaitStates:
    """Those that hold the others up, if anything sets them apart."""
    elsewhere = [each for each in everyone if each.posture is CollectiveState.ELSEWHERE]
    unclear = [each for each in everyone if each.posture is CollectiveState.UNCLEAR]
    if any(each.waits for each in everyone):
        # Most ranks may be waiting for the GPU, unless collectives are seen to block their callers.
        is_blocking = any(each.is_in_blocking_collective for each in everyone)
        is_spinning = any(each.stack.main.activity is Activity.NATIVE for each in unclear)
        is_late = 2 * len(unclear) <= len(everyone) or (is_blocking and not is_spinning)
        return elsewhere or (unclear if is_late else [])
    # Most ranks on one line may be in `.item()` or `work.wait()`, which show no frame.
    if unclear and elsewhere and len(set(map(_place, unclear))) <= _MOST_PLACES:
        return elsewhere
    odd = _minority(everyone, _place)
    rest = _without(elsewhere, odd)
    is_rest_busy = any(all(f.in_library for f in python_frames(each.stack)[:1]) for each in rest)
    return [] if is_rest_busy else odd


def _mismatch(odd: WaitStates, others: WaitStates) -> Wait:
    first = _typical(odd)
    finding = (
        f"{verb(odd, 'is', 'are')} {first.doing}, from {first.place}; "
        f"the others are {_doing(others)}, from {_typical(others).place}"
    )
    everyone = [*odd, *others]
    return _wait(others, _who(odd), finding, Confidence.MEDIUM, HangKind.MISMATCH, first, everyone)


def _wait(
    waiters: WaitStates,
    awaited: Sequence[Who],
    finding: str,
    confidence: Confidence,
    kind: HangKind = HangKind.NEVER_ARRIVED,
    telling: WaitState | None = None,
    sampled: WaitStates = (),
) -> Wait:
    # With several collectives, stacks don't show which of them the awaited belong to.
    collectives = {each.collective for each in waiters}
    shown = sampled if sampled and kind is HangKind.MISMATCH else waiters
    return Wait(
        Reader.STACKS,
        _who(waiters),
        awaited,
        finding,
        confidence,
        kind,
        _doing(waiters),
        collectives.pop() if len(collectives) == 1 else None,
        telling.site if telling else None,
        (*_places(shown), *_movement(sampled or waiters)),
    )


def _places(states: WaitStates) -> Iterator[Remark]:
    by_place: dict[Hashable, list[WaitState]] = {}
    for each in states:
        by_place.setdefault(_place(each), []).append(each)
    for alike in sorted(by_place.values(), key=len, reverse=True)[:_MOST_PLACES]:
        first, main = alike[0], alike[0].stack.main
        innermost = next(iter(python_frames(first.stack)), main.frames[0])
        if first.call:
            where = f"{verb(alike, 'waits', 'wait')} in {first.call}, from {first.place}"
        else:
            where = f"{verb(alike, 'is', 'are')} in {first.place}"
            called = list(takewhile(lambda frame: frame.in_library, python_frames(first.stack)))
            where += f", inside {telling_frame(called)}" if first.site and called else ""
        line = main.lines[main.frames.index(first.site or innermost)]
        yield Remark(f"{capitalised(name_all(_who(alike)))} {where}.", line)


def _movement(states: WaitStates) -> Iterator[Remark]:
    if moved := [each for each in states if each.stack.moved]:
        who = capitalised(name_all(_who(moved)))
        yield Remark(f"{who} moved between two samples: slow, or in a loop.")
    elif all(each.stack.moved is False for each in states):
        yield Remark("No rank moved between two samples.")


def _doing(states: WaitStates) -> str:
    doings = [doing for doing, _ in Counter(each.doing for each in states).most_common()]
    if len(doings) > 2:
        return f"{doings[0]} and {len(doings) - 1} other places"
    return " or ".join(doings)


def _any_in_collective(states: WaitStates) -> bool:
    return any(each.posture is CollectiveState.IN_COLLECTIVE for each in states)


def _place(each: WaitState) -> Hashable:
    return each.place, each.call


def _minority(everyone: WaitStates, key: Callable[[WaitState], Hashable]) -> list[WaitState]:
    """Those unlike the rest, if more than half are alike."""
    [(commonest, count)] = Counter(map(key, everyone)).most_common(1)
    return [each for each in everyone if key(each) != commonest and count * 2 > len(everyone)]


def _typical(states: WaitStates) -> WaitState:
    [(commonest, _)] = Counter(map(_place, states)).most_common(1)
    return next(each for each in states if _place(each) == commonest)


def _without(everyone: WaitStates, some: WaitStates) -> list[WaitState]:
    left_out = {each.stack for each in some}
    return [each for each in everyone if each.stack not in left_out]


def _who(states: WaitStates) -> list[Who]:
    return [each.stack.who for each in states]
