"""Waits as a graph. A rank leads to the rows that it waits in, and a row to those it awaits.

Rows are nodes because a large job has too many pairs of ranks to give each pair an edge.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tlog.waits.table import Wait
from tlog.waits.who import Who

Node = Who | Wait


class WaitGraph:
    def __init__(self, waits: Sequence[Wait]) -> None:
        self._ahead: defaultdict[Node, list[Node]] = defaultdict(list)
        self._behind: defaultdict[Node, list[Node]] = defaultdict(list)
        for wait in waits:
            self._ahead[wait], self._behind[wait] = list(wait.awaited), list(wait.who)
            for who in wait.who:
                self._ahead[who].append(wait)
            for who in wait.awaited:
                self._behind[who].append(wait)
        self.waiting = dict.fromkeys(who for wait in waits for who in wait.who)

    def held_up_by(self, holders: Sequence[Who]) -> tuple[list[Who], list[Wait]]:
        """Those that wait for the holders, directly or not, and their rows: the nearest first."""
        nodes = _reach(holders, self._behind)[len(holders) :]
        return _whos(nodes), [node for node in nodes if isinstance(node, Wait)]

    def cycles(self) -> list[list[Who]]:
        """Each set of ranks that wait for one another, and for no rank outside the set."""
        seen: set[Node] = set()
        found = []
        for start in self.waiting:
            if start in seen:
                continue
            node: Node | None = start
            while node is not None:
                ahead, behind = _reach([node], self._ahead), set(_reach([node], self._behind))
                node = next((each for each in reversed(ahead) if each not in behind), None)
            if len(ahead) > 1:
                found.append(_whos(ahead))
            seen |= behind
        return found


def _reach(start: Iterable[Node], edges: Mapping[Node, list[Node]]) -> list[Node]:
    found = list(start)
    seen = set(found)
    for node in found:
        new = [each for each in dict.fromkeys(edges.get(node, ())) if each not in seen]
        found += new
        seen.update(new)
    return found


def _whos(nodes: Iterable[Node]) -> list[Who]:
    return [node for node in nodes if not isinstance(node, Wait)]
