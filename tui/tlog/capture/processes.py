"""What /proc says about the job's processes, remembered for a while after they end."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC
# Long enough for a dead process's last output to be read, too short for its pid to come back.
_REMEMBER_SECONDS = 2.0


@dataclass(eq=False)
class Process:
    pid: int
    started: float  # seconds since boot; with the pid, it names one process for good
    parent: Process | None = None
    children: list[Process] = field(default_factory=list)
    name: str = ""
    argv: list[str] = field(default_factory=list)  # empty if it was never seen alive
    environment: dict[str, str] = field(default_factory=dict)  # as it was at exec
    forked: bool = False
    image: tuple[bytes, ...] = ()  # changes at exec
    gone_since: float | None = None

    def ancestors(self) -> Iterator[Process]:
        process = self.parent
        while process:
            yield process
            process = process.parent


class ProcessTree:
    """The processes below `top` that have written or been looked for."""

    def __init__(self, top: int) -> None:
        self.top = top
        self._known: dict[int, Process] = {}

    def find(self, pid: int, now: float) -> Process | None:
        """The process that has this pid, or had it a moment ago, brought up to date."""
        process = self._known.get(pid)
        head, _, tail = _read(f"/proc/{pid}/stat").rpartition(b") ")
        fields = tail.split()
        if len(fields) < 20:
            if process and process.gone_since is None:
                process.gone_since = now
            return process
        started = int(fields[19]) / os.sysconf("SC_CLK_TCK")
        if process is None or process.started != started:
            if process:
                process.gone_since = now
            process = self._known[pid] = Process(pid, started)
            self._adopt(process, int(fields[1]), now)
        process.name = os.fsdecode(head.partition(b"(")[2])
        forked = bool(int(fields[6]) & _FORKED_WITHOUT_EXEC)
        image = (bytes([forked]), head, *fields[45:49])
        if image != process.image and _read_image(process):
            process.image, process.forked = image, forked
        return process

    def refresh_children(self, parent: Process, now: float) -> None:
        """Refresh the children that the main thread started, adding new ones in start order."""
        before = [child.pid for child in parent.children if child.gone_since is None]
        for pid in dict.fromkeys([*before, *_list_children(parent.pid)]):
            self.find(pid, now)

    def add_new_children(self, parent: Process, now: float) -> None:
        """Much cheaper than refreshing them all."""
        for pid in _list_children(parent.pid):
            if pid not in self._known:
                self.find(pid, now)

    def forget_ended(self, now: float) -> None:
        for pid, process in list(self._known.items()):
            if process.gone_since is None:
                self.find(pid, now)
            elif now - process.gone_since > _REMEMBER_SECONDS:
                del self._known[pid]
        for process in self._known.values():
            process.children = [c for c in process.children if self._known.get(c.pid) is c]

    def _adopt(self, process: Process, parent_pid: int, now: float) -> None:
        if process.pid == self.top or parent_pid <= 1:
            return
        process.parent = self.find(parent_pid, now)
        if process.parent and self.top not in (above.pid for above in process.ancestors()):
            process.parent = None  # an orphan, taken in by a process outside the job
        if process.parent:
            process.parent.children.append(process)


def can_list_children() -> bool:
    return os.path.exists(f"/proc/self/task/{os.getpid()}/children")


def environment_at_exec(pid: int) -> dict[str, str]:
    entries = os.fsdecode(_read(f"/proc/{pid}/environ")).split("\0")
    return {name: value for name, is_set, value in (e.partition("=") for e in entries) if is_set}


def listens_on_unix_socket(pid: int) -> bool:
    rows = (row.split() for row in _read(f"/proc/{pid}/net/unix").splitlines())
    listening = {b"socket:[%s]" % row[6] for row in rows if row[3:4] == [b"00010000"]}
    try:
        with os.scandir(b"/proc/%d/fd" % pid) as files:
            return any(os.readlink(file.path) in listening for file in files)
    except OSError:
        return False


def pending_signals(pid: int) -> set[int]:
    mask = _read(f"/proc/{pid}/status").partition(b"ShdPnd:")[2].split()[:1]
    bits = int(mask[0], 16) if mask else 0
    return {number for number in range(1, 65) if bits >> (number - 1) & 1}


def is_writing_to_full_pipe(pid: int) -> bool:
    return b"pipe_write" in _read(f"/proc/{pid}/wchan")


def _list_children(pid: int) -> list[int]:
    return [int(child) for child in _read(f"/proc/{pid}/task/{pid}/children").split()]


def _read_image(process: Process) -> bool:
    """False for a process that is dying or in mid-exec, which shows no command line."""
    environment = environment_at_exec(process.pid)
    command = _read(f"/proc/{process.pid}/cmdline")
    if command:
        process.argv = os.fsdecode(command).rstrip("\0").split("\0")
        # setproctitle overwrites the environment, and what was read before still holds.
        process.environment = environment or process.environment
    return bool(command)


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""
