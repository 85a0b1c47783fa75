"""A pass of Hyperscan over an indexed log."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from tlog.columns import Array
from tlog.events.marks import COMPILE_MARKS
from tlog.index.index import Block, Index
from tlog.labels.escapes import raw_offsets, visible
from tlog.matching.scanner import compile_patterns

_BLOCKS_AHEAD = 3
_BLOCKS_AT_EACH_END = 4


class BlockHits(NamedTuple):
    block: Block
    data: bytes
    has_escapes: bool
    patterns: Array  # for each hit
    records: Array  # for each hit, by position in the block


def has_messages_near_ends(index: Index) -> bool:
    """Looks only at both ends: a job compiles as it starts, and a failed compile ends it."""
    scanner, blocks = compile_patterns(COMPILE_MARKS), index.blocks
    some = [*blocks[:_BLOCKS_AT_EACH_END], *blocks[_BLOCKS_AT_EACH_END:][-_BLOCKS_AT_EACH_END:]]
    return any(len(scanner.scan(index.read(block))[0]) for block in some)


def scan_blocks(index: Index, patterns: Sequence[bytes]) -> Iterator[BlockHits]:
    """In the order of scanning. A thread works ahead of the caller."""
    scanner = compile_patterns(patterns)

    def scan(block: Block) -> BlockHits:
        data = index.read(block)
        text = visible(data)
        found, ends = scanner.scan(text)
        lasts = ends - 1
        if len(lasts) and len(text) != len(data):
            lasts = np.array(raw_offsets(data, lasts.tolist()))
        records = block.starts.searchsorted(lasts, "right") - 1
        return BlockHits(block, data, text is not data, found, records)

    with ThreadPoolExecutor(1, "compiles") as pool:
        pending: deque[Future[BlockHits]] = deque()
        for block in index.blocks:
            pending.append(pool.submit(scan, block))
            if len(pending) > _BLOCKS_AHEAD:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
