"""A shell on each of many hosts."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

from tlog.errors import TlogError
from tlog.runs.shared_ssh import shared_logins
from tlog.sources.specs import expand_hosts
from tlog.sources.ssh.link import LinkError, SshLink, ssh_words
from tlog.text import decode

HERE = "localhost"

# Only these characters reach ssh, which may paste a host or user into a ProxyCommand.
_LOGIN = re.compile(
    r"(\w[\w.+@-]*@)?(\w(?:[\w.+-]|\[[0-9,-]+\])*|\[[0-9a-fA-F.]*:[0-9a-fA-F:.]*\])", re.ASCII
)
_LOCAL_SHELL = ("sh", "-c", "exec sh")
_AT_ONCE = 32
_MOST_KEPT_OPEN = 64  # each link takes three descriptors

_Result = TypeVar("_Result")


def expand_logins(patterns: Iterable[str]) -> list[str]:
    """`me@gpu[01-04]` as four logins."""
    logins: list[str] = []
    for pattern in patterns:
        found = _LOGIN.fullmatch(pattern)
        if not found:
            raise TlogError(f"{pattern!r} is not a host; write one like gpu01 or me@gpu[01-04]")
        hosts = [found[2]] if ":" in found[2] else expand_hosts(found[2])
        logins += [(found[1] or "") + host for host in hosts]
    return list(dict.fromkeys(logins))


class Hosts:
    """A host that fails is left out from then on, with a note in `problems`."""

    def __init__(
        self, logins: Sequence[str], ssh_command: str | None, jump: str | None, may_prompt: bool
    ) -> None:
        self.logins = list(logins)
        self.problems: dict[str, str] = {}
        self._ssh = ssh_words(ssh_command)
        self._jump = jump  # until its login is open
        self._shared_login = ExitStack()
        self._may_prompt = may_prompt
        self._links: dict[str, SshLink] = {}
        self._pool = ThreadPoolExecutor(_AT_ONCE, "attach")
        self._is_closed = False

    def run(self, scripts: dict[str, str], read: Callable[[str, str], _Result]) -> list[_Result]:
        """Run each login's script, and give `read` the login and the output."""
        if self._jump:
            self._log_in_to_jump(self._jump)
        outputs = self._pool.map(self._run, scripts, scripts.values())
        return [
            read(login, out) for login, out in zip(scripts, outputs, strict=True) if out is not None
        ]

    def close(self) -> None:
        """From any thread. It ends whatever is running."""
        self._is_closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)
        for link in list(self._links.values()):
            link.close()
        self._shared_login.close()

    def _log_in_to_jump(self, jump: str) -> None:
        """Every host is reached through this one login, where `-J` would make one for each."""
        self._jump = None
        if os.path.basename(self._ssh[0]) != "ssh":
            self._ssh += ["-J", jump]
            return
        shared = ssh_words(
            self._shared_login.enter_context(shared_logins(shlex.join(self._ssh), [jump]))
        )
        link = self._links[""] = SshLink(shared, jump, may_prompt=self._may_prompt)
        try:
            link.log_in(b"")
        except LinkError as error:
            raise TlogError(f"{jump}: {error}") from None
        bare = jump.replace("[", "").replace("]", "")
        before, after = (shlex.join(each).replace("%", "%%") for each in (shared, ["--", bare]))
        self._ssh += ["-o", f"ProxyCommand={before} -o BatchMode=yes -W '[%h]:%p' {after}"]

    def _run(self, login: str, script: str) -> str | None:
        try:
            link = self._links.get(login) or self._log_in(login)
            request = script.encode(errors="surrogateescape") + b"\nend"
            return decode(link.ask(request, 1, lambda: None)[0])
        except LinkError as error:
            self.problems[login] = str(error)
            return None
        finally:
            is_done = login in self.problems or len(self.logins) > _MOST_KEPT_OPEN
            if (is_done or self._is_closed) and login in self._links:
                self._links.pop(login).close()

    def _log_in(self, login: str) -> SshLink:
        is_here = login == HERE
        words = _LOCAL_SHELL if is_here else self._ssh
        link = self._links[login] = SshLink(
            words, login, may_prompt=self._may_prompt and len(self.logins) == 1 and not is_here
        )
        link.log_in(b"")
        return link
