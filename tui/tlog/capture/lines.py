"""Merges the bytes of many writers into labelled lines that each have one writer."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import NamedTuple

_LONGEST_HELD = 1 << 20
# `in` finds a number several times faster than it finds bytes.
NEWLINE, RETURN, BRACKET = b"\n\r["


class Label(NamedTuple):
    prefix: bytes
    is_rank: bool = False


BARE = Label(b"")


class _LabelPositions:
    """Where a label is due, given what counts as one that is already there."""

    def __init__(self, label: bytes) -> None:
        self.label = re.compile(label)
        self.after_newline = re.compile(rb"\n(?!%s|\Z)" % label)
        self.after_return = re.compile(rb"\r(?![\r\n]|%s|\Z)" % label)


_IN_A_RANK = _LabelPositions(rb"\[rank\d+\]:")
# A launcher passes on its workers' lines as `[default0]:`. In a rank, `[epoch1]:` is just text.
_ELSEWHERE = _LabelPositions(rb"\[(?:[A-Za-z][\w.:-]{0,80}\d|pid \d+|launcher)\]:")


class _Held(NamedTuple):
    data: bytes
    label: Label
    due: float


class LineInterleaver:
    """Holds an unfinished line for up to `hold_seconds`, since its end may follow.

    After that it is shown as far as it goes. If another writer then cuts in, the rest starts a new
    line with its own label. Progress bars are never held. With `overdraw`, one writer's bar
    replaces another's, as on a terminal.
    """

    def __init__(self, hold_seconds: float, overdraw: bool = False) -> None:
        self._hold_seconds = hold_seconds
        self._overdraw = overdraw
        self._held: dict[Hashable, _Held] = {}
        self._cut_short: set[Hashable] = set()
        self._open: Hashable = None  # the writer whose line the output ends in
        self._open_is_bar = self._after_return = False
        self._output: list[bytes] = []

    def add(self, writer: Hashable, label: Label, data: bytes, now: float) -> None:
        held = self._held.pop(writer, None)
        if held:
            data = held.data + data
        end = data.rfind(b"\n") + 1
        rest = data[end:]
        continues = not end and writer == self._open
        if not rest or continues or b"\r" in rest or len(rest) > _LONGEST_HELD:
            self._emit(writer, label, data)
            return
        if end:
            self._emit(writer, label, data[:end])
        due = held.due if held and not end else now + self._hold_seconds
        self._held[writer] = _Held(rest, label, due)

    def add_whole(self, writer: Hashable, lines: bytes) -> bool:
        """A short cut for whole lines that have their labels. False if they need `add`."""
        if self._open is not None or writer in self._held or writer in self._cut_short:
            return False
        self._output.append(lines)
        return True

    def next_due(self) -> float:
        return min((held.due for held in self._held.values()), default=float("inf"))

    def take(self, now: float) -> bytes:
        """The output so far, with the unfinished lines that have waited long enough."""
        for writer, held in list(self._held.items()):
            if held.due <= now:
                del self._held[writer]
                self._emit(writer, held.label, held.data)
        output, self._output = self._output, []
        return b"".join(output)

    def finish(self) -> bytes:
        output = self.take(float("inf"))
        was_open, self._open = self._open is not None, None
        return output + b"\n" if was_open else output

    def _emit(self, writer: Hashable, label: Label, data: bytes) -> None:
        if writer in self._cut_short:
            self._cut_short.remove(writer)
            data = data.removeprefix(b"\n")  # that line has had its end
            if not data:
                return
        is_bar = b"\r" in data[data.rfind(b"\n") + 1 :]
        if writer == self._open:
            is_bar = is_bar or (self._open_is_bar and b"\n" not in data)
            starts = self._after_return and data[0] not in b"\r\n"
        else:
            self._close_line(redraw=data.startswith(b"\r"))
            data, starts = data.lstrip(b"\r"), True
        self._output.append(labelled(data, label, starts))
        self._open = None if data.endswith(b"\n") else writer
        self._open_is_bar, self._after_return = is_bar, data.endswith(b"\r")

    def _close_line(self, redraw: bool) -> None:
        if self._open is not None:
            overdraw = redraw and self._overdraw and self._open_is_bar
            self._output.append(b"\r\x1b[K" if overdraw else b"\n")
            self._cut_short.add(self._open)


def labelled(data: bytes, label: Label, starts_line: bool = True) -> bytes:
    """Put the label on each line that has none."""
    prefix = label.prefix
    if not prefix:
        return data
    if starts_line and data and data[-1] == NEWLINE and not (BRACKET in data or RETURN in data):
        return prefix + data.replace(b"\n", b"\n" + prefix, data.count(NEWLINE) - 1)
    places = _IN_A_RANK if label.is_rank else _ELSEWHERE
    # A bar draws over its label, so each state gets one, unless it is a bar being passed on.
    if RETURN in data and (label.is_rank or not places.label.search(data)):
        data = places.after_return.sub(b"\r" + prefix, data)
    if data.find(NEWLINE, 0, -1) >= 0:
        data = places.after_newline.sub(b"\n" + prefix, data)
    return prefix + data if starts_line and not places.label.match(data) else data
