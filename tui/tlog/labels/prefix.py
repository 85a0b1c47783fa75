"""Read one line's labels and logger header. The bulk path in `templates` must agree with this."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from tlog.labels.times import Calendar
from tlog.matching.regex import Regex, compile_set
from tlog.rules import Format, Layer
from tlog.rules.folders import BUILT_IN
from tlog.stamps import BLANK_DIGITS

MAX_PREFIX = 255


class PrefixStage(IntEnum):
    """How far a prefix has got, which decides what may come next."""

    START = 1
    AFTER_LAUNCHER = 2
    AFTER_TEE = 3
    AFTER_PROCESS = 4
    AFTER_SPACE = 5
    IN_HEADER = 6
    AFTER_LAUNCHERS_NAME = 7  # as `slurmstepd: `
    DONE = 8


class PrefixField(NamedTuple):
    group: str
    start: int
    end: int
    layer: Layer


class Prefix(NamedTuple):
    fields: tuple[PrefixField, ...]
    label_end: int  # what launchers and torch put in front of the program's own text
    header_end: int
    end: int  # may lie within the message, whose start can name a rank or a time
    stage: PrefixStage
    own_format: bool  # one of the user's formats took part
    collector_end: int = 0  # of an inferred collector's text

    def find(self, group: str) -> PrefixField | None:
        for field in self.fields[::-1]:
            if field.group == group:
                return field
        return None


class InferredFormat(NamedTuple):
    pattern: str
    layer: Layer


class PrefixStep(NamedTuple):
    """One way for a prefix to go on."""

    pattern: str
    layer: Layer
    stages: frozenset[PrefixStage]  # where it may come
    leads_to: PrefixStage
    own_format: bool = False

    @property
    def priority(self) -> int:
        """Lower is tried first. A launcher's own line may start as a logger's does."""
        is_specific = "<launcher>" in self.pattern or "<inferred_rank>" in self.pattern
        return 0 if self.own_format else 1 if is_specific else 2

    @property
    def doubtful(self) -> bool:
        return self.layer in LABEL_LAYERS and "<maybe_" in self.pattern


NO_PREFIX = Prefix((), 0, 0, 0, PrefixStage.START, False)
LABEL_LAYERS = (Layer.CONTAINER, Layer.LAUNCHER, Layer.TEE, Layer.PROCESS)

_BEFORE_HEADER = frozenset(stage for stage in PrefixStage if stage < PrefixStage.IN_HEADER)
_IN_HEADER = frozenset({PrefixStage.IN_HEADER})
_PLACES = {
    Layer.CONTAINER: ({PrefixStage.START}, PrefixStage.START),
    Layer.LAUNCHER: ({PrefixStage.START}, PrefixStage.AFTER_LAUNCHER),
    Layer.TEE: (
        {PrefixStage.START, PrefixStage.AFTER_LAUNCHER, PrefixStage.AFTER_TEE},
        PrefixStage.AFTER_TEE,
    ),
    Layer.PROCESS: (_BEFORE_HEADER, PrefixStage.AFTER_PROCESS),
    Layer.HEADER: (_BEFORE_HEADER, PrefixStage.IN_HEADER),
    Layer.MESSAGE: (_BEFORE_HEADER, PrefixStage.DONE),
}
_SEPARATOR = r"\]? {0,8}[-|:,]? {0,2}"
_GRAMMAR = (
    PrefixStep(" ", Layer.PROCESS, frozenset({PrefixStage.AFTER_PROCESS}), PrefixStage.AFTER_SPACE),
    # A logger's name or a place in the source, which only its delimiters set apart from a word.
    PrefixStep(
        _SEPARATOR + r"(?:\[[\w.:/<>-]+\]|[\w.:/<>]+ +[-|] |[\w.-]+\.py(?::|\[line:)\d+\])",
        Layer.HEADER,
        _IN_HEADER,
        PrefixStage.IN_HEADER,
    ),
    # So that the template of a stamp alone doesn't pass for Slurm's lines.
    PrefixStep(" error: ", Layer.MESSAGE, _IN_HEADER, PrefixStage.DONE),
    # Slurm's notices have their stamp in the message, and so has what `--job` reports.
    PrefixStep(
        r"(?:(?:error: )?\*\*\* (?:JOB|STEP) \S+ (?:ON \S+ )?[A-Z]+ AT"
        r"|tlog: Slurm reports job \S+ as [A-Z_]+ at)"
        r" (?P<stated_time>\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)",
        Layer.MESSAGE,
        _BEFORE_HEADER | {PrefixStage.AFTER_LAUNCHERS_NAME},
        PrefixStage.DONE,
    ),
    # So has the line with which pix2pix and its many descendants begin each launch.
    PrefixStep(
        r"={16} Training Loss \((?P<stated_time>\w{3} \w{3} +\d\d? \d\d:\d\d:\d\d \d{4})",
        Layer.MESSAGE,
        _BEFORE_HEADER,
        PrefixStage.DONE,
    ),
)
# A label if text follows. Alone, it numbers an entry of torchrun's summary.
NUMBER_IN_BRACKETS = re.compile(rb"\[\d+\]:\r?$")
# These groups look at the start of a message, and leave it part of the message.
_WITHIN_MESSAGE = {"continues", "json", "maybe_rank", "inferred_rank", "stated_time"}
_WITHIN_MESSAGE |= {"launcher", "agent"}
_SPACE = re.compile(rb" ")
_DETAIL_TAIL = re.compile(rb"\]?(?: ?(?:[-|]|>>) |: ?| )?")
_PADDING = rb"(?:(?<=INFO) {2,5}|(?<=ERROR) {4}|(?<=WARNING) {2})(?=\w)"  # as of `%(levelname)-8s`
_HEADER_TAIL = re.compile(rb"\]?(?: *(?:[-|]|>>) | +: (?=\S)|: ?|%b| )?" % _PADDING)


class PrefixParser:
    def __init__(
        self,
        formats: Sequence[Format],
        collectors: Sequence[str] = (),
        rank_field: InferredFormat | None = None,
    ) -> None:
        """`collectors` and `rank_field` are inferred from the log."""
        self.formats = formats
        self.calendar = Calendar()
        self.collectors = collectors
        self._collectors = [Regex(pattern) for pattern in collectors]
        self.steps = (*(step for label in formats for step in _steps(label)), *_GRAMMAR)
        if rank_field:
            stages = _BEFORE_HEADER | _IN_HEADER
            self.steps += (PrefixStep(*rank_field, stages, _PLACES[rank_field.layer][1]),)
        self._has_own = any(step.own_format for step in self.steps)
        self._which = compile_set(f"^(?:{step.pattern})" for step in self.steps)
        self._regexes: dict[int, Regex] = {}
        self._details = [Regex(label.match) for label in formats if label.layer is Layer.DETAIL]
        # Formats treat all digits alike, and most lines differ from an earlier one in no more.
        self._parse_shape = lru_cache(maxsize=4096)(self._parse)
        self._detail_length = lru_cache(maxsize=4096)(self._match_detail)

    def parse(self, line: bytes, sure: bool = False) -> Prefix:
        """`line` has no escapes and no newline. `sure` leaves out labels that may be plain text."""
        return self._parse_shape(line[:MAX_PREFIX].translate(BLANK_DIGITS), sure)

    def _parse(self, line: bytes, sure: bool) -> Prefix:
        collector_end, fields = self._collector(line)
        at = label_end = header_end = collector_end
        stage, own_format = PrefixStage.START, False
        while stage is not PrefixStage.DONE and (taken := self._next(line[at:], stage, sure)):
            step, length, spans = taken
            fields += [
                PrefixField(group, at + start, at + end, step.layer)
                for group, (start, end) in spans.items()
            ]
            at += length
            own_format |= step.own_format
            if step.layer in LABEL_LAYERS:
                label_end = at
            if step.layer is not Layer.MESSAGE or not spans.keys() <= _WITHIN_MESSAGE:
                header_end = at
            stage = step.leads_to
        return Prefix(tuple(fields), label_end, header_end, at, stage, own_format, collector_end)

    def _collector(self, line: bytes) -> tuple[int, list[PrefixField]]:
        first = self.first_step(line)[0] if self._collectors and self._has_own else None
        if first and first.own_format:
            return 0, []
        matches = filter(None, (each.match_spans(line) for each in self._collectors))
        end, spans = max(matches, key=lambda found: found[0], default=(0, {}))
        return end, [PrefixField(group, *span, Layer.CONTAINER) for group, span in spans.items()]

    def first_step(self, line: bytes) -> tuple[PrefixStep | None, int, set[str]]:
        """How the line starts, for how many bytes, and the groups that this gives."""
        taken = self._next(line, PrefixStage.START, sure=False)
        return (taken[0], taken[1], set(taken[2])) if taken else (None, 0, set())

    def message_start(self, line: bytes, prefix: Prefix) -> int:
        at = prefix.header_end
        if at == prefix.label_end:
            return at
        if line[at - 1] != 32:
            at = _after_separator(line, at)
        length = self._detail_length(line[at : at + MAX_PREFIX].translate(BLANK_DIGITS))
        if length is None:
            return at
        # After torch's `[0/1] [__guards]`, dashes and bars draw the message's own lists and trees.
        is_tagged = b" [" in line[at : at + length]
        found = (_SPACE if is_tagged else _DETAIL_TAIL).match(line, at + length)
        return found.end() if found else at + length

    def _match_detail(self, text: bytes) -> int | None:
        return next((found[0] for each in self._details if (found := each.match_spans(text))), None)

    def _next(
        self, text: bytes, stage: PrefixStage, sure: bool
    ) -> tuple[PrefixStep, int, dict[str, tuple[int, int]]] | None:
        """The user's formats first, then the shortest match.

        So no byte past a prefix can change how it was read, and it can serve as a template.
        """
        if NUMBER_IN_BRACKETS.match(text):
            return None
        best = None
        for step, index in self._candidates(text):
            if best and (step.own_format or step.priority > best[0].priority):
                break
            if stage not in step.stages or (sure and step.doubtful):
                continue
            if index not in self._regexes:
                self._regexes[index] = Regex(step.pattern)
            found = self._regexes[index].match_spans(text)
            if found and (best is None or found[0] < best[1]):
                best = step, *found
        return best

    def _candidates(self, text: bytes) -> list[tuple[PrefixStep, int]]:
        found = [(self.steps[index], index) for index in sorted(self._which(text) or ())]
        return sorted(found, key=lambda each: each[0].priority)


def _after_separator(line: bytes, at: int) -> int:
    found = _HEADER_TAIL.match(line, at)
    return found.end() if found else at


def _steps(label: Format) -> list[PrefixStep]:
    if label.layer is Layer.DETAIL:
        return []
    stages, leads_to = _PLACES[label.layer]
    own = not label.origin.file.startswith(str(BUILT_IN))
    pattern = f"(?:{label.match})"
    if label.layer is Layer.MESSAGE and "<launcher>" in pattern:
        leads_to = PrefixStage.AFTER_LAUNCHERS_NAME
    if label.layer in (Layer.CONTAINER, Layer.LAUNCHER):
        return [PrefixStep(pattern, label.layer, frozenset(stages), leads_to, own)]
    # Open MPI 5 and some tee templates leave a space after their label.
    spaced = pattern if "<continues>" in pattern else f" ?{pattern}"
    after_label = frozenset(stages) & {PrefixStage.AFTER_LAUNCHER, PrefixStage.AFTER_TEE}
    steps = [
        PrefixStep(pattern, label.layer, frozenset(stages) - after_label, leads_to, own),
        PrefixStep(spaced, label.layer, after_label, leads_to, own),
    ]
    # A label may follow a header too, where a wrapper has put a stamp in front of every line.
    if "<continues>" not in pattern and not steps[0].doubtful:
        steps.append(PrefixStep(_SEPARATOR + pattern, label.layer, _IN_HEADER, leads_to, own))
    return steps
