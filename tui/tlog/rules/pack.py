"""One pack file as rules. This checks its shape; `check` tries its patterns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NoReturn, TypeVar

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from tlog.rules.model import (
    PATTERN_CONDITIONS,
    Action,
    Advice,
    Condition,
    Format,
    Layer,
    Origin,
    Phrase,
    Role,
    Rule,
    RunState,
    Signature,
    Trait,
)
from tlog.rules.yaml_file import line_of, read_documents, refuse
from tlog.words import shortened

_PACK_KEYS = ("version", "signatures", "formats", "phrases", "advice", "disable")
_EXAMPLE_KEYS = ("examples", "counterexamples")
_ADVICE_KEYS = ("hint", "action", "next")
_SIGNATURE_KEYS = ("id", "title", "role", "match", "capture", "traits", *_ADVICE_KEYS)
_FORMAT_KEYS = ("id", "match", "layer")
_PHRASE_KEYS = ("id", "means", "title", "match", "hint")
_CONDITIONAL_KEYS = ("id", "for", "when", "unless", *_ADVICE_KEYS, "notice")
_CONDITION_KEYS = ("state", "seen", *PATTERN_CONDITIONS)  # the cheapest to test come first
_NULLS = ("", "~", "null", "Null", "NULL")
_NOTHING = MappingNode("", [])
_ID = re.compile(r"\w[\w.:/+-]*")
_LEADING_CARET = re.compile(r"^(\(\?[imsU-]+\))?\^")

_Choice = TypeVar("_Choice", bound=Enum)
_Rule = TypeVar("_Rule", bound=Rule)


@dataclass(frozen=True)
class Pack:
    file: str
    rules: tuple[Rule, ...]  # signatures, formats, phrases and then advice
    disable: dict[str, Origin]
    lines: dict[tuple[Rule, str], list[int]]  # of each value under a rule's key

    def of_kind(self, kind: type[_Rule]) -> list[_Rule]:
        return [rule for rule in self.rules if isinstance(rule, kind)]


def read_pack(path: Path) -> Pack:
    file = str(path)
    root, *others = [node for node in read_documents(path) if not _is_null(node)] or [_NOTHING]
    if others:
        refuse(
            Origin(file, line_of(others[0])), "a second YAML document; give each pack its own file"
        )
    top = _RuleFields(file, root, "a pack")
    if (version := top.text("version", "1")) not in ("1", "1.0"):
        top.refuse("version", f"unknown version {quote(version)}; this tlog reads version 1")
    top.allow(_PACK_KEYS)
    rules: dict[Rule, _RuleFields] = {}
    for key, what, read in (
        ("signatures", "a signature", _signature),
        ("formats", "a format", _format),
        ("phrases", "a phrase", _phrase),
        ("advice", "a piece of advice", _advice),
    ):
        entries = [_RuleFields(file, node, what) for node in top.items(key)]
        rules |= {read(fields): fields for fields in entries}
    first_lines: dict[tuple[type, str], int] = {}
    for rule, fields in rules.items():
        if first := first_lines.get((type(rule), rule.id)):
            fields.refuse("id", f"duplicate id '{rule.id}' (first on line {first})")
        first_lines[type(rule), rule.id] = rule.origin.line
    disabled = zip(top.texts("disable"), top.lines.get("disable", ()), strict=False)
    return Pack(
        file,
        tuple(rules),
        {id: Origin(file, line) for id, line in disabled},
        {(rule, key): at for rule, fields in rules.items() for key, at in fields.lines.items()},
    )


def unknown(what: str, word: str, choices: Sequence[str]) -> str:
    """The reason to give for a word that isn't one of the choices."""
    from difflib import get_close_matches  # slow to import, and only errors need it

    reason = f"unknown {what} {quote(word)}"
    if close := get_close_matches(word[:200].lower(), choices, n=1):
        return f"{reason}; did you mean '{close[0]}'?"
    return f"{reason}; expected one of {', '.join(choices)}" if 0 < len(choices) < 20 else reason


def quote(text: str) -> str:
    return "'" + shortened(text, 80).replace("\n", " ") + "'"


def _signature(fields: _RuleFields) -> Signature:
    fields.allow(_SIGNATURE_KEYS + _EXAMPLE_KEYS)
    return Signature(
        id=_id(fields),
        title=" ".join(fields.text("title").split()),
        role=fields.choice("role", Role, fields.text("role")),
        match=fields.texts("match", required=True),
        capture=fields.texts("capture"),
        hint=fields.sentences("hint"),
        traits=frozenset(fields.choice("traits", Trait, word) for word in fields.texts("traits")),
        examples=fields.texts("examples"),
        counterexamples=fields.texts("counterexamples"),
        origin=fields.origin,
        action=fields.choice("action", Action, fields.text("action", Action.INSPECT.value)),
        next=fields.sentences("next"),
    )


def _format(fields: _RuleFields) -> Format:
    fields.allow(_FORMAT_KEYS + _EXAMPLE_KEYS)
    id = _id(fields)
    patterns = [_LEADING_CARET.sub(r"\1", each) for each in fields.texts("match", required=True)]
    return Format(
        id=id,
        match=patterns[0] if len(patterns) == 1 else "|".join(f"(?:{each})" for each in patterns),
        layer=fields.choice("layer", Layer, fields.text("layer", Layer.LAUNCHER.value)),
        examples=fields.texts("examples"),
        counterexamples=fields.texts("counterexamples"),
        origin=fields.origin,
    )


def _phrase(fields: _RuleFields) -> Phrase:
    fields.allow(_PHRASE_KEYS + _EXAMPLE_KEYS)
    return Phrase(
        id=_id(fields),
        means=fields.text("means"),
        title=fields.sentences("title"),
        match=fields.texts("match", required=True),
        hint=fields.sentences("hint"),
        examples=fields.texts("examples"),
        counterexamples=fields.texts("counterexamples"),
        origin=fields.origin,
    )


def _advice(fields: _RuleFields) -> Advice:
    fields.allow(_CONDITIONAL_KEYS)
    action = fields.text("action", "")
    advice = Advice(
        id=_id(fields),
        subjects=fields.texts("for", required=True),
        when=_conditions(fields.mapping("when")),
        unless=_conditions(fields.mapping("unless")),
        hint=fields.sentences("hint"),
        action=fields.choice("action", Action, action) if action else None,
        next=fields.sentences("next"),
        notice=fields.sentences("notice"),
        origin=fields.origin,
    )
    if bool(advice.notice) == bool(advice.hint or advice.action or advice.next):
        fields.refuse("notice", "advice needs either a notice, or a hint or an action")
    return advice


def _conditions(fields: _RuleFields) -> tuple[Condition, ...]:
    fields.allow(_CONDITION_KEYS)
    return tuple(
        Condition(key, fields.choice(key, RunState, value).value if key == "state" else value)
        for key in _CONDITION_KEYS
        for value in fields.texts(key)
    )


def _id(fields: _RuleFields) -> str:
    id = fields.text("id")
    if not _ID.fullmatch(id):
        fields.refuse("id", f"id {quote(id)} must be one word, such as myteam.bad-shard")
    return id


def _is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and node.value in _NULLS


class _RuleFields:
    """A mapping in a pack, read key by key."""

    def __init__(self, file: str, node: Node, what: str) -> None:
        self.origin = Origin(file, line_of(node))
        self.lines: dict[str, list[int]] = {}
        self._what = what
        self._entries = self._read(node, f"{what} must be a mapping of keys to values")

    def allow(self, keys: Sequence[str]) -> None:
        for key in self._entries:
            if key not in keys:
                self.refuse(key, unknown("key", key, keys))

    def items(self, key: str) -> list[Node]:
        node = self._node(key)
        if node and not isinstance(node, SequenceNode):
            self.refuse(key, f"'{key}' must be a list; start each entry with '- '")
        return node.value if node else []

    def text(self, key: str, default: str | None = None) -> str:
        if node := self._node(key):
            self.lines[key] = [line_of(node)]
            if text := self._text(node, f"'{key}' must be text; put it in single quotes").strip():
                return text
        if default is None:
            self.refuse(key, f"{self._what} needs '{key}'")
        self.lines[key] = [self.origin.line]
        return default

    def sentences(self, key: str) -> str:
        return " ".join(self.text(key, "").split())

    def mapping(self, key: str) -> _RuleFields:
        return _RuleFields(self.origin.file, self._node(key) or _NOTHING, f"'{key}'")

    def texts(self, key: str, required: bool = False) -> tuple[str, ...]:
        """A list of texts, or one text that stands for a list of one."""
        node = self._node(key)
        items = node.value if isinstance(node, SequenceNode) else [node] if node else []
        if required and not items:
            self.refuse(key, f"{self._what} needs '{key}'")
        self.lines[key] = [line_of(item) for item in items]
        reason = f"'{key}' must be text or a list of texts; put each in single quotes"
        return tuple(self._text(item, reason).rstrip("\n") for item in items)  # as blocks end

    def choice(self, key: str, kind: type[_Choice], word: str) -> _Choice:
        try:
            return kind(word.lower())
        except ValueError:
            self.refuse(key, unknown(key.removesuffix("s"), word, [each.value for each in kind]))

    def refuse(self, key: str, reason: str) -> NoReturn:
        if key in self._entries:
            self._refuse_at(self._entries[key][0], reason)
        refuse(self.origin, reason)

    def _refuse_at(self, node: Node, reason: str) -> NoReturn:
        refuse(Origin(self.origin.file, line_of(node)), reason)

    def _node(self, key: str) -> Node | None:
        node = self._entries[key][1] if key in self._entries else None
        return None if node and _is_null(node) else node

    def _text(self, node: Node, otherwise: str) -> str:
        if not isinstance(node, ScalarNode) or _is_null(node):
            self._refuse_at(node, otherwise)
        if not node.style and node.value[:1] + node.value[-1:] in ("‘’", "“”"):
            self._refuse_at(node, "curly quotes don't quote text in YAML; use plain single quotes")
        return str(node.value)

    def _read(self, node: Node, otherwise: str) -> dict[str, tuple[Node, Node]]:
        if not isinstance(node, MappingNode):
            self._refuse_at(node, otherwise)
        entries: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value:
            if (name := self._text(key, "a key must be plain text")) in entries:
                first = line_of(entries[name][0])
                self._refuse_at(key, f"duplicate key '{name}' (first on line {first})")
            entries[name] = key, value
        if merge := entries.pop("<<", None):
            for base in merge[1].value if isinstance(merge[1], SequenceNode) else [merge[1]]:
                entries = self._read(base, "'<<' takes a mapping or a list of mappings") | entries
        return entries
