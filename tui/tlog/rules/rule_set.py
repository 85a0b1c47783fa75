"""The rules in force, and how they match one line."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any, Generic, TypeVar

from tlog.matching.regex import Regex, compile_set, encode
from tlog.matching.translate import scan_pattern
from tlog.rules.model import Advice, Format, Phrase, Rule, Signature

_regex = cache(Regex)
_LineRule = TypeVar("_LineRule", Signature, Phrase)


@dataclass(frozen=True)
class Match(Generic[_LineRule]):
    rule: _LineRule
    start: int  # in characters
    end: int
    values: dict[str, str]  # the named groups that took part


def number_in(values: dict[str, str], name: str) -> int | None:
    """A captured value as an integer. A pack's pattern may capture anything under any name."""
    text = values.get(name, "").strip()
    is_integer = text.isascii() and text.removeprefix("-").isdigit()
    return int(text) if is_integer and len(text) < 12 else None


class Matcher(Generic[_LineRule]):
    """Tries many rules on a line at once. Threads may share one."""

    def __init__(self, rules: Iterable[_LineRule]) -> None:
        self.rules: tuple[_LineRule, ...] = tuple(rules)
        self._patterns = [
            (index, pattern) for index, rule in enumerate(self.rules) for pattern in rule.match
        ]

    @cached_property
    def scan_patterns(self) -> tuple[tuple[int, bytes], ...]:
        """For each `match` pattern, its rule's index and its form for `compile_patterns`.

        These hit every line that `matches` accepts and a few more, so confirm each hit.
        """
        return tuple((index, scan_pattern(pattern)) for index, pattern in self._patterns)

    def matching(self, line: str) -> list[_LineRule]:
        """Faster than `matches`, where it doesn't matter which words matched."""
        hits = self._which_patterns(line.encode("utf-8", "replace")) or ()
        return [self.rules[self._patterns[hit][0]] for hit in hits]

    def matches(self, line: str) -> list[Match[_LineRule]]:
        """The rules that match one plain line, in priority order."""
        text = line.encode("utf-8", "replace")
        matches: dict[int, Match[_LineRule]] = {}
        for hit in sorted(self._which_patterns(text) or ()):
            index, pattern = self._patterns[hit]
            found = _regex(pattern).search(text)
            if found is None:
                continue
            if index in matches:
                for name, value in found.values.items():
                    matches[index].values.setdefault(name, value)
                continue
            start, end = found.start, found.end
            if len(text) != len(line):
                start, end = (len(text[:at].decode(errors="ignore")) for at in (start, end))
            matches[index] = Match(self.rules[index], start, end, found.values)
        return list(matches.values())

    @cached_property
    def _which_patterns(self) -> Callable[[bytes], list[int] | None]:
        return compile_set(pattern for _, pattern in self._patterns)


class RuleSet(Matcher[Signature]):
    """All the rules, highest priority first. It matches the signatures."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.every = tuple(rules)
        self.signatures = tuple(rule for rule in self.every if isinstance(rule, Signature))
        self.formats = tuple(rule for rule in self.every if isinstance(rule, Format))
        self.phrases = tuple(rule for rule in self.every if isinstance(rule, Phrase))
        self.advice = tuple(rule for rule in self.every if isinstance(rule, Advice))
        super().__init__(self.signatures)
        self._topics: dict[str, Matcher[Phrase]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """For the cache and for workers. What re2 has compiled can't be pickled."""
        return RuleSet, (self.every,), {"scan_patterns": self.scan_patterns}

    def topic(self, name: str) -> Matcher[Phrase]:
        """The phrases whose meaning starts with `name.`"""
        if name not in self._topics:
            self._topics[name] = Matcher(p for p in self.phrases if p.means.startswith(f"{name}."))
        return self._topics[name]

    def says(self, meaning: str, text: str) -> bool:
        """Whether the text holds a phrase with that meaning."""
        phrases = self.topic(meaning.partition(".")[0]).matching(text)
        return any(phrase.means == meaning for phrase in phrases)

    def captures(self, signature: Signature, text: str) -> dict[str, str]:
        """What the `capture` patterns find in a whole event. The first to give a name wins."""
        return dict(_captures(signature.capture, text))


@lru_cache(maxsize=16)  # thousands of ranks may print the same words
def _captures(patterns: tuple[str, ...], text: str) -> dict[str, str]:
    encoded = encode(text)
    values: dict[str, str] = {}
    for pattern in patterns:
        if found := _regex(f"(?m){pattern}").search(encoded):
            values = found.values | values
    return values
