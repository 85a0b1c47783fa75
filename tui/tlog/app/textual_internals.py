"""All that relies on private names of Textual. A test checks them against the installed release.

The stock driver dies of a byte that isn't UTF-8, and spins for ever at the end of its input.
"""

from __future__ import annotations

import codecs
import io
import os
import select
import signal
from contextlib import suppress
from typing import Any

from textual._xterm_parser import XTermParser
from textual.app import App, ReturnType
from textual.drivers.linux_driver import LinuxDriver
from textual.events import Resize
from textual.worker import WorkerFailed

_POLL_SECONDS = 0.1
_LARGEST = 2000  # rows or columns; a garbled report of millions would take minutes to draw
TIME_TO_END = 5  # seconds


class QuietApp(App[ReturnType]):
    """Without Textual's crash report, whose local variables hold the user's log."""

    def crashed(self, error: BaseException) -> None:
        raise NotImplementedError

    def panic(self, *renderables: object) -> None:
        self._fatal_error()

    def _fatal_error(self) -> None:
        fault = self._exception or RuntimeError("the keyboard failed")
        self.crashed(fault.error if isinstance(fault, WorkerFailed) else fault)


class TerminalDriver(LinuxDriver):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._file = _Screen(open(2, "wb", closefd=False), "utf-8", "replace")  # noqa: SIM115

    def start_application_mode(self) -> None:
        """Textual starts it at every SIGCONT, and would then take raw mode for the user's own."""
        if not (self._key_thread and self._key_thread.is_alive()):
            super().start_application_mode()  # type: ignore[no-untyped-call]

    def run_input_thread(self) -> None:
        decode = codecs.getincrementaldecoder("utf-8")("ignore").decode
        parser = XTermParser()
        while not self.exit_event.is_set():
            typed = self._read()
            if typed == b"":
                signal.raise_signal(signal.SIGHUP)
                self._app.call_later(self._app.exit)  # SIGHUP may be ignored, as under nohup
                signal.alarm(TIME_TO_END)  # in case the application is stuck
                return
            try:
                text = decode(typed or b"")
                for message in (*(parser.feed(text) if text else ()), *parser.tick()):
                    if not (isinstance(message, Resize) and max(message.size) > _LARGEST):
                        self.process_message(message)
            except (ValueError, ArithmeticError, LookupError):  # a malformed escape sequence
                parser = XTermParser()

    def _read(self) -> bytes | None:
        """None if nothing was typed, and empty once the terminal has gone."""
        try:
            is_ready = select.select([self.fileno], [], [], _POLL_SECONDS)[0]
            return os.read(self.fileno, 4096) if is_ready else None
        except BlockingIOError:
            return None
        except OSError:
            return b""


class _Screen(io.TextIOWrapper):
    """If a write failed, Textual's writing thread would die and the next write block for ever."""

    def write(self, text: str) -> int:
        with suppress(OSError):
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            super().flush()
