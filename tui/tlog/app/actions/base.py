"""What the log screen's actions share, and those that change the display or back out."""

from __future__ import annotations

from collections import defaultdict
from enum import Enum
from importlib import import_module

from tlog.app.draw.filters import filters_in_force
from tlog.app.model.saved_marks import SavedMarks
from tlog.app.model.workspace import ViewRequest
from tlog.app.screens.run_page import RunScreen
from tlog.app.widgets.footer import Question


class LogActions(RunScreen):
    def __init__(self, request: ViewRequest) -> None:
        super().__init__()
        self.request, self.saved = request, SavedMarks(request.sources)
        self.histories: dict[str, list[str]] = defaultdict(list)

    def action_open_page(self, name: str) -> None:
        """`screens/some_name.py` has `SomeNameScreen`, and is imported only when it is needed."""
        module = import_module(f"tlog.app.screens.{name}")
        page = getattr(module, f"{name.title().replace('_', '')}Screen")
        self.app.push_screen(page(self.workspace))

    def action_switch(self, option: str) -> None:
        setattr(self.workspace.options, option, not getattr(self.workspace.options, option))

    def action_cycle(self, option: str) -> None:
        now: Enum = getattr(self.workspace.options, option)
        choices = list(type(now))
        choice = choices[(choices.index(now) + 1) % len(choices)]
        setattr(self.workspace.options, option, choice)
        self.say(choice.value)

    def action_list_filters(self) -> None:
        if any(filters_in_force(self.workspace)):
            self.action_open_page("filters")
        else:
            self.say("No filter is in force.")

    def action_back(self) -> None:
        """Undo one thing, the most fleeting first."""
        if self.long_task:
            self.cancel_task()
            self.say("Cancelled.")
        elif self.workspace.pane.selected_from:
            self.workspace.pane.selected_from = None
        elif latest := next(filters_in_force(self.workspace), None):
            latest.lift()

    def action_leave(self) -> None:
        def answer(key: str) -> None:
            if key in ("q", "x"):
                self.leave(pass_through=key == "q")

        if self.is_ready and self.request.pipe_is_open():
            keys = ["q quit and pass its output on", "x cut it off", "Esc stay"]
            self.ask(Question("The job is still writing.", keys, answer))
        else:
            self.leave(pass_through=self.request.pipe_is_open())
