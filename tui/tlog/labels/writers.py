"""A writer is what one line says about who wrote it. The roster turns writers into ranks."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tlog.columns import Column
from tlog.labels.prefix import LABEL_LAYERS, Prefix, PrefixField
from tlog.rules import Layer
from tlog.text import decode, inert

MAX_WRITERS = 250_000
IDENTITY_GROUPS = frozenset(
    {"rank", "local_rank", "task", "host", "pid", "thread", "name", "axes"}
    | {"maybe_rank", "maybe_local_rank", "maybe_task", "maybe_host", "inferred_rank"}
)
_NUMBERS = {"rank", "local_rank", "task", "pid", "thread"}


class LabelValue(NamedTuple):
    group: str
    value: str
    layer: Layer


class Writer(NamedTuple):
    source: int
    # From labels, which wrap every line of a process or node:
    host: str | None = None
    task: int | None = None
    local_rank: int | None = None
    rank: int | None = None
    pid: int | None = None
    name: str | None = None
    axes: str | None = None  # `DP1 TP3`: a rank within each of several groups
    doubted: frozenset[str] = frozenset()  # fields read from text that may be no label at all
    bare_rank: bool = False  # `rank` is from a `[rank3]:` or `[3]:` with no tee label before it
    confirmed: bool = False  # a sure label repeats the doubted rank
    # From the line's own header:
    tight: bool = False  # plain text follows that `[rank3]:` with no space, as after tee's
    logged_rank: int | None = None
    logged_local_rank: int | None = None
    logged_host: str | None = None
    logged_pid: int | None = None
    logged_axes: str | None = None
    thread: int | None = None
    printed_rank: int | None = None
    in_inferred_field: bool = False  # that rank stands in a field that no format describes
    launcher: str | None = None  # its name, as the line spells it
    agent: bool = False  # a launcher that starts several ranks on one node
    # From the event that the line is part of:
    spawn_index: int | None = None

    @property
    def labels(self) -> tuple[Any, ...]:
        """What the labels say. The lines of one traceback share it."""
        return self[:8]

    @property
    def header_ids(self) -> tuple[Any, ...]:
        """What the line's own header says."""
        return self.logged_rank, self.logged_pid, self.logged_axes, self.thread, self.printed_rank

    @property
    def has_node_launcher(self) -> bool:
        """Whether it is, or was started by, something that starts several ranks on one node."""
        return self.agent or self.local_rank is not None or self.spawn_index is not None

    @property
    def wrapper(self) -> Writer:
        """The writer of a bare line from the same process: only outer labels reach that."""
        is_doubted = "rank" in self.doubted
        tee_rank = self.rank if self.pid is not None or is_doubted else None
        labels = (*self[:4], tee_rank, self.pid, self.name, self.axes)
        return Writer(*labels, doubted=self.doubted, bare_rank=is_doubted)


@lru_cache(maxsize=1024)
def naming_fields(prefix: Prefix, shift: int = 0) -> tuple[PrefixField, ...]:
    return tuple(
        PrefixField(group, start + shift, end + shift, layer)
        for group, start, end, layer in prefix.fields
        if group in IDENTITY_GROUPS or group in ("launcher", "agent")
    )


def label_values(line: bytes, naming: Iterable[PrefixField]) -> list[LabelValue]:
    return [
        LabelValue(group, decode(line[start:end]), layer) for group, start, end, layer in naming
    ]


def is_tight(line: bytes, prefix: Prefix) -> bool:
    return prefix.header_end == prefix.label_end and not line.endswith(b" ", 0, prefix.label_end)


def writer_from(source: int, values_found: Iterable[LabelValue], tight: bool = False) -> Writer:
    """Where two labels give the same field, the inner one counts."""
    known: dict[str, Any] = {}
    doubted = set()
    for group, text, layer in values_found:
        name = group.removeprefix("maybe_").removeprefix("inferred_")
        value = _number(text) if name in _NUMBERS else inert(text)
        if value is None:
            continue
        if name in ("launcher", "agent"):
            known["launcher"] = value
            known["agent"] = name == "agent"
        elif group == "inferred_rank":
            known |= {"printed_rank": value, "in_inferred_field": True}
        elif group == "maybe_rank" and layer is not Layer.TEE:
            known["printed_rank"] = value
        elif layer not in LABEL_LAYERS and f"logged_{name}" in Writer._fields:
            known[f"logged_{name}"] = value
        elif name == "rank" and "rank" in doubted and value == known["rank"]:
            known["confirmed"] = True
        else:
            if name == "rank" and (layer is Layer.PROCESS or name != group):
                if known.get("bare_rank"):  # of two such labels, the outer is a local rank
                    known["local_rank"] = known["rank"]
                    doubted.discard("rank")
                known["bare_rank"] = "local_rank" not in known
            if name != group:
                doubted.add(name)
            known[name] = value
    tight &= known.get("bare_rank", False) and "rank" not in doubted
    return Writer(source, doubted=frozenset(doubted), tight=tight, **known)


def _number(text: str) -> int | None:
    text = text.strip()
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 20 else None


class WriterTable:
    """Gives each writer a number. Threads share one."""

    def __init__(self) -> None:
        self.writers: list[Writer] = []
        self.wrappers = Column(np.uint32)  # for each writer, the number of its `wrapper`
        self.overflowed = False
        self._numbers: dict[Writer, int] = {}
        self._lock = threading.RLock()

    def copy(self) -> WriterTable:
        table = WriterTable()
        with self._lock:
            table.writers, table._numbers = self.writers[:], self._numbers.copy()
            table.wrappers.extend(self.wrappers.values)
        return table

    def numbers(self, writers: Iterable[Writer]) -> list[int]:
        """The numbers of many writers. Taking the lock once keeps other threads from waiting."""
        with self._lock:
            return [self.number(writer) for writer in writers]

    def number(self, writer: Writer) -> int:
        with self._lock:
            if (number := self._numbers.get(writer)) is not None:
                return number
            if len(self.writers) >= MAX_WRITERS and writer != Writer(writer.source):
                self.overflowed = True
                return self.number(Writer(writer.source))
            wrapper = writer.wrapper
            self.wrappers.extend([len(self.writers) if wrapper == writer else self.number(wrapper)])
            number = self._numbers[writer] = len(self.writers)
            self.writers.append(writer)
            return number
