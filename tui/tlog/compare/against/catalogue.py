"""A run's catalogue: its settings, and one line of each shape."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from tlog.columns import Array, Column
from tlog.compare.against.noise import is_noise, names_the_run
from tlog.compare.against.setting_forms import (
    ParsedSetting,
    SettingsReader,
    SettingSyntax,
    stated_anywhere,
)
from tlog.compare.ordering import counting_up
from tlog.compare.templates import ALARMING, FRAME, Masker
from tlog.index.batches import batches
from tlog.index.index import Index, IndexedLine
from tlog.labels.levels import Level
from tlog.launches import Launch
from tlog.masks import without_bars, wording
from tlog.numbers.counters import counters_in
from tlog.rules import RuleSet
from tlog.secrets import hide_secrets
from tlog.words import words_of

_STRIDE = 1 << 18
# Settings come early and seldom repeat, so only so many lines are searched for them.
_SAMPLES_OF_A_SHAPE = 24
_MOST_SAMPLES = 20_000
_LONGEST_LINE = 100_000
_MOST_VALUES = 12
_MOST_STAGES = 4  # such as training and evaluation, each with its own sizes
_DUMP = 20  # settings on one line
_FEW_WORDS = 3
_WORD = re.compile(r"(?<!\S)[A-Za-z]{2,}[:,.]?(?!\S)")
# Such a setting counts even once training has begun, when most numbers are measurements.
_SIZE = re.compile(r"\b(?:batch size|num (?:examples|samples|workers|beams)|max \w+ ?len\w*)\b")
_PYTHON_WARNING = re.compile(r":\d+: \w*Warning: ")
_TORCHRUN_SUMMARY = re.compile(
    r"  (?:time|host|rank|exitcode) {2,}: |  (?:error_file:|traceback :|<NO_OTHER_FAILURES>)"
    r"|Failures:$|Root Cause \(first|During handling of the|The above exception was"
)

SECRET_MARK = re.compile(r"<secret[\da-f]+>")

SettingKey = tuple[str, str]  # its name, and the words around it where those are needed


@dataclass
class Setting:
    name: str
    form: SettingSyntax
    row: int  # where it is first given
    newest_row: int  # where it last got another value
    values: list[str] = field(default_factory=list)  # each once
    shapes: set[int] = field(default_factory=set)

    @property
    def varies(self) -> bool:
        """Whether it has so many values that it is the run's state rather than its set-up."""
        if self.form is SettingSyntax.LISTED:
            return len(self.values) > _MOST_VALUES
        return len(self.values) > (_MOST_STAGES if _is_size(self.name) else 1)


class Catalogue:
    """Grows with its run. Shapes (see `templates`) are numbered in order of appearance."""

    def __init__(self, rules: RuleSet, launch: Launch | None) -> None:
        self._rules = rules
        self._launch = launch  # None for the whole log
        self._rows_seen = 0
        self.shape_of_row = Column(np.uint32)  # for the rows of the launch
        self.numbers: dict[int, int] = {}  # by a shape's hash
        self.first_rows: list[int] = []
        self.counts: list[int] = []
        self.settings: dict[SettingKey, Setting] = {}
        self.settings_of_shape: dict[int, set[SettingKey]] = defaultdict(set)
        self.prose: dict[int, str] = {}  # for those shapes that say more than their settings
        self.details: set[int] = set()  # shapes that only go with a message, such as its frames
        self.alarming: set[int] = set()
        self.run_names: set[str] = set()
        self._readers: dict[int, SettingsReader] = defaultdict(SettingsReader)
        self._code_may_follow: set[int] = set()  # writers
        self._samples_left = _MOST_SAMPLES
        self._is_training = False
        self._secrets: set[str] = set()  # their marks

    def extend(self, index: Index, cancelled: Callable[[], bool] = bool) -> None:
        """Take in the settled rows that are new. All the indexes must be of one epoch."""
        masker = Masker(index, cancelled)
        for start in range(self._rows_seen, index.settled, _STRIDE):
            stop = min(start + _STRIDE, index.settled)
            rows = _rows_in(self._launch, index, range(start, stop))
            masked = masker.mask(rows)
            shapes, samples = self._number(masked.shapes, rows)
            self.details.update(np.unique(shapes[masked.kinds & FRAME != 0]).tolist())
            self.alarming.update(np.unique(shapes[masked.kinds & ALARMING != 0]).tolist())
            for at, line in zip(samples, index.lines(rows[samples]), strict=True):
                self._read_settings(line, int(shapes[at]), int(masked.kinds[at]))
            self.shape_of_row.extend(shapes)
            self._rows_seen = stop

    def _number(self, hashes: Array, rows: Array) -> tuple[Array, list[int]]:
        """Each row's shape, and the places of the rows to search for settings."""
        distinct, firsts, which, counts = np.unique(
            hashes, return_index=True, return_inverse=True, return_counts=True
        )
        numbers, seen = np.zeros(len(distinct), np.uint32), np.zeros(len(distinct), np.int64)
        for at in firsts.argsort().tolist():
            number = numbers[at] = self.numbers.setdefault(int(distinct[at]), len(self.numbers))
            if number == len(self.counts):
                self.first_rows.append(int(rows[firsts[at]]))
                self.counts.append(0)
            seen[at] = self.counts[number]
            self.counts[number] += int(counts[at])
        by_shape = which.argsort(kind="stable")
        earlier = counting_up(counts) + seen.repeat(counts)  # rows of the same shape
        samples = np.sort(by_shape[earlier < _SAMPLES_OF_A_SHAPE])[: self._samples_left]
        self._samples_left -= len(samples)
        return numbers[which], samples.tolist()

    def _read_settings(self, line: IndexedLine, shape: int, kind: int) -> None:
        message = hide_secrets(without_bars(line.verbatim_message[:_LONGEST_LINE]), _mark_of)
        writer = line.writer_id
        is_code = writer in self._code_may_follow and message[:2].isspace()
        if is_code or _TORCHRUN_SUMMARY.match(message):
            self.details.add(shape)
            return
        if kind & FRAME or _PYTHON_WARNING.search(line.body):
            self._code_may_follow.add(writer)
            return
        self._code_may_follow.discard(writer)
        if kind & ALARMING:
            return
        pairs = stated_anywhere(message)
        if line.level < Level.WARNING and "NCCL INFO" not in line.body:
            found = self._readers[writer].read(message)
            if len(found) < _DUMP and self._is_a_step(message):
                self._is_training = True
            elif not self._is_training or len(found) >= _DUMP:
                versions = {pair.value for pair in pairs}
                pairs += [pair for pair in found if pair.value.strip("'\"v") not in versions]
            elif len(found) == 1 and _is_size(found[0].name):
                pairs += found
        if pairs and len(pairs) < _DUMP and (prose := _prose(message, pairs)):
            self.prose[shape] = prose
        for pair in [*pairs, *self._other_secrets(message, pairs)]:
            self._add(pair, line.row, shape, message)

    def _other_secrets(self, message: str, pairs: list[ParsedSetting]) -> Iterator[ParsedSetting]:
        """A secret in a sentence is named after the words before it, so that a change shows."""
        self._secrets.update(mark for pair in pairs for mark in SECRET_MARK.findall(pair.value))
        for mark in islice(SECRET_MARK.finditer(message), _DUMP):
            if mark[0] not in self._secrets:
                self._secrets.add(mark[0])
                before = SECRET_MARK.sub("", message[: mark.start()]).replace("=", " ")
                name = " ".join(before.split()[-_FEW_WORDS:])[-60:] or "secret"
                yield ParsedSetting(name, mark[0], SettingSyntax.STATED)

    def _add(self, pair: ParsedSetting, row: int, shape: int, message: str) -> None:
        value = _unquoted(pair.value)
        if names_the_run(pair.name) and len(self.run_names) < 200:
            self.run_names.add(value[:300])
        around = message.partition(pair.name)[0] if pair.form is SettingSyntax.MENTIONED else ""
        key = words_of(pair.name), wording(around)
        self.settings_of_shape[shape].add(key)
        setting = self.settings.setdefault(key, Setting(pair.name, pair.form, row, row))
        setting.shapes.add(shape)
        if value not in setting.values and not setting.varies and not is_noise(pair.name):
            setting.values.append(value)
            setting.newest_row = row

    def _is_a_step(self, message: str) -> bool:
        counters = counters_in(message, self._rules)
        return counters.is_training and (counters.step, counters.epoch) != (None, None)


def _rows_in(launch: Launch | None, index: Index, rows: range) -> Array:
    if launch is None:
        return np.arange(rows.start, rows.stop)
    starts, ends = np.array(launch.starts), np.array(launch.ends)
    inside = (
        each.rows[(starts[each.sources] <= each.starts) & (each.starts < ends[each.sources])]
        for each in batches(index, rows)
    )
    return np.concatenate(list(inside))


def _is_size(name: str) -> bool:
    return bool(_SIZE.search(words_of(name)))


def _mark_of(secret: str) -> str:
    """Stands for a secret while runs are compared, so that a changed one still differs."""
    return f"<secret{abs(hash(secret)):x}>"


def _prose(message: str, pairs: list[ParsedSetting]) -> str:
    """The wording of the message without its settings. Empty if few words are left."""
    parts = {
        part for pair in pairs for part in (pair.value, *pair.name.split(".")) if len(part) > 1
    }
    for part in sorted(parts, key=lambda part: (-len(part), part)):
        message = message.replace(part, "")
    return wording(message) if len(_WORD.findall(message)) > _FEW_WORDS else ""


def _unquoted(value: str) -> str:
    value = value[10:-1] if value.startswith("PosixPath(") else value
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] in "'\"" else value
