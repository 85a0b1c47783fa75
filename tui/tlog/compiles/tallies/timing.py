"""Time spent compiling each function, where stamps show it."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice

from tlog.compiles.header import compile_id_of
from tlog.compiles.messages import CompileMessage
from tlog.compiles.model import CompileTime, stated_frame
from tlog.compiles.nearby_lines import lines_like
from tlog.events.frames import Frame
from tlog.index.index import Index
from tlog.labels.times import elapsed

_MOST_BOUNDED = 2000  # recompiles whose next lines are looked up
_MOST_NEXT_LINES = 200


@dataclass
class _Compilation:
    start: CompileMessage
    site: Frame
    milliseconds: int | None = None  # up to the last message that reports its end


class TimeTally:
    """TORCH_LOGS=dynamo logs each compile's start and end. Otherwise only a start may show."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._compilations: list[_Compilation] = []
        self._latest: dict[tuple[int, str | None], _Compilation] = {}  # by writer and compile id
        self._recompiles: list[CompileMessage] = []

    def add_start(self, message: CompileMessage) -> None:
        key, site = (message.writer, message.compile_id), stated_frame(message.match.values)
        latest = self._latest.get(key)
        # After a graph break, Dynamo traces the function again.
        if not (latest and latest.site == site and latest.milliseconds is None):
            self._latest[key] = _Compilation(message, site)
            self._compilations.append(self._latest[key])

    def add_end(self, message: CompileMessage) -> None:
        compilation = self._latest.get((message.writer, message.compile_id))
        if compilation and compilation.start.time is not None and message.time is not None:
            compilation.milliseconds = max(elapsed(compilation.start.time, message.time), 0)

    def add_recompile(self, message: CompileMessage) -> None:
        if len(self._recompiles) <= _MOST_BOUNDED:
            self._recompiles.append(message)

    def finish(self) -> list[CompileTime]:
        is_bound = not self._compilations
        compilations = self._upper_bounds() if is_bound else self._compilations
        times: dict[Frame, CompileTime] = {}
        for each in compilations:
            if each.milliseconds is not None:
                if each.site not in times:
                    times[each.site] = CompileTime(each.site, is_bound)
                times[each.site].milliseconds[each.start.process] += each.milliseconds
                each.start.count_in(times[each.site].mentions)
        return sorted(times.values(), key=lambda time: -max(time.milliseconds.values()))

    def _upper_bounds(self) -> list[_Compilation]:
        """Time each recompile to the next line. A function with an untimed one is left out."""
        if len(self._recompiles) > _MOST_BOUNDED:
            return []
        found = [
            _Compilation(each, stated_frame(each.match.values), self._time_to_next_line(each))
            for each in self._recompiles
        ]
        unknown = {(each.site, each.start.process) for each in found if each.milliseconds is None}
        return [each for each in found if (each.site, each.start.process) not in unknown]

    def _time_to_next_line(self, message: CompileMessage) -> int | None:
        """Until the process's first line that is no part of this compile, if that has a stamp."""
        if message.time is None or not message.compile_id:
            return None
        budget = len(message.lines) + _MOST_NEXT_LINES
        row, stream_of = message.row, self._index.roster.stream_of
        for line in islice(lines_like(self._index, row, 1, lambda w: stream_of(w).key), budget):
            if compile_id_of(line) == message.compile_id:
                continue
            if line.time is None:
                return None
            if (milliseconds := elapsed(message.time, line.time)) >= 0:  # else it was held back
                return milliseconds
        return None
