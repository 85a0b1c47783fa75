"""What torch.compile logged, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from tlog.compiles.model import Compiles
from tlog.index.index import Index
from tlog.report.compiles.passages import CompilesReport
from tlog.report.fields import where
from tlog.report.terminal import paint, wrap


def compiles_text(
    found: Compiles, index: Index, width: int, *, colour: bool, everything: bool
) -> Iterator[str]:
    for text, tone, indent, mentions, cites in CompilesReport(found, everything).paragraphs():
        cited = ""
        if cites and mentions and mentions.places:
            first = index.line_at(mentions.places[0])
            short = len(index.logs) == 1 and first.number
            cited = f" [line\N{NO-BREAK SPACE}{first.number}]" if short else f" [{where(first)}]"
        for line in wrap(text + cited, width, " " * indent, indent and indent + 2) or [""]:
            spaced = line.replace("[line\N{NO-BREAK SPACE}", "[line ")
            yield paint(spaced, tone, colour)
