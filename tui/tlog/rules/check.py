"""Try a pack's patterns, on their own and against its examples."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from tlog.matching.regex import PatternError, Regex, encode
from tlog.matching.translate import can_be_empty
from tlog.rules.hints import given_values, placeholders
from tlog.rules.model import (
    FORMAT_GROUPS,
    PATTERN_CONDITIONS,
    SUBJECT_KINDS,
    Advice,
    Format,
    Origin,
    Phrase,
    Rule,
    Signature,
)
from tlog.rules.pack import Pack, quote, unknown
from tlog.rules.yaml_file import refuse

MAX_PATTERN_LENGTH = 4000
MAX_PATTERNS = 5000

_GROUP_NAME = re.compile(r"(?<!\\)\(\?P?<(\w+)>")
_BACKTRACKING = re.compile(r"\(\?<?[=!]|\\[1-9]|\(\?P=")
_DIGIT = re.compile(rb"[0-9]")


def check_pack(pack: Pack) -> None:
    """Raise a TlogError for the first fault."""
    line_rules: list[Signature | Phrase] = [*pack.of_kind(Signature), *pack.of_kind(Phrase)]
    if sum(len(rule.match) for rule in line_rules) > MAX_PATTERNS:
        refuse(Origin(pack.file, 1), f"a pack can hold at most {MAX_PATTERNS:,} match patterns")
    for rule in line_rules:
        _check_line_rule(pack, rule)
    for label in pack.of_kind(Format):
        _check_format(pack, label)
    for advice in pack.of_kind(Advice):
        for condition in (*advice.when, *advice.unless):
            if condition.key in PATTERN_CONDITIONS:
                _compile(advice.origin, condition.value)


def check_names(advice: Advice, signatures: Sequence[Signature]) -> None:
    """Check the signatures and groups that advice names, which may be in any pack."""
    ids = [each.id for each in signatures]
    seen = [each.value for each in (*advice.when, *advice.unless) if each.key == "seen"]
    for id in (*(each for each in advice.subjects if each not in SUBJECT_KINDS), *seen):
        if id not in ids:
            refuse(advice.origin, unknown("signature", id, [*ids, *SUBJECT_KINDS]))
    subjects = [each for each in signatures if each.id in advice.subjects]
    patterns = [pattern for each in subjects for pattern in (*each.match, *each.capture)]
    patterns += [each.value for each in advice.when]
    groups = (name for pattern in patterns for name in _GROUP_NAME.findall(pattern))
    _check_placeholders(advice.origin, advice.hint + advice.notice, groups)


def _check_placeholders(origin: Origin, hint: str, groups: Iterable[str]) -> None:
    names = given_values(groups)
    for name in placeholders(hint):
        if name not in names:
            refuse(origin, f"the hint uses {{{name}}}, but no pattern has a group (?P<{name}>...)")


def _check_line_rule(pack: Pack, rule: Signature | Phrase) -> None:
    placed = partial(_placed, pack, rule)
    matchers = [_compile_match(*each) for each in placed("match", rule.match)]
    captures = placed("capture", rule.capture) if isinstance(rule, Signature) else ()
    capturers = [_compile(*each) for each in captures]
    groups = [name for regex in matchers + capturers for name in regex.groups]
    for origin, hint in placed("hint", [rule.hint]):
        _check_placeholders(origin, hint, groups)

    def is_matched(text: str) -> bool:
        return any(regex.search(line) for line in encode(text).split(b"\n") for regex in matchers)

    for origin, example in placed("examples", rule.examples):
        if not is_matched(example):
            refuse(origin, f"'{rule.id}' doesn't match its example {quote(example)}")
    for origin, example in placed("counterexamples", rule.counterexamples):
        if is_matched(example):
            refuse(origin, f"'{rule.id}' matches its counterexample {quote(example)}")


def _check_format(pack: Pack, label: Format) -> None:
    [(origin, pattern)] = _placed(pack, label, "match", [label.match])
    regex = _compile_match(origin, pattern)
    for name in regex.groups:
        if name not in FORMAT_GROUPS:
            refuse(origin, unknown("group", name, sorted(FORMAT_GROUPS)))
    for origin, example in _placed(pack, label, "examples", label.examples):
        text = encode(example)
        if not regex.match(text):
            refuse(origin, f"'{label.id}' doesn't match the start of its example {quote(example)}")
        # Labels are learnt once for all lines that differ only in their digits.
        for digit in b"0123456789":
            changed = _DIGIT.sub(bytes([digit]), text)
            if not regex.match(changed):
                reason = f"'{label.id}' must treat all digits alike, but doesn't match"
                refuse(origin, rf"{reason} {quote(changed.decode())}; write \d for each digit")
    for origin, example in _placed(pack, label, "counterexamples", label.counterexamples):
        if regex.match(encode(example)):
            refuse(origin, f"'{label.id}' matches its counterexample {quote(example)}")


def _placed(
    pack: Pack, rule: Rule, key: str, values: Sequence[str]
) -> Iterator[tuple[Origin, str]]:
    for line, value in zip(pack.lines[rule, key], values, strict=False):
        yield Origin(pack.file, line), value


def _compile_match(origin: Origin, pattern: str) -> Regex:
    regex = _compile(origin, pattern)
    try:
        if can_be_empty(pattern):
            refuse(origin, f"pattern {quote(pattern)} matches the empty string, and so every line")
    except RecursionError:
        refuse(origin, f"pattern {quote(pattern)} is nested too deeply")
    return regex


def _compile(origin: Origin, pattern: str) -> Regex:
    if len(pattern) > MAX_PATTERN_LENGTH:
        refuse(origin, f"a pattern can be at most {MAX_PATTERN_LENGTH:,} characters long")
    try:
        regex = Regex(pattern)
    except PatternError as error:
        reason = f"bad pattern {quote(pattern)}: {str(error)[:100]}"
        if _BACKTRACKING.search(pattern):
            reason += " (RE2 has no lookaround or backreferences)"
        refuse(origin, reason)
    names = _GROUP_NAME.findall(pattern)
    for name in regex.groups:
        if names.count(name) > 1:  # re2 would report only the first
            refuse(origin, f"group '{name}' is named twice; give each form its own pattern or rule")
    return regex
