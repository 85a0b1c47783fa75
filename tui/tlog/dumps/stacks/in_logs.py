"""Find the stacks in a log, or in a text file beside it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from weakref import WeakKeyDictionary

from tlog.dumps.log_context import LogContext
from tlog.dumps.model import Stack
from tlog.dumps.stacks.text import StackParser
from tlog.events.marks import FAULTHANDLER_MARK, THREAD_MARKS
from tlog.events.regions import lines_in
from tlog.matching.scanner import Scanner, compile_patterns
from tlog.sources import Log

_WINDOW = 64 << 20  # stacks further back than this from the last one are out of date
_BLOCK = 4 << 20
_BEFORE, _AFTER = 2048, 4096  # a process's header is before its first thread
_LONGEST_STACK = 256 << 10
_LONGEST_GAP = 64 << 10  # more than faulthandler's 100 frames take
_MOST_THREADS = 200_000
_FAULTHANDLER_THREADS_PER_RANK = 32

_parsed: WeakKeyDictionary[Log, tuple[tuple[int, int], list[Stack]]] = WeakKeyDictionary()


def stacks_in_log(context: LogContext, source: int, span: tuple[int, int]) -> list[Stack]:
    """In order. A log that has grown is read again only if it may have new stacks."""
    log, (first, last) = context.scanned.logs[source], span
    end = min(context.scanned.sizes[source], last + _LONGEST_STACK)
    if log not in _parsed or _parsed[log][0] != (last, end):
        most_repeated = _FAULTHANDLER_THREADS_PER_RANK * max(len(context.roster.ranks), 8)
        marks = _marks(log, max(first, last - _WINDOW), min(last + _AFTER, end), most_repeated)
        _parsed[log] = (last, end), _parse(context, source, marks)
    return _parsed[log][1]


def _marks(log: Log, start: int, end: int, most_repeated: int) -> list[int]:
    """The scan keeps only the first and last few hits, so look again between them."""
    repeated: list[int] = []
    others: list[int] = []
    for at in range(start, end, _BLOCK):
        patterns, ends = _scanner().scan(log.read(at, min(_BLOCK + _BEFORE, end - at)))
        is_repeated = patterns == THREAD_MARKS.index(FAULTHANDLER_MARK)
        repeated += (ends[is_repeated] + at).tolist()
        others += (ends[~is_repeated] + at).tolist()
    return sorted(_last_burst(repeated[-most_repeated:]) + others[-_MOST_THREADS:]) or [end - 1]


def _last_burst(marks: list[int]) -> list[int]:
    """A job that hangs writes little, so dumps from before a stretch of output are out of date."""
    starts = (n for n in reversed(range(1, len(marks))) if marks[n] - marks[n - 1] > _LONGEST_GAP)
    return marks[next(starts, 0) :]


def _parse(context: LogContext, source: int, marks: list[int]) -> list[Stack]:
    parsers: dict[object, StackParser] = {}
    last_taken = -1

    def goes_on(end: int, last_step: int) -> bool:
        return last_taken >= last_step

    for line in lines_in(context.scanned, source, _regions(marks), goes_on):
        writer = line.writer.labels
        if writer not in parsers:
            parsers[writer] = StackParser(context.scanned.compiled.rules, line.file)
        if parsers[writer].feed(line.message, line) or (
            line.header and parsers[writer].feed(line.body, line)
        ):
            last_taken = line.place.offset
    stacks = [stack for parser in parsers.values() for stack in parser.stacks()]
    return sorted(stacks, key=lambda stack: stack.line.place.offset if stack.line else 0)


def _regions(marks: list[int]) -> Iterator[tuple[int, int]]:
    start, end = marks[0] - _BEFORE, marks[0] + _AFTER
    for mark in marks:
        if mark - _BEFORE > end:
            yield start, end
            start = mark - _BEFORE
        end = mark + _AFTER
    yield start, end


@cache
def _scanner() -> Scanner:
    return compile_patterns(THREAD_MARKS)
