"""Compares the catalogues of two runs."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.compare.against.catalogue import SECRET_MARK, Catalogue, Setting
from tlog.compare.against.noise import NoiseMask
from tlog.compare.against.setting_forms import SettingSyntax
from tlog.errors import Cancelled
from tlog.index.index import Index, IndexedLine
from tlog.labels.levels import Level
from tlog.launches import Launch
from tlog.rules import RuleSet
from tlog.secrets import HIDDEN, hide_secrets
from tlog.words import words_of

_SPELLINGS = {"true": "True", "false": "False", "null": "None", "none": "None"}
# Generated text has as many shapes as lines. Past this many, each shape is a kind of its own.
_MOST_KINDS = 20_000
_MOST_RANKED = 2000  # from the start of a run, from its end, and of its errors
_OPENING = 20
_SHORTEST_PART = 10  # of a line that holds several messages
_HAS_WORDS = re.compile(r"[^\W\d_]{2}")
_COMPLAINT = re.compile(
    r"(?i)(?:error|exception|warn(?:ing)?)\b|\b(?:fail|fall(?:ing)? ?back|nan\b)"
)


class ChangedSetting(NamedTuple):
    name: str
    old: str | None  # None where that run doesn't give it
    new: str | None
    line: IndexedLine | None  # of the new value


class Message(NamedTuple):
    line: IndexedLine  # the first of its kind
    count_of_kind: int


class _Side:
    def __init__(self, index: Index, rules: RuleSet, launch: Launch | None) -> None:
        self.index = index
        self.catalogue = Catalogue(rules, launch)
        self.kinds: list[str] = []  # for each shape, its wording

    def find_kinds(self, mask: NoiseMask, cancelled: Callable[[], bool]) -> None:
        for line in self.index.lines(self.catalogue.first_rows[len(self.kinds) : _MOST_KINDS]):
            if not len(self.kinds) % 1024 and cancelled():
                raise Cancelled
            self.kinds.append(_without_copies(mask.kind(line.message)))
        self.kinds += map(str, islice(self.catalogue.numbers, len(self.kinds), None))


class GoodRunComparison:
    """The good run's sources must stay open. For one thread at a time."""

    def __init__(
        self,
        good: Index,
        rules: RuleSet,
        good_launch: Launch | None = None,
        launch: Launch | None = None,
    ) -> None:
        """Without launches, whole logs are compared, as `new_rows` needs."""
        self.good, self._rules, self._launch = good, rules, launch
        self._good = _Side(good, rules, good_launch)
        self._run = _Side(good, rules, launch)
        self._names: set[str] = set()
        self.noise = NoiseMask()

    def update(self, index: Index, cancelled: Callable[[], bool] = bool) -> None:
        """Take in the run as it now is. Only what is new gets read. May raise Cancelled."""
        if index.epoch != self._run.index.epoch:
            self._run = _Side(index, self._rules, self._launch)
        self._run.index = index
        sides = self._good, self._run
        for side in sides:
            side.catalogue.extend(side.index, cancelled)
        names = self._good.catalogue.run_names | self._run.catalogue.run_names
        hosts = {each.host for side in sides for each in side.index.roster.streams if each.host}
        if names | hosts != self._names:
            self._names, self.noise = names | hosts, NoiseMask(names, hosts)
            self._good.kinds, self._run.kinds = [], []
        for side in sides:
            side.find_kinds(self.noise, cancelled)

    def new_rows(self, index: Index, cancelled: Callable[[], bool] = bool) -> Array:
        """For each row, whether the good run lacks its kind of line or a setting that it gives."""
        self.update(index, cancelled)
        is_new = np.zeros(len(self._run.kinds), bool)
        is_new[list(_own_shapes(self._run, self._good))] = True
        for _, new in self._changes():
            is_new[list(new.shapes) if new else []] = True
        rows = np.zeros(len(index), bool)
        rows[: index.settled] = is_new[self._run.catalogue.shape_of_row.values[: index.settled]]
        return rows

    def settings(self) -> list[ChangedSetting]:
        """Those with a new value, then those that only this run gives, then the good run's."""
        changes: dict[tuple[str, str | None, str | None], ChangedSetting] = {}
        for old, new in self._changes():
            setting = new or old
            assert setting
            before, after = (", ".join(each.values) if each else None for each in (old, new))
            line = self._run.index.line(new.row) if new else None
            changes.setdefault(
                (_leaf(setting), before, after) if new and old else (setting.name, before, after),
                ChangedSetting(setting.name, *_shown(setting.name, before, after), line),
            )
        return sorted(changes.values(), key=lambda each: (each.new is None, each.old is None))

    def new_messages(self) -> tuple[list[Message], int]:
        """Warnings and errors first, and how many kinds there are in all, which may be more."""
        return _messages(self._run, self._good, self.noise)

    def gone_messages(self) -> tuple[list[Message], int]:
        return _messages(self._good, self._run, self.noise)

    def _changes(self) -> Iterator[tuple[Setting | None, Setting | None]]:
        olds, news = self._good.catalogue.settings, self._run.catalogue.settings
        # Ranks that print at once can tear a block apart, and so nest a name wrongly.
        in_both = _leaves_and_values(olds.values()) & _leaves_and_values(news.values())
        for key in {**news, **olds}:
            old, new = olds.get(key), news.get(key)
            given = [each for each in (old, new) if each]
            if any(each.varies or not each.values for each in given):
                continue
            if old and new:
                before, after = self._meaning(old), self._meaning(new)
                is_unreached = (before < after and _comes_later(new, self._run, self._good)) or (
                    after < before and _comes_later(old, self._good, self._run)
                )
                if before != after and not is_unreached:
                    yield old, new
            elif given[0].form is SettingSyntax.LISTED and not _leaves_and_values(given) <= in_both:
                yield old, new

    def _meaning(self, setting: Setting) -> set[object]:
        return {_canonical(self.noise.value(value)) for value in setting.values}


def _shown(name: str, old: str | None, new: str | None) -> tuple[str | None, str | None]:
    """The values without their secrets. If only a secret changed, the new value says so."""
    name = name.removesuffix(".value")  # as W&B's config.yaml nests them
    old, new = (
        value and hide_secrets(f"{name}={SECRET_MARK.sub(HIDDEN, value)}").partition("=")[2]
        for value in (old, new)
    )
    return old, new.replace(HIDDEN, "<changed secret>") if new and new == old else new


def _leaf(setting: Setting) -> str:
    return words_of(setting.name.rpartition(".")[2])


def _leaves_and_values(settings: Iterable[Setting]) -> set[tuple[str, str]]:
    return {(_leaf(setting), value) for setting in settings for value in setting.values}


def _canonical(value: str) -> object:
    """`1e-4` is `0.0001`, and a set has no order."""
    if not re.fullmatch(r"\d+\.\d+0", value) or value.startswith("0."):  # torch 2.10 isn't 2.1
        with suppress(ValueError):
            return repr(float(value)) if len(value) < 16 else value
    if value.startswith("{"):
        return frozenset(part.strip() for part in value.strip("{}").split(","))
    return _SPELLINGS.get(value.lower(), value)


def _without_copies(kind: str) -> str:
    """One copy of a message that several ranks wrote on the same line."""
    again = kind.find(kind[:_SHORTEST_PART], _SHORTEST_PART)
    return kind[:again] if again > 0 and kind.startswith(kind[again:]) else kind


def _parts(kind: str, known: set[str]) -> set[str]:
    """The two known messages that are on one line, or else the kind itself."""
    for at in () if kind in known else range(_SHORTEST_PART, len(kind) - _SHORTEST_PART):
        if kind[:at] in known and (rest := _without_copies(kind[at:])) in known:
            return {kind[:at], rest}
    return {kind}


def _comes_later(setting: Setting, side: _Side, other: _Side) -> bool:
    """Whether its newest value comes at a stage that the other run never reached."""
    start = bisect_right(side.catalogue.first_rows, setting.newest_row)
    following, theirs = side.kinds[start : start + _OPENING], set(other.kinds)
    return 2 * sum(kind in theirs for kind in following) < max(len(following), 1)


def _own_shapes(side: _Side, other: _Side) -> Iterator[int]:
    """The shapes of a kind that the other run lacks, except those that only give settings."""
    ours, catalogue = set(side.kinds), side.catalogue
    theirs = {""}.union(*(_parts(kind, ours) for kind in set(other.kinds)))
    settings, their_prose = catalogue.settings, {"", *other.catalogue.prose.values()}
    for (hashed, shape), kind in zip(catalogue.numbers.items(), side.kinds, strict=True):
        if hashed in other.catalogue.numbers or _parts(kind, theirs) <= theirs:
            continue
        keys = catalogue.settings_of_shape.get(shape, ())
        is_told_as_settings = (
            catalogue.prose.get(shape, "") in their_prose
            and not all(settings[key].varies for key in keys)
            and all(
                key in other.catalogue.settings or settings[key].form is SettingSyntax.LISTED
                for key in keys
            )
        )
        if not is_told_as_settings:
            yield shape


def _messages(side: _Side, other: _Side, noise: NoiseMask) -> tuple[list[Message], int]:
    catalogue, counts, first_rows = side.catalogue, Counter[str](), dict[str, int]()
    for shape in _own_shapes(side, other):
        if shape not in catalogue.details:
            counts[side.kinds[shape]] += catalogue.counts[shape]
            first_rows.setdefault(side.kinds[shape], catalogue.first_rows[shape])
    kinds = list(first_rows)
    errors = [side.kinds[shape] for shape in sorted(catalogue.alarming)[-_MOST_RANKED:]]
    chosen = {*kinds[:_MOST_RANKED], *kinds[-_MOST_RANKED:], *errors}
    rows = {kind: row for kind, row in first_rows.items() if kind in chosen}
    ranked, openings = [], Counter[str]()
    for kind, line in zip(rows, side.index.lines(rows.values()), strict=True):
        text = noise.kind(line.message)
        if _HAS_WORDS.search(text) and "Traceback (most recent" not in line.message:
            # A long list of similar lines must not push the rest off the screen.
            openings[text[:_OPENING]] += 1
            ranked.append(
                (openings[text[:_OPENING]] > 2, not _is_complaint(line), line.row, kind, line)
            )
    shown = [Message(line, counts[kind]) for *_, kind, line in sorted(ranked)]
    return shown, len(shown) + len(kinds) - len(rows)


def _is_complaint(line: IndexedLine) -> bool:
    """Warnings rank with errors, since the first odd thing often explains the rest."""
    return line.level >= Level.WARNING or bool(_COMPLAINT.search(line.body))
