"""Runs the explorer on the user's terminal, and gives the terminal back whatever happens."""

from __future__ import annotations

import asyncio
import faulthandler
import gc
import os
import select
import signal
import sys
import tempfile
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

from tlog.app.background import survived_bugs
from tlog.app.explorer import Explorer
from tlog.app.screens.base import Exit
from tlog.app.textual_internals import TIME_TO_END
from tlog.errors import TlogError

# Login nodes send SIGXCPU at a CPU limit, and Slurm warns a job with SIGUSR1 or SIGUSR2.
_ENDING_SIGNALS = (
    *(signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM),
    *(signal.SIGALRM, signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU),
)
# Undoes the keyboard protocol, mouse reports, focus reports, paste, resizes and the second screen.
_RESET = b"\x1b[<u\x1b[?7h\x1b[?25h" + b"".join(
    b"\x1b[?%dl" % mode for mode in (1000, 1003, 1015, 1006, 1016, 1004, 2004, 2026, 2048, 1049)
)


def explore(explorer: Explorer) -> Exit:
    """A signal that ends it is passed on once the terminal is restored."""
    gc.freeze()  # or each full collection walks all that was imported, between a key and its answer
    gc.enable()
    sys.setswitchinterval(0.001)  # an answer to a key wins the GIL back from workers many times
    loop = asyncio.new_event_loop()  # `asyncio.run` would wait for workers that wait for input
    with _on_the_terminal(), _ending_on_signals(explorer, loop) as caught:
        result = loop.run_until_complete(explorer.run_async())
    if caught:
        raise SystemExit(128 + caught[0])
    result = result or Exit()
    if survived_bugs and not result.error:
        return replace(result, error=TlogError(survived_bugs[0]))
    return result


def is_light(theme: str | None) -> bool:
    """As the user chose, or else as far as the terminal says."""
    if theme:
        return theme == "light"
    return os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")


@contextmanager
def _ending_on_signals(explorer: Explorer, loop: asyncio.AbstractEventLoop) -> Iterator[list[int]]:
    """A thread of its own hears the signals, so that they end even an explorer that is stuck.

    Python's handlers run only when the main thread next does, and it isn't woken by a signal that
    the kernel gave to another thread, as may happen to one that was sent during a suspension.
    """
    caught: list[int] = []
    modes, (signals, wakeup) = termios.tcgetattr(0), os.pipe()
    os.set_blocking(wakeup, False)

    def listen() -> None:
        while (heard := os.read(signals, 1)) and heard[0] not in _ENDING_SIGNALS:
            loop.call_soon_threadsafe(bool)  # wakes the main thread, for Textual's handlers
        if heard:
            caught.append(heard[0])
            loop.call_soon_threadsafe(explorer.exit)
            time.sleep(TIME_TO_END)
            _end_by_force(modes, 128 + heard[0])

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    with ExitStack() as stack:
        stack.callback(listener.join, 0.1)  # so that it has heard what came last
        stack.callback(os.close, wakeup)
        stack.callback(
            signal.set_wakeup_fd, signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        )
        for number in _ENDING_SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        stack.callback(signal.alarm, 0)  # see the driver
        yield caught


def _end_by_force(modes: list[Any], code: int) -> None:
    with suppress(OSError, termios.error):
        termios.tcsetattr(0, termios.TCSANOW, modes)
    said = ""
    with suppress(OSError):
        with tempfile.NamedTemporaryFile(prefix="tlog-crash-", suffix=".txt", delete=False) as file:
            faulthandler.dump_traceback(file.fileno())
        said = f"tlog: it was stuck; its traceback is in {file.name}\n"
    with suppress(OSError):
        if select.select([], [1], [], 1)[1]:
            os.write(1, _RESET + os.fsencode(said))
    os._exit(code)


@contextmanager
def _on_the_terminal() -> Iterator[None]:
    """Textual reads keys from descriptor 0, which may be the log, and draws on descriptor 2."""
    with ExitStack() as stack:
        if not os.isatty(0):
            with open("/dev/tty", "rb", buffering=0) as keyboard:
                os.dup2(keyboard.fileno(), 0)
        if not os.isatty(2):
            stderr = os.dup(2)
            stack.callback(os.close, stderr)
            stack.callback(os.dup2, stderr, 2)
            os.dup2(1, 2)
        yield
