"""Inference servers name a worker by its place in each parallel group: `DP1 TP3`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tlog.ranks.nodes import RankAssignment

_AXIS = re.compile(r"([A-Z][A-Z_]*?)(\d{1,6})_?")
# Outermost first. Expert and context groups regroup the same workers, so they add nothing.
_NESTING = ("DP", "PP", "PCP", "TP")


def rank_axes(names: Iterable[str]) -> dict[str, RankAssignment]:
    places = {name: {axis: int(n) for axis, n in _AXIS.findall(name)} for name in set(names)}
    places = {name: place for name, place in places.items() if place.keys() & set(_NESTING)}
    # With data-parallel attention, TP already counts every worker.
    workers = {(place.get("DP", 0), place.get("TP")) for place in places.values()}
    has_one_stage = all("TP" in place and not place.get("PP") for place in places.values())
    if has_one_stage and len({tp for _, tp in workers}) == len(workers):
        return {name: RankAssignment(at["TP"], f"its label, {name}") for name, at in places.items()}
    sizes = {axis: 1 + max(place.get(axis, 0) for place in places.values()) for axis in _NESTING}
    assignments = {}
    for name, place in places.items():
        rank = 0
        for axis in _NESTING:
            rank = rank * sizes[axis] + place.get(axis, 0)
        why = f"{name}, counted over the groups seen"
        assignments[name] = RankAssignment(rank, why, inferred=True)
    return assignments
