"""Rule packs: loading and checking them, and finding their signatures in text."""

from tlog.rules.hints import fill_hint, fill_title
from tlog.rules.loading import load_rules
from tlog.rules.model import (
    FORMAT_GROUPS,
    Action,
    Advice,
    Condition,
    Format,
    Layer,
    Origin,
    Phrase,
    Role,
    RunState,
    Signature,
    Trait,
)
from tlog.rules.rule_set import Match, Matcher, RuleSet, number_in

__all__ = [
    "FORMAT_GROUPS",
    "Action",
    "Advice",
    "Condition",
    "Format",
    "Layer",
    "Match",
    "Matcher",
    "Origin",
    "Phrase",
    "Role",
    "RuleSet",
    "RunState",
    "Signature",
    "Trait",
    "fill_hint",
    "fill_title",
    "load_rules",
    "number_in",
]
