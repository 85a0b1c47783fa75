"""One rank's dump, reduced to the part that a hang can turn on."""

from __future__ import annotations

import json
import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from tlog.dumps.flight.unpickle import load_plain
from tlog.dumps.frames import MOST_FRAMES, make_frame, plain_collective
from tlog.errors import TlogError
from tlog.events.frames import Frame
from tlog.rules import RuleSet
from tlog.text import inert

# Of each group, this many operations are kept on either side of its first unfinished one.
_KEPT = 64
# An operation that this many later ones have overtaken holds nothing up.
_OVERTAKEN = 16
_MOST_TENSORS = _MOST_DIMENSIONS = 16
_NAMED_RANK = re.compile(r"(?i)(?<!local)(?<!local[_-])rank[_.=-]?(\d{1,6})(?!\d)")
_LAST_NUMBER = re.compile(r"(?<!\d)(\d{1,6})\D*$")
# An all_gather or reduce_scatter of uneven sizes is recorded as one entry for each rank, and then
# one of these. Other names that end in `_coalesced` are whole collectives.
_UNEVEN = {
    "ALLGATHER_coalesced": "all_gather_uneven",
    "REDUCE_SCATTER_coalesced": "reduce_scatter_uneven",
}
_PEERS = re.compile(r"(\d{1,6})(?:->|<-)(\d{1,6})$")


@dataclass(frozen=True)
class ProcessGroup:
    name: str
    description: str
    ranks: tuple[int, ...]  # global, in the group's own order; gloo doesn't record them

    def __hash__(self) -> int:
        return hash((self.name, self.ranks[:1]))  # quick, however many ranks there are

    @property
    def is_default(self) -> bool:
        return self.description == "default_pg" or self.name == "0"

    def __str__(self) -> str:
        if self.is_default:
            return "the default group"
        described = self.description not in ("", "undefined")
        return f"group {self.name}" + (f" ({self.description})" if described else "")


class Call(NamedTuple):
    """What was asked for, whenever and by whomever."""

    name: str  # as recorded, without the backend: `_all_gather_base`
    shapes: tuple[tuple[int, ...], ...]  # of the inputs
    dtypes: tuple[str, ...]
    frames: tuple[Frame, ...]  # where it was issued, innermost first

    @property
    def collective(self) -> str:
        return plain_collective(self.name)

    @property
    def elements(self) -> int:
        return sum(map(math.prod, self.shapes))


class Operation(NamedTuple):
    record: int  # its place among all that this rank issued
    group: ProcessGroup
    sequence: int  # its place among the group's collectives, or its sends and receives
    call: Call
    is_finished: bool
    is_p2p: bool
    peer: int | None  # global
    is_started: bool  # on the GPU, which only a job with timing turned on records


@dataclass(frozen=True, eq=False)
class Recording:
    file: str
    rank: int
    groups: tuple[ProcessGroup, ...]
    operations: tuple[Operation, ...]  # in the order issued
    last_issued: dict[ProcessGroup, int]  # the sequence number of its last collective
    p2p_counts: Counter[tuple[ProcessGroup, str, int | None]]  # by group, call and peer
    has_wrapped: bool
    first_time: float  # seconds since 1970
    last_time: float


def read_recording(rules: RuleSet, file: str, data: bytes) -> Recording:
    try:
        dump = load_plain(data) if data.startswith(b"\x80") else json.loads(data)
        return _Reducer(rules, file, _rank_of(file, dump), dump).recording()
    except (json.JSONDecodeError, UnicodeError):
        raise TlogError("its JSON is cut off or damaged") from None
    except KeyError as error:
        raise TlogError(f"it lacks {error}, so it isn't a dump that tlog knows") from None
    except (AttributeError, IndexError, TypeError, ValueError, OverflowError, RecursionError):
        raise TlogError("it is not laid out as a flight-recorder dump is") from None


def _rank_of(file: str, dump: Any) -> int:
    """Only the file's name tells. The rank must belong to the groups that it used."""
    name = file.rpartition("/")[2].removesuffix(".bz2")
    numbers = [*_NAMED_RANK.findall(name)[-1:], *_LAST_NUMBER.findall(name)]
    used = {entry["process_group"][0] for entry in (dump.get("entries") or [])[-_KEPT:]}
    configs = [each for key, each in (dump.get("pg_config") or {}).items() if key in used]
    groups = [_process_group("", "", each.get("ranks", "[]")) for each in configs]
    for rank in map(int, numbers):
        if all(rank in group.ranks for group in groups if group.ranks):
            return rank
    if numbers:
        raise TlogError(f"its name says rank {numbers[0]}, which is not in its process groups")
    raise TlogError("only its name can give its rank, and that has none")


class _Reducer:
    def __init__(self, rules: RuleSet, file: str, rank: int, dump: Any) -> None:
        self._rules = rules
        self._file = file
        self._rank = rank
        self._config = dump.get("pg_config") or {}
        self._entries = dump.get("entries") or []
        self._frames: dict[tuple[int, ...], tuple[Frame, ...]] = {}

    def recording(self) -> Recording:
        by_group: defaultdict[str, list[Any]] = defaultdict(list)
        for entry in self._entries:
            by_group[entry["process_group"][0]].append(entry)
        groups = {
            name: self._group(name, each.get("desc", "")) for name, each in self._config.items()
        }
        operations: list[Operation] = []
        last_issued = {}
        p2p_counts: Counter[tuple[ProcessGroup, str, int | None]] = Counter()
        for name, entries in by_group.items():
            group = groups[name] = self._group(name, entries[0]["process_group"][1])
            entries, finished = _without_batch_ends(entries)
            start = _first_unfinished(finished)
            kept = slice(max(start - _KEPT, 0), start + _KEPT)
            pairs = zip(entries[kept], finished[kept], strict=True)
            operations += [self._operation(group, *pair) for pair in pairs]
            p2p_names = Counter(each["profiling_name"] for each in entries if each["is_p2p"])
            for full_name, count in p2p_names.items():
                p2p_counts[group, _bare(full_name), self._peer(group, full_name)] += count
            if last := next((each for each in reversed(entries) if not each["is_p2p"]), None):
                last_issued[group] = int(last["collective_seq_id"])
        ends = self._entries[:1] + self._entries[-1:]
        times = [int(entry["time_created_ns"]) / 1e9 for entry in ends] or [0.0, 0.0]
        return Recording(
            self._file,
            self._rank,
            tuple(groups.values()),
            tuple(sorted(operations, key=lambda operation: operation.record)),
            last_issued,
            p2p_counts,
            bool(ends) and ends[0]["record_id"] > 0,
            times[0],
            times[1],
        )

    def _group(self, name: str, description: str) -> ProcessGroup:
        ranks = self._config.get(name, {}).get("ranks", "[]")
        return _process_group(name, description, ranks)

    def _operation(self, group: ProcessGroup, entry: Any, is_finished: bool) -> Operation:
        full_name, is_p2p = entry["profiling_name"], bool(entry["is_p2p"])
        shapes = tuple(
            tuple(map(int, shape[:_MOST_DIMENSIONS]))
            for shape in entry["input_sizes"][:_MOST_TENSORS]
        )
        dtypes = tuple(entry.get("input_dtypes", ())[:_MOST_TENSORS])
        return Operation(
            int(entry["record_id"]),
            group,
            int(entry["p2p_seq_id" if is_p2p else "collective_seq_id"]),
            _call(full_name, shapes, dtypes, self._issued_at(entry.get("frames") or [])),
            is_finished,
            is_p2p,
            self._peer(group, full_name) if is_p2p else None,
            entry["state"] == "started",
        )

    def _issued_at(self, frames: list[Any]) -> tuple[Frame, ...]:
        key = tuple(map(id, frames[:MOST_FRAMES]))  # PyTorch pickles each frame once
        if key not in self._frames:
            self._frames[key] = tuple(
                make_frame(self._rules, f["filename"], int(f["line"]), f["name"], _is_native(f))
                for f in frames[:MOST_FRAMES]
            )
        return self._frames[key]

    def _peer(self, group: ProcessGroup, full_name: str) -> int | None:
        """`nccl:recv 2<-3` gives this rank and then its peer, both as the group numbers them."""
        found = _PEERS.search(full_name)
        if not found:
            return None
        own, peer = int(found[1]), int(found[2])
        if not group.ranks:
            return peer if group.is_default and own == self._rank else None
        is_sound = max(own, peer) < len(group.ranks) and group.ranks[own] == self._rank
        return group.ranks[peer] if is_sound else None


def _without_batch_ends(entries: list[Any]) -> tuple[list[Any], list[bool]]:
    """With whether each has finished. In a batch, only the entry at its end tells."""
    kept, finished = [], []
    batch, batch_finished, is_one_collective = None, False, False
    for entry in reversed(entries):
        is_finished = bool(entry.get("retired")) or entry["state"] == "completed"
        name = entry["profiling_name"].rpartition(":")[2]
        place = entry["collective_seq_id"], entry["p2p_seq_id"]
        if name == "coalesced" or name in _UNEVEN:
            batch, batch_finished, is_one_collective = place, is_finished, name in _UNEVEN
            if not is_one_collective:
                continue
            entry = entry | {"profiling_name": _UNEVEN[name]}
        elif place == batch and is_one_collective:
            continue
        kept.append(entry)
        finished.append(batch_finished if place == batch else is_finished)
    return kept[::-1], finished[::-1]


def _first_unfinished(finished: list[bool]) -> int:
    """Marks those that were overtaken as finished."""
    later, first = 0, len(finished)
    for at in reversed(range(len(finished))):
        later += finished[at]
        if later >= _OVERTAKEN:
            finished[:at] = [True] * at
            break
        first = first if finished[at] else at
    return first


def _is_native(frame: Any) -> bool:
    return not frame["filename"].endswith((".py", ">"))


def _bare(full_name: str) -> str:
    return inert(full_name[:200].rpartition(":")[2].partition(" ")[0])


# These two also let a thousand ranks share one copy of each value.
@lru_cache(maxsize=1 << 14)
def _process_group(name: str, description: str, ranks: str) -> ProcessGroup:
    members = tuple(map(int, re.findall(r"\b\d{1,6}\b", ranks)))
    return ProcessGroup(inert(name[:200]), inert(description[:200]), members)


@lru_cache(maxsize=1 << 14)
def _call(
    full_name: str,
    shapes: tuple[tuple[int, ...], ...],
    dtypes: tuple[str, ...],
    frames: tuple[Frame, ...],
) -> Call:
    return Call(_bare(full_name), shapes, tuple(inert(each[:40]) for each in dtypes), frames)
