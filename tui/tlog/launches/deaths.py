"""A script that runs alone dies once, so training or another death of it is a new launch."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

from tlog.events.frames import has_launcher_frame
from tlog.events.model import Event
from tlog.events.tracebacks import HEADER, FeedResult, TracebackBuilder
from tlog.labels.line import Line
from tlog.launches.passages import (
    WINDOW,
    LineKind,
    Passages,
    StartUp,
    are_prompt,
    is_cause,
    is_optional,
)
from tlog.masks import wording
from tlog.rules import Trait

_ENOUGH_STEPS = 3
_RECENT_STEPS = 32
_STDOUT_BUFFER = 16 << 10
_FAILURES = (LineKind.TRACEBACK, LineKind.ERROR, LineKind.REPORT)


class _Death(NamedTuple):
    error: Line
    script: str | None  # as its traceback names it
    end: int  # the offset of its last line
    is_launchers: bool = False  # so the workers are gone


def start_after_death(passages: Passages, offset: int) -> tuple[int, int] | None:
    """Where the new launch begins, and the offset of the line that shows it to be one."""
    death = _death_at(passages, offset)
    if not (death and (death.is_launchers or passages.is_alone(offset))):
        return None
    own, steps = None, []
    for line, kind in passages.lines(death.end, death.end + 8 * WINDOW):
        if line.place.offset == death.end or (not own and _is_left_over(line, kind)):
            continue
        own = own or line
        if kind is LineKind.TRAINING:
            steps.append(line)
            is_far = len(steps) >= _ENOUGH_STEPS and line.place.offset - death.end > _STDOUT_BUFFER
            if is_far or are_prompt(steps[-_RECENT_STEPS:]):
                is_new = _starts_over(passages, offset, steps[0], death)
                return (own.place.offset, steps[0].place.offset) if is_new else None
        elif kind in _FAILURES:
            again = _death_at(passages, line.place.offset)
            is_new = again is not None and _is_another_death(death, again)
            return (own.place.offset, line.place.offset) if is_new else None
    return None


def start_before_death(passages: Passages, offset: int) -> tuple[int, int] | None:
    """A program that can't even start is not the one that trained above it."""
    death = _death_at(passages, offset)
    if not (death and passages.rules.says("error.at-start", death.error.message)):
        return None
    start, has_trained = offset, False
    for (_, kind), (below, _) in pairwise(passages.lines(max(offset - 2 * WINDOW, 0), offset + 1)):
        if kind in (LineKind.TRAINING, LineKind.FINISH, LineKind.WORK):
            start, has_trained = below.place.offset, has_trained or kind is not LineKind.WORK
        elif kind in _FAILURES:
            has_trained = False  # an early stage's failure still matters
    return (start, offset) if has_trained else None


def has_died(passages: Passages, start_up: StartUp) -> bool:
    """Of a script that runs alone. Each of its helpers may repeat a harmless traceback."""
    death = start_up.stop and _death_at(passages, start_up.stop.place.offset)
    return bool(death and not is_optional(death.error.message, passages))


def _death_at(passages: Passages, offset: int) -> _Death | None:
    """A traceback that reached the top of the user's script or its launcher, or a fatal line."""
    lines = passages.lines(offset, offset + 2 * WINDOW)
    first, kind = next(lines)
    if HEADER not in first.message:
        is_fatal = kind is LineKind.ERROR and first.matches and is_cause(first)
        return _Death(first, None, first.place.offset) if is_fatal else None
    builder = TracebackBuilder(first, passages.progress)
    next((line for line, _ in lines if builder.offer(line) is FeedResult.ENDED), None)
    event = builder.finish()
    if not (event.uncaught and event.chain and builder.is_clean):
        return None
    last = max((raised.lines[0] for raised in event.chain), key=lambda line: line.place)
    error = event.chain[0].lines[0]
    if has_launcher_frame(event.frames, passages.rules):
        return _Death(error, None, last.place.offset, is_launchers=True)
    script = _script(event)
    return _Death(error, script, last.place.offset) if script and is_cause(error) else None


def _script(event: Event) -> str | None:
    """None for a worker that a script spawned."""
    frames = next(raised.frames for raised in reversed(event.chain) if not raised.nested)
    outermost = next((frame for frame in frames if "runpy" not in frame.file), None)
    is_own = outermost and outermost.function == "<module>" and not outermost.in_library
    return outermost.file.rpartition("/")[2] if outermost and is_own else None


def _is_left_over(line: Line, kind: LineKind) -> bool:
    """The rest of an error's message, a tracker's summary or the last state of a bar."""
    text = line.message
    is_message = kind is LineKind.PLAIN and (not text[:1].strip() or bool(line.matches))
    return is_message or kind is LineKind.TRACKER


def _starts_over(passages: Passages, offset: int, step: Line, death: _Death) -> bool:
    """A script may catch an error at its top level, and carry on."""
    if reached := passages.reached(passages.above(offset)):
        return passages.position(step) < reached
    return not is_optional(death.error.message, passages)


def _is_another_death(one: _Death, other: _Death) -> bool:
    """Another script may be the next stage, unless after Ctrl-C. One error may be printed twice."""
    is_copy = wording(one.error.message) == wording(other.error.message)
    is_same_script = one.script is not None and one.script == other.script
    return (is_same_script or one.error.has(Trait.OUTSIDE)) and not is_copy
