"""The signs of the explorer and the text reports. Each has one meaning wherever it stands."""

from __future__ import annotations

from typing import NamedTuple


class Sign(NamedTuple):
    symbol: str
    words: tuple[str, ...]  # the outcomes, roles and states of ranks that it stands for
    meaning: str


SIGNS = {
    "Signs": (
        Sign("✖", ("failed", "cause", "guilty"), "Failed; the cause; a guilty rank"),
        Sign("↳", ("symptom", "victim"), "A symptom; a rank that followed"),
        Sign("»", ("wrapper",), "A launcher's report of an error"),
        Sign("△", ("warning", "survived", "warned"), "A warning, or a survived error"),
        Sign("!", ("diverged", "finding"), "The loss or the speed went wrong"),
        Sign(
            "?",
            ("unfinished", "unreadable", "silent", "unsure", "quiet", "hung"),
            "Silent, or not known",
        ),
        Sign("○", ("missing",), "No line comes from it"),
        Sign("·", ("fine",), "A rank with nothing wrong"),
        Sign("✔", ("finished",), "Finished well"),
        Sign("↻", ("launch",), "The job was launched again"),
    ),
    "Signs in the log": (
        Sign("~", ("inferred",), "This rank is inferred"),
        Sign("L", ("launcher",), "The launcher wrote it"),
        Sign("W", ("logged warning",), "Logged as a warning"),
        Sign("E", ("logged error",), "Logged as an error"),
        Sign("±", ("differs",), "Not in the other pane"),
        Sign("*", ("rare",), "A fold that few ranks say"),
        Sign("┄", ("gap",), "Lines above are left out"),
        Sign("⋮", ("unread",), "Lines above are being read"),
        Sign("•", ("hit",), "A search hit, on the scrollbar"),
    ),
}
SIGN_OF = {word: sign.symbol for signs in SIGNS.values() for sign in signs for word in sign.words}
