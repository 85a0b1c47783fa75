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
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close"),
        Binding("backspace", "close_if_empty", priority=True),
        Binding("up", "recall(-1)"),
        Binding("down", "recall(1)"),
        Binding("ctrl+r", "switch_mode"),
        Binding("tab,shift+tab", "recall(0)"),
    ]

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
        self.can_focus = isinstance(asking, Question)
        self.screen.set_focus(self if self.can_focus else self.input, scroll_visible=False)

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

    def on_key(self, event: events.Key) -> None:
        if isinstance(question := self.asking, Question):
            event.stop()
            self.action_close()
            question.answer(event.character or "")

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if event.value != self.input.value:
            return  # more has been typed since
        self._complaint = ""
        self.post_message(self.Changed())

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if not isinstance(prompt := self.asking, Prompt):
            return
        text = self.input.value
        try:
            prompt.submit(text)
        except TlogError as error:
            self._complaint = inert(str(error))
            self.post_message(self.Changed())
            return
        self.action_close()
        if text and prompt.history[-1:] != [text]:
            prompt.history.append(text)

    def on_descendant_blur(self) -> None:
        self.on_blur()

    def on_blur(self) -> None:
        if self.asking and self.app.app_focus and self.screen.focused not in (self, self.input):
            self.action_close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "close_if_empty" or not self.input.value

    def action_close(self) -> None:
        self.asking = None
        self.input.display = self.input.can_focus = self.can_focus = False
        self.screen.set_focus(None, scroll_visible=False)
        self.post_message(self.Changed())

    action_close_if_empty = action_close

    def action_recall(self, step: int) -> None:
        if step and isinstance(self.asking, Prompt) and (history := self.asking.history):
            self._recalled = max(min(self._recalled + step, len(history)), 0)
            self._set_text([*history, ""][self._recalled])

    def action_switch_mode(self) -> None:
        if isinstance(self.asking, Prompt):
            self.asking.switch_mode(self.input.value)
            self.post_message(self.Changed())

    def _set_text(self, text: str) -> None:
        self.input.value, self.input.cursor_position = text, len(text)
