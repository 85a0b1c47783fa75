"""The table of waits: who waits, in what, for whom, and on what evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from tlog.events.frames import Frame
from tlog.remarks import Confidence, Remark
from tlog.waits.hang import HangKind, Reader
from tlog.waits.who import Who


@dataclass(frozen=True, eq=False)
class Wait:
    """Ranks that wait in one operation.

    `finding` goes on from the names of the awaited, as in `never joined all_reduce 24`. If the
    evidence shows nobody to be awaited, it is a sentence that says what is known instead.
    """

    reader: Reader
    who: Sequence[Who]
    awaited: Sequence[Who]
    finding: str
    confidence: Confidence
    kind: HangKind = HangKind.NEVER_ARRIVED  # in a mismatch, the awaited did something else
    operation: str = ""  # `in all_reduce 24 of group 3`
    collective: str | None = None
    site: Frame | None = None  # of the operation or, in a mismatch, of the odd one
    evidence: Sequence[Remark] = ()
    remedy: str = ""  # what would settle it
    unnamed: int = 0  # how many more wait here, of whom the evidence gives only the number


@dataclass(frozen=True, eq=False)
class Elsewhere:
    """Ranks that are seen to wait for no peer."""

    reader: Reader
    who: Sequence[Who]
    doing: str = ""  # `in read_shard (data.py:16)`, if the evidence shows it
    site: Frame | None = None
    evidence: Sequence[Remark] = ()


@dataclass
class WaitTable:
    waits: list[Wait] = field(default_factory=list)
    elsewhere: list[Elsewhere] = field(default_factory=list)
    hosts: dict[Who, str] = field(default_factory=dict)

    def add(self, *rows: Wait | Elsewhere) -> None:
        self.waits += [row for row in rows if isinstance(row, Wait)]
        self.elsewhere += [row for row in rows if isinstance(row, Elsewhere)]

    def with_row(self, wait: Wait) -> WaitTable:
        return WaitTable([*self.waits, wait], self.elsewhere, self.hosts)
