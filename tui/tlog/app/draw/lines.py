"""A record as rows of the log pane."""

from __future__ import annotations

import re
import string
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from rich.ansi import AnsiDecoder
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from tlog.app.draw.cells import strip_of, wrapped
from tlog.app.draw.gutter import Gutter, fold_label
from tlog.app.draw.structured import message_first
from tlog.app.draw.theme import BOLD, Palette
from tlog.app.draw.tracebacks import TracebackPart
from tlog.app.model.options import Prefixes
from tlog.index.index import IndexedLine
from tlog.index.search import SearchPattern
from tlog.labels.levels import Level
from tlog.rules import Match, Role, RuleSet, Signature

if TYPE_CHECKING:
    from tlog.compare.fold import FoldedLine

MAX_SHOWN = 10_000  # characters of one record
_MOST_HITS = 500  # highlighted in one line
_CAUSE_ROWS = 6
_FRAME = re.compile(r' *File "(?P<folders>[^"]*/)[^"/]*", line [0-9]')
_NUMBERS = re.compile(r"[0-9][0-9…]*")
_BARS_KEPT = 64
_settled_bars: dict[tuple[int, int], str] = {}
_MATCHED = Style(underline=True)
_LEGIBLE = Style(conceal=False, blink=False, blink2=False)


class LineStyle(NamedTuple):
    """What is known of a line from outside it."""

    role: Role | None = None  # the diagnosis's word on it
    whole: bool = False  # it wraps even if others don't
    part: TracebackPart | None = None
    gap: int | None = None  # milliseconds since the line before
    is_context: bool = False  # it is shown only for being near a filter's hit
    summary: str | None = None  # shown in its place, for lines that are collapsed into it


class Painted(NamedTuple):
    gutter: Strip
    rows: list[Strip]  # uncropped
    hit: tuple[int, int] | None  # the first search hit, in cells


@dataclass(frozen=True)
class Painter:
    """Equal painters paint alike, so their work can be cached."""

    rules: RuleSet
    palette: Palette
    gutter: Gutter
    width: int  # for the text
    wrap: bool
    prefixes: Prefixes
    search: SearchPattern | None
    is_typing: bool  # the search is only being previewed

    def paint(self, record: IndexedLine, style: LineStyle, fold: FoldedLine | None) -> Painted:
        """Of a fold, the record is its first line."""
        palette, name = self.palette, None
        if style.summary:
            text, role = Text(style.summary, palette.quiet), None
        elif fold and fold.count > 1:
            text, role = self._text(record, _fold_parts(fold, record, palette), style)
        else:
            text, role = self._text(record, self._parts(record, style.role), style)
        if fold:
            name = fold_label(fold, record, self.gutter.name, palette)
            if fold.times:
                text = Text.assemble((f"{fold.times} ", palette.quiet + BOLD), text)
        gutter = self.gutter.of(record, role, palette, name, style.gap)
        return self._painted(gutter, text, style.whole)

    def _painted(self, gutter: Text, text: Text, whole: bool) -> Painted:
        hit = None
        if spans := [span for span in text.spans if span.style is self.palette.hit]:
            hit = _cells(text[: spans[0].start]), _cells(text[: spans[0].end])
        text.expand_tabs()
        is_cut = bool(hit and hit[1] > (_CAUSE_ROWS - 1) * self.width)
        wraps = self.wrap or (whole and not is_cut)
        rows = wrapped(text, self.width, None if self.wrap else _CAUSE_ROWS) if wraps else [text]
        return Painted(strip_of(gutter), [strip_of(row) for row in rows], None if wraps else hit)

    def _text(
        self, record: IndexedLine, parts: list[Text], style: LineStyle
    ) -> tuple[Text, Role | None]:
        palette, role = self.palette, style.role
        labels, header, message = parts
        if self.prefixes is Prefixes.FOLDED:
            message = message_first(message.plain, palette) or message
        if match := self._signature(message.plain):
            role = role or match.rule.role
        if style.is_context or (record.level == Level.DEBUG and not role):
            message.stylize_before(palette.quiet)
        elif style.part:
            message.stylize_before(style.part.style(palette))
        if role is Role.CAUSE or (role and not match):
            message.stylize(palette.error if role is Role.CAUSE else palette.of(role.value))
        if match and role:
            start = len(message.plain[: match.start].rstrip(string.ascii_letters))  # a whole word
            message.stylize(palette.of(role.value) + _MATCHED, start, match.end)

        hidden = {Prefixes.FOLDED: 2, Prefixes.HEADERS: 1, Prefixes.RAW: 0}[self.prefixes]
        if not message.plain.strip() and not record.level:
            hidden = min(hidden, 1)  # what looks like a header may be all that the line says
        for prefix in (labels, header):
            prefix.stylize_before(palette.quiet)
        text = Text.assemble(*parts[hidden:2], message)
        hits = self._hits(text.plain)
        if hidden and not hits and self.search and not self.is_typing:
            raw = Text.assemble(*parts)
            if hits := self._hits(raw.plain):
                text = raw  # a hit must never be out of sight
        if not hits and not self.wrap and self.prefixes is Prefixes.FOLDED:
            text = with_short_path(text, self.width, palette)
        for start, end in hits[:_MOST_HITS]:
            text.stylize(palette.hit, start, end)
        return text, role

    def _parts(self, record: IndexedLine, role: Role | None) -> list[Text]:
        """Of a very long message, only the part around what matters in it."""
        if len(record.raw) <= MAX_SHOWN:
            return _coloured_parts(record)
        labels, header, _ = _coloured_parts(replace(record, raw=record.raw[:MAX_SHOWN]))
        message, focus = long_message(record), 0
        if not self.is_typing and (hits := self._hits(message, reach=0)):
            focus = hits[0][0]
        elif role and (match := self._signature(message)):
            focus = match.start
        return [labels, header, _windowed(message, focus, self.palette)]

    def _signature(self, message: str) -> Match[Signature] | None:
        matches = self.rules.matches(message)
        return matches[0] if matches and matches[0].rule.role is not Role.HARMLESS else None

    def _hits(self, text: str, reach: int = MAX_SHOWN) -> list[tuple[int, int]]:
        return self.search.spans(text, reach) if self.search else []


def _coloured_parts(record: IndexedLine) -> list[Text]:
    parts = record.coloured_parts()
    if b"\x1b" not in record.raw:
        return [Text(part) for part in parts]
    decoder = AnsiDecoder()
    texts = [decoder.decode_line(part) for part in parts]
    for text in texts:
        text.stylize(_LEGIBLE)
    return texts


def long_message(record: IndexedLine) -> str:
    """Settling megabytes of a progress bar takes long and leaves little, so that is remembered."""
    if record.raw.find(b"\r", 0, -2) < 0 or len(record.raw) <= MAX_SHOWN:
        return record.verbatim_message
    key = len(record.raw), hash(record.raw)
    if key not in _settled_bars:
        if len(_settled_bars) >= _BARS_KEPT:
            del _settled_bars[next(iter(_settled_bars))]
        _settled_bars[key] = record.verbatim_message
    return _settled_bars[key]


def _fold_parts(fold: FoldedLine, first: IndexedLine, palette: Palette) -> list[Text]:
    """A fold's text starts with its first line's header, perhaps with ranges in its numbers."""
    first = replace(first, raw=first.raw[:MAX_SHOWN])
    header = first.body.removesuffix(first.message)
    shape = _NUMBERS.sub("0", header)
    pattern = _NUMBERS.pattern.join(re.escape(part) for part in shape.split("0"))
    found = re.match(pattern, fold.text) if len(header) < 400 else None
    cut = found.end() if found else 0
    return [Text(), Text(fold.text[:cut]), _windowed(fold.text[cut:], 0, palette)]


def with_short_path(text: Text, width: int, palette: Palette) -> Text:
    """A traceback's frame that is too long loses its first folders, not its file and line."""
    frame = _FRAME.match(text.plain) if width < len(text) < 1000 else None
    if not frame:
        return text
    start, end = frame.span("folders")
    installed = frame["folders"].rfind("-packages/")
    cut = text.plain.find("/", start + max(len(text) - width + 1, installed), end)
    cut = end - 1 if cut < 0 else cut
    return (
        Text.assemble(text[:start], ("…", palette.quiet), text[cut:]) if cut > start + 1 else text
    )


def _cells(text: Text) -> int:
    text.expand_tabs()
    return text.cell_len


def _windowed(message: str, focus: int, palette: Palette) -> Text:
    start = 0 if focus < MAX_SHOWN - 200 else focus - 20
    rest = len(message) - start - MAX_SHOWN
    return Text.assemble(
        (f"[{start:,} characters] …" if start else "", palette.quiet),
        message[start : start + MAX_SHOWN],
        (f"… [{rest:,} more characters]" if rest > 0 else "", palette.quiet),
    )
