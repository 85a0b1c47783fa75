"""The bottom row: a prompt, a question that one key answers, or whatever the screen has to say."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Input

from tlog.app.draw.cells import clipped
from tlog.app.draw.theme import BOLD, Palette
from tlog.app.widgets.panel import Panel
from tlog.errors import TlogError
from tlog.index.search import MAX_PATTERN
from tlog.text import inert, printable

_ROOM_TO_TYPE = 12


@dataclass
class Prompt:
    label: str
    submit: Callable[[str], object]  # if it raises TlogError, the prompt stays and says why
    hint: str = ""
    text: str = ""
    history: list[str] = field(default_factory=list)

    def hint_for(self, text: str) -> str:
        return self.hint

    def switch_mode(self, text: str) -> None:
        """What Ctrl-R does."""


@dataclass
class Question:
    text: str
    hints: list[str]  # each a key, a space, and what it does
    answer: Callable[[str], object]  # gets the character typed, or else nothing


def keys_text(hints: Iterable[str], palette: Palette) -> Text:
    text = Text()
    for hint in hints:
        key, _, does = hint.partition(" ")
        text.append(f" {key}", BOLD).append(f" {does} ", palette.quiet)
    return text


class LineInput(Input):
    """Takes only safe text, and adds the keys of readline that Input lacks."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+b", "cursor_left"),
        Binding("ctrl+f", "cursor_right"),
        Binding("alt+b,alt+left", "cursor_left_word"),
        Binding("alt+f,alt+right", "cursor_right_word"),
        Binding("alt+d", "delete_right_word"),
        Binding("alt+backspace,ctrl+backspace", "delete_left_word"),
    ]

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholder=placeholder, select_on_focus=False, compact=True)
        self.cursor_blink = False

    def replace(self, text: str, start: int, end: int) -> None:
        room = MAX_PATTERN - len(self.value) + abs(end - start)
        super().replace(printable(text).replace("\t", " ")[:room], start, end)

    def on_hide(self, event: events.Hide) -> None:
        event.prevent_default()  # this comes late, and would take the focus from the next prompt


class Footer(Horizontal):
    class Changed(Message):
        """It has closed, or what is typed in it has changed."""

    def __init__(self) -> None:
        super().__init__()
        self.asking: Prompt | Question | None = None
        self.input = LineInput()
        self.input.display = self.input.can_focus = False
        self._label, self._note = Panel(), Panel()
        self._complaint = ""
        self._recalled = 0

    def compose(self) -> ComposeResult:
        yield from (self._label, self.input, self._note)

    def ask(self, asking: Prompt | Question) -> None:
        self.asking, self._complaint = asking, ""
        if isinstance(asking, Prompt):
            self.input.display = self.input.can_focus = True
            self._recalled = len(asking.history)
            self._set_text(asking.text)
            self.screen.set_focus(self.input, scroll_visible=False)

    def draw(self, idle: Text, width: int) -> None:
        asking, palette, label, note = self.asking, self._label.palette, idle, Text()
        if isinstance(asking, Question):
            label = Text.assemble(" ", (asking.text, BOLD), keys_text(asking.hints, palette))
        elif asking:
            label = Text(f" {asking.label}", BOLD)
            hint = Text(f" {asking.hint_for(self.input.value)} ", palette.quiet)
            if self._complaint:
                note = Text(f" {self._complaint} ", palette.error)
            elif label.cell_len + hint.cell_len + _ROOM_TO_TYPE <= width:
                note = hint
        label = clipped(label, width, pad=not isinstance(asking, Prompt))
        note = clipped(note, width - label.cell_len - _ROOM_TO_TYPE // 2)
        for panel, text in ((self._label, label), (self._note, note)):
            panel.styles.width = text.cell_len
            panel.show([text])

    def take_key(self, name: str) -> bool:
        """While it asks. False if the key edits the text."""
        asking, text = self.asking, self.input.value
        if isinstance(asking, Question):
            self._close()
            asking.answer(name if len(name) == 1 else "")
        elif not asking or name == "escape" or (name == "backspace" and not text):
            self._close()
        elif name == "enter":
            self._submit(asking, text)
        elif name in ("up", "down") and asking.history:
            step = -1 if name == "up" else 1
            self._recalled = max(min(self._recalled + step, len(asking.history)), 0)
            self._set_text([*asking.history, ""][self._recalled])
        elif name == "ctrl+r":
            asking.switch_mode(text)
        else:
            return name in ("tab", "shift+tab")  # these would take the focus away
        self.post_message(self.Changed())
        return True

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if event.value != self.input.value:
            return  # more has been typed since
        self._complaint = ""
        self.post_message(self.Changed())

    def on_descendant_blur(self) -> None:
        if isinstance(self.asking, Prompt) and self.app.app_focus and not self.screen.focused:
            self.take_key("escape")

    def _submit(self, prompt: Prompt, text: str) -> None:
        try:
            prompt.submit(text)
        except TlogError as error:
            self._complaint = inert(str(error))
            return
        self._close()
        if text and prompt.history[-1:] != [text]:
            prompt.history.append(text)

    def _close(self) -> None:
        self.asking = None
        self.input.display = self.input.can_focus = False
        self.screen.set_focus(None, scroll_visible=False)

    def _set_text(self, text: str) -> None:
        self.input.value, self.input.cursor_position = text, len(text)
