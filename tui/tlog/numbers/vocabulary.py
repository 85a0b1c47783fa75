"""What the name of a number means, as the packs' `metrics` phrases say."""

from __future__ import annotations

import re
from enum import Enum
from functools import cached_property, lru_cache
from typing import NamedTuple

from tlog.matching.regex import Regex, compile_set, encode
from tlog.matching.scanner import Scanner, compile_patterns
from tlog.matching.translate import scan_pattern
from tlog.rules import RuleSet

_WORD_GAP = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
# A line with none of these is not looked at.
_KEY_WORDS = (
    r"(?i)(?:loss|step|iter|epoch|batch|update|norm|mem|rss|throughput|_time|per.s|nll|mse|xent)"
    r"[^\d\n]*(?:\d|nan\b|inf)",
    r"(?i)\bce\W+(?:\d|nan\b|inf)",
    r"(?i)/s(?:ec(?:ond)?)?\b|s/(?:it|step|batch)|/\d+ \[\d|\] *\[ *\d+/",
)
_TRAINING_BAR = "progress.training-bar"


class Meaning(Enum):
    """In the order shown."""

    __hash__ = object.__hash__  # Enum's own runs in Python, and these are hashed for each line

    LOSS = "loss"
    LOSS_PART = "loss-part"
    VALIDATION_LOSS = "validation-loss"
    REWARD = "reward"
    GRAD_NORM = "grad-norm"
    LOSS_SCALE = "loss-scale"
    SKIPPED = "skipped"
    OVERFLOW = "overflow"
    STEP_TIME = "step-time"
    PART_TIME = "part-time"
    THROUGHPUT = "throughput"
    MEMORY = "memory"
    BATCH_SIZE = "batch-size"
    OTHER = "other"
    STEP = "step"
    EPOCH = "epoch"
    IGNORED = "ignored"


TRAINING_LOSSES = (Meaning.LOSS, Meaning.LOSS_PART)
LOSSES = (*TRAINING_LOSSES, Meaning.VALIDATION_LOSS)


class MeaningWithPriority(NamedTuple):
    meaning: Meaning
    priority: int  # among names of one meaning, the lowest is preferred


class Vocabulary:
    def __init__(self, rules: RuleSet) -> None:
        phrases = rules.topic("metrics").rules
        self._names = [
            (pattern, Meaning(phrase.means.removeprefix("metrics.")))
            for phrase in phrases
            if phrase.means != "metrics.line"
            for pattern in phrase.match
        ]
        self._which_names = compile_set(pattern for pattern, _ in self._names)
        lines = [p for phrase in phrases if phrase.means == "metrics.line" for p in phrase.match]
        training = []
        for phrase in rules.topic("progress").rules:
            for pattern in phrase.match:
                groups = Regex(pattern).groups if phrase.means == "progress.step" else {}
                lines += [pattern] * (not groups.keys().isdisjoint(("step", "bar", "epoch")))
                training += [pattern] * ("measure" in groups or phrase.means == _TRAINING_BAR)
        self._lines = [Regex(f"(?s:.*?)(?:{pattern})") for pattern in lines]
        self._which_lines = compile_set(lines)
        trackers = [p for p in rules.topic("progress").rules if p.means == "progress.tracker"]
        self.is_tracker = compile_set(pattern for phrase in trackers for pattern in phrase.match)
        self.trains = compile_set(training)  # finds signs of training besides a loss
        # A user's own names may be all that a line has.
        own = [
            pattern.removeprefix("^").removesuffix("$")
            for phrase in phrases
            if not phrase.id.startswith("metrics.")
            for pattern in phrase.match
        ]
        self._key_words = [*_KEY_WORDS, *lines, *own]
        self.key_words = compile_set(self._key_words)
        self.sense = lru_cache(maxsize=4096)(self._sense)

    @cached_property
    def key_word_scanner(self) -> Scanner:
        """The same words, for many lines at once."""
        return compile_patterns([scan_pattern(pattern) for pattern in self._key_words])

    def named_by_packs(self, line: bytes) -> dict[str, tuple[int, int]]:
        """Where the values of an odd format lie. The first pattern to name one wins."""
        spans: dict[str, tuple[int, int]] = {}
        for hit in sorted(self._which_lines(line) or ()):
            if found := self._lines[hit].match_spans(line):
                spans |= {name: span for name, span in found[1].items() if name not in spans}
        return {name: span for name, span in reversed(spans.items()) if name != "measure"}

    def _sense(self, name: str) -> MeaningWithPriority:
        hits = [
            hit
            for text in {name, plain_name(name)}
            for hit in self._which_names(encode(text)) or ()
        ]
        if not hits:
            return MeaningWithPriority(Meaning.OTHER, len(self._names))
        return MeaningWithPriority(self._names[min(hits)][1], min(hits))


def plain_name(name: str) -> str:
    """`train/gradNorm` is `train grad norm`."""
    return _WORD_GAP.sub(" ", name).strip().lower()


@lru_cache(maxsize=2)
def vocabulary_of(rules: RuleSet) -> Vocabulary:
    return Vocabulary(rules)
