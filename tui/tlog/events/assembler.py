"""Sort the lines of one source into events, though ranks interleave line by line."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from tlog.events.assembled import AssembledEvents, check_intro
from tlog.events.crashes_and_messages import CRASH, RecordBuilder
from tlog.events.frames import has_launcher_frame, read_frame
from tlog.events.model import Event
from tlog.events.torchrun_summary import SummaryBuilder, starts_summary
from tlog.events.tracebacks import HEADER, FeedResult, TracebackBuilder, sure_exception
from tlog.labels.levels import Level
from tlog.labels.line import Line
from tlog.rules import Role, Trait

_COMPLAINT = re.compile(r"(?i)^(?:[\w./-]+: )?(?:fatal error|error|fatal): ")
_BARE_ERROR = re.compile(r"[\w.]+Error:?\s*")  # indented, it would be source code
_Key = tuple[Any, ...]  # some of a writer's fields
_NO_HEADER_IDS = (None,) * 5
_EXCUSE_LASTS = 4  # lines


@dataclass
class _OpenEvents:
    """What is open among the lines that share their labels."""

    tracebacks: dict[_Key, TracebackBuilder] = field(default_factory=dict)  # by writer
    summary: SummaryBuilder | None = None
    excuses: int = 0  # tracebacks that were announced as handled and haven't begun
    since_excuse: int = 0
    torn: TracebackBuilder | None = None  # it ended with other copies still to come


class EventAssembler:
    def __init__(self, assembled: AssembledEvents) -> None:
        self._assembled = assembled
        self._open: defaultdict[_Key, _OpenEvents] = defaultdict(_OpenEvents)
        # By the labels that reach every line of a process:
        self._records: dict[_Key, RecordBuilder] = {}
        self._previous: dict[_Key, Line] = {}
        self._growth: deque[tuple[int, int]] = deque(maxlen=1024)  # line and event offsets
        self._outer: dict[int, _Key] = {}

    def feed(self, line: Line) -> None:
        state = self._open[line.writer.labels]
        if line.writer_id not in self._outer:
            self._outer[line.writer_id] = line.writer.wrapper.labels
        outer = self._outer[line.writer_id]
        if not (
            self._continue_summary(state, line, self._previous.get(outer))
            or self._continue_record(outer, line)
            or self._continue_traceback(state, line)
        ):
            self._start(state, outer, line)
        if line.writer.launcher:
            self._assembled.note_launcher_line(line)
        for growing in (state.summary, *(each.event for each in state.tracebacks.values())):
            if growing and growing.lines and growing.lines[-1].place == line.place:
                self._growth.append((line.place.offset, growing.lines[0].place.offset))
        if line.has(Trait.HANDLED):
            state.excuses, state.since_excuse = state.excuses + 1, 0
        if line.message.strip() or line.header:
            self._previous[outer] = line

    def is_unfinished(self, began_before: int, grew_since: int) -> bool:
        recent = takewhile(lambda growth: growth[0] >= grew_since, reversed(self._growth))
        return any(began < began_before for _, began in recent)

    def flush(self, at_end: bool) -> None:
        """End the open events, because lines are about to be skipped or the source has ended."""
        for state in self._open.values():
            self._end_summary(state)
            for builder in state.tracebacks.values():
                self._end_traceback(state, builder, keep_unfinished=at_end)
        for record in self._records.values():
            self._assembled.events.append(record.finish())
        for each in (self._open, self._records, self._previous, self._growth):
            each.clear()

    def _continue_summary(self, state: _OpenEvents, line: Line, previous: Line | None) -> bool:
        if state.summary is None and starts_summary(line):
            state.summary = SummaryBuilder(self._assembled.progress)
            if previous and set(previous.message.strip()) == {"="}:
                state.summary.take(previous)
        if state.summary is None:
            return False
        if state.summary.take(line):
            if set(line.message.strip()) == {"="} and len(state.summary.lines) > 2:
                self._end_summary(state)
            return True
        if not line.header:
            self._end_summary(state)
        return False

    def _end_summary(self, state: _OpenEvents) -> None:
        if state.summary:
            if events := state.summary.finish():
                self._assembled.events += events
                self._assembled.attribute_to_launcher(events, state.summary.lines)
            state.summary = None

    def _continue_record(self, outer: _Key, line: Line) -> bool:
        record = self._records.get(outer)
        if record is None:
            return False
        if record.offer(line):
            return True
        self._assembled.events.append(self._records.pop(outer).finish())
        return False

    def _continue_traceback(self, state: _OpenEvents, line: Line) -> bool:
        if not state.tracebacks:
            return False
        header_ids = line.writer.header_ids
        if header_ids == _NO_HEADER_IDS and header_ids not in state.tracebacks:
            header_ids = next(reversed(state.tracebacks))
        if (builder := state.tracebacks.get(header_ids)) is None:
            return False
        copies = builder.copies
        offer = builder.offer(line)
        if builder.copies > copies:
            state.excuses = max(state.excuses - 1, 0)
        if offer is FeedResult.ENDED:
            self._end_traceback(state, state.tracebacks.pop(header_ids))
        return offer is FeedResult.TAKEN

    def _end_traceback(
        self, state: _OpenEvents, builder: TracebackBuilder, keep_unfinished: bool = False
    ) -> None:
        event = builder.finish()
        state.torn = builder if builder.copies else None
        if not (event.chain or (keep_unfinished and builder.announced and len(event.lines) > 1)):
            return
        self._assembled.events.append(event)
        check_intro(event)
        if has_launcher_frame(event.frames, self._assembled.rules):
            self._assembled.attribute_to_launcher([event], event.lines)
        elif builder.spawned_at is not None:
            self._assembled.attribute_to_child(event, builder.spawned_at)
        elif builder.is_clean:
            self._assembled.attribute_to_logger(event)

    def _start(self, state: _OpenEvents, outer: _Key, line: Line) -> None:
        text = line.message
        is_exception = sure_exception(text) is not None
        if HEADER in text or read_frame(line, text) or (state.torn and is_exception):
            self._start_traceback(state, line, self._previous.get(outer))
            return
        if text.strip():
            state.since_excuse += 1
            if state.since_excuse > _EXCUSE_LASTS:
                state.excuses = 0
        states_error = is_exception and (": " in text or _BARE_ERROR.fullmatch(text))
        if CRASH.search(text) or _is_notable(line) or states_error:
            record = self._records[outer] = RecordBuilder(line, self._assembled.progress)
            previous = self._previous.get(outer)
            if line.has(Trait.EXIT) and previous and not previous.matches:
                record.event.intro = previous  # MPI launchers name the rank a line above its code
        is_first_record = not self._assembled.ordinary and line.level  # its header dates the start
        is_telling = text.strip() or is_first_record
        if is_telling and (outer not in self._records or self._is_work_with_notice(line)):
            self._assembled.note_ordinary(line)

    def _is_work_with_notice(self, line: Line) -> bool:
        """A step is still a step if it also tells of a checkpoint or a NaN."""
        is_mild = bool(line.matches) and line.matches[0].rule.role in (Role.WARNING, Role.HARMLESS)
        is_work = not line.has(Trait.FINISHED) and self._assembled.progress.is_work(line)
        return is_mild and (is_work or line.has(Trait.CHECKPOINT))

    def _start_traceback(self, state: _OpenEvents, line: Line, previous: Line | None) -> None:
        torn, announced = state.torn, HEADER in line.message
        copies = torn.copies + announced if torn else 0
        builder = TracebackBuilder(line, self._assembled.progress, copies=copies)
        event = builder.event
        if torn and not announced:
            event.uncaught, event.excused = torn.event.uncaught, torn.event.excused
            event.values |= {"thread": ""} if torn.event.in_thread else {}
        elif announced and state.excuses:
            event.excused, state.excuses = True, state.excuses - 1
        if announced and previous:
            _note_line_above(event, line, previous)
        state.torn = None
        bare = state.tracebacks.get(_NO_HEADER_IDS)
        if bare and not bare.is_waiting:  # or else it would take this one's frames for its own
            self._end_traceback(state, state.tracebacks.pop(_NO_HEADER_IDS))
            state.torn = None
        if replaced := state.tracebacks.pop(line.writer.header_ids, None):
            self._end_traceback(state, replaced)
        state.tracebacks[line.writer.header_ids] = builder


def _note_line_above(event: Event, first: Line, above: Line) -> None:
    """The line above a traceback's header may say who logged it, or what it ended."""
    if not first.header and (above.header or first.continues):
        event.intro = above
    if above.has(Trait.FATAL) and above.writer.labels == first.writer.labels:
        event.uncaught = not above.has(Trait.EXIT)  # a framework's top-level handler
    if above.message.startswith("Exception in thread "):
        event.values["thread"] = above.message


def _is_notable(line: Line) -> bool:
    if line.matches:
        signature = line.matches[0].rule
        return signature.role is not Role.HARMLESS or bool(
            signature.traits - {Trait.CLUE, Trait.IDENTIFIES}
        )
    return line.level >= Level.ERROR or _COMPLAINT.match(line.body) is not None
