"""Many patterns over many bytes at once, with Hyperscan."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import cast

import hyperscan
import numpy as np
from numpy.typing import NDArray

from tlog.errors import TlogError
from tlog.matching import cache

_FLAGS = hyperscan.HS_FLAG_MULTILINE
_TAIL_BYTES = 256
_VERSION: str = hyperscan.__version__  # type: ignore[attr-defined]


class Scanner:
    """A compiled set of patterns. Threads may share one."""

    def __init__(self, database: hyperscan.Database | None) -> None:
        self._database = database
        self._thread = threading.local()

    def scan(self, data: bytes | memoryview) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The pattern index and the end offset of every hit, in order of offset."""
        ids: list[int] = []
        ends: list[int] = []

        # A storm calls this millions of times. Nothing measured is cheaper than two appends.
        def on_hit(index: int, start: int, end: int, flags: int, context: object) -> None:
            ids.append(index)
            ends.append(end)

        def on_tail_hit(index: int, start: int, end: int, flags: int, context: object) -> None:
            end += len(data) - len(tail)
            found = zip(ids[-_TAIL_BYTES:], ends[-_TAIL_BYTES:], strict=True)
            if len(data) - 1 <= end <= len(data) and (index, end) not in found:
                on_hit(index, start, end, flags, context)

        if self._database is not None and data:
            scratch = self._scratch(self._database)
            self._database.scan(cast(bytes, data), on_hit, scratch=scratch)  # any buffer will do
            # Vectorscan 5.4.12 can miss a short match that ends a buffer, so look again with room.
            tail = bytes(data[-_TAIL_BYTES:])
            self._database.scan(tail + b"\n\n", on_tail_hit, scratch=scratch)
        id_column = np.fromiter(ids, np.int64, len(ids))
        end_column = np.fromiter(ends, np.int64, len(ends))
        # Hyperscan may report a hit that ends in an assertion slightly out of order.
        if (end_column[1:] < end_column[:-1]).any():
            order = end_column.argsort(kind="stable")
            return id_column[order], end_column[order]
        return id_column, end_column

    def _scratch(self, database: hyperscan.Database) -> hyperscan.Scratch:
        if not hasattr(self._thread, "scratch"):
            self._thread.scratch = hyperscan.Scratch(database)
        scratch: hyperscan.Scratch = self._thread.scratch
        return scratch


def compile_patterns(patterns: Sequence[bytes]) -> Scanner:
    """Compile byte patterns in which `^` and `$` match at each line, or reuse an earlier result."""
    if not patterns:
        return Scanner(None)
    key = cache.key(f"{_VERSION} {_FLAGS}".encode(), *patterns)
    if stored := cache.read(key):
        with suppress(hyperscan.error):
            database = hyperscan.loadb(stored, hyperscan.HS_MODE_BLOCK)
            hyperscan.Scratch(database)  # fails if the database doesn't suit this machine
            return Scanner(database)
    try:
        database = _compile(patterns, [_FLAGS] * len(patterns))
    except hyperscan.error:
        database = _compile_approximately(patterns)
    cache.write(key, hyperscan.dumpb(database))
    return Scanner(database)


@lru_cache(maxsize=8)
def literal_scanner(texts: tuple[bytes, ...]) -> Scanner:
    """They compile in a millisecond, and a log's own words don't belong in the cache on disk."""
    patterns = [b"".join(b"\\x%02x" % byte for byte in text) for text in texts]
    return Scanner(_compile(patterns, [0] * len(patterns)))


def _compile(patterns: Sequence[bytes], flags: list[int]) -> hyperscan.Database:
    database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
    database.compile(expressions=list(patterns), ids=list(range(len(patterns))), flags=flags)
    return database


def _compile_approximately(patterns: Sequence[bytes]) -> hyperscan.Database:
    """Let Hyperscan simplify the patterns that it refuses. They then hit more often, never less."""
    flags = [_workable_flags(pattern) for pattern in patterns]
    try:
        return _compile(patterns, flags)
    except hyperscan.error as error:
        raise TlogError(f"the rule packs' patterns can't be compiled together: {error}") from None


def _workable_flags(pattern: bytes) -> int:
    for flags in (_FLAGS, _FLAGS | hyperscan.HS_FLAG_PREFILTER):
        try:
            _compile([pattern], [flags])
        except hyperscan.error as error:
            reason = str(error)
        else:
            return flags
    raise TlogError(f"can't scan for {pattern[:80].decode(errors='replace')}: {reason}")
