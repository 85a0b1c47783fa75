"""Graph breaks by the user's line and reason."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from tlog.compiles.messages import CompileMessage
from tlog.compiles.model import GraphBreak, Mentions, stated_frame
from tlog.compiles.phrases import PhraseMatcher, meaning
from tlog.compiles.tallies.stacks import UserLine, frames_in, innermost_of_user, user_stack
from tlog.events.frames import Frame
from tlog.rules import fill_hint, fill_title

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_LONGEST_REASON = 300
_NO_REASON = "No reason is logged"


class _Reading(NamedTuple):
    stated: Frame  # where the graph broke, which may be inside torch
    user_line: UserLine | None
    found: GraphBreak


class BreakTally:
    def __init__(self, phrases: PhraseMatcher) -> None:
        self._phrases = phrases
        self._breaks: dict[tuple[str, int | None, str], GraphBreak] = {}
        self._user_lines: dict[tuple[str, int | None], UserLine] = {}
        self._read = lru_cache(maxsize=4096)(self._reading)

    def add(self, message: CompileMessage) -> None:
        if not (reading := self._read(tuple(message.lines))):
            return
        # torch leaves the stack out when it repeats a break.
        stated = reading.stated.file, reading.stated.line
        if reading.user_line:
            self._user_lines[stated] = reading.user_line
        site, code = self._user_lines.get(stated, (reading.stated, ""))
        key = site.file, site.line, reading.found.reason
        if key not in self._breaks:
            self._breaks[key] = replace(reading.found, site=site, code=code, mentions=Mentions())
        known = self._breaks[key]
        known.skips_function |= reading.found.skips_function
        if code and not known.code:
            known.site, known.code = site, code
        message.count_in(known.mentions)

    def finish(self) -> list[GraphBreak]:
        explained = {key[:2] for key in self._breaks if key[2] != _NO_REASON}
        return [
            found
            for key, found in self._breaks.items()
            if key[2] != _NO_REASON or key[:2] not in explained
        ]

    def _reading(self, lines: tuple[str, ...]) -> _Reading | None:
        opening = self._phrases.find("compile", lines[0])
        assert opening
        parts = [self._phrases.line(line) for line in lines]
        reason, explanation = self._reason(lines, opening.values.get("reason", ""))
        hint = next((values.get("text", "") for part, values in parts if part == "hint"), "")
        if known := self._phrases.find("graph-break", f"{reason} {explanation}"):
            if meaning(known) == "none":
                return None
            reason, explanation = fill_title(known.rule, known.values), ""
            hint = fill_hint(known.rule, known.values)
        frames = user_stack(self._phrases, lines) or frames_in(lines[:1])
        is_stated = "file" in opening.values or not frames
        stated = stated_frame(opening.values) if is_stated else frames[-1].site
        if not (reason or stated.file):
            return None
        skips = "skips" in opening.values or any(part == "skips" for part, _ in parts)
        found = GraphBreak(stated, reason or _NO_REASON, explanation, hint, skips_function=skips)
        return _Reading(stated, innermost_of_user(frames), found)

    def _reason(self, lines: Sequence[str], reason: str) -> tuple[str, str]:
        """The reason and its explanation. Since torch 2.7, the reason is the line above that."""
        explanation = ""
        for above, line in pairwise(lines):
            part, values = self._phrases.line(line)
            if part == "explanation":
                reason = self._phrases.line(above)[1].get("reason", above)
                explanation = values.get("text", "")
                break
            if part == "reason":
                reason = values.get("reason", reason)
        return _ADDRESS.sub("", reason)[:_LONGEST_REASON], _ADDRESS.sub("", explanation)
