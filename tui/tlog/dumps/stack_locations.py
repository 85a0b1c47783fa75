"""Where the scan saw stacks, and reports on a running job."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from tlog.events.patterns import MARKS
from tlog.labels.rows import Place
from tlog.scan.scan import ScanResult


def places_of(scanned: ScanResult, wanted: Collection[bytes]) -> list[Place]:
    """In order. Of many hits of one mark, the scan keeps the first and the last few."""
    marks = enumerate(MARKS.lone, len(scanned.compiled.rules.signatures))
    hits, writers = scanned.hits, scanned.table.writers
    found = np.isin(hits.kinds, [kind for kind, mark in marks if mark in wanted], kind="table")
    pairs = zip(hits.writers[found].tolist(), hits.offsets[found].tolist(), strict=True)
    return sorted(Place(writers[writer].source, at) for writer, at in pairs)


def spans_of(scanned: ScanResult, wanted: Collection[bytes]) -> dict[int, tuple[int, int]]:
    """For each source that has these marks, the offsets of the first and the last."""
    spans: dict[int, tuple[int, int]] = {}
    for source, at in places_of(scanned, wanted):
        spans[source] = spans.get(source, (at, at))[0], at
    return spans
