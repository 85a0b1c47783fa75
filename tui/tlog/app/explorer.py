"""The Textual application: its themes, the keys that work everywhere, and the order of input."""

from __future__ import annotations

import asyncio
import os
import re
import time
from collections.abc import Iterable
from typing import Any, ClassVar

from textual import events
from textual.binding import Binding, BindingType

from tlog.app.background import thread_pool
from tlog.app.draw.theme import DARK, LIGHT, NO_COLOUR, palette_of
from tlog.app.screens.base import BaseScreen, Exit
from tlog.app.screens.help import AboutScreen, CommandsScreen, HelpScreen
from tlog.app.screens.log import LogScreen
from tlog.app.textual_internals import QuietApp, TerminalDriver
from tlog.app.widgets.footer import LineInput
from tlog.run import Snapshot

_MODIFIER = re.compile(r"(left|right)_(shift|control|alt|super|hyper|meta)|caps_lock|iso_level")
_LONGEST_WAIT = 2.0  # seconds, for the screen to deal with one key


class Explorer(QuietApp[Exit]):
    CSS_PATH = "explorer.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c,ctrl+q", "quit", priority=True)]

    def __init__(
        self, first: BaseScreen | Iterable[Snapshot], *, light: bool = False, **options: Any
    ) -> None:
        """Given snapshots, it opens on a LogScreen with the `options`."""
        # Without this, NO_COLOR turns the terminal's default colours into black on black.
        super().__init__(TerminalDriver, ansi_color="NO_COLOR" in os.environ)
        self._first = first if isinstance(first, BaseScreen) else LogScreen(first, **options)
        self._input: asyncio.Queue[events.Event] = asyncio.Queue()
        self._unfinished = 0  # events of input
        self.animation_level = "none"
        for palette in (DARK, LIGHT):
            self.register_theme(palette.theme())
        self.theme = (NO_COLOUR if self.no_color else LIGHT if light else DARK).name

    @property
    def has_input(self) -> bool:
        """Whether any has yet to have its effect."""
        return self._unfinished > 0 or self.message_queue_size > 0

    @property
    def _top(self) -> BaseScreen:
        assert isinstance(self.screen, BaseScreen)
        return self.screen

    def get_default_screen(self) -> BaseScreen:
        return self._first

    def on_load(self) -> None:
        asyncio.get_running_loop().set_default_executor(thread_pool())

    def on_mount(self) -> None:
        self.run_worker(self._pass_input_on())

    async def on_event(self, event: events.Event) -> None:
        key = event.key if isinstance(event, events.Key) else ""
        is_input = isinstance(event, events.InputEvent | events.Paste)
        if not is_input or event.is_forwarded or key in ("ctrl+c", "ctrl+q"):
            await super().on_event(event)
        elif key == "q" and not self._top.is_ready:
            self._top.take_key(key)
        elif not _MODIFIER.search(key):  # some terminals report these as keys of their own
            self._unfinished += 1
            self._input.put_nowait(event)

    def crashed(self, error: BaseException) -> None:
        self.exit(Exit(error=error))

    async def action_quit(self) -> None:
        """Never asks, and so never cuts a job off."""
        self.exit(Exit(pass_through=self._pipe_is_open()))

    def action_help(self) -> None:
        self.push_screen(HelpScreen(self._top))

    def action_commands(self) -> None:
        top = self._top
        self.push_screen(CommandsScreen(top.subject if isinstance(top, AboutScreen) else top))

    def action_switch_theme(self) -> None:
        if self.no_color:
            self._top.say("NO_COLOR is set, so the terminal's own colours are used.")
        else:
            self.theme = (LIGHT if palette_of(self) is DARK else DARK).name

    def action_suspend_process(self) -> None:
        if self._pipe_is_open():
            self._top.say("Suspending would stall the job that writes to this pipe.")
        else:
            super().action_suspend_process()

    async def _pass_input_on(self) -> None:
        """One event at a time, each when the last has had its effect.

        Textual sends each key at once to the widget in focus. Keys typed ahead, as in `/nan⏎n`,
        would reach the log before the prompt is open, and clicks would reach closed screens.
        """
        was_typing = False
        while event := await self._input.get():
            while not self._top.is_ready:
                await asyncio.sleep(0.01)
            # Plain typing all goes to one widget, so it stays in order without waiting.
            name = _name_of(event) if isinstance(event, events.Key) else ""
            is_typing = len(name) == 1 and isinstance(self.focused, LineInput)
            if was_typing and not is_typing:
                await self._wait_for_effect()
            if not (name and self._top.take_key(name)):
                await super().on_event(event)
            if not (was_typing := is_typing):
                await self._wait_for_effect()
            self._unfinished -= 1

    async def _wait_for_effect(self) -> None:
        deadline = time.monotonic() + _LONGEST_WAIT
        while self._is_busy() and time.monotonic() < deadline:
            await asyncio.sleep(0)

    def _is_busy(self) -> bool:
        widgets = self.screen.walk_children(with_self=True)
        waiting = any(widget.message_queue_size or not widget.is_running for widget in widgets)
        return waiting or not self.screen.is_mounted or self.message_queue_size > 0

    def _pipe_is_open(self) -> bool:
        return isinstance(self._first, LogScreen) and self._first.request.pipe_is_open()


def _name_of(event: events.Key) -> str:
    """As in `keys.py`."""
    is_plain = event.is_printable and "+" not in event.key.removeprefix("shift+")
    return (is_plain and (event.character or "").strip()) or event.key
