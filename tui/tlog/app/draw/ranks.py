"""Ranks and sets of streams, in words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache

from tlog.ranks.roster import Roster, StreamKey
from tlog.ranksets import label_ranks
from tlog.run import Snapshot

STATES = ["fine", "warned", "victim", "silent", "missing", "guilty"]  # the worst last


def rank_states(snapshot: Snapshot) -> Mapping[int, str]:
    """The verdict's, with stalled and missing ranks added. Ranks that aren't here are fine."""
    verdict, stall = snapshot.verdict, snapshot.stall
    states = {rank: state.value for rank, state in verdict.states.items()} if verdict else {}
    quiet = stall.first_quiet or stall.ranks if stall and not (verdict and verdict.failed) else ()
    added = dict.fromkeys(quiet, "silent") | dict.fromkeys(missing_ranks(snapshot), "missing")
    return states | {
        n: now for n, now in added.items() if states.get(n) not in ("guilty", "victim")
    }


def missing_ranks(snapshot: Snapshot) -> list[int]:
    """Those that the job has, and the log has no line from."""
    size = snapshot.verdict.details.world_size if snapshot.verdict else 0
    return _missing(snapshot.roster, size)


@lru_cache(maxsize=1)
def _missing(roster: Roster, size: int) -> list[int]:
    """Where no line has a rank, none is known to be missing."""
    return sorted(set(range(size)).difference(roster.ranks)) if roster.ranks else []


def rank_keys(ranks: Iterable[int]) -> frozenset[StreamKey]:
    return frozenset(map(StreamKey, ranks))


@lru_cache(maxsize=2)
def describe(streams: frozenset[StreamKey], roster: Roster) -> str:
    ranks = [key.rank for key in streams if key.rank is not None]
    others = [s.name for key in streams if key.rank is None and (s := roster.find(key))]
    parts = [label_ranks(ranks, most=4)] if ranks else []
    return ", ".join(parts + (sorted(others) if len(others) < 3 else [f"{len(others)} streams"]))
