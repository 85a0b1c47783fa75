"""One ssh process with a POSIX shell at its far end, which answers one request at a time."""

from __future__ import annotations

import os
import re
import select
import shlex
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from tlog.errors import TlogError
from tlog.sources.files.descriptors import Descriptor
from tlog.text import decode, inert

# Both ends hang up after this long without a word from the other.
DEAD_SECONDS = 120
SILENT_SECONDS = 2.0
LOGIN_SECONDS = 60.0
ERROR_BYTES_KEPT = 8 << 10

# Nothing here touches host-key checks. Options in --ssh-command come first, and so they win.
_OPTIONS = (
    *("-T", "-C", "-x"),
    *("-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none", "-o", "ConnectTimeout=15"),
    *("-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=6"),
)
# The shell ends with its input. A link that dies silently never closes that, hence the watchdog.
_PRELUDE = """
exec 2>/dev/null
end() { printf '%s' "$mark"; }
stand_down() { [ -z "$watchdog" ] || { kill "$watchdog"; wait "$watchdog"; }; }
stay() {
    stand_down
    (trap 'kill $!; exit' TERM; sleep "$1" & wait $! && kill $$) </dev/null >/dev/null &
    watchdog=$!
}
watchdog=
trap stand_down EXIT
trap exit HUP PIPE
"""
_UNREACHABLE = re.compile(
    r"Could not resolve|Connection refused|timed out|No route to|is unreachable|HAS CHANGED"
)
_CHANGED_KEY = re.compile(r"Host key for .* has changed")
_SAYS_NOTHING = re.compile(r"Connection closed by UNKNOWN|kex_exchange_id|stdio forwarding failed")


class LinkError(TlogError):
    def __init__(self, reason: str, *, prompt_may_help: bool = False) -> None:
        super().__init__(reason)
        self.prompt_may_help = prompt_may_help
        self.is_refusal = "Permission denied" in reason


def ssh_words(command: str | None) -> list[str]:
    try:
        words = shlex.split("ssh" if command is None else command)
    except ValueError as error:
        raise TlogError(f"--ssh-command: {error}") from None
    if not words:
        raise TlogError("--ssh-command is empty")
    return [os.path.expanduser(word) for word in words]


class SshLink:
    """`ask` belongs to one thread, but any may `close`. Failures raise LinkError."""

    def __init__(self, ssh: Sequence[str], login: str, *, may_prompt: bool) -> None:
        self._may_prompt = may_prompt
        # Ends each part of an answer. It is random, so no log or banner holds it.
        self._mark = f"<{os.urandom(16).hex()}>".encode()
        self._errors = b""
        self._armed_at = 0.0
        self._lock = threading.Lock()
        self._pid: int | None = None
        words = list(ssh)
        if os.path.basename(words[0]) == "ssh":
            words += [*_OPTIONS, *(() if may_prompt else ("-o", "BatchMode=yes")), "--"]
        try:
            self._spawn([*words, login.replace("[", "").replace("]", ""), "sh"])
        except OSError as error:
            raise LinkError(f"can't run {words[0]}: {error.strerror}") from None

    def log_in(self, script: bytes) -> None:
        """Wait for the shell, give it `script`, and drop whatever was printed before."""
        started, shown = time.monotonic(), 0

        def waiting(silent_for: float) -> None:
            nonlocal shown
            if self._may_prompt:  # instructions for a second factor come on stderr
                _show_on_terminal(self._errors[shown:])
                shown = len(self._errors)
            elif self._is_stopped():
                raise LinkError("the login needs a prompt", prompt_may_help=True)
            elif time.monotonic() - started > LOGIN_SECONDS:
                raise LinkError("the login timed out")

        setup = b"mark='%s'%s%s\nend\n" % (self._mark, _PRELUDE.encode(), script)
        self._exchange(setup, 1, waiting, tick_ms=50)
        self._errors = b""

    def ask(self, commands: bytes, parts: int, on_silence: Callable[[], None]) -> list[bytes]:
        """Run commands that call `end` after each of the answer's parts."""

        def waiting(silent_for: float) -> None:
            if silent_for > DEAD_SECONDS:
                raise LinkError(f"no answer for {DEAD_SECONDS} s")
            if silent_for > SILENT_SECONDS:
                on_silence()

        if time.monotonic() - self._armed_at > DEAD_SECONDS / 8:
            self._armed_at = time.monotonic()
            commands = b"stay %d\n%s" % (DEAD_SECONDS, commands)
        # The braces keep a request that was cut short from running.
        return self._exchange(b"{\n%s\n} </dev/null\n" % commands, parts, waiting, tick_ms=250)

    def close(self) -> None:
        with self._lock:
            pid, self._pid = self._pid, None
            if pid is None:
                return
            send = os.kill if self._may_prompt else os.killpg
            with suppress(OSError):
                send(pid, signal.SIGTERM)  # first, so that ssh can restore the terminal's echo
                send(pid, signal.SIGCONT)
                for _ in range(100):
                    if os.waitpid(pid, os.WNOHANG)[0]:
                        return
                    time.sleep(0.002)
                send(pid, signal.SIGKILL)
                os.waitpid(pid, 0)

    def _spawn(self, words: list[str]) -> None:
        (stdin, self._input), (self._output, stdout), (self._stderr, stderr) = (
            map(Descriptor, os.pipe()) for _ in range(3)
        )
        os.set_blocking(self._input.number, False)
        ends = [
            (os.POSIX_SPAWN_DUP2, end.number, n) for n, end in enumerate((stdin, stdout, stderr))
        ]
        # BatchMode doesn't reach a jump host's ssh. In a background group, its prompt stops it.
        group: dict[str, Any] = {} if self._may_prompt else {"setpgroup": 0}
        self._pid = os.posix_spawnp(
            words[0],
            words,
            os.environ if self._may_prompt else {**os.environ, "SSH_ASKPASS_REQUIRE": "never"},
            file_actions=ends,
            setsigdef=(signal.SIGPIPE, signal.SIGTTIN, signal.SIGTTOU),
            **group,
        )

    def _is_stopped(self) -> bool:
        with self._lock, suppress(ChildProcessError):
            if self._pid is not None:
                pid, status = os.waitpid(self._pid, os.WNOHANG | os.WUNTRACED)
                if pid and not os.WIFSTOPPED(status):
                    self._pid = None
                return bool(pid) and os.WIFSTOPPED(status)
        return False

    def _exchange(
        self, request: bytes, parts: int, waiting: Callable[[float], None], *, tick_ms: int
    ) -> list[bytes]:
        poller = select.poll()
        poller.register(self._input.number, select.POLLOUT)
        poller.register(self._output.number, select.POLLIN)
        poller.register(self._stderr.number, select.POLLIN)
        unsent, answer, heard_at = memoryview(request), bytearray(), time.monotonic()
        while parts:
            ready = dict(poller.poll(tick_ms))
            if self._stderr.number in ready and not self._read_errors():
                poller.unregister(self._stderr.number)
            if self._input.number in ready and not (unsent := self._send(unsent)):
                poller.unregister(self._input.number)
            if self._output.number in ready:
                data = os.read(self._output.number, 1 << 16)
                if not data:
                    raise self._failure(answer)
                unsearched = max(0, len(answer) - len(self._mark) + 1)
                answer += data
                parts -= answer.count(self._mark, unsearched)
                heard_at = time.monotonic()
                if parts < 0:  # a terminal at the far end echoes requests, and mangles bytes
                    raise LinkError("the remote shell is on a terminal; run ssh with -T")
            elif self._pid is None:
                raise self._failure(answer)
            elif not ready:
                waiting(time.monotonic() - heard_at)
        return bytes(answer).split(self._mark)[:-1]

    def _send(self, unsent: memoryview) -> memoryview:
        try:
            return unsent[os.write(self._input.number, unsent) :]
        except BlockingIOError:
            return unsent
        except BrokenPipeError:
            return unsent[:0]

    def _read_errors(self) -> bool:
        data = os.read(self._stderr.number, 1 << 16)
        self._errors = (self._errors + data)[-ERROR_BYTES_KEPT:]
        return bool(data)

    def _failure(self, answer: bytearray) -> LinkError:
        """ssh's own reason, which is the last line that it printed, apart from stock phrases."""
        poller = select.poll()
        poller.register(self._stderr.number, select.POLLIN)
        deadline = time.monotonic() + 0.5
        while time.monotonic() < deadline and poller.poll(100) and self._read_errors():
            pass
        is_login = not self._armed_at
        said = decode(self._errors or (bytes(answer[-1000:]) if is_login else b""))
        lines = [inert(line.strip()) for line in said.splitlines() if line.strip()]
        useful = [line for line in lines if _CHANGED_KEY.match(line)]
        useful = useful or [line for line in lines if not _SAYS_NOTHING.match(line)] or lines
        reason = useful[-1].removeprefix("ssh: ") if useful else "the connection was closed"
        return LinkError(reason, prompt_may_help=not _UNREACHABLE.search(said))


def _show_on_terminal(said: bytes) -> None:
    if said:
        with suppress(OSError), open("/dev/tty", "w", errors="replace") as terminal:
            terminal.writelines(f"{inert(line)}\n" for line in decode(said).splitlines())
