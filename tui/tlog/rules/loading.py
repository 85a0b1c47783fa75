"""Load the rules in force. The built-in ones are cached, since parsing them slows start-up."""

from __future__ import annotations

import io
import pickle
from collections.abc import Sequence
from pathlib import Path

from tlog import __version__
from tlog.matching import cache, translate
from tlog.rules import model, rule_set
from tlog.rules.folders import BUILT_IN, user_folders
from tlog.rules.rule_set import RuleSet


def load_rules(extra: Sequence[str] = ()) -> RuleSet:
    """The built-in packs under the user's, the project's and `extra`, which are checked in full."""
    if extra or user_folders():
        return _parse(extra)
    code = [*Path(model.__file__).parent.glob("*.py"), Path(translate.__file__)]
    stats = sorted((str(each), each.stat().st_mtime_ns) for each in (*BUILT_IN.iterdir(), *code))
    key = cache.key(__version__.encode(), repr(stats).encode())
    if stored := cache.read(key):
        cached: RuleSet = _RuleUnpickler(io.BytesIO(stored)).load()
        return cached
    rules = _parse(())
    assert rules.scan_patterns  # so that they are stored too
    cache.write(key, pickle.dumps(rules))
    return rules


def _parse(extra: Sequence[str]) -> RuleSet:
    from tlog.rules.lookup import built_in_packs, combine, user_packs

    return combine(built_in_packs(), user_packs(extra))


class _RuleUnpickler(pickle.Unpickler):
    """Makes only rules, so that a tampered cache can't run code."""

    def find_class(self, module: str, name: str) -> type:
        found = vars(rule_set if module == rule_set.__name__ else model).get(name)
        if not isinstance(found, type) or found.__module__ != module or "tlog." not in module:
            raise pickle.UnpicklingError(f"{module}.{name} is no rule")
        return found
