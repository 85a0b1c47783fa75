"""The job's stdout or stderr: a Unix socket, on which the kernel names each byte's writer."""

from __future__ import annotations

import os
import socket
import struct
from collections.abc import Iterator

from tlog.capture.lines import NEWLINE, RETURN, LineInterleaver
from tlog.capture.sinks import Sink

_SCREEN_HOLD_SECONDS = 0.1  # a prompt must seem to appear at once
_SOCKET_BYTES = 1 << 20  # the kernel doubles it, within net.core.wmem_max
# More than a socket holds, so a round reads all that was written before it began.
_ROUND_BYTES = 1 << 22
_ROUND_READS = 4096
_CREDENTIALS = struct.Struct("iII")


class OutputSocket:
    """A socket that the job writes to, and the screen stream that it stands for."""

    def __init__(self, fd: int, name: str) -> None:
        self.ours, self.theirs = socket.socketpair()
        self.ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self.ours.setblocking(False)
        self.ours.shutdown(socket.SHUT_WR)
        self.theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
        self.sink = Sink(fd, name)
        self.interleaver = LineInterleaver(_SCREEN_HOLD_SECONDS, overdraw=os.isatty(fd))
        self.has_ended = False

    def receive(self) -> Iterator[tuple[int, bytes]]:
        """A round of (pid, bytes). Joining a line's pieces here halves the work on torn lines."""
        begun: dict[int, bytes] = {}
        room = _ROUND_BYTES
        read, space = self.ours.recvmsg, socket.CMSG_SPACE(_CREDENTIALS.size)
        for _ in range(_ROUND_READS):
            try:
                # The kernel never joins the bytes of two processes in one read.
                data, ancillary, _, _ = read(1 << 16, space)
            except BlockingIOError:
                break
            if not data:
                self.has_ended = True
                break
            room -= len(data)
            pid = _CREDENTIALS.unpack(ancillary[0][2])[0] if ancillary else 0
            if pid in begun:
                data = begun.pop(pid) + data
            if data[-1] == NEWLINE or RETURN in data:
                yield pid, data
            elif NEWLINE in data:
                end = data.rfind(NEWLINE) + 1
                begun[pid] = data[end:]
                yield pid, data[:end]
            else:
                begun[pid] = data
            if room <= 0:
                break
        yield from begun.items()
