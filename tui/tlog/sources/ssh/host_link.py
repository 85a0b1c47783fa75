"""The link to one host, over all its logins. The readers of many runs can take turns on it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence

from tlog.sources.ssh.file_system import SCRIPT
from tlog.sources.ssh.link import LinkError, SshLink

FIRST_RETRY_SECONDS = 0.25
LONGEST_RETRY_SECONDS = 15.0
REFUSED_RETRY_SECONDS = 60.0  # servers ban repeated failed logins


class HostLink:
    def __init__(self, ssh: Sequence[str], login: str) -> None:
        self.retry_at = 0.0
        self._ssh, self._login = ssh, login
        self._turn = threading.Lock()
        self._link: SshLink | None = None
        self._error, self._failures = LinkError("not connected"), 0
        self._is_silent = self._is_closed = False

    def connect(self, *, may_prompt: bool) -> None:
        """Until `retry_at`, the last failure is the answer, unless the user can now be asked."""
        with self._turn:
            if self._link:
                return
            if self._is_closed or (time.monotonic() < self.retry_at and not may_prompt):
                raise self._error
            try:
                self._link = SshLink(self._ssh, self._login, may_prompt=may_prompt)
                if self._is_closed:
                    raise LinkError("closed")
                self._is_silent = True
                self._link.log_in(SCRIPT)
            except LinkError as error:
                self._drop(error)
                raise

    def ask(self, commands: bytes, parts: int, on_silence: Callable[[], None]) -> list[bytes]:
        def tell_all() -> None:
            self._is_silent = True
            on_silence()

        while not self._turn.acquire(timeout=1):
            if self._is_silent:
                on_silence()
        try:
            if not self._link:
                raise self._error
            self._is_silent = False
            answer = self._link.ask(commands, parts, tell_all)
            self._failures = 0
            return answer
        except LinkError as error:
            if self._link:
                self._drop(error)
            raise
        finally:
            self._turn.release()

    def close(self) -> None:
        """Safe from any thread."""
        self._is_closed = True
        if link := self._link:
            link.close()

    def _drop(self, error: LinkError) -> None:
        link, self._link, self._error = self._link, None, error
        if link:
            link.close()
        pause = min(FIRST_RETRY_SECONDS * 2 ** min(self._failures, 16), LONGEST_RETRY_SECONDS)
        self.retry_at = time.monotonic() + (REFUSED_RETRY_SECONDS if error.is_refusal else pause)
        self._failures += 1
