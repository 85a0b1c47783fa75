"""One worker, as tlog's own process sees it.

It is a new interpreter, since forking is unsafe beside threads and on macOS. It is sent open
files, not paths, so it also reads the nameless spool and files that have been deleted.
"""

from __future__ import annotations

import signal
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from typing import Any

from tlog.errors import TlogError
from tlog.scan.workers.channel import receive, send
from tlog.sources.files.descriptors import FileRange

# The path is replaced before any import, because `-c` starts it with the working folder.
_PROGRAM = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[2:]; "
    "from tlog.scan.workers.program import serve; serve(int(sys.argv[1]))"
)


class WorkerProcess:
    """Its methods raise ConnectionError or EOFError once the process is gone."""

    def __init__(self) -> None:
        self._has_setup = self.is_ready = False
        self.answers: deque[Any] = deque()  # in the order of the tasks, until they are used
        # The files of each unanswered task: macOS loses a descriptor that is closed on its way.
        self.queue: deque[Sequence[FileRange]] = deque()
        self.channel, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, str(theirs.fileno()), *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )

    def __del__(self) -> None:
        """Not when it is killed, as the scan's thread may then be using the channel."""
        if hasattr(self, "channel"):
            self.channel.close()

    def submit(self, task: object, ranges: Sequence[FileRange]) -> None:
        places = [each[1:] for each in ranges]
        send(self.channel, (task, places), [each.file.number for each in ranges])
        self.queue.append(ranges)

    def take_message(self, setup: object) -> None:
        """The first says that it listens, and the second that it is set up.

        `setup` overfills the socket, and macOS refuses to send files over a full one.
        """
        message, _ = receive(self.channel)
        if isinstance(message, Exception):
            raise message
        if self.is_ready:
            self.queue.popleft()
            self.answers.append(message)
        elif self._has_setup:
            self.is_ready = True
        else:
            send(self.channel, setup)
            self._has_setup = True

    def death(self) -> TlogError:
        code = self.process.wait()
        how = f"exited with code {code}"
        if code < 0:
            names = {each.value: each.name for each in signal.Signals}
            how = f"was killed by {names.get(-code, f'signal {-code}')}"
            how += ", perhaps for lack of memory" * (-code == signal.SIGKILL)
        return TlogError(
            f"a worker process (pid {self.process.pid}) {how}; "
            "try again, or with --jobs 1 to use no workers"
        )
