"""From a scan's hits to whole events."""

from __future__ import annotations

from tlog.events.assembled import AssembledEvents
from tlog.events.assembler import EventAssembler
from tlog.events.model import EventKind
from tlog.events.pid_to_rank import PidToRank
from tlog.events.regions import RegionReader, plan_regions
from tlog.events.skimming import skimmed_writers
from tlog.labels.writers import Writer
from tlog.ranksets import MAX_RANK
from tlog.rules import Match, Signature, Trait, number_in
from tlog.scan.scan import ScanResult
from tlog.text import inert


def collect(scanned: ScanResult) -> AssembledEvents:
    assembled = AssembledEvents(scanned.table, scanned.compiled.rules)
    skimmed = skimmed_writers(scanned)
    for source, regions in plan_regions(scanned, skimmed).items():
        reader = RegionReader(scanned, source, skimmed)
        assembler = EventAssembler(assembled)
        for start, end in regions:
            if reader.skip_to(start):
                assembler.flush(at_end=False)
            for line in reader.read_to(end, assembler.is_unfinished):
                assembler.feed(line)
        assembler.flush(at_end=True)
    assembled.events.sort(key=lambda event: event.lines[0].place)
    for line, _ in assembled.ordinary:
        for match in line.matches:
            if Trait.IDENTIFIES in match.rule.traits:
                _note_identity(assembled, line.writer, match)
    _note_reported_pids(assembled)
    assembled.attribute_by_group_rank()
    return assembled


def _note_identity(assembled: AssembledEvents, who: Writer, match: Match[Signature]) -> None:
    """Unless it gives a pid and a host, the line is about the process that wrote it."""
    values, by = match.values, inert(match.rule.title)
    host, pid = values.get("host", who.logged_host), number_in(values, "pid") or who.logged_pid
    rank, size = number_in(values, "rank"), number_in(values, "group_size")
    if rank is not None and 0 <= rank <= MAX_RANK and pid is not None:
        assembled.pid_ranks.append(PidToRank(who, by, rank, None, host, pid, size))
    if host and "address" in values:
        assembled.addresses[values["address"]] = host
    assembled.world_size = number_in(values, "world") or assembled.world_size


def _note_reported_pids(assembled: AssembledEvents) -> None:
    """A launcher that reports on a worker gives its pid along with its rank."""
    for event in assembled.events:
        line = event.chain[0].lines[0] if event.chain else event.lines[0]
        if event.kind is EventKind.EXIT:
            values, by = event.values, "torchrun's summary"
        elif line.has(Trait.EXIT):
            values, by = line.matches[0].values, "the launcher's report"
        else:
            continue
        rank, local_rank, pid = (number_in(values, name) for name in ("rank", "local_rank", "pid"))
        if rank is not None or local_rank is not None:
            assembled.pid_ranks.append(
                PidToRank(line.writer, by, rank, local_rank, values.get("host"), pid)
            )
