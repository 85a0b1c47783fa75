"""Passes signals on to the job, exactly once.

The job stays in our process group, so that stdin, Ctrl-C and Ctrl-Z work as they always do. A
signal for the whole group has reached it already, and a second copy could interrupt a checkpoint.
Nothing in a signal says whom else it went to, so a witness sits in the group: an idle `cat` with
every signal blocked. What is pending there went to the job too.
"""

from __future__ import annotations

import contextlib
import os
import resource
import signal
import time
from typing import NoReturn

from tlog.capture.processes import pending_signals

_ENDING = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM}
_PASSED_ON = {*_ENDING, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGXCPU}
# Slurm and systemd signal a job's processes one after another.
_WITNESS_SECONDS = 0.05


class SignalForwarder:
    def __init__(self) -> None:
        self.asked_to_end = False
        self.wakeup, notify = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._received: set[int] = set()
        self._due = float("inf")
        caught = (*_PASSED_ON, signal.SIGCHLD)
        self._ignored = [n for n in caught if signal.getsignal(n) is signal.SIG_IGN]
        signal.set_wakeup_fd(notify, warn_on_full_buffer=False)
        for number in caught:
            signal.signal(number, self._note)
        self._witness = _Witness()

    def restore_in_job(self) -> None:
        """Between fork and exec. Handlers go back to the default by themselves; ignoring stays."""
        for number in self._ignored:
            signal.signal(number, signal.SIG_IGN)

    def pass_on(self, job: int, now: float) -> float:
        """Send the job what only we received. Returns when to call again."""
        if now >= self._due:
            self._due = float("inf")
            received, self._received = self._received, set()
            witness, self._witness = self._witness, _Witness()
            witnessed = witness.dismiss()
            with contextlib.suppress(OSError):
                in_our_group = os.getpgid(job) == os.getpgrp()
                for number in received - witnessed if in_our_group else received:
                    os.kill(job, number)
        return self._due

    def clear_wakeup(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.read(self.wakeup, 4096)

    def job_ended(self) -> None:
        self._witness.dismiss()

    def _note(self, number: int, frame: object) -> None:
        if number != signal.SIGCHLD:
            self.asked_to_end |= number in _ENDING and number not in self._ignored
            self._received.add(number)
            self._due = min(self._due, time.monotonic() + _WITNESS_SECONDS)


class _Witness:
    def __init__(self) -> None:
        # It reads a pipe that only we hold, so it ends when we do.
        stdin, self._lifeline = os.pipe()
        files = [(os.POSIX_SPAWN_DUP2, stdin, 0), (os.POSIX_SPAWN_DUP2, stdin, 2)]
        self._pid = 0
        with contextlib.suppress(OSError):  # without one, every signal is passed on
            self._pid = os.posix_spawnp(
                "cat", ["cat"], {}, file_actions=files, setsigmask=signal.valid_signals()
            )
        os.close(stdin)

    def dismiss(self) -> set[int]:
        """End it, and return the signals that it was sent."""
        pending: set[int] = set()
        if self._pid:
            pending = pending_signals(self._pid)
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
        os.close(self._lifeline)
        return pending


def exit_as(returncode: int) -> NoReturn:
    """End the way the job did. A shell leaves a loop only if its child died of the Ctrl-C."""
    if returncode < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # ours would replace the job's core file
        with contextlib.suppress(OSError):  # SIGKILL's action can't be set
            signal.signal(-returncode, signal.SIG_DFL)
        os.kill(os.getpid(), -returncode)
    os._exit(returncode if returncode >= 0 else 128 - returncode)
