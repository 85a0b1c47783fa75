"""Colour means rank or severity, and never carries either alone.

Every colour is one of the standard 256, so terminals without true colour show the same screen.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rich.color import Color
from rich.style import Style
from rich.text import Text
from textual.app import App
from textual.theme import Theme

from tlog.ranks.roster import Stream, StreamKind
from tlog.signs import SIGN_OF

PLAIN = Style()
BOLD = Style(bold=True)


@dataclass(frozen=True, eq=False)
class Palette:
    name: str  # of its theme
    surfaces: tuple[int, ...]  # colours for the style sheet, in the order that `theme` takes them
    quiet: Style
    rule: Style
    error: Style
    echo: Style
    warning: Style
    good: Style
    own_code: Style
    cursor: Style
    selected: Style
    hit: Style
    ranks: tuple[Style, ...]

    def of_stream(self, stream: Stream) -> Style:
        if stream.kind > StreamKind.UNNUMBERED:
            return self.quiet
        number = zlib.crc32(stream.name.encode()) if stream.rank is None else stream.rank
        return self.ranks[number % len(self.ranks)]

    def of(self, word: str) -> Style:
        """For a word of the table of signs, or the tone of a row in a report."""
        return self._styles.get(word, PLAIN)

    def sign(self, word: str) -> Text:
        return Text.assemble((SIGN_OF[word], self.of(word)))

    @cached_property
    def _styles(self) -> dict[str, Style]:
        styles = {
            "failed cause guilty": self.error + BOLD,
            "error": self.error,
            "symptom victim wrapper launch": self.echo,
            "warning survived warned waiting new": self.warning,
            "diverged finding unfinished unreadable silent missing": self.warning + BOLD,
            "finished": self.good,
            "fine quiet gone": self.quiet,
            "heading title site": BOLD,
        }
        return {word: style for words, style in styles.items() for word in words.split()}

    def theme(self) -> Theme:
        """For Textual's own widgets."""
        background, panel, foreground, cursor, selected, rule, accent = map(_hex, self.surfaces)
        variables = {"block-cursor-background": cursor, "screen-selection-background": selected}
        variables |= {"scrollbar": rule, "scrollbar-background": cursor}
        return Theme(
            self.name,
            accent,
            foreground=foreground,
            background=background,
            surface=background,
            panel=panel,
            dark=self is DARK,
            variables=variables,
        )


def palette_of(app: App[Any]) -> Palette:
    return {DARK.name: DARK, LIGHT.name: LIGHT}.get(app.theme, NO_COLOUR)


def _hex(number: int) -> str:
    return Color.from_ansi(number).get_truecolor().hex


def _ink(number: int) -> Style:
    return Style(color=_hex(number))


DARK = Palette(
    "dark",
    (233, 235, 252, 236, 239, 240, 75),
    quiet=_ink(245),
    rule=_ink(240),
    error=_ink(203),
    echo=_ink(173),
    warning=_ink(179),
    good=_ink(114),
    own_code=_ink(117) + BOLD,
    cursor=Style(bgcolor=_hex(236)),
    selected=Style(bgcolor=_hex(239)),
    hit=Style(color=_hex(16), bgcolor=_hex(152)),
    ranks=tuple(map(_ink, (75, 114, 176, 80, 141, 149, 111, 218, 43))),
)
LIGHT = Palette(
    "light",
    (231, 254, 235, 254, 251, 248, 26),
    quiet=_ink(242),
    rule=_ink(248),
    error=_ink(160),
    echo=_ink(130),
    warning=_ink(94),
    good=_ink(28),
    own_code=_ink(25) + BOLD,
    cursor=Style(bgcolor=_hex(254)),
    selected=Style(bgcolor=_hex(251)),
    hit=Style(color=_hex(16), bgcolor=_hex(153)),
    ranks=tuple(map(_ink, (26, 28, 127, 30, 92, 64, 61, 89, 24))),
)
NO_COLOUR = Palette(
    "ansi-dark",
    (),
    quiet=Style(dim=True),
    rule=Style(dim=True),
    error=BOLD,
    echo=PLAIN,
    warning=PLAIN,
    good=PLAIN,
    own_code=BOLD,
    cursor=PLAIN,
    selected=Style(reverse=True),
    hit=Style(reverse=True),
    ranks=(PLAIN,),
)
