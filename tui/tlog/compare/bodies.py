"""Rows without their labels.

Rows that differ only in their digits have the same *layout*, and Python reads one row of each.
"""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.index.batches import RowBatch
from tlog.index.index import Index
from tlog.labels.escapes import visible
from tlog.labels.line import prefix_of
from tlog.labels.rows import CONTINUES, MIDLINE
from tlog.stamps import BLANK_DIGITS
from tlog.text import verbatim


class Bodies(NamedTuple):
    """Each row without labels, escapes and line ends. A bar is in its last state."""

    data: bytes
    starts: Array  # of each row's body, in `data`
    layouts: Array  # the number of each row's layout
    samples: list[bytes]  # a body for each layout

    def texts(self, which: slice | Array) -> list[bytes]:
        data, samples = self.data, self.samples
        pairs = zip(self.starts[which].tolist(), self.layouts[which].tolist(), strict=True)
        return [data[start : start + len(samples[layout])] for start, layout in pairs]


class BodyReader:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._labels: dict[int, bytes] = {}
        self._hosts = _hosts_to_mask(index)
        roster = index.roster
        self._has_false_label = np.array(
            [roster.has_false_label(writer) for writer in range(len(roster.writers))], bool
        )

    def read(self, batch: RowBatch) -> Bodies:
        if self._hosts or (batch.flags & MIDLINE).any():
            return self._one_by_one(batch, batch.read())
        _, data, ends, lost = batch.load()
        if lost:
            return self._one_by_one(batch, batch.read())
        starts = np.append(0, ends[:-1])
        if (
            visible(data) is not data
            or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n"))
            or (np.frombuffer(data, np.uint8)[ends - 1] != ord("\n")).any()
            or self._has_false_label[batch.writers].any()
        ):
            return self._one_by_one(batch, _cut(data, starts, ends))
        # Here a body is a piece of its line, at the same place in all lines of one layout.
        layouts, firsts = _layouts(blanks([data])[:-1])
        raws = _cut(data, starts[firsts], ends[firsts])
        samples = self._without_labels(batch[firsts], raws)
        labels = [len(raw.rstrip()) - len(body) for raw, body in zip(raws, samples, strict=True)]
        return Bodies(data, starts + np.array(labels)[layouts], layouts, samples)

    def _one_by_one(self, batch: RowBatch, raws: list[bytes]) -> Bodies:
        together = b"".join(raws)
        if visible(together) is not together:
            raws = list(map(visible, raws))
        bodies = self._without_labels(batch, raws)
        if b"\r" in together:
            bodies = [verbatim(body).encode() if b"\r" in body else body for body in bodies]
        if self._hosts:
            hosts = map(self._hosts.get, batch.writers.tolist())
            pairs = zip(bodies, hosts, strict=True)
            bodies = [body.replace(host, b"<host>") if host else body for body, host in pairs]
        layouts, firsts = _layouts(blanks(bodies))
        lengths = np.fromiter(map(len, bodies), np.int64, len(bodies))
        samples = [bodies[first] for first in firsts.tolist()]
        return Bodies(b"".join(bodies), lengths.cumsum() - lengths, layouts, samples)

    def _without_labels(self, batch: RowBatch, raws: list[bytes]) -> list[bytes]:
        """A writer's lines nearly all have one label, so it is parsed only when it changes."""
        kinds_of_label = batch.writers.astype(np.int64) << 8 | batch.flags & (CONTINUES | MIDLINE)
        labels, bodies = self._labels, []
        for kind, raw in zip(kinds_of_label.tolist(), raws, strict=True):
            label = labels.get(kind)
            if label is None or not raw.startswith(label):
                label = labels[kind] = self._label(kind, raw, label)
            bodies.append(raw[len(label) :].rstrip())
        return bodies

    def _label(self, kind: int, raw: bytes, last: bytes | None) -> bytes:
        if last and raw[: len(last)].translate(BLANK_DIGITS) == last.translate(BLANK_DIGITS):
            return raw[: len(last)]  # a collector's time stamp has moved on
        is_false = bool(self._has_false_label[kind >> 8])
        return raw[: prefix_of(self._index.parser, raw.rstrip(b"\n"), kind, is_false).label_end]


def blanks(bodies: list[bytes]) -> list[bytes]:
    """Each with its digits as 0. `0x` becomes `0X`, or `4x1024` would look like an address."""
    return b"\n".join(bodies).replace(b"0x", b"0X").translate(BLANK_DIGITS).split(b"\n")


def _layouts(lines: list[bytes]) -> tuple[Array, Array]:
    """Each line's number among the distinct lines, and the position of the first of each."""
    firsts: dict[bytes, int] = {}
    first_of = np.fromiter(map(firsts.setdefault, lines, count()), np.int64, len(lines))
    is_first = first_of == np.arange(len(lines))
    return (is_first.cumsum() - 1)[first_of], np.flatnonzero(is_first)


def _cut(data: bytes, starts: Array, ends: Array) -> list[bytes]:
    return [data[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _hosts_to_mask(index: Index) -> dict[int, bytes]:
    """Each writer's host. Empty if the hosts differ only in digits, which are masked anyway."""
    hosts = {
        number: host.encode()
        for number, writer in enumerate(index.roster.writers)
        if len(host := writer.logged_host or writer.host or "") > 3
    }
    stems = {host.translate(None, b"0123456789") for host in hosts.values()}
    return hosts if len(stems) > 1 else {}
