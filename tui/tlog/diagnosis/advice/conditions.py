"""Test the conditions of a pack's advice against a run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from tlog.diagnosis.history import History
from tlog.diagnosis.verdict import Verdict
from tlog.events.progress import Progress
from tlog.labels.line import Line
from tlog.masks import wording
from tlog.matching.regex import Regex, encode
from tlog.rules import Advice, Condition, RunState

_MOST_EVENTS = 200  # thousands of ranks say the same
_FEWEST_REPEATS = 5
_regex = cache(Regex)


class Subject(NamedTuple):
    """The failure, hang or message that advice may be about."""

    names: frozenset[str]  # what `for` may call it
    copies: Sequence[Line] = ()  # the line that states each
    lines: Sequence[Line] = ()  # all of the first copy's
    values: Mapping[str, str] = {}


class RunEvidence:
    def __init__(self, verdict: Verdict, history: History) -> None:
        self._verdict = verdict
        self._history = history

    def values_for(self, advice: Advice, subject: Subject) -> dict[str, str] | None:
        """What its placeholders may use, or None if it doesn't apply."""
        if subject.names.isdisjoint(advice.subjects):
            return None
        values = dict(subject.values)
        for condition in advice.when:
            if (found := self._test(condition, subject)) is None:
                return None
            values |= found
        is_ruled_out = any(self._test(each, subject) is not None for each in advice.unless)
        return None if is_ruled_out else values

    @cached_property
    def seen(self) -> dict[str, list[Line]]:
        """The lines that each signature matched, also where another signature outranked it."""
        events = (line for fact in self._history.facts for line in fact.event.lines)
        seen = defaultdict(list)
        for line in dict.fromkeys((*events, *self._history.timeline.lines(None, None))):
            for match in line.matches:
                seen[match.rule.id].append(line)
        return {id: sorted(lines, key=lambda line: line.place) for id, lines in seen.items()}

    def _test(self, condition: Condition, subject: Subject) -> dict[str, str] | None:
        """The groups that it captured, or None if it doesn't hold."""
        match condition.key:
            case "seen":
                return {} if condition.value in self.seen else None
            case "state":
                return {} if self._is_in(RunState(condition.value), subject) else None
            case "value":
                text = _joined(f"{name}={value}" for name, value in subject.values.items())
            case "text":
                text = encode("\n".join(line.message for line in subject.lines))
            case "frame":
                text = self._frames
            case _:
                text = self._log
        found = _regex(f"(?m){condition.value}").search(text)
        return found.values if found else None

    def _is_in(self, state: RunState, subject: Subject) -> bool:
        verdict = self._verdict
        match state:
            case RunState.TRAINED:
                return bool(verdict.details.position or verdict.details.loss)
            case RunState.DISTRIBUTED:
                return verdict.details.world_size > 0
            case RunState.BLAMED:
                return bool(verdict.blamed or (verdict.hang and verdict.hang.ranks))
            case RunState.HUNG:
                return verdict.was_stuck or verdict.hang is not None
            case RunState.SEVERAL_COPIES:
                return len(subject.copies) > 1
            case RunState.EVERY_STEP:
                return self._comes_with_every_step(subject.copies)

    def _comes_with_every_step(self, copies: Sequence[Line]) -> bool:
        """Only parts of a log are read, so this compares distances in bytes, and not counts."""
        last = copies[-1]
        own = [line for line in copies if line.writer_id == last.writer_id]
        steps = self._history.timeline.lines(None, Progress.STEP)
        kinds = defaultdict(list)
        for line in steps:
            if line.place.source == last.place.source and line not in own:
                kinds[line.writer_id, wording(line.message)[:20]].append(line)
        usual = max(kinds.values(), key=len, default=[])
        if min(len(own), len(usual)) < _FEWEST_REPEATS:
            return False
        step = _usual_distance(usual)
        lasts_to_the_end = usual[-1].place.offset - last.place.offset <= _FEWEST_REPEATS * step
        return lasts_to_the_end and _usual_distance(own) <= 2 * step

    @cached_property
    def _frames(self) -> bytes:
        frames = [frame for f in self._history.troubles[:_MOST_EVENTS] for frame in f.event.frames]
        frames += [frame for group in self._history.dumps.groups for frame in group.frames]
        return _joined(f"{frame.file}:{frame.function}" for frame in frames)

    @cached_property
    def _log(self) -> bytes:
        facts = self._history.facts
        facts = [*facts[:_MOST_EVENTS], *facts[_MOST_EVENTS:][-_MOST_EVENTS:]]
        lines = [line for fact in facts for line in fact.event.lines]
        lines += self._history.timeline.lines(None, None)[-10 * _MOST_EVENTS :]
        return _joined(line.message for line in lines)


def _joined(texts: Iterable[str]) -> bytes:
    return encode("\n".join(dict.fromkeys(texts)))


def _usual_distance(lines: Sequence[Line]) -> float:
    gaps = sorted(after.place.offset - line.place.offset for line, after in pairwise(lines))
    return (gaps[len(gaps) // 2] + gaps[~(len(gaps) // 2)]) / 2  # `statistics` is slow to import
