"""The tables that PyTorch's debug server makes of the ranks' flight recorders, as `fr_trace`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tlog.dumps.frames import plain_collective
from tlog.labels.line import Line
from tlog.ranksets import name_ranks
from tlog.remarks import Confidence, Remark
from tlog.waits import Reader, Wait
from tlog.words import capitalised, verb

# Of a row under `--- Collectives ---`. Only the expected and the missing ranks are sets.
_ROW = re.compile(
    r"(?m)^ *\d+ +\w+ +(?:True|False) +(?P<sequence>\d{1,18}) +\d+ +\d+ +"
    r"(?P<group>\w+):(?P<desc>\S*) +\w+:(?P<name>\w{1,80}) "
    r"[^{\n]*\{(?P<expected>[\d, ]+)\}[^\n]*\{(?P<missing>[\d, ]+)\}"
)


class Unjoined(NamedTuple):
    """A collective that some ranks have not issued."""

    collective: str
    place: str  # `20 of the default group`
    joined: tuple[int, ...]
    missing: tuple[int, ...]


class Tables(NamedTuple):
    unjoined: list[Unjoined]
    line: Line | None


def read_tables(text: str, line: Line | None) -> Tables:
    firsts: dict[object, Unjoined] = {}
    for row in _ROW.finditer(text):
        expected, missing = (
            set(map(int, re.findall(r"\b\d{1,6}\b", row[name]))) for name in ("expected", "missing")
        )
        group = "the default group" if row["desc"] == "default_pg" else f"group {row['group']}"
        joined, place = tuple(sorted(expected - missing)), f"{row['sequence']} of {group}"
        if joined and missing:
            found = Unjoined(plain_collective(row["name"]), place, joined, tuple(sorted(missing)))
            firsts.setdefault((group, joined), found)
    return Tables(list(firsts.values()), line)


def table_rows(rounds: Sequence[Tables]) -> Iterator[Wait]:
    """The ranks are asked at different moments, so a gap counts only if it lasts two rounds."""
    for each in rounds[-1].unjoined if len(rounds) > 1 else ():
        if each in rounds[-2].unjoined:
            name = f"{each.collective} {each.place}"
            who = f"{capitalised(name_ranks(each.joined))} {verb(each.joined, 'waits', 'wait')}"
            yield Wait(
                Reader.RECORDER,
                each.joined,
                each.missing,
                f"never joined {name}",
                Confidence.MEDIUM,
                operation=f"in {name}",
                collective=each.collective,
                evidence=[
                    Remark(f"{who} for {name_ranks(each.missing)} in {name}.", rounds[-1].line)
                ],
            )
