"""Keeps a mask of the rows that match some patterns up with a growing index."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from textual.screen import Screen
from textual.worker import Worker

from tlog.app.background import check_cancelled, report, run_in_thread
from tlog.columns import Array
from tlog.index.index import Index
from tlog.index.search import SearchPattern, search_blocks
from tlog.index.view import View
from tlog.rules import RuleSet

_PROGRESS = 0.1  # seconds between reports


@dataclass(frozen=True, eq=False)
class RowTest:
    """Picks rows by something other than their text. It is asked about a whole index at a time."""

    text: str
    mask_of: Callable[[Index], Array]
    lock: threading.Lock = field(default_factory=threading.Lock)  # a cancelled call may go on


class Term(NamedTuple):
    pattern: SearchPattern | RowTest
    wanted: bool = True  # or else its lines are excluded

    @property
    def typed(self) -> SearchPattern:
        pattern = self.pattern
        return pattern if isinstance(pattern, SearchPattern) else SearchPattern(pattern.text, False)

    def __str__(self) -> str:
        return ("&" if self.wanted else "-") + self.pattern.text


def filter_term(pattern: SearchPattern, wanted: bool, rules: RuleSet) -> Term:
    """Text such as `loss > 3` tests a value."""
    from tlog.metrics.value_filter import value_filter  # slow to import

    by_value = not pattern.regex and value_filter(pattern.text, rules, check_cancelled)
    return Term(RowTest(pattern.text.strip(), by_value.mask_of) if by_value else pattern, wanted)


@dataclass(frozen=True, eq=False)
class SearchResult:
    terms: tuple[Term, ...]
    index: Index
    passes: dict[Term, Array]  # for each row, whether it satisfies the term

    @cached_property
    def mask(self) -> Array:
        """For each row, whether it satisfies every term."""
        return reduce(np.logical_and, self.passes.values())

    @property
    def allowed(self) -> Array | None:
        """For each row, whether no term excludes it. None if no term excludes any."""
        masks = [mask for term, mask in self.passes.items() if not term.wanted]
        return reduce(np.logical_and, masks) if masks else None

    def within(self, view: View) -> Array:
        """The mask by position in a view, whose index may be later. It stops where it is unsure."""
        if view.index.epoch != self.index.epoch:
            return self.mask[:0]
        same = view.index is self.index
        known = len(self.mask) if same else min(self.index.settled, view.index.settled)
        if view.rows is None:
            return self.mask[:known]
        within: Array = self.mask.take(view.rows[: view.position(known)])
        return within


class BackgroundSearch:
    def __init__(self, screen: Screen[Any]) -> None:
        self.terms: tuple[Term, ...] = ()
        self.done: SearchResult | None = None  # of earlier terms, until the new ones are done
        self.so_far: SearchResult | None = None  # the hits of a single term, while they come in
        self.progress = 0.0
        self._screen = screen
        self._worker: Worker[None] | None = None

    @property
    def is_new(self) -> bool:
        """Whether these terms have yet to give their first result."""
        return bool(self.terms) and (self.done is None or self.done.terms != self.terms)

    def want(self, terms: tuple[Term, ...]) -> None:
        if terms == self.terms:
            return
        if self._worker:
            self._worker.cancel()
        self.terms, self._worker, self.so_far, self.progress = terms, None, None, 0.0
        if not terms:
            self.done = None

    def drop(self, term: Term) -> None:
        self.want(tuple(each for each in self.terms if each != term))

    def catch_up(self, index: Index) -> None:
        terms, earlier = self.terms, self.done
        if terms and not self._worker and (self.is_new or (earlier and earlier.index is not index)):
            self._worker = run_in_thread(
                self._screen, lambda: self._search(terms, index, earlier), self._finish
            )

    def _search(
        self, terms: tuple[Term, ...], index: Index, earlier: SearchResult | None
    ) -> SearchResult:
        known, settled = {}, 0
        if earlier and earlier.index.epoch == index.epoch:
            # A filter holds the index back, so the earlier one may be the longer.
            known, settled = earlier.passes, min(earlier.index.settled, index.settled)
        passes, due = {}, time.monotonic() + _PROGRESS
        for number, term in enumerate(terms):
            if isinstance(term.pattern, RowTest):
                with term.pattern.lock:
                    passes[term] = term.pattern.mask_of(index) == term.wanted
                continue
            start, hits = settled * (term in known), np.zeros(len(index), bool)
            has_hits = False
            for blocks, rows in enumerate(search_blocks(index, term.pattern, start)):
                check_cancelled()
                hits[rows] = True
                has_hits |= len(rows) > 0
                if not start and time.monotonic() > due:
                    due = time.monotonic() + _PROGRESS
                    share = (number + blocks / len(index.blocks)) / len(terms)
                    so_far = SearchResult(terms, index, {term: hits.copy()}) if has_hits else None
                    report(self._advance, share, so_far)
            passes[term] = hits if term.wanted else ~hits
            if start:
                passes[term][:start] = known[term][:start]
        return SearchResult(terms, index, passes)

    def _advance(self, share: float, so_far: SearchResult | None) -> None:
        self.progress, self.so_far = share, so_far

    def _finish(self, result: SearchResult) -> None:
        self.done, self.so_far, self._worker = result, None, None
