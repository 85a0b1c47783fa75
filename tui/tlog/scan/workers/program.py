"""The program of a worker. It ends when its socket closes, so it never outlives tlog."""

from __future__ import annotations

import gc
import os
import socket
import threading
from queue import SimpleQueue
from typing import NoReturn

from tlog.errors import TlogError, report_bug
from tlog.scan.chunk_scanner import ChunkScanner, ChunkSummary, CompiledRules
from tlog.scan.workers.channel import receive, send
from tlog.sources.files.descriptors import Descriptor, FileRange, read_ranges

Answer = ChunkSummary | TlogError | MemoryError | None  # none if the file has shrunk


def serve(descriptor: int) -> NoReturn:
    """Say that it listens, take the rules, say so, and then answer for one chunk after another."""
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    channel, answers = socket.socket(fileno=descriptor), SimpleQueue[Answer]()
    # A summary may not fit the socket, and tlog is often too busy to take it at once.
    threading.Thread(target=_send_all, args=(channel, answers), daemon=True).start()
    try:
        answers.put(None)
        (rules, marks, readers), _ = receive(channel)
        scanner = ChunkScanner(CompiledRules(rules, marks), readers)
        answers.put(None)
        while True:
            (task, places), files = receive(channel)
            raw = read_ranges(
                [FileRange(Descriptor(file), *at) for file, at in zip(files, places, strict=True)]
            )
            answers.put(scanner.scan(task, raw) if len(raw) == task.length else None)
    except (EOFError, ConnectionError):
        os._exit(0)
    except Exception as error:
        answers.put(_explained(error))
    while channel.recv(1 << 16):  # until tlog has seen the error
        pass
    os._exit(1)


def _send_all(channel: socket.socket, answers: SimpleQueue[Answer]) -> NoReturn:
    try:
        while True:
            try:
                send(channel, answers.get())
            except ConnectionError:
                raise
            except Exception as error:
                send(channel, _explained(error))
    finally:
        os._exit(0)


def _explained(error: Exception) -> TlogError | MemoryError:
    return error if isinstance(error, TlogError | MemoryError) else TlogError(report_bug(error))
