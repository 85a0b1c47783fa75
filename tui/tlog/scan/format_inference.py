"""Learn from a sample of each source how its lines are prefixed and stamped."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tlog.labels.escapes import visible
from tlog.labels.inference.calendars import infer_calendar
from tlog.labels.inference.collectors import infer_collector
from tlog.labels.inference.rank_fields import infer_rank_field
from tlog.labels.labeller import Labeller
from tlog.labels.prefix import InferredFormat, Prefix
from tlog.labels.time_and_flags import stamp_in
from tlog.labels.times import Calendar
from tlog.labels.writers import WriterTable
from tlog.sources import LogExtent

_MOST_SOURCES = 24
_ALL_SAMPLES = 96 << 10  # bytes
_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 4 << 10, 32 << 10
_LONGEST_LINE = 400


class Inferred(NamedTuple):
    """All that has been learnt, in a form that can be sent to a worker."""

    collectors: tuple[str, ...] = ()
    rank_field: InferredFormat | None = None
    calendar: Calendar = Calendar()

    def applied_to(self, plain: Labeller) -> Labeller:
        return plain.with_inferred(self.collectors, self.rank_field).with_calendar(self.calendar)


class InferredFormats:
    """What is learnt stays, so that a growing log doesn't change how its earlier lines read."""

    def __init__(self, labeller: Labeller) -> None:
        self._plain = labeller
        self.inferred = Inferred()
        self._sampled: dict[int, int] = {}  # each source's size then
        self._samples: dict[int, list[bytes]] = {}
        self._collectors: dict[int, str] = {}
        self._rank_field: InferredFormat | None = None

    def learn(self, extents: Sequence[LogExtent], offsets: Sequence[int]) -> None:
        """`offsets` says how far each has been scanned."""
        filled = [source for source, extent in enumerate(extents) if extent.size]
        room = _MOST_SOURCES - len(self._samples)
        new = [source for source in filled if source not in self._samples]
        due = [each for each in self._samples if self._is_due(each, extents[each], offsets[each])]
        due += new[:: -(-len(new) // room)] if new and room > 0 else []
        if not due:
            return
        size = min(max(_ALL_SAMPLES // len(filled), _SMALLEST_SAMPLE), _LARGEST_SAMPLE)
        for source in due:
            self._sampled[source] = extents[source].size
            lines = self._samples[source] = _sample(extents[source], size)
            collector = infer_collector(lines, self._plain.parser) or ""
            if len(collector) > len(self._collectors.get(source, "")) or (
                collector and _has_traceback(lines)
            ):
                self._collectors[source] = collector
        self._learn_from_prefixes()

    def _is_due(self, source: int, extent: LogExtent, offset: int) -> bool:
        """A traceback shows best where a collector's text ends."""
        if extent.size in (self._sampled[source], offset):
            return False
        if extent.complete or extent.size >= 2 * self._sampled[source]:
            return True
        start = max(offset, extent.size - _LARGEST_SAMPLE)
        return _has_traceback([extent.log.read(start, extent.size - start)])

    def _usable_collectors(self) -> tuple[str, ...]:
        """One file's bare stamps must not cost another's logger its header."""
        others = [lines for each, lines in self._samples.items() if each not in self._collectors]
        usable = (
            pattern
            for source, pattern in sorted(self._collectors.items())
            if _has_traceback(self._samples[source])
            or not any(_starts_many(pattern, lines) for lines in others)
        )
        return tuple(dict.fromkeys(usable))

    def _learn_from_prefixes(self) -> None:
        collectors = self._usable_collectors()
        labeller = self._plain.with_inferred(collectors, self._rank_field)
        samples = [_with_prefixes(labeller, lines) for lines in self._samples.values()]
        lines = [line for sample in samples for line in sample]
        if not self._rank_field and (found := infer_rank_field(lines, labeller.parser)):
            self._rank_field = found
            self._learn_from_prefixes()
            return
        stamps = [[stamp for line in sample if (stamp := stamp_in(*line))] for sample in samples]
        self.inferred = Inferred(collectors, self._rank_field, infer_calendar(stamps))


def _has_traceback(lines: Sequence[bytes]) -> bool:
    return any(b'  File "' in line for line in lines)


def _starts_many(pattern: str, lines: Sequence[bytes]) -> bool:
    return 4 * sum(map(bool, map(re.compile(pattern.encode()).match, lines))) > len(lines)


def _sample(extent: LogExtent, size: int) -> list[bytes]:
    """Whole lines: half of them from the end, where failures are, and the rest from all over."""
    spans = [(0, extent.size)]
    if extent.size > size:
        spans = [((extent.size - size // 2) * n // 4, size // 8) for n in range(4)]
        spans.append((extent.size - size // 2, size // 2))
    lines = []
    for start, length in spans:
        lines += visible(extent.log.read(start, length)).split(b"\n")[start > 0 : -1]
    return [line[:_LONGEST_LINE] for line in lines]


def _with_prefixes(labeller: Labeller, lines: Sequence[bytes]) -> list[tuple[bytes, Prefix]]:
    if not lines:
        return []
    rows, prefixes = labeller.label_with_prefixes(WriterTable(), 0, b"\n".join(lines) + b"\n")
    starts = rows.text_starts.tolist()
    return [
        (rows.text[start:end].removesuffix(b"\n"), prefix)
        for start, end, prefix in zip(starts, starts[1:], prefixes, strict=False)
    ]
