"""Where the scan saw stacks, and reports on a running job."""

from __future__ import annotations

from collections.abc import Sequence

from tlog.labels.rows import Place
from tlog.scan.scan import ScanResult


def places_of(scanned: ScanResult, wanted: Sequence[bytes]) -> list[Place]:
    """In order. Of many hits of one mark, the scan keeps the first and the last few."""
    return sorted(scanned.places_of(scanned.compiled.kinds_of(wanted)))


def spans_of(scanned: ScanResult, wanted: Sequence[bytes]) -> dict[int, tuple[int, int]]:
    """For each source that has these marks, the offsets of the first and the last."""
    spans: dict[int, tuple[int, int]] = {}
    for source, at in places_of(scanned, wanted):
        spans[source] = spans.get(source, (at, at))[0], at
    return spans
