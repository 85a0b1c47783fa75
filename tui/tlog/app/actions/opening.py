"""Where the log opens, what is announced after that, and the view that is saved for next time."""

from __future__ import annotations

from tlog.app.actions.base import LogActions
from tlog.app.model.saved_marks import LastView
from tlog.app.model.search import Term, filter_term
from tlog.diagnosis.verdict import Verdict
from tlog.errors import TlogError
from tlog.labels.rows import Place
from tlog.rules import Role
from tlog.run import Snapshot


class OpeningActions(LogActions):
    _last_view: LastView | None = None  # at the last quit
    _opening_view = LastView(None)
    _was_caught_up = False

    @property
    def can_go_back(self) -> bool:
        """The footer offers that until the user moves."""
        return self._last_view is not None and self._opening_view == self._view()

    def after_snapshot(self, before: Snapshot) -> None:
        workspace, snapshot = self.workspace, self.snapshot
        if is_first := snapshot.caught_up and not self._was_caught_up:
            self._was_caught_up = True
            marks, self._last_view, workspace.notice = self.saved.load(snapshot.index)
            workspace.marks = marks | workspace.marks
        if snapshot.verdict:
            self._announce(None if is_first else before, snapshot.verdict)
        start = self.request.start_at
        if workspace.has_moved or not (snapshot.caught_up if start else snapshot.ended):
            return
        self.say("")
        if start:
            self._open_at(start)
        else:
            self._open_on_answer(is_first)
        self._opening_view = self._view()

    def save_view(self) -> None:
        """A look that changed nothing leaves the last view as it was."""
        if self.is_ready and self._view() != self._opening_view and self.workspace.pane.record:
            self._opening_view = self._view()
            self.saved.save_view(
                self.snapshot.index, self._view(), self.workspace.pane.record.place
            )

    def action_to_last_view(self) -> None:
        workspace, roster, view = self.workspace, self.snapshot.roster, self._last_view
        if not view or not view.place:
            self.say("Still reading." if workspace.is_reading else "No place was saved here.")
            return
        names = set(view.streams)
        workspace.unsplit()
        workspace.choose(frozenset(s.key for s in roster.streams if s.name in names) or None)
        terms = [term for term in workspace.filters.terms if term is workspace.against]
        terms += [filter_term(*each, self.snapshot.rules) for each in view.filters]
        workspace.filters.want(tuple(terms))
        workspace.search.want((Term(view.search),) if view.search else ())
        workspace.level, workspace.context, workspace.folded, workspace.collapses = view[-4:]
        workspace.sync()
        with workspace.jumping():
            workspace.pane.go_to_place(view.place)

    def _view(self) -> LastView:
        now = self.workspace
        streams = (self.snapshot.roster.find(key) for key in now.pane.streams or ())
        return LastView(
            now.pane.place,
            tuple(sorted(stream.name for stream in streams if stream)),
            tuple((t.typed, t.wanted) for t in now.filters.terms if t is not now.against),
            now.search.terms[0].typed if now.search.terms else None,
            *(now.level, now.context, now.folded, now.collapses),
        )

    def _open_at(self, start: Place | tuple[str, int]) -> None:
        self.workspace.has_moved = True
        if isinstance(start, Place):
            self.workspace.reveal(start)
        elif len(self.snapshot.index):
            try:
                self.workspace.go_to_line(*start, lifts_filters=True)
            except TlogError as error:
                self.say(f"{start[0]}: {error}")

    def _open_on_answer(self, is_first: bool) -> None:
        """Ranks that the user chose stay as they are."""
        workspace, verdict = self.workspace, self.snapshot.verdict
        shows = workspace.pane.lines.shows
        fatal = workspace.occurrences.all if verdict and verdict.failures else ()
        if occurrence := next((each for each in fatal if shows(each.place)), None):
            workspace.visit(occurrence)
        elif (place := workspace.answer) and shows(place):
            workspace.reveal(place)
            workspace.has_moved = False  # so that the plots open on a finding
        elif is_first and verdict:
            workspace.pane.go(0)

    def _announce(self, before: Snapshot | None, verdict: Verdict) -> None:
        """What has gone wrong since the last snapshot. The bell is for what happens live."""
        old = before.verdict if before else None
        known = {failure.signature for failure in old.failures} if old else set()
        news = [failure for failure in verdict.failures if failure.signature not in known]
        went_bad = verdict.loss_went_bad and not (old and old.loss_went_bad)
        stalled = before and self.snapshot.stall and not before.stall and self.workspace.is_live
        if before and ((news and not known) or went_bad or stalled):
            self.app.bell()
        if news and (not known or news[0].role is Role.CAUSE):
            what = f"New failure: {news[0].title}" if before else "The job has failed"
            self.say(f"{what}. c goes to the cause.")
        elif went_bad and not verdict.failures:
            self.say("The loss has gone bad. c goes to its first bad value.")
