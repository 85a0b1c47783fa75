"""Find a user's own rank field, such as `r2/4` or `proc 2 of 4`, at one place in many lines.

Whether its values run through 0 to N-1 is left to the resolver, which has seen every line.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tlog.labels.prefix import InferredFormat, Prefix, PrefixParser, PrefixStage
from tlog.rules import Layer

_FIELD = re.compile(
    rb"(?i)(?<![a-z\d_])"
    rb"(?P<name>(?:(?:global|world|mpi)[ _-]?)?(?:rank|rk|r|process|proc|pe)(?:[ _]?i(?:d|ndex))?)"
    rb"(?P<sign>[ =:#_-]{0,3})(?P<rank>\d{1,5})(?P<total> ?(?:/|of) ?\d+)?(?![\w./=])"
    rb"(?P<closer>[\])>}:,;|]{0,2}(?: [|:-](?= ))? ?)"
)
# After these it is somebody else's rank, or no global one.
_NOT_THE_WRITERS = re.compile(
    rb"(?i)(?<![a-z])(?:to|from|for|by|of|with|peer|src|dst|source|dest|root|owner|target|next|prev"
    rb"|local|node|group|lora|matrix|low|[tpdec]p|parallel|worker|child)[ .:=-]+$"
)
_WORD = re.compile(r"([\w.+-]*\w)", re.ASCII)
_MESSAGE = re.compile(r"[A-Za-z] \d|Error|Exception|(?:[a-z]+ ){3}")  # among the words before
_SENTENCE = re.compile(rb"[A-Za-z]+ [a-z]+ $")
_SPACE = re.compile(rb"\s")
_STATES_RANK = {"rank", "local_rank", "axes"}
_REACH = 200
_GAP = re.compile(rb"[ -~\t]{0,100}")


class _Occurrence(NamedTuple):
    found: re.Match[bytes]
    words: list[str]  # between the header that is known and the field
    prefix: Prefix

    @property
    def rest(self) -> bytes:
        return self.found.string[self.found.end() :]


def infer_rank_field(
    lines: Sequence[tuple[bytes, Prefix]], parser: PrefixParser
) -> InferredFormat | None:
    places: defaultdict[tuple[str, ...], list[_Occurrence]] = defaultdict(list)
    for line, prefix in lines:
        if any(field.group in _STATES_RANK for field in prefix.fields):
            continue
        found = _FIELD.search(line, prefix.label_end, _REACH)
        if not found or _NOT_THE_WRITERS.search(line, max(found.start() - 12, 0), found.start()):
            continue
        before = parser.parse(line[: found.start()])
        gap = line[before.end : found.start()]
        if before.stage <= PrefixStage.IN_HEADER and _GAP.fullmatch(gap):
            parts = _WORD.split(gap.decode())
            place = (*map(_loosely, parts[::2]), _field_pattern(found))
            places[place].append(_Occurrence(found, parts[1::2], prefix))
    if not places:
        return None
    place, occurrences = max(places.items(), key=lambda each: len(each[1]))
    layer = _layer(occurrences)
    is_known = (
        any(each.prefix.find("maybe_rank") for each in occurrences) and layer is not Layer.TEE
    )
    if is_known or not _is_regular(occurrences, sum(1 for line, _ in lines if line.strip())):
        return None
    columns = zip(*(each.words for each in occurrences), strict=True)
    words = [_loosely(column[0]) if len(set(column)) == 1 else r"[\w.+-]+" for column in columns]
    gap_pattern = "".join(mark + word for mark, word in zip(place[:-1], [*words, ""], strict=True))
    return InferredFormat(gap_pattern + place[-1], layer)


def starts_with_rank(text: bytes) -> bool:
    """Whether the first word holds a rank field, other than torch's own label."""
    found = _FIELD.search(text)
    return bool(
        found and found["closer"][:2] != b"]:" and not _SPACE.search(text, 0, found.start())
    )


def _is_regular(occurrences: Sequence[_Occurrence], lines: int) -> bool:
    """A sentence about some rank, `rank 2 is connected`, has to be on most lines to count."""
    first = occurrences[0].found
    is_spelled_out = first["sign"] == first["closer"] == b" " and not first["total"]
    is_prose = is_spelled_out and occurrences[0].rest[:1].islower()
    is_prose |= _SENTENCE.search(first.string, 0, first.start()) is not None
    ranks = {each.found["rank"] for each in occurrences}
    may_recur = len(occurrences) > len(ranks) > 1 or len(ranks) >= 16  # a sample of a large job
    return may_recur and len(occurrences) >= max((0.6 if is_prose else 0.1) * lines, 4)


def _layer(occurrences: Sequence[_Occurrence]) -> Layer:
    """A label wraps tracebacks too. A field after `step 10` is part of the message."""
    if any(e.rest.startswith(b'  File "') and not e.prefix.find("level") for e in occurrences):
        return Layer.TEE
    found, words, _ = occurrences[0]
    is_in_message = not found["closer"] or _MESSAGE.search(" ".join(words))
    return Layer.MESSAGE if is_in_message else Layer.HEADER


def _field_pattern(found: re.Match[bytes]) -> str:
    name, total, closer = ((found[part] or b"").decode() for part in ("name", "total", "closer"))
    rank = r"[ =:#_-]{0,3}(?P<inferred_rank>\d{1,5})"
    ending = re.escape(closer) if closer else r"\r?$"
    return _loosely(name) + rank + _loosely(total) + ending


def _loosely(text: str) -> str:
    """Numbers and padding may differ in width."""
    runs = re.findall(r"\d+| +|.", text)
    return "".join(
        r"\d+" if run.isdigit() else " +" if run[0] == " " else re.escape(run) for run in runs
    )
