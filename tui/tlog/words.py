"""The small pieces of English that every part's sentences need."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def words_of(name: str) -> str:
    """`maxSeq_len` as `max seq len`"""
    return _WORD_BREAK.sub(" ", name).strip().lower()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith(("s", "ch")) else "s")


def how_often(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def verb(subjects: Collection[object], one: str, several: str) -> str:
    return one if len(subjects) == 1 else several


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def first_few(names: Sequence[str], most: int) -> str:
    """`a, b, …`"""
    return ", ".join(names[:most]) + ", …" * (len(names) > most)


def first_few_and_more(names: Sequence[str], most: int) -> str:
    """`a, b and 3 more`"""
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
