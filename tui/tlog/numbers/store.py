"""Every number that has been read, by kind of line and by writer, in few bytes and unchanged.

Past a limit they go to disk. None is dropped, so no NaN or spike can be lost.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.errors import TlogError
from tlog.labels.rows import Place
from tlog.numbers.line_kinds import LineKind
from tlog.numbers.reader import RecordNumbers
from tlog.numbers.vocabulary import Meaning
from tlog.sources.spool import Spool

MOST_KINDS = 2000
_MOST_PENDING = 1 << 20  # values that are not yet packed
_MOST_IN_MEMORY = 32 << 20  # bytes of packed values
_OFFSET_BITS = 44


def pack_place(source: int, offset: int) -> int:
    return source << _OFFSET_BITS | offset


def unpack_place(packed: int) -> Place:
    return Place(*divmod(int(packed), 1 << _OFFSET_BITS))


def sources_of(places: Array) -> Array:
    return places >> _OFFSET_BITS


class SpooledArray:
    """An array on disk. A slice of it is read each time that it is asked for."""

    def __init__(self, spool: Spool, values: Array) -> None:
        self._spool, self._dtype, self._length = spool, values.dtype, len(values)
        self._position = spool.reserve(values.nbytes)
        spool.write(self._position, values.data.cast("B"))

    def __getitem__(self, rows: slice) -> Array:
        (start, stop, _), size = rows.indices(self._length), self._dtype.itemsize
        data = self._spool.read(self._position + start * size, (stop - start) * size)
        return np.frombuffer(data, self._dtype)


class PackedColumn(NamedTuple):
    """A printed number has few digits, so it is kept as a small integer where that is exact."""

    stored: Array | SpooledArray
    base: int = 0
    scale: float = 0  # 0 if `stored` holds the values themselves

    def unpack(self, start: int, stop: int) -> Array:
        part = self.stored[start:stop]
        if self.scale:
            part = part.astype(np.float64)
            part += self.base
            part /= self.scale
        return part

    @property
    def is_finite(self) -> bool:
        return bool(self.scale or np.isfinite(self.stored[:]).all())


class NumberBlock(NamedTuple):
    """Lines of one kind, sorted by writer."""

    writers: list[int]
    bounds: list[int]  # of each writer's rows
    first_place: int
    places: Array | SpooledArray  # from `first_place`
    columns: list[PackedColumn]


_Lines = tuple[Array, Array, Array]  # writers, places, values


class NumberStore:
    def __init__(self) -> None:
        self._blocks: defaultdict[LineKind, list[NumberBlock]] = defaultdict(list)
        self._pending: dict[LineKind, list[_Lines]] = {}
        self._pending_values = 0
        self._packed_bytes = 0
        self._spool: Spool | None = None
        self.overflowed = False

    def add(self, found: Iterable[RecordNumbers], writers: Array, places: Array) -> None:
        """Each record has a writer and a place."""
        for kind, records, offsets, values in found:
            if kind not in self._pending and len(self._pending) >= MOST_KINDS:
                self.overflowed = True
                continue
            lines = writers[records], places[records] + offsets, values
            self._pending.setdefault(kind, []).append(lines)
            self._pending_values += values.size + 2 * len(records)
        if self._pending_values >= _MOST_PENDING:
            for kind in filter(self._pending.get, self._pending):
                self._blocks[kind].append(self._stowed(_block(self._joined(kind), _pack)))
                self._pending[kind] = []
            self._pending_values = 0

    def so_far(self) -> dict[LineKind, list[NumberBlock]]:
        """It shares nothing that `add` goes on to change."""
        return {
            kind: self._blocks[kind] + ([_block(self._joined(kind), PackedColumn)] if rest else [])
            for kind, rest in self._pending.items()
        }

    def _stowed(self, block: NumberBlock) -> NumberBlock:
        places = block.places[:]
        self._packed_bytes += places.nbytes + sum(each.stored[:].nbytes for each in block.columns)
        if self._packed_bytes > _MOST_IN_MEMORY:
            with suppress(TlogError):  # with no room on the disk, it stays in memory
                spool = self._spool = self._spool or Spool()
                moved = [c._replace(stored=SpooledArray(spool, c.stored[:])) for c in block.columns]
                return block._replace(places=SpooledArray(spool, places), columns=moved)
        return block

    def _joined(self, kind: LineKind) -> _Lines:
        parts = self._pending[kind]
        if len(parts) > 1:
            writers, places, values = (
                np.concatenate(each, -1) for each in zip(*parts, strict=True)
            )
            parts[:] = [(writers, places, values)]
        return parts[0]


def between(block: NumberBlock, starts: Sequence[int], ends: Sequence[int]) -> NumberBlock | None:
    """Its lines that lie between two offsets of their logs. A log may lack either one."""
    places = block.places[:].astype(np.int64) + block.first_place
    sources, offsets = np.divmod(places, 1 << _OFFSET_BITS)
    is_kept = offsets >= np.take([*starts, 0], sources, mode="clip")
    is_kept &= offsets < np.take([*ends, 1 << _OFFSET_BITS], sources, mode="clip")
    if is_kept.all() or not is_kept.any():
        return block if is_kept[0] else None
    counts = np.add.reduceat(is_kept, block.bounds[:-1])
    return NumberBlock(
        np.compress(counts, block.writers).tolist(),
        [0, *counts[counts > 0].cumsum().tolist()],
        block.first_place,
        block.places[:][is_kept],
        [column._replace(stored=column.stored[:][is_kept]) for column in block.columns],
    )


def telling_writers(blocks: Mapping[LineKind, list[NumberBlock]], most: int) -> set[int]:
    """For each value: some writers from all along, and those whose peak or end stands out."""
    found: set[int] = set()
    for kind, its_blocks in blocks.items():
        for block in its_blocks:
            writers, bounds = np.array(block.writers), np.array(block.bounds)
            found.update(block.writers[:: len(writers) // (4 * most) + 1])
            for field, column in zip(kind.fields, block.columns, strict=False):
                if field.meaning is not Meaning.OTHER:
                    peaks = np.maximum.reduceat(column.stored[:], bounds[:-1]).argsort()
                    ends = column.stored[:][bounds[1:] - 1].argsort()  # NaN sorts last
                    found.update(writers[[*peaks[-most:], *ends[:most], *ends[-most:]]].tolist())
    return found


def _block(lines: _Lines, pack: Callable[[Array], PackedColumn]) -> NumberBlock:
    writers, places, values = lines
    order = writers.astype(np.min_scalar_type(writers.max())).argsort(kind="stable")
    writers, first = writers[order], int(places.min())
    bounds = [0, *(np.flatnonzero(writers[1:] != writers[:-1]) + 1).tolist(), len(writers)]
    packed = map(pack, values)
    columns = [column._replace(stored=column.stored[:][order]) for column in packed]
    return NumberBlock(
        writers[bounds[:-1]].tolist(), bounds, first, _narrow(places - first)[order], columns
    )


def _pack(values: Array) -> PackedColumn:
    low, high, sample = values.min(), values.max(), values[:: len(values) // 64 + 1]
    for scale in (10.0**decimals for decimals in range(9)):
        if not max(-low, high) * scale < 2**31:  # also if any is not a number
            break
        if np.array_equal(np.rint(sample * scale) / scale, sample):
            whole = np.rint(values * scale)
            if np.array_equal(whole / scale, values):
                base = round(low * scale)
                return PackedColumn(_narrow(whole - base), base, scale)
    return PackedColumn(values)


def _narrow(values: Array) -> Array:
    largest = int(values.max())
    return values.astype(np.min_scalar_type(largest) if largest < 2**32 else np.int64)
