"""When thousands of ranks print the same traceback, a sample of them is read in full."""

from __future__ import annotations

import numpy as np

from tlog.columns import Array, distinct, is_among
from tlog.events.marks import MARKS
from tlog.rules import Role
from tlog.scan.scan import ScanResult

_CROWD = 1024  # processes
_SAMPLE = 64  # at each end of a crowd


def skimmed_writers(scanned: ScanResult) -> Array | None:
    """For each writer, whether to read only the lines that state its errors. None to read all."""
    hits, writers = scanned.hits, scanned.line_counts.writers
    if len(writers) <= _CROWD:
        return None
    numbers: dict[object, int] = {}
    process_of = np.array([numbers.setdefault(w.labels, len(numbers)) for w in writers], np.int64)
    is_error = ~is_among(hits.kinds, mild_kinds(scanned))
    pairs = distinct(hits.kinds[is_error] << 32 | process_of[hits.writers[is_error]])
    kinds, processes = pairs >> 32, pairs & 0xFFFFFFFF
    firsts, ends = kinds.searchsorted(kinds), kinds.searchsorted(kinds, "right")
    places = np.arange(len(pairs))
    is_spare = (ends - firsts > _CROWD) & (places - firsts >= _SAMPLE) & (ends - places > _SAMPLE)
    if not is_spare.any():
        return None
    is_skimmed = np.zeros(len(numbers), bool)
    is_skimmed[processes[is_spare]] = True
    is_skimmed[processes[~is_spare]] = False
    return is_skimmed[process_of]


def mild_kinds(scanned: ScanResult) -> list[int]:
    """The kinds of hit that need no context."""
    signatures = scanned.compiled.rules.signatures
    mild = [n for n, each in enumerate(signatures) if each.role in (Role.WARNING, Role.HARMLESS)]
    return mild + scanned.compiled.kinds_of(MARKS.lone)
