"""Print NCCL's report on a job. Usage: PORT PID...

The job's own Python runs this text on the job's host, so it may use only the standard library.
It prints nothing if none of the processes listens on the port, as under gloo or an older NCCL.
"""

from __future__ import annotations

import os
import socket
import struct
import sys
import time
from contextlib import suppress

_LISTENING = "0A"
_ATTEMPTS = 24
_ALL_SECONDS = 15
_HANDSHAKE_SECONDS = 1  # a stopped rank may get the connection, and another must then be tried
_REPORT_SECONDS = 11  # NCCL itself waits five for the ranks
_LONGEST = 64 << 20


def sockets_of(pids: list[str]) -> list[list[str]]:
    """The rows of the kernel's tables for these processes' sockets: local, remote and state."""
    links, rows = set(), []
    for pid in pids:
        with suppress(OSError):
            for descriptor in os.listdir(f"/proc/{pid}/fd"):
                with suppress(OSError):
                    links.add(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
    for name in ("tcp", "tcp6"):
        with suppress(OSError), open(f"/proc/net/{name}") as table:
            rows += [line.split() for line in table]
    return [row[1:4] for row in rows if f"socket:[{row[9]}]" in links]


def address_of(field: str) -> tuple[str, int]:
    """The kernel writes an address as 32-bit words in hex. All zeros mean any address."""
    words, _, port = field.partition(":")
    packed = b"".join(struct.pack("=I", int(words[n : n + 8], 16)) for n in range(0, len(words), 8))
    family, loopback = (
        (socket.AF_INET, "127.0.0.1") if len(packed) == 4 else (socket.AF_INET6, "::1")
    )
    return socket.inet_ntop(family, packed) if any(packed) else loopback, int(port, 16)


def ask(address: tuple[str, int], pids: list[str]) -> bytes:
    with (
        socket.create_connection(address, _HANDSHAKE_SECONDS) as link,
        link.makefile("rb") as answers,
    ):
        link.sendall(b"CLIENT PROTOCOL 2\n")
        if not answers.readline(100).startswith(b"SERVER PROTOCOL"):
            raise OSError("something else listens on its port")
        # Jobs on one host share the port, and the kernel picks who answers.
        ends = address[1], link.getsockname()[1]
        ports = [(address_of(own)[1], address_of(other)[1]) for own, other, _ in sockets_of(pids)]
        if ends not in ports:
            raise OSError("only another job on its port answered")
        link.sendall(b"SET FORMAT json\n")
        has_json = answers.readline(100).startswith(b"OK")  # from NCCL 2.28.7
        link.settimeout(_REPORT_SECONDS)
        link.sendall(b"STATUS\n" if has_json else b"VERBOSE STATUS\n")
        deadline, report = time.monotonic() + _REPORT_SECONDS, bytearray()
        while part := answers.read1(1 << 20):
            report += part
            if len(report) > _LONGEST or time.monotonic() > deadline:
                raise OSError("its report does not end")
        return bytes(report)


def main(port: int, pids: list[str]) -> bytes:
    listening = [address_of(own) for own, _, state in sockets_of(pids) if state == _LISTENING]
    addresses = [each for each in listening if each[1] == port]
    deadline, problem = time.monotonic() + _ALL_SECONDS, b""
    for _ in range(_ATTEMPTS if addresses else 0):
        try:
            return ask(addresses[0], pids)
        except OSError as error:
            problem = f"Error: {error}".encode()
        if time.monotonic() > deadline:
            break
    return problem


if __name__ == "__main__":
    sys.stdout.buffer.write(main(int(sys.argv[1]), sys.argv[2:]))
