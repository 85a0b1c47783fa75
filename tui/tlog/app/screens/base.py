"""What every screen has: keys, a footer, a way to redraw, and work in the background."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple

from rich.text import Text
from textual.reactive import Reactive
from textual.screen import Screen
from textual.widget import Widget
from textual.worker import Worker

from tlog.app.background import Result, WorkerReport, run_in_thread, saying_errors
from tlog.app.draw.cells import short_count, spread
from tlog.app.draw.theme import Palette, palette_of
from tlog.app.keys import Key, Keymap
from tlog.app.model.export import new_file, save
from tlog.app.widgets.footer import Footer, Prompt, Question, keys_text
from tlog.text import inert

MAX_COPY = 74_000  # bytes; terminals drop a longer OSC 52 sequence without a word
_SMALLEST_WIDTH = 20
_LONGEST_COUNT = 12  # digits
_TIME_TO_CLEAN_UP = 0.5  # seconds, to remove a half-saved file or end a command


@dataclass(frozen=True)
class Exit:
    pass_through: bool = False  # copy the rest of the pipe to the terminal
    error: BaseException | None = None


class LongTask(NamedTuple):
    """Work that the user asked for, and that Esc cancels."""

    doing: str
    worker: Worker[None]
    ended: threading.Event


class BaseScreen(Screen[Any]):
    AUTO_FOCUS = ""  # only a prompt ever has the focus
    # By default a change of focus sends the whole screen again, so each prompt would do so twice.
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)
    keymap: ClassVar[Keymap]
    is_ready = True  # or else input waits

    def __init__(self) -> None:
        super().__init__()
        self.footer = Footer()
        self.message = ""  # until the next key
        self.count = ""  # the digits typed before a key
        self.long_task: LongTask | None = None
        self._redraw_is_due = False

    @property
    def palette(self) -> Palette:
        return palette_of(self.app)

    @property
    def width(self) -> int:
        return max(self.app.size.width, _SMALLEST_WIDTH)

    @property
    def is_first_screen(self) -> bool:
        return self in self.app.screen_stack[:1]

    def draw(self) -> None:
        """Bring the widgets up to date."""

    def hints(self) -> Iterable[str]:
        """For the footer, the most useful first. See `Key.hint`."""
        return (key.hint for keys in self.keymap.groups.values() for key in keys if key.hint)

    def take_key(self, name: str) -> bool:
        """False if the key is for the text that is being typed."""
        self.message = ""
        key, count = self.keymap.by_name.get(name), self.count
        if self.footer.asking:
            return self.footer.take_key(name)
        if self.focused and not key:
            return False
        self.count = ""
        if key and not (count and name in ("escape", "backspace")):
            self.act(key, int(count or 0) or 1)
            return True
        if name in "0123456789":
            self.count = (count + name)[:_LONGEST_COUNT]
        self.draw_footer()
        return True

    def act(self, key: Key, count: int = 1) -> None:
        name, argument = f"action_{key.action}", key.argument
        if isinstance(argument, int | float) and not isinstance(argument, bool):
            argument *= count
        action = getattr(self, name, None) or getattr(self.app, name)
        action(*([] if argument is None else [argument]))
        self.after_action(key)

    def after_action(self, key: Key) -> None:
        self.redraw()

    def redraw(self) -> None:
        self._redraw_is_due = False
        self.draw()
        self.draw_footer()

    def redraw_soon(self) -> None:
        if not self._redraw_is_due:
            self._redraw_is_due = True
            self.call_later(self.redraw)

    def draw_footer(self) -> None:
        if said := self.count or self.message:
            idle = Text(f" {said}")
        elif self.long_task:
            idle = Text(f" {self.long_task.doing}… ") + keys_text(["Esc cancel"], self.palette)
        else:
            idle = self._hints_that_fit() if self.is_ready else Text()
        self.footer.draw(idle, self.width)

    def say(self, message: str) -> None:
        self.message = inert(message)
        self.draw_footer()

    def ask(self, asking: Prompt | Question) -> None:
        self.footer.ask(asking)
        self.draw_footer()

    def copy(self, lines: Iterable[str]) -> bool:
        kept, size = [], 0
        for line in lines:
            kept.append(line)
            size += len(line.encode()) + 1
            if size > MAX_COPY:
                self.say(f"Terminals copy at most {MAX_COPY // 1000} kB; S saves to a file.")
                return False
        self.app.copy_to_clipboard("\n".join(kept))
        self.say(f"Copied {short_count(len(kept), 'line')}, if the terminal allows it (OSC 52).")
        return True

    def ask_to_save(
        self, what: str, content: Callable[[], Iterable[bytes]], name: str = ""
    ) -> None:
        def submit(name: str) -> None:
            if name:
                path = new_file(name)
                work = partial(save, content(), path)
                self.start_task("Saving", work, lambda _: self.say(f"Saved {what} to {path}."))

        self.ask(Prompt(f"Save {what} as ", submit, "a new file", name))

    def start_task(
        self, doing: str, work: Callable[[], Result], done: Callable[[Result], object]
    ) -> None:
        """If the work fails, the footer says why and `done` isn't called."""
        ended = threading.Event()

        def work_to_the_end() -> list[Result]:
            with ExitStack() as stack, saying_errors(self.say):
                stack.callback(ended.set)
                return [work()]
            return []

        def finish(results: list[Result]) -> None:
            self.long_task = None
            if results:
                done(*results)

        self.cancel_task()
        self.long_task = LongTask(doing, run_in_thread(self, work_to_the_end, finish), ended)

    def cancel_task(self, wait: float = 0) -> None:
        if task := self.long_task:
            self.long_task = None
            task.worker.cancel()
            task.ended.wait(wait)

    def leave(self, pass_through: bool = False, error: Exception | None = None) -> None:
        if self.is_first_screen:
            self.app.exit(Exit(pass_through, error))
        elif self.is_active:
            self.dismiss(error)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda theme: self.redraw())
        self.redraw()

    def on_unmount(self) -> None:
        self.cancel_task(_TIME_TO_CLEAN_UP)

    def on_resize(self) -> None:
        self.redraw_soon()

    def on_screen_resume(self) -> None:
        self.redraw_soon()

    def on_footer_changed(self) -> None:
        if self.footer.asking:
            self.draw_footer()
        else:
            self.redraw_soon()

    def on_worker_report(self, report: WorkerReport) -> None:
        if not report.worker.is_cancelled:
            report.call()
            self.redraw()

    def _hints_that_fit(self) -> Text:
        last = ["? help", "q quit" if self.is_first_screen else "q back"]
        always = keys_text(last if "q" in self.keymap.by_name else [], self.palette)
        hints = list(self.hints())
        ends = accumulate(len(hint) + 2 for hint in hints)
        fitting = sum(end <= self.width - len(always) for end in ends)
        return spread(keys_text(hints[:fitting], self.palette), always, self.width)
