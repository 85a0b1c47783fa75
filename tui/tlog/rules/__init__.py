"""Rule packs: loading and checking them, and finding their signatures in text."""

from tlog.rules.hints import fill_hint
from tlog.rules.loading import load_rules
from tlog.rules.model import (
    FORMAT_GROUPS,
    Action,
    Format,
    Layer,
    Origin,
    Phrase,
    Role,
    Signature,
    Trait,
)
from tlog.rules.rule_set import Match, Matcher, RuleSet

__all__ = [
    "FORMAT_GROUPS",
    "Action",
    "Format",
    "Layer",
    "Match",
    "Matcher",
    "Origin",
    "Phrase",
    "Role",
    "RuleSet",
    "Signature",
    "Trait",
    "fill_hint",
    "load_rules",
]
