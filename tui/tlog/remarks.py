"""How the dumps and the diagnosis state a finding."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from tlog.labels.line import Line


class Confidence(Enum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Remark(NamedTuple):
    """A sentence, with the line that shows it."""

    text: str
    line: Line | None = None


class WasteNotice(NamedTuple):
    """Says that a job wastes its GPUs, though it may not fail, and what to do about that."""

    kind: str  # a stable id for scripts, such as `nccl.sockets`
    text: str
    line: Line | None = None

    @property
    def remark(self) -> Remark:
        return Remark(self.text, self.line)
