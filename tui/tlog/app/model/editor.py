"""Finds a frame's file on this machine, and opens it in the user's editor."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path, PurePosixPath

from tlog.app.background import check_cancelled
from tlog.errors import TlogError
from tlog.events.frames import Frame
from tlog.words import first_few_and_more

# These take `FILE:LINE` after some options. All others take `+LINE FILE`, as vi does.
_OPTIONS = {"subl": [], **{name: ["--goto"] for name in ("code", "codium", "cursor")}}
_INSTALLED = {"site-packages", "dist-packages"}


def find_file(frame: Frame) -> Path:
    """In a worker. The path itself, or else the file under the working folder that ends alike."""
    if os.path.isfile(frame.file):
        return Path(frame.file).absolute()
    ending = PurePosixPath(frame.file).parts[::-1] or ("",)
    # Another package's `utils.py` won't do for a library's.
    needed = len(list(takewhile(lambda part: part not in _INSTALLED, ending)))
    found: dict[tuple[int, bool], list[Path]] = {}
    for folder, folders, files in os.walk("."):
        check_cancelled()
        if not frame.in_library:
            folders[:] = [name for name in folders if name not in _INSTALLED and name[0] != "."]
        if ending[0] in files and (path := Path(folder, ending[0])).is_file():
            pairs = zip(path.parts[::-1], ending, strict=False)
            alike = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            if alike >= needed or not frame.in_library:
                found.setdefault((alike, alike == len(path.parts)), []).append(path)
    if not found:
        raise TlogError(f"Not on this machine or under this folder: {frame.file}")
    if len(best := sorted(found[max(found)])) > 1:
        raise TlogError(f"Several files fit: {first_few_and_more(list(map(str, best)), 2)}")
    return best[0].absolute()


def edit(path: Path, line: int) -> str:
    """Returns what went wrong, if anything. The path is absolute, so it is never an option."""
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        words = shlex.split(editor)
        options = _OPTIONS.get(os.path.basename(words[0]))
        words += [f"+{line}", str(path)] if options is None else [*options, f"{path}:{line}"]
        with subprocess.Popen(words) as process, ExitStack() as stack:
            for number in (signal.SIGINT, signal.SIGQUIT):  # those keys are the editor's now
                stack.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
            code = process.wait()
    except (OSError, ValueError) as error:
        return f"{editor} didn't start ({getattr(error, 'strerror', error)}); set VISUAL or EDITOR."
    return f"{editor} exited with {code}." if code else ""
