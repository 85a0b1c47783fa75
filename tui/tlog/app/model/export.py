"""Sends a pane's lines to a file or a command."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, NamedTuple

from tlog.app.background import check_cancelled
from tlog.app.model.pane_lines import PaneLines
from tlog.errors import TlogError
from tlog.index.batches import batches
from tlog.report.cat import RawFormat

MAX_OUTPUT = 500_000  # bytes kept of what a command prints
_POLL = 0.05  # seconds


class CommandResult(NamedTuple):
    output: bytes
    trouble: str


def raw_lines(lines: PaneLines, chosen: range) -> Iterator[bytes]:
    """Records exactly as the log has them, and folds as they are shown."""
    if lines.folded:
        for fold in lines.folded.lines(chosen.start, chosen.stop):
            yield f"{fold.label}{' ' * bool(fold.label)}{fold.text}\n".encode()
        return
    view, exact = lines.view, RawFormat()
    rows = chosen if view.rows is None else view.between(chosen.start, chosen.stop)
    for batch in batches(view.index, rows):
        loaded = batch.load()
        if loaded.lost:
            raise OSError(0, f"{loaded.lost} shrank after it was read")
        yield exact.render(loaded)


def new_file(name: str) -> Path:
    """Tried at once, while the prompt can still say what is wrong with the name."""
    path = Path(os.path.expanduser(name))
    try:
        path.touch(exist_ok=False)
        path.unlink()
    except OSError as error:
        raise TlogError(error.strerror or "can't be written") from None
    return path


def save(pieces: Iterable[bytes], path: Path) -> None:
    """Never over another file. One that can't be finished is removed."""
    try:
        with ExitStack() as undo:
            with path.open("xb") as file:
                undo.callback(path.unlink, missing_ok=True)
                for piece in pieces:
                    check_cancelled()
                    file.write(piece)
            undo.pop_all()
    except OSError as error:
        raise TlogError(f"Not saved: {error.strerror or error}.") from None


def pipe(pieces: Iterator[bytes], command: str) -> CommandResult:
    """The command gets a session of its own, so that it can't take over the terminal."""
    shell, output, troubles = os.environ.get("SHELL") or "sh", bytearray(), []

    def write(stdin: IO[bytes]) -> None:
        try:
            with suppress(BrokenPipeError), stdin:  # `head` needn't read it all
                stdin.writelines(pieces)
        except OSError as error:
            troubles.append(str(error.strerror))

    def read(stdout: IO[bytes]) -> None:
        with stdout:
            while data := os.read(stdout.fileno(), 1 << 16):
                output.extend(data[: MAX_OUTPUT - len(output)])

    try:
        process = subprocess.Popen(
            [shell, "-c", command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        return CommandResult(b"", f"{shell} didn't start: {error.strerror}")
    threading.Thread(target=write, args=[process.stdin], daemon=True).start()
    (reader := threading.Thread(target=read, args=[process.stdout], daemon=True)).start()
    try:
        while process.returncode is None:
            check_cancelled()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL)
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    reader.join(1)  # what the command left running, as xclip does, may hold the pipe open
    if code := process.returncode:
        troubles.append(f"it exited with {code}" if code > 0 else f"signal {-code} ended it")
    return CommandResult(bytes(output), " and ".join(troubles))
