"""Failed compiles, each with its error, its operation and the user's line."""

from __future__ import annotations

from collections.abc import Sequence

from tlog.compiles.messages import CompileMessage
from tlog.compiles.model import UNLABELLED, FailedCompile, stated_frame
from tlog.compiles.nearby_lines import traceback_before
from tlog.compiles.phrases import LONGEST_LINE, PhraseMatcher, meaning
from tlog.compiles.tallies.stacks import UserLine, frames_in, innermost_of_user, user_stack
from tlog.index.index import Index
from tlog.masks import wording
from tlog.rules import Match, Phrase, Role, Trait, fill_hint
from tlog.words import shortened

_LONGEST_ERROR = 400
_ERROR_LINES = 8  # of each exception, which may say what went wrong


class FailureTally:
    def __init__(self, index: Index, phrases: PhraseMatcher) -> None:
        self._index = index
        self._phrases = phrases
        self._failures: dict[tuple[object, ...], FailedCompile] = {}

    def add(self, message: CompileMessage) -> bool:
        """True if the error is that a recompile limit was hit."""
        lines = message.lines
        raised = {
            at: found
            for at, line in enumerate(lines)
            if (found := self._phrases.find("compile", line)) and meaning(found) == "failure"
        }
        frames = user_stack(self._phrases, lines)
        fell_back = message.kind == "fallback"
        # A graph break is an exception too. Only one that reaches the user quotes the user's code.
        if not (fell_back or frames) and all("break" in each.values for each in raised.values()):
            return False
        failure = self._describe(lines, raised, self._user_line(message, frames), fell_back)
        key = failure.site, failure.operation, wording(failure.error), fell_back
        message.count_in(self._failures.setdefault(key, failure).mentions)
        return any("limit" in each.values for each in raised.values())

    def finish(self) -> list[FailedCompile]:
        """A launcher's copy of a rank's error is not counted again."""
        for failure in self._failures.values():
            counts = failure.mentions.counts
            if any(isinstance(process, int) for process in counts):
                del counts[UNLABELLED], counts["launcher"]
        return sorted(self._failures.values(), key=lambda failure: failure.fell_back)

    def _user_line(self, message: CompileMessage, frames: Sequence[UserLine]) -> UserLine | None:
        if found := innermost_of_user(frames):
            return found
        if message.kind == "fallback":
            return UserLine(stated_frame(message.match.values), "")
        above = [] if message.header else traceback_before(self._index, message.row)
        # A chain's last traceback is the one that starts in the user's code.
        return innermost_of_user(frames_in(above)) or innermost_of_user(frames_in(message.lines))

    def _describe(
        self,
        lines: Sequence[str],
        raised: dict[int, Match[Phrase]],
        user_line: UserLine | None,
        fell_back: bool,
    ) -> FailedCompile:
        starts = list(raised) or [max(at for at, line in enumerate(lines) if line)]
        said = [line for at in starts for line in lines[at : at + _ERROR_LINES] if line]
        limits = [at for at, found in raised.items() if "limit" in found.values]
        at = (limits or starts)[0]
        error = lines[at][raised[at].start if raised else 0 :]
        if error.endswith(":"):
            error = " ".join([error, *[line for line in lines[at + 1 :] if line][:1]])
        error = self._value("compile-error", "error", said) or error
        title, hint = self._title_and_hint([error, *said])
        site, code = user_line or (None, "")
        error = shortened(error, _LONGEST_ERROR)
        operation = self._value("compile-operation", "operation", said)
        return FailedCompile(title, error, operation, site, code, hint, fell_back)

    def _value(self, topic: str, name: str, lines: Sequence[str]) -> str:
        """The value that the topic's first matching phrase captures from any of the lines."""
        matches = [found for line in lines if (found := self._phrases.find(topic, line))]
        order = self._phrases.rules.topic(topic).rules
        best = min(matches, key=lambda found: order.index(found.rule), default=None)
        return best.values.get(name, "") if best else ""

    def _title_and_hint(self, lines: Sequence[str]) -> tuple[str, str]:
        """Those of the most specific signature that matches one of the lines."""
        rules = self._phrases.rules
        matches = [
            match
            for line in lines
            for match in rules.matches(line[:LONGEST_LINE])
            if match.rule.role in (Role.CAUSE, Role.WRAPPER)
        ]
        if not matches:
            return "The compile failed", ""
        best = min(
            matches, key=lambda m: (m.rule.role is Role.WRAPPER, Trait.VAGUE in m.rule.traits)
        )
        values = rules.captures(best.rule, "\n".join(lines)) | best.values
        return best.rule.title, fill_hint(best.rule, values)
