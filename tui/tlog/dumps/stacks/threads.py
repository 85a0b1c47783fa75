"""Which of a process's threads is the main one."""

from __future__ import annotations

from collections.abc import Sequence

from tlog.dumps.model import Activity, Thread
from tlog.events.frames import Frame, FrameRole


def is_entry_point(outermost: Frame) -> bool:
    return outermost.function in ("<module>", "_run_module_as_main")


def py_spy_activity(is_active: bool, owns_gil: bool, has_os_id: bool) -> Activity:
    """Without the system's id of a thread, as before Python 3.11, py-spy calls a sleeper active."""
    if not is_active:
        return Activity.IDLE
    return Activity.PYTHON if owns_gil else Activity.NATIVE if has_os_id else Activity.UNKNOWN


def assemble(threads: Sequence[Thread], pid: int | None) -> tuple[Thread, tuple[Thread, ...]]:
    """The main thread and the others. All have frames."""

    def likelihood(thread: Thread) -> tuple[bool, ...]:
        root = _python_root(thread)
        return (
            root is not None,
            thread.name == "MainThread" or (pid is not None and thread.id == pid),
            root is not None and is_entry_point(root),
            root is not None and root.function != "_bootstrap",
        )

    main = max(reversed(threads), key=likelihood)  # the oldest thread is printed last
    others = [thread for thread in threads if thread is not main]
    innermost = next((frame for frame in main.frames if not frame.is_native), None)
    if innermost and innermost.role is FrameRole.BACKWARD:
        # On a GPU the backward pass runs in a thread that Python didn't start, hooks and all.
        for thread in others:
            if (root := _python_root(thread)) and root.function != "_bootstrap":
                others.remove(thread)
                frames, lines = thread.frames + main.frames, thread.lines + main.lines
                main = main._replace(activity=thread.activity, frames=frames, lines=lines)
                break
    return main, tuple(others)


def _python_root(thread: Thread) -> Frame | None:
    return next((frame for frame in reversed(thread.frames) if not frame.is_native), None)
