"""Pickled messages over a socket pair, with open files attached."""

from __future__ import annotations

import pickle
import socket
from collections.abc import Sequence
from typing import Any

_HEADER = 8  # bytes that give a message's length
_MOST_FILES = 64


def send(channel: socket.socket, message: object, files: Sequence[int] = ()) -> None:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    header = len(body).to_bytes(_HEADER, "little")
    if files:
        header = header[socket.send_fds(channel, [header], files) :]
    channel.sendall(header + body)


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    """A message and the descriptors of its files. Raises EOFError if the other process is gone."""
    header, files, _, _ = socket.recv_fds(channel, _HEADER, _MOST_FILES)
    length = int.from_bytes(header + _read(channel, _HEADER - len(header)), "little")
    return pickle.loads(_read(channel, length)), files


def _read(channel: socket.socket, length: int) -> bytearray:
    data = bytearray(length)
    missing = memoryview(data)
    while missing:
        if not (count := channel.recv_into(missing, 0, socket.MSG_WAITALL)):
            raise EOFError
        missing = missing[count:]
    return data
