"""Recompiles by function, with their failed guards grouped into reasons."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from tlog.compiles.messages import CompileMessage
from tlog.compiles.model import UNLABELLED, Author, Limit, Reason, Recompiled, stated_frame
from tlog.compiles.phrases import PhraseMatcher
from tlog.compiles.summary import ranks_ahead
from tlog.events.frames import Frame
from tlog.labels.rows import Place
from tlog.rules import fill_hint, fill_title, number_in

_SCOPE = re.compile(r"\b[LG]\[\\?'([^'\\]*)\\?'\]")
_MEMBER = re.compile(r"\._(?:modules|parameters|buffers)\[\\?'([^'\\]*)\\?'\]")
_NUMBER = re.compile(r"\b\d+\b")
_MOST_VALUES = 100
_LONGEST_TITLE = 200


class _Guard(NamedTuple):
    text: str
    title: str
    phrase: str = ""
    hint: str = ""
    was: str = ""
    now: str = ""


class RecompileTally:
    def __init__(self, phrases: PhraseMatcher) -> None:
        self._phrases = phrases
        self._functions: dict[Frame, Recompiled] = {}
        self._reasons: dict[Frame, dict[str, Reason]] = {}
        self._implied: dict[tuple[Frame, Author], int] = {}
        self._lasts: dict[tuple[Frame, Author], tuple[Place, str | None]] = {}
        self._limit_guards: list[tuple[Frame, CompileMessage]] = []
        self._last_limits: dict[Author, Limit] = {}
        self.raised_limit: set[Author] = set()  # those for which the last limit was an error
        self._seen: set[tuple[Author, str, bytes]] = set()
        self._read_guard = lru_cache(maxsize=1 << 14)(self._guard)

    def add_recompile(self, message: CompileMessage) -> bool:
        """False for a second copy, as from two handlers, or from a rank's file and the console."""
        if message.header and message.compile_id and message.process != UNLABELLED:
            key = message.process, message.compile_id, message.header.stamp
            if key in self._seen:
                return False
            self._seen.add(key)
        site = stated_frame(message.match.values)
        message.count_in(self._function(site).mentions)
        self._lasts[site, message.process] = message.place, message.compile_id
        self._add_guards(site, message)
        return True

    def add_limit(self, message: CompileMessage) -> None:
        parts = map(self._phrases.line, message.lines[1:])
        values = message.match.values
        site = stated_frame(next((named for part, named in parts if part == "function"), values))
        function = self._function(site)
        function.limit = function.limit or Limit(
            values.get("setting", ""),
            number_in(values, "limit"),
            fill_hint(message.match.rule, values),
            raised="raised" in values,
        )
        message.count_in(function.limit.mentions)
        self._last_limits[message.process] = self._last_limits[UNLABELLED] = function.limit
        _, slash, last = (message.compile_id or "").rpartition("/")
        implied = number_in({"count": last}, "count") if slash else function.limit.value
        self._implied[site, message.process] = implied or 0
        self._limit_guards.append((site, message))

    def add_traced(self, records: Iterable[CompileMessage]) -> None:
        """A TORCH_TRACE gives functions by number, and repeats what the console may have shown."""
        on_console = {"recompile": set(self._lasts), "limit": set(self._implied)}
        functions: dict[tuple[int, str], dict[str, str]] = {}
        for record in records:
            key = record.writer, record.match.values["frame"]
            if record.kind not in on_console:
                functions[key] = record.match.values
                continue
            values = functions.get(key, {}) | record.match.values
            record.match = replace(record.match, values=values)
            if (stated_frame(values), record.process) not in on_console[record.kind]:
                (self.add_limit if record.kind == "limit" else self.add_recompile)(record)

    def finish(self, ranks: Sequence[int]) -> list[Recompiled]:
        """`ranks` are those that would have logged a recompile."""
        for process in self.raised_limit.intersection(self._last_limits):
            self._last_limits[process].raised = True
        for site, message in self._limit_guards:
            if message.process not in self._functions[site].mentions.counts:
                self._add_guards(site, message)
        for site, function in self._functions.items():
            function.counts = Counter(function.mentions.counts)
            function.ahead, function.usual = ranks_ahead(function.counts, ranks)
            for rank in function.ahead:
                function.ahead_mentions.add(rank, *self._lasts[site, rank])
            for process in function.limit.mentions.counts if function.limit else ():
                function.counts[process] = function.counts[process] or self._implied[site, process]
            reasons = self._reasons[site].values()
            function.reasons = sorted(reasons, key=lambda each: -each.mentions.counts.total())
        return sorted(self._functions.values(), key=lambda each: -each.counts.total())

    def _function(self, site: Frame) -> Recompiled:
        if site not in self._functions:
            self._functions[site], self._reasons[site] = Recompiled(site), {}
        return self._functions[site]

    def _add_guards(self, site: Frame, message: CompileMessage) -> None:
        """A recompile lists one failed guard for each earlier version, the newest first."""
        guards = [self._read_guard(text) for text in self._guard_texts(message)]
        reasons = self._reasons[site]
        # An unknown guard's numbers are most likely its values.
        keys = [guard.title if guard.phrase else _NUMBER.sub("", guard.title) for guard in guards]
        for key, guard in dict(zip(keys, guards, strict=True)).items():
            if key not in reasons:
                reasons[key] = Reason(guard.title, guard=guard.text)
            message.count_in(reasons[key].mentions)
        oldest_first = list(zip(keys, guards, strict=True))[::-1]
        for key, guard in oldest_first:
            reasons[key].has_new_value |= bool(guard.now)
            if guard.hint:
                reasons[key].hints.setdefault(guard.phrase, guard.hint)
        values = [(key, guard.was) for key, guard in oldest_first]
        for key, value in values + [(key, guard.now) for key, guard in oldest_first]:
            if value and len(reasons[key].values) < _MOST_VALUES:
                reasons[key].values[value] = None

    def _guard_texts(self, message: CompileMessage) -> list[str]:
        if "guard" in message.match.values:
            return [message.match.values["guard"]]
        parts = map(self._phrases.line, message.lines[1:])
        listed = [values for part, values in parts if part == "guard" and "guard" in values]
        # Where guards carry the id of their version, other lines of the list are the user's stack.
        return [each["guard"] for each in [v for v in listed if "entry" in v] or listed]

    def _guard(self, written: str) -> _Guard:
        text = _MEMBER.sub(r".\1", _SCOPE.sub(r"\1", written)).replace("\\'", "'")
        found = self._phrases.find("guard", text)
        if not found:
            return _Guard(written, text[:_LONGEST_TITLE])
        phrase, values = found.rule, found.values
        title, hint = fill_title(phrase, values), fill_hint(phrase, values)
        return _Guard(written, title, phrase.id, hint, values.get("was", ""), values.get("now", ""))
