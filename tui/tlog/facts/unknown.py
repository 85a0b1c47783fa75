"""A stable signature for an error that no rule knows."""

from __future__ import annotations

import re
import zlib
from functools import lru_cache

from tlog.masks import wording_for_id
from tlog.rules import Origin, Role, Signature
from tlog.words import shortened

_HINT = (
    "No rule knows this error. Start from its message, and from the innermost frame of your code."
)
LONGEST_TITLE = 70
_NOWHERE = Origin("", 0)


def unknown_signature(type_name: str, message: str) -> Signature:
    """`message` is the first line, without the type."""
    return _signature(type_name.rpartition(".")[2][:80], wording_for_id(message))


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
