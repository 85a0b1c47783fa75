"""Read a report, as `ncclras` prints it in text or JSON."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tlog.errors import TlogError
from tlog.labels.line import Line
from tlog.text import inert

_SECTION = re.compile(r"#\d+-\d+ \((?P<hash>[0-9a-f]{1,16})\) [A-Z]+")
_KIND = re.compile(r"have different (\w{1,40}) operation counts")
_LAUNCHED = re.compile(
    r"(?:(?P<size>\d{1,9}) ranks have|Rank \d+ has) "
    r"(?:launched up to operation (?P<count>\d{1,20})|not launched any)"
)
_PROCESS = re.compile(r"[Pp]rocess (?P<pid>\d{1,9}) on node (?P<host>[\w.:%-]{1,100})")
_TABLE_ROW = re.compile(r"\d+ +(?:[\d-]+ +){5}[A-Z,]+ +[A-Z,]+\s*$")
_COMMUNICATORS = re.compile(r'"communicators":\s*(?=\[)')
# NCCL 2.28 leaves a comma out where a rank is missing.
_LOST_COMMA = re.compile(r'(?<=\d)(?=\s*"status")')


class Member(NamedTuple):
    host: str  # an address
    pid: int


@dataclass
class Launched:
    """The ranks of a communicator that have launched equally many collectives of one kind."""

    count: int
    size: int = 0
    members: list[Member] = field(default_factory=list)  # the text names only small minorities


@dataclass
class Report:
    line: Line | None = None
    # By communicator and kind of collective. The text has only those in which ranks differ.
    launched: dict[str, dict[str, list[Launched]]] = field(default_factory=dict)
    unresponsive: dict[Member, bool] = field(default_factory=dict)  # whether it counts as dead
    numbers: dict[Member, int] = field(default_factory=dict)  # within the largest communicator
    is_whole: bool = False  # it is JSON, which has every rank

    @property
    def members(self) -> set[Member]:
        groups = (each for kinds in self.launched.values() for k in kinds.values() for each in k)
        return {*self.unresponsive, *(member for each in groups for member in each.members)}


def read_report(text: str, line: Line | None = None) -> Report:
    """Whatever follows the report is ignored."""
    found = None if "compiled with CUDA" in text[:200] else _COMMUNICATORS.search(text)
    try:
        if found is None:
            return _read_text(text, Report(line))
        data = json.JSONDecoder().raw_decode(_LOST_COMMA.sub(",", text[found.end() :]))[0]
        return _read_json(data, Report(line, is_whole=True))
    except json.JSONDecodeError:
        raise TlogError("its JSON is cut off or damaged") from None
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError):
        raise TlogError("it is not laid out as NCCL's reports are") from None


def _read_json(communicators: Any, report: Report) -> Report:
    def member(rank: Any) -> Member:
        return Member(inert(rank["host"][:100]), int(rank["pid"]))

    by_size = sorted(communicators, key=lambda each: each["size"])
    for communicator in by_size:
        kinds: defaultdict[str, defaultdict[int, list[Member]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for rank in communicator["ranks"]:
            process = member(rank)
            for kind, count in rank["collective_counts"].items():
                kinds[kind][int(count)].append(process)
        # Communicators that were split from one may share its hash.
        name = inert(f"{communicator['hash']} {communicator.get('secondary_hash')}"[2:100])
        report.launched[name] = {
            inert(kind[:40]): [
                Launched(count, len(alike), alike) for count, alike in counts.items()
            ]
            for kind, counts in kinds.items()
        }
        for rank in communicator["missing_ranks"]:
            status = rank["status"]
            if rank["pid"] > 0 and (status["unresponsive"] or status["considered_dead"]):
                report.unresponsive[member(rank)] = bool(status["considered_dead"])
    for largest in by_size[-1:]:
        ranks = (*largest["ranks"], *largest["missing_ranks"])
        report.numbers = {member(rank): int(rank["rank"]) for rank in ranks}
    return report


def _read_text(text: str, report: Report) -> Report:
    """Lines are searched, not matched, as a launcher may have put its label before each."""
    section = ""
    counts: list[Launched] | None = None
    has_ended = False
    for line in text.splitlines():
        line = line[:400].rstrip()
        if found := _SECTION.search(line):
            section, counts = f"{found['hash']} {found[0].split()[0]}", None
        elif line.endswith(("INCOMPLETE", "DEAD")) and not _TABLE_ROW.search(line):
            section, counts = line.split()[-1], None
        elif line.endswith(("Warnings", "have different status")):
            section, counts, has_ended = section if has_ended else "", None, True
        elif found := _KIND.search(line):
            counts = report.launched.setdefault(section, {})[found[1]] = []
        elif (found := _LAUNCHED.search(line)) and counts is not None:
            counts.append(Launched(int(found["count"] or 0), int(found["size"] or 1)))
        if (found := _PROCESS.search(line)) is None:
            continue
        member = Member(found["host"], int(found["pid"]))
        if section in ("INCOMPLETE", "DEAD"):
            report.unresponsive[member] = section == "DEAD"
        elif counts and "managed by" in line:
            counts[-1].members.append(member)
    if not has_ended:
        raise TlogError("it is cut off")
    return report
