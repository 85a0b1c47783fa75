"""Find the packs that apply, and lay them over one another."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from tlog.errors import TlogError
from tlog.rules.check import check_names, check_pack
from tlog.rules.folders import BUILT_IN, user_folders
from tlog.rules.model import Rule
from tlog.rules.pack import Pack, read_pack, unknown
from tlog.rules.rule_set import RuleSet
from tlog.rules.yaml_file import refuse

_Rule = TypeVar("_Rule", bound=Rule)


def built_in_packs() -> list[Pack]:
    """In order of file name. The tests check them, so that each start needn't."""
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
    signatures = [signature for pack in built_in for signature in pack.signatures]
    formats = [label for pack in built_in for label in pack.formats]
    phrases = [phrase for pack in built_in for phrase in pack.phrases]
    advice = [each for pack in built_in for each in pack.advice]
    every_signature = [signature for pack in (*built_in, *users) for signature in pack.signatures]
    meanings = sorted({phrase.means for phrase in phrases})
    known = {id for pack in (*built_in, *users) for id in pack.ids}
    for pack in users:
        for id, origin in pack.disable.items():
            if id not in known:
                refuse(origin, unknown("id to disable", id, sorted(known)))
        for phrase in pack.phrases:
            if phrase.means not in meanings:
                refuse(phrase.origin, unknown("meaning", phrase.means, meanings))
        for each in pack.advice:
            check_names(each, every_signature)
        advice = _overlay(pack.advice, advice, pack.disable)
        signatures = _overlay(pack.signatures, signatures, pack.disable)
        formats = _overlay(pack.formats, formats, pack.disable)
        phrases = _overlay(pack.phrases, phrases, pack.disable)
    return RuleSet(signatures, formats, phrases, advice)


def _overlay(new: Sequence[_Rule], old: list[_Rule], disable: Iterable[str]) -> list[_Rule]:
    replaced, disabled = {rule.id for rule in new}, set(disable)
    rules = [*new, *(rule for rule in old if rule.id not in replaced)]
    return [rule for rule in rules if rule.id not in disabled]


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
