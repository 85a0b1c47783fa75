"""What the steps that turn one file into text are told, and what they learn about it."""

from __future__ import annotations

from dataclasses import dataclass, field

from tlog.sources.formats.expansion import ExpansionLimit
from tlog.sources.log import AttachmentKind


class BinaryError(Exception):
    """The bytes turned out not to be text."""


@dataclass
class FileState:
    is_live: bool = False  # the end may never come, so no text may wait for it
    limit: ExpansionLimit = field(default_factory=ExpansionLimit)
    bytes_read: int = 0
    dump: AttachmentKind | None = None  # known before the first text
    is_partial: bool = False  # see `Log`
    remarks: dict[str, bool] = field(default_factory=dict)  # true for a warning

    def remark(self, text: str, *, warning: bool = False) -> None:
        """Tell the user once. `text` is the rest of a sentence that starts with the file's name."""
        self.remarks[text] = warning

    def report_loss(self, text: str) -> None:
        self.is_partial = True
        self.remark(text, warning=True)
