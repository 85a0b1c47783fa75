"""A stable signature for an error that no rule knows."""

from __future__ import annotations

import re
import zlib
from functools import lru_cache

from tlog.rules import Origin, Role, Signature
from tlog.secrets import HIDDEN
from tlog.words import shortened

_VARIABLE = re.compile(
    r"""'[^']*'|"[^"]*"|\S*/\S+|"""
    r"\btensor\(.*|\[[^\]]*\]|\b(?:nan|inf|True|False)\b|\w*\d[\w.]*"
)
_LISTS = re.compile(r"…(?:[\s,]+…)+")
_HINT = (
    "No rule knows this error. Start from its message, and from the innermost frame of your code."
)
LONGEST_TITLE = 70
_NOWHERE = Origin("", 0)


def unknown_signature(type_name: str, message: str) -> Signature:
    """`message` is the first line, without the type."""
    masked = _LISTS.sub("…", _VARIABLE.sub("…", message.replace(HIDDEN, "0")[:400])).strip()[:120]
    return _signature(type_name.rpartition(".")[2][:80], masked)


@lru_cache(maxsize=4096)
def _signature(name: str, masked: str) -> Signature:
    word = re.sub(r"\W+", "-", name).strip("-") or "error"
    title = ": ".join(filter(None, (name, masked))) or "An error with no message"
    return Signature(
        id=f"unknown.{word}.{zlib.crc32(masked.encode(errors='replace')):08x}",
        title=shortened(title, LONGEST_TITLE),
        role=Role.CAUSE,
        match=(),
        capture=(),
        hint=_HINT,
        traits=frozenset(),
        examples=(),
        counterexamples=(),
        origin=_NOWHERE,
    )
