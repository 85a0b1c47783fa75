"""The main screen: a run's verdict, lines, ranks and failures.

A key or a snapshot changes the workspace. Then every widget draws itself from the workspace, and
only the rows that differ go to the terminal.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Horizontal

from tlog.app import keys
from tlog.app.actions.comparing import ComparingActions
from tlog.app.actions.failures import FailureActions
from tlog.app.actions.moving import MovingActions
from tlog.app.actions.opening import OpeningActions
from tlog.app.actions.ranks import RankActions
from tlog.app.actions.searching import SearchingActions
from tlog.app.actions.sharing import SharingActions
from tlog.app.background import RepeatedWork, run_in_thread, saying_errors
from tlog.app.draw.hints import log_hints, pages_with_content
from tlog.app.model.occurrences import Occurrences
from tlog.app.model.reader import SnapshotReader
from tlog.app.model.workspace import ViewRequest, Workspace
from tlog.app.screens.run_page import RunPage
from tlog.app.widgets.banner import Banner
from tlog.app.widgets.failure_list import FailureList
from tlog.app.widgets.header import Header
from tlog.app.widgets.log_pane import LogPane
from tlog.app.widgets.rank_map import RankMap
from tlog.errors import TlogError
from tlog.run import Snapshot

_FIXED = 3  # rows: the header, the pane's title and the footer
_SMALLEST_HEIGHT = 5
_TICK = 5  # seconds between looks at the age of the last line
_OFFER_REST = 1  # seconds between looks at which pages have something to show


class LogScreen(
    OpeningActions,
    FailureActions,
    RankActions,
    ComparingActions,
    SearchingActions,
    MovingActions,
    SharingActions,
):
    """It is dismissed with the error that left it nothing to show, if any."""

    keymap = keys.LOG

    def __init__(self, snapshots: Iterable[Snapshot], **request: Any) -> None:
        """The keywords are the fields of a ViewRequest."""
        super().__init__(ViewRequest(**request))
        self.is_ready = False
        self._reader = SnapshotReader(snapshots)
        self._header, self._banner = Header(), Banner()
        self._panes = [LogPane(side) for side in range(2)]
        self._rank_map, self._failures = RankMap(), FailureList()
        self._offered: list[str] = []
        self._offering = RepeatedWork(self, _OFFER_REST)

    def compose(self) -> ComposeResult:
        yield from (self._header, self._banner, Horizontal(*self._panes, id="panes"))
        yield from (self._rank_map, self._failures, self.footer)

    def on_mount(self) -> None:
        run_in_thread(self, self._reader.read)
        self._delivery = run_in_thread(
            self, lambda: self._reader.deliver(self._receive, self._fail)
        )
        if self.request.follow:
            self.set_interval(_TICK, self.redraw)

    def on_unmount(self) -> None:
        self._delivery.cancel()
        self._reader.wake()
        self.save_view()

    def leave(self, pass_through: bool = False, error: Exception | None = None) -> None:
        self.save_view()  # before the runs browser closes the logs
        super().leave(pass_through, error)

    def take_key(self, name: str) -> bool:
        if self.is_ready:
            self.workspace.notices_read = len(self.workspace.snapshot.notices)
            self.workspace.notice = ""
            self.workspace.advice_read |= not self.workspace.is_reading
        if not self.count or name not in ("g", "G", "enter", "%", ":"):
            return super().take_key(name)
        typed, self.count = self.count + name * (name in "%:"), ""
        if name == ":":  # the start of a time
            self.action_ask_where(typed)
        else:
            self.go_to_typed(typed)
        self.redraw()
        return True

    @on(events.MouseEvent)
    def after_mouse(self, event: events.MouseEvent) -> None:
        """It comes here when the widget under it has acted on it."""
        if self.app.mouse_captured or not isinstance(event, events.MouseMove):
            self.redraw_soon()

    def draw(self) -> None:
        """The log always keeps half of the rows."""
        if not self.is_ready:
            return
        workspace, width = self.workspace, self.width
        height = max(self.app.size.height, _SMALLEST_HEIGHT)
        workspace.sync()
        if workspace.snapshot.caught_up:
            self.call_after_refresh(self._look_for_pages)  # its imports would hold up the verdict
        if not self.is_active:
            return
        self._header.draw(workspace, width)
        spare = height - (height + 1) // 2 - _FIXED
        used = self._banner.draw(workspace, width, max(spare - 3, min(spare, 2), 1))
        room = min(max(spare - used - 2, 1), spare - used, height // 12)
        used += self._rank_map.draw(workspace, width, room)
        used += self._failures.draw(workspace, width, min(spare - used, 1 + height // 8))
        shares = [width, 0] if len(workspace.panes) == 1 else [width // 2, width - width // 2]
        for pane, share in zip(self._panes, shares, strict=True):
            pane.draw(workspace, share, height - 2 - used)

    def hints(self) -> Iterable[str]:
        return [*["B last place"] * self.can_go_back, *log_hints(self.workspace, self._offered)]

    def action_tab(self) -> None:
        workspace = self.workspace
        if len(workspace.panes) > 1:
            workspace.pane = workspace.panes[workspace.panes.index(workspace.pane) - 1]
        else:
            self.action_step_failure(1)

    def _receive(self, snapshot: Snapshot, occurrences: Occurrences) -> None:
        if not self.is_ready:
            self.workspace = Workspace(self, self.say, snapshot, self.request)
            self.is_ready = True
            self.draw()  # so that the panes know their size
        before = self.snapshot
        self.workspace.receive(snapshot, occurrences)
        self.after_snapshot(before)
        if isinstance(page := self.app.screen, RunPage):
            page.call_later(page.catch_up)

    def _fail(self, error: TlogError) -> None:
        """What has been read stays on screen."""
        if self.is_ready and (len(self.workspace.snapshot.index) or not self.is_active):
            self.workspace.trouble = str(error)
        else:
            self.leave(self.request.pipe_is_open(), error)

    def _look_for_pages(self) -> None:
        snapshot = self.workspace.snapshot

        def look() -> list[str]:
            with saying_errors(self.say):
                return list(pages_with_content(snapshot))
            return []

        self._offering.run(self.workspace.occurrences, look, partial(setattr, self, "_offered"))
