"""Colour and line breaks for the reports that a terminal shows."""

from __future__ import annotations

import textwrap

RESET = "\x1b[0m"
_TONES = {
    "1": ("heading", "title", "site", "bold"),
    "2": ("quiet", "gone", "wrapper"),
    "31": ("error", "cause"),
    "33": ("warning", "symptom", "waiting", "new"),
    "36": ("curve",),
    "1;31": ("failed", "guilty"),
    "1;32": ("finished",),
    "1;33": ("finding",),
}
_SGR_CODE = {tone: code for code, tones in _TONES.items() for tone in tones}


def paint(text: str, tone: str, colour: bool) -> str:
    """A tone that has no colour, such as `plain`, leaves the text as it is."""
    code = _SGR_CODE.get(tone)
    return f"\x1b[{code}m{text}{RESET}" if colour and code and text else text


def readable(width: int) -> int:
    return min(max(width, 40), 120)


def wrap(text: str, width: int, lead: str, indent: int) -> list[str]:
    """Paths and options stay whole, so that they can be copied."""
    return textwrap.wrap(
        text,
        readable(width),
        initial_indent=lead,
        subsequent_indent=" " * indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
