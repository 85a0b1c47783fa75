"""Find the packs that apply, and lay them over one another."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from tlog.errors import TlogError
from tlog.rules.check import check_names, check_pack
from tlog.rules.folders import BUILT_IN, user_folders
from tlog.rules.model import Advice, Phrase, Signature
from tlog.rules.pack import Pack, read_pack, unknown
from tlog.rules.rule_set import RuleSet
from tlog.rules.yaml_file import refuse


def built_in_packs() -> list[Pack]:
    """In order of file name. They are checked by the tests, and not at each start."""
    return [read_pack(path) for path in _packs_in(BUILT_IN)]


def user_packs(extra: Sequence[str] = ()) -> list[Pack]:
    """In loading order. A file that is reached twice counts once, at its later place."""
    paths = [path for folder in user_folders() for path in _packs_in(folder)]
    for name in extra:
        paths += _packs_named(name)
    last_places = {os.path.realpath(path): place for place, path in enumerate(paths)}
    packs = [read_pack(paths[place]) for place in sorted(last_places.values())]
    for pack in packs:
        check_pack(pack)
    return packs


def combine(built_in: Sequence[Pack], users: Sequence[Pack]) -> RuleSet:
    """A user's rule goes before the earlier ones, and replaces one of the same kind and id."""
    packs = [*built_in, *users]
    signatures = [signature for pack in packs for signature in pack.of_kind(Signature)]
    meanings = sorted({phrase.means for pack in built_in for phrase in pack.of_kind(Phrase)})
    known = {rule.id for pack in packs for rule in pack.rules}
    rules = [rule for pack in built_in for rule in pack.rules]
    for pack in users:
        for id, origin in pack.disable.items():
            if id not in known:
                refuse(origin, unknown("id to disable", id, sorted(known)))
        for phrase in pack.of_kind(Phrase):
            if phrase.means not in meanings:
                refuse(phrase.origin, unknown("meaning", phrase.means, meanings))
        for advice in pack.of_kind(Advice):
            check_names(advice, signatures)
        replaced = {(type(rule), rule.id) for rule in pack.rules}
        kept = [rule for rule in rules if (type(rule), rule.id) not in replaced]
        rules = [rule for rule in (*pack.rules, *kept) if rule.id not in pack.disable]
    return RuleSet(rules)


def _packs_named(name: str) -> list[Path]:
    if not name:
        raise TlogError("the path of a rule pack is empty")
    path = Path(os.path.expanduser(name))
    if not os.path.isdir(path):
        return [path]
    if found := _packs_in(path):
        return found
    raise TlogError(f"{name}: no rule packs (*.yaml or *.yml) in this folder")


def _packs_in(folder: Path) -> list[Path]:
    try:
        return sorted(
            path
            for path in folder.iterdir()
            # Editors and macOS leave hidden files beside the real ones.
            if path.suffix.lower() in (".yaml", ".yml") and path.name[0] != "." and path.is_file()
        )
    except OSError as error:
        raise TlogError(f"{folder}: {error.strerror}") from None
