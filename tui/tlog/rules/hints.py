"""Hints, and the `{name}` placeholders in them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from tlog.rules.model import Advice, Phrase, Signature

_PLACEHOLDER = re.compile(r"(?<!\$)\{([A-Za-z_]\w*)\}")  # ${NAME} is a shell variable
_SIZE = re.compile(r"(\d{1,12}(?:\.\d+)?) ?(?:([KMGT])i?B|bytes)$")
_DERIVED = {"timeout": ["timeout_ms"], "spare": ["wanted", "free"], "full": ["wanted", "free"]}
_SENTENCE_GAP = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) ")


def placeholders(hint: str) -> list[str]:
    return _PLACEHOLDER.findall(hint)


def given_values(groups: Iterable[str]) -> set[str]:
    """The names that a hint may use: the groups, and what is worked out from them."""
    names = set(groups)
    return names | {name for name, needs in _DERIVED.items() if names.issuperset(needs)}


def fill_hint(rule: Signature | Phrase | Advice, values: Mapping[str, str]) -> str:
    """The hint or notice with its placeholders filled, less each sentence that lacks a value."""
    text = rule.notice or rule.hint if isinstance(rule, Advice) else rule.hint
    wanted, free = (_bytes(values.get(name, "")) for name in ("wanted", "free"))
    has_room = wanted is not None and free is not None and free > 2 * wanted + (1 << 30)
    values = {"spare": values["free"], **values} if has_room else {"full": "the GPU", **values}
    return " ".join(
        _PLACEHOLDER.sub(lambda found: values[found[1]], sentence)
        for sentence in _SENTENCE_GAP.split(text)
        if all(values.get(name) for name in placeholders(sentence))
    )


def fill_title(phrase: Phrase, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], "?"), phrase.title or phrase.id)


def _bytes(size: str) -> float | None:
    found = _SIZE.search(size)
    return float(found[1]) * 1024 ** " KMGT".index(found[2] or " ") if found else None
