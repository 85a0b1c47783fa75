"""Whether the steps below a death were taken after it, or only flushed from a buffer."""

from __future__ import annotations

from collections.abc import Sequence

from tlog.labels.line import Line

ENOUGH_STEPS = 3  # fewer may be a peer's last steps before it notices a death
STDOUT_BUFFER = 16 << 10
_MANY_STEPS = 12  # fewer, after an uncaught error, may be a peer's


def is_unbuffered(line: Line) -> bool:
    """A logger and a bar write at once, where `print` and tee may hold lines until the exit."""
    is_logged = bool(line.time or line.level) or "%|" in line.message
    return is_logged and line.writer.local_rank is None


def are_many_unbuffered(steps: Sequence[Line]) -> bool:
    distinct = {line.message: line for line in steps if is_unbuffered(line)}.values()
    states = sum(max(line.redraws, 1) for line in distinct)
    return states > _MANY_STEPS
