"""One ssh link for the readers of many runs. The shell keeps no state, so they just take turns."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence

from tlog.sources.ssh.file_system import SCRIPT
from tlog.sources.ssh.link import LinkError, SshLink

_RETRY_SECONDS, _REFUSED_RETRY_SECONDS = 2.0, 60.0


class SharedLink:
    def __init__(self, ssh: Sequence[str], login: str) -> None:
        self._ssh, self._login = ssh, login
        self._turn = threading.Lock()
        self._link: SshLink | None = None
        self._error, self._retry_at = LinkError("not connected"), 0.0
        self._is_silent = False

    def connect(self, *, may_prompt: bool) -> None:
        """A failed login answers for all who ask soon after, so the host isn't flooded."""
        with self._turn:
            if self._link:
                return
            if time.monotonic() < self._retry_at:
                raise self._error
            try:
                self._link = SshLink(self._ssh, self._login, may_prompt=may_prompt)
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
            return self._link.ask(commands, parts, tell_all)
        except LinkError as error:
            self._drop(error)
            raise
        finally:
            self._turn.release()

    def close(self) -> None:
        self._retry_at = float("inf")
        if link := self._link:
            link.close()

    def _drop(self, error: LinkError) -> None:
        link, self._link, self._error = self._link, None, error
        if link:
            link.close()
            pause = _REFUSED_RETRY_SECONDS if "Permission denied" in str(error) else _RETRY_SECONDS
            self._retry_at = max(self._retry_at, time.monotonic() + pause)
