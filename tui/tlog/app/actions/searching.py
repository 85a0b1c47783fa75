"""Search, and the filters on text and level."""

from __future__ import annotations

from collections.abc import Callable

from textual.timer import Timer

from tlog.app.actions.base import LogActions
from tlog.app.model.saved_marks import MOST_CONTEXT
from tlog.app.model.search import Term, filter_term
from tlog.app.widgets.footer import Prompt
from tlog.columns import Array
from tlog.compiles.header import search_for_typed_id
from tlog.errors import TlogError
from tlog.index.search import SearchPattern
from tlog.labels.levels import Level

_LEVELS = [Level.NONE, Level.INFO, Level.WARNING, Level.ERROR]
_PREVIEW_DELAY = 0.02  # seconds, so that a burst of keys is drawn once


class PatternPrompt(Prompt):
    def __init__(
        self, label: str, submit: Callable[[SearchPattern | None], None], history: list[str]
    ) -> None:
        super().__init__(label, lambda text: submit(self.pattern(text)), history=history)
        self._regex: bool | None = None

    def pattern(self, text: str) -> SearchPattern | None:
        of_compile = search_for_typed_id(text) if self._regex is None else None
        return of_compile or (SearchPattern.guess(text, self._regex) if text else None)

    def hint_for(self, text: str) -> str:
        is_regex = SearchPattern.guess(text, self._regex).regex
        return "regex · ^R for text" if is_regex else "text · ^R for regex"

    def switch_mode(self, text: str) -> None:
        self._regex = not (SearchPattern.guess(text).regex if self._regex is None else self._regex)


class SearchingActions(LogActions):
    _preview_timer: Timer | None = None

    def action_ask_search(self) -> None:
        def submit(pattern: SearchPattern | None) -> None:
            if pattern:
                self.workspace.search.want((Term(pattern),))
            self.action_to_hit(1, from_here=bool(pattern))

        self.ask(PatternPrompt("/", submit, self.histories["patterns"]))

    def action_ask_filter(self, wanted: bool) -> None:
        def submit(pattern: SearchPattern | None) -> None:
            """Nothing typed lifts the filters of this kind."""
            filters, rules = self.workspace.filters, self.workspace.snapshot.rules
            if pattern:
                filters.want((*filters.terms, filter_term(pattern, wanted, rules)))
            else:
                filters.want(tuple(term for term in filters.terms if term.wanted != wanted))
            self.workspace.has_moved = True

        label = "Only lines with " if wanted else "Hide lines with "
        self.ask(PatternPrompt(label, submit, self.histories["patterns"]))

    def action_against(self) -> None:
        against, filters = self.workspace.against, self.workspace.filters
        if not against:
            self.say("Open the run with --against GOOD, to compare it with a good one.")
        elif against in filters.terms:
            filters.drop(against)
        else:
            filters.want((against, *filters.terms))

    def action_ask_context(self) -> None:
        def submit(text: str) -> None:
            text = text.strip() or "0"
            if not text.isdecimal() or int(text) > MOST_CONTEXT:
                raise TlogError(f"write a number up to {MOST_CONTEXT:,}")
            self.workspace.context = int(text)
            if int(text) and not any(term.wanted for term in self.workspace.filters.terms):
                self.say("That will hold for the next filter; & sets one.")

        self.ask(Prompt("Lines around each hit of a filter ", submit, "3, or nothing for none"))

    def action_raise_level(self) -> None:
        workspace = self.workspace
        workspace.level = _LEVELS[(_LEVELS.index(workspace.level) + 1) % len(_LEVELS)]
        workspace.has_moved = True
        below = (
            f"Hiding lines logged below {workspace.level.name.lower()}. Those with no level stay."
        )
        self.say(below if workspace.level else "Showing every level.")

    def action_to_hit(self, by: int, from_here: bool = False) -> None:
        """The jump waits for the search, unless the user moves first."""
        if self.workspace.search.terms:
            self.workspace.has_moved = True
            self.workspace.pending = lambda: self._try_jump(by, from_here)
        else:
            self.say("Nothing to look for yet; / searches.")

    def on_footer_changed(self) -> None:
        if self._preview_timer:
            self._preview_timer.stop()
        if self.footer.asking:
            self._preview_timer = self.set_timer(_PREVIEW_DELAY, self._preview)
        else:
            self._preview()

    def _preview(self) -> None:
        prompt, text = self.footer.asking, self.footer.input.value
        self.workspace.preview = prompt.pattern(text) if isinstance(prompt, PatternPrompt) else None
        self.redraw()

    def _try_jump(self, by: int, from_here: bool) -> bool:
        workspace = self.workspace
        search, pane = workspace.search, workspace.pane
        if not search.terms:
            return True
        index, result = pane.lines.view.index, search.done
        if search.is_new:
            in_order = by == 1 and len(index.logs) == 1 and pane.lines.folded is None
            result = search.so_far if in_order else None
        if result is None:
            return False
        hits, cursor = pane.hits(result), pane.viewport.cursor
        if by > 0:
            found = _first(hits, cursor + (not from_here), len(hits))
        else:
            found = _last(hits, 0, cursor)
        if found is None:
            has_all = result.index is index or (
                workspace.is_live and result.index.epoch == index.epoch
            )
            if search.is_new or workspace.is_reading or not has_all:
                return False
            found = (_first if by > 0 else _last)(hits, 0, len(hits))
            if found is None:
                elsewhere = int(result.mask.sum())
                hidden = f" in these lines; {elsewhere:,} in hidden ones" if elsewhere else ""
                self.say(f"No match for {search.terms[0].pattern.text}{hidden}.")
                return True
            if not from_here or found != cursor:
                self.say(f"Continued from the {'top' if by > 0 else 'end'}.")
        if further := by - (1 if by > 0 else -1):
            every = hits.nonzero()[0]
            found = int(every[(every.searchsorted(found) + further) % len(every)])
        workspace.jump(found)
        pane.seek_hit = True
        return True


def _first(hits: Array, start: int, stop: int) -> int | None:
    some = hits[start:stop]
    return start + int(some.argmax()) if some.any() else None


def _last(hits: Array, start: int, stop: int) -> int | None:
    found = hits[start:stop].tobytes().rfind(1)
    return None if found < 0 else start + found
