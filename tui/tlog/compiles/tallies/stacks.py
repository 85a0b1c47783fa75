"""The user's line, among the frames that a compile message quotes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tlog.compiles.phrases import PhraseMatcher
from tlog.events.code_origin import Origin
from tlog.events.frames import Frame
from tlog.events.tracebacks import HEADER

_FRAME = re.compile(r'File "([^"]*)", line (\d{1,9}), in ([^\s,]+)$')


class UserLine(NamedTuple):
    site: Frame
    code: str


def user_stack(phrases: PhraseMatcher, lines: Sequence[str]) -> list[UserLine]:
    """The frames under torch's heading for the user's stack, outermost first."""
    taken, inside = [], False
    for line in lines:
        inside = phrases.line(line)[0] == "user-stack" or (inside and HEADER not in line)
        if inside:
            taken.append(line)
    return frames_in(taken)


def frames_in(lines: Sequence[str]) -> list[UserLine]:
    found = [_FRAME.search(line) if "File " in line else None for line in lines]
    codes = ["" if frame else line for frame, line in zip(found, lines, strict=True)]
    return [
        UserLine(Frame(frame[1], int(frame[2]), frame[3]), code)
        for frame, code in zip(found, [*codes[1:], ""], strict=False)
        if frame
    ]


def innermost_of_user(frames: Sequence[UserLine]) -> UserLine | None:
    """An installed package counts: a break in transformers is best shown in transformers."""
    return next((each for each in reversed(frames) if each.site.origin is not Origin.RUNTIME), None)
