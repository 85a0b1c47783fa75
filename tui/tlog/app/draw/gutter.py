"""What a line's prefixes are folded into: its number, its time, its writer and its severity."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from tlog.app.draw.cells import tail
from tlog.app.draw.theme import BOLD, Palette
from tlog.index.index import IndexedLine
from tlog.labels.levels import Level
from tlog.labels.times import SECOND, format_time
from tlog.ranks.roster import Roster, Stream, StreamKind
from tlog.rules import Role
from tlog.signs import SIGN_OF

if TYPE_CHECKING:
    from tlog.compare.fold import FoldedLine

_LONGEST_NAME = 9
_CLOCK = len("10:15:02")
_PAUSE = 10 * SECOND


@dataclass(frozen=True)
class Gutter:
    """The width of each column; 0 leaves it out."""

    number: int
    clock: int
    name: int
    shows_gaps: bool = False  # in the clock's column

    @classmethod
    def sized(cls, name: int, lines: int, times: bool, gaps: bool = False) -> Gutter:
        return cls(max(len(str(lines)), 3) if lines else 0, _CLOCK * times, name, gaps)

    @property
    def width(self) -> int:
        return sum(column + 1 for column in (self.number, self.clock, self.name) if column) + 3

    def of(
        self,
        record: IndexedLine,
        role: Role | None,
        palette: Palette,
        name: Text | None = None,
        gap: int | None = None,
    ) -> Text:
        text = Text()
        if self.number:
            text.append(f"{record.number or '':>{self.number}} ", palette.quiet)
        if self.clock and self.shows_gaps:
            text.append(_gap_text(gap, palette))
        elif self.clock:
            time = record.time
            clock = "" if time is None else format_time(time)[-_CLOCK:]
            text.append(f"{clock:{_CLOCK}} ", palette.quiet)
        if self.name:
            if name is None:
                short = label(record.stream, record.inferred, self.name)
                name = Text(short, palette.of_stream(record.stream))
            text.append(" " * (self.name - cell_len(name.plain))).append(name).append(" ")
        if role:
            text.append(palette.sign(role.value))
        elif record.level >= Level.WARNING:
            word = "error" if record.level > Level.WARNING else "warning"
            text.append(SIGN_OF[f"logged {word}"], palette.of(word))
        else:
            text.append(" ")
        return text.append("│ ", palette.rule)

    def blank(self, palette: Palette) -> Text:
        return Text(" " * (self.width - 2)).append("│ ", palette.rule)


def _gap_text(gap: int | None, palette: Palette) -> Text:
    if gap is None:
        return Text(" " * (_CLOCK + 1))
    minutes, seconds = divmod(abs(gap) // SECOND, 60)
    if minutes >= 60:
        length = f"{minutes // 60}h{minutes % 60:02}m" if minutes < 6000 else f"{minutes // 1440}d"
    else:
        length = f"{minutes}m{seconds:02}s" if minutes else f"{abs(gap) / SECOND:.3f}s"
    style = palette.warning + BOLD if gap >= _PAUSE else "" if gap >= SECOND else palette.quiet
    return Text(f"{'-' if gap < 0 else '+'}{length} ".rjust(_CLOCK + 1), style)


def label(stream: Stream, inferred: bool = False, width: int = _LONGEST_NAME) -> str:
    """A stream's name, cut to what tells it from the others."""
    if stream.rank is not None:
        return f"{SIGN_OF['inferred'] * inferred}{stream.rank}"
    if stream.kind > StreamKind.UNNUMBERED:
        return SIGN_OF["launcher"] if stream.kind is StreamKind.LAUNCHER else ""
    name = stream.name
    for word, initial in (("local", "l"), ("task", "t"), ("pid", "p"), ("thread", "th")):
        name = name.replace(f"{word} ", initial)
    return tail(name, width)


def fold_label(fold: FoldedLine, first: IndexedLine, width: int, palette: Palette) -> Text:
    """What few ranks say stands out from what they all say."""
    if len(fold.streams) == 1:
        name = label(first.stream, first.inferred, width - 1)
        style = palette.of_stream(first.stream)
    else:
        name, style = fold.who, palette.quiet
        if len(name) >= width:
            name = f"{len(fold.streams)} {'ranks' if fold.ranks else 'streams'}"
        if len(name) >= width:
            name = f"({len(fold.streams)})"
    return Text(SIGN_OF["rare"] + name, style + BOLD) if fold.rare else Text(name, style)


def name_width(roster: Roster) -> int:
    """With room for `~`. Long names don't get to widen the gutter of a log of ranks."""
    ranked = len(str(roster.ranks[-1])) + 1 if roster.ranks else 0
    named = [s for s in roster.streams[len(roster.ranks) :] if s.kind is not StreamKind.UNLABELLED]
    widest = max([0, *(cell_len(label(stream)) for stream in named[:200] + named[-200:])])
    if ranked and 2 * sum(stream.lines for stream in named) < roster.lines:
        widest = min(widest, 4)
    return max(ranked, widest)
