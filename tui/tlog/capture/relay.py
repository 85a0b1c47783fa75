"""Labels what the job writes, and hands it to the screen and the logs."""

from __future__ import annotations

import os
import re
import select
import time
from collections.abc import Sequence
from typing import NamedTuple

from tlog.capture.lines import BARE, NEWLINE, RETURN, Label, LineInterleaver, labelled
from tlog.capture.output_socket import OutputSocket
from tlog.capture.ranks import RankLabeller
from tlog.capture.sinks import Sink
from tlog.text import inert

_LOG_HOLD_SECONDS = 2.0  # longer than a screen's, since a log shows no prompts
_REOPENED = re.compile(
    rb"/dev/std(?:out|err)'?: No such device or address|No such device or address: '/dev/std"
)
_REOPEN_ADVICE = "under `tlog run`, /dev/stdout and /dev/stderr can't be opened; use >&1 or >&2"


class _Output(NamedTuple):
    interleaver: LineInterleaver
    sinks: Sequence[Sink]


class OutputRelay:
    def __init__(self, logs: Sequence[Sink]) -> None:
        self.stdout = self.stderr = OutputSocket(1, "standard output")
        # One socket keeps the exact order of writes, so use two only for two destinations.
        if not os.path.sameopenfile(1, 2):
            self.stderr = OutputSocket(2, "standard error")
        sockets = list(dict.fromkeys([self.stdout, self.stderr]))
        self._open = {socket.ours.fileno(): socket for socket in sockets}
        self._log = LineInterleaver(_LOG_HOLD_SECONDS)
        self._outputs = [_Output(self._log, logs)]
        self._outputs += [_Output(socket.interleaver, [socket.sink]) for socket in sockets]
        self.sinks = [sink for output in self._outputs for sink in output.sinks]
        self._said: set[str] = set()
        self._ranks: RankLabeller | None = None

    @property
    def has_writers(self) -> bool:
        return bool(self._open)

    def start(self, ranks: RankLabeller, wakeup: int) -> None:
        self._ranks = ranks
        self._ready = select.epoll()  # unlike poll, it lists sockets in the order they were written
        for fd in (wakeup, *self._open):
            self._ready.register(fd, select.EPOLLIN)
        for socket in self._open.values():
            socket.theirs.close()
        for sink in self.sinks:
            sink.start()

    def step(self, deadline: float) -> None:
        """Pass on a round of output, waiting for it until the deadline or a signal."""
        due = min(
            deadline, self._watch(), *(output.interleaver.next_due() for output in self._outputs)
        )
        waited_from = time.monotonic()
        ready = self._ready.poll(min(max(due - waited_from, 0), 1))
        now = time.monotonic()
        self._watch()
        for fd, _ in ready:
            if fd in self._open:
                self._read(self._open[fd], now)
        self.report_trouble()
        for interleaver, sinks in self._outputs:
            data = interleaver.take(now)
            _deliver(data, sinks)
            if interleaver is self._log and b"No such device" in data and _REOPENED.search(data):
                self.say(_REOPEN_ADVICE)

    def finish_lines(self) -> None:
        for interleaver, sinks in self._outputs:
            _deliver(interleaver.finish(), sinks)

    def report_trouble(self) -> None:
        for sink in self.sinks:
            # `| head` closing its end is not news.
            if sink.trouble and (sink.fd > 2 or sink.trouble != "Broken pipe"):
                self.say(f"output to {sink.name} is being lost: {sink.trouble}")

    def say(self, message: str) -> None:
        """A line of our own on stderr, once."""
        if message not in self._said:
            self._said.add(message)
            self.stderr.interleaver.add("tlog", BARE, f"tlog: {inert(message)}\n".encode(), 0)

    def add_to_logs(self, message: str) -> None:
        self.finish_lines()
        self._log.add("tlog", BARE, f"[launcher]: tlog: {message}\n".encode(), 0)

    def _read(self, socket: OutputSocket, now: float) -> None:
        screen, log = socket.interleaver, self._log
        tag = socket.sink.fd << 32  # in the log, a process's stdout and stderr are two writers
        for pid, data in socket.receive():
            label = self._label(pid, data, now)
            # Nearly everything is whole lines, which are labelled once for both.
            whole = labelled(data, label) if data[-1] == NEWLINE and RETURN not in data else b""
            if not (whole and screen.add_whole(pid, whole)):
                screen.add(pid, label, data, now)
            if not (whole and log.add_whole(tag | pid, whole)):
                log.add(tag | pid, label, data, now)
        if socket.has_ended:
            self._ready.unregister(socket.ours)
            del self._open[socket.ours.fileno()]

    # If working out ranks ever fails, the job must not lose its reader over it.

    def _watch(self) -> float:
        try:
            return self._ranks.watch(time.monotonic()) if self._ranks else float("inf")
        except Exception as error:
            self._give_up_on_ranks(error)
            return float("inf")

    def _label(self, pid: int, data: bytes, now: float) -> Label:
        try:
            if self._ranks:
                return self._ranks.label(pid, data, now)
        except Exception as error:
            self._give_up_on_ranks(error)
        return Label(b"[pid %d]: " % pid)

    def _give_up_on_ranks(self, error: Exception) -> None:
        self._ranks = None
        self.say(f"labelling by pid from here on, after an internal error: {error!r}")


def _deliver(data: bytes, sinks: Sequence[Sink]) -> None:
    for sink in sinks:
        sink.put(data)
