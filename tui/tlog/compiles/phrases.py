"""Match lines against the packs' compile phrases. Results are cached, as ranks repeat them."""

from __future__ import annotations

import re
from functools import lru_cache

from tlog.rules import Match, Phrase, RuleSet

LONGEST_LINE = 4000  # characters that are looked at
_LEAD = re.compile(r"\(['\"]|Step \d+: ")  # what torch may put before a message's first word


class PhraseMatcher:
    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        self.find = lru_cache(maxsize=1 << 14)(self._find)

    def _find(self, topic: str, text: str) -> Match[Phrase] | None:
        """The first phrase of the topic that the text holds."""
        return next(iter(self.rules.topic(topic).matches(text[:LONGEST_LINE])), None)

    def line(self, text: str) -> tuple[str, dict[str, str]]:
        """What a later line of a message is, such as `guard`, and its values."""
        found = self.find("compile-line", text)
        return (meaning(found), found.values) if found else ("", {})

    def opens_another(self, kind: str, text: str) -> bool:
        """Whether a line ends a message of this kind by starting the next."""
        found = self.find("compile", text)
        if not found or meaning(found) == "failure" or not starts_line(found, text):
            return False
        return (kind, meaning(found)) != ("break-warning", "break")  # the warning gives its stack


def trimmed(text: str) -> str:
    """The line without its indentation, or the table borders that a copied gist puts around it."""
    text = text.strip()
    return text[:-3].removeprefix("|").strip() if text.endswith("| |") else text


def starts_line(match: Match[Phrase], text: str) -> bool:
    return match.start == 0 or _LEAD.fullmatch(text, 0, match.start) is not None


def meaning(match: Match[Phrase]) -> str:
    """What the phrase means, without its topic: `break` for `compile.break`."""
    return match.rule.means.partition(".")[2]
