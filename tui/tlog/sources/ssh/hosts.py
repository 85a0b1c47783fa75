"""A thread for each ssh host: logs in, reads or follows, and gets a dropped link back."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tlog.errors import TlogError
from tlog.sources.files.copier import FileCopier
from tlog.sources.files.discovery import PatternFiles, discover
from tlog.sources.follow.follower import Follower
from tlog.sources.spool import Spool
from tlog.sources.ssh.ends import copy_ends
from tlog.sources.ssh.file_system import RemoteFileSystem
from tlog.sources.ssh.host_link import HostLink
from tlog.sources.ssh.link import LinkError
from tlog.sources.status import SourceStatus

# Once some host is ready, the start waits this long for news from the others.
PATIENCE_SECONDS = 3.0
# sshd drops logins that come all at once, which matters at a shared jump host.
STAGGER_SECONDS = 0.05
RETRIES_UNLESS_FOLLOWING = 5
FIRST_VERDICT_SECONDS = 2.0  # the longest that the rest of the files waits for the first verdict


class LoginPhase:
    """The time before the explorer takes the screen, when hosts may prompt, one at a time."""

    def __init__(self, logins: Sequence[str], may_prompt: bool) -> None:
        self.logins = logins
        self.may_prompt = may_prompt
        self._changed = threading.Condition()
        self._terminal = threading.Lock()
        self._outcomes: dict[str, str | None] = {}
        self._prompting = 0
        self._is_over = False

    def wait(self) -> None:
        """Wait for the hosts to log in. Raises TlogError if none could be read."""
        with self._changed:
            while len(self._outcomes) < len(self.logins):
                is_news = self._changed.wait(PATIENCE_SECONDS)
                if not is_news and not self._prompting and None in self._outcomes.values():
                    break
            self._is_over = True
            if None not in self._outcomes.values():
                raise TlogError(self._outcomes[self.logins[0]])

    def report(self, login: str, problem: str | None) -> None:
        with self._changed:
            self._outcomes.setdefault(login, problem)
            self._changed.notify()

    @contextmanager
    def terminal(self) -> Iterator[bool]:
        """Take the terminal for a prompt. Yields False once the explorer has it."""
        with self._changed:
            is_granted = not self._is_over
            self._prompting += 1
        try:
            with self._terminal:
                yield is_granted
        finally:
            with self._changed:
                self._prompting -= 1
                self._changed.notify()


class HostReader:
    def __init__(
        self, ssh: Sequence[str], login: str, status: SourceStatus, spool: Spool, *, follow: bool
    ) -> None:
        self._login = login
        self._status = status
        self._follow = follow
        self._link = HostLink(ssh, login)
        if status.watching:
            self._link = status.watching.links.setdefault(login, self._link)
        self._spool = spool
        self._disk = RemoteFileSystem(login, self._ask)
        self._copier = FileCopier(self._disk, status, spool, follow=follow)

    def start(self, patterns: Sequence[str], start: LoginPhase, *, both_halves: bool) -> None:
        self._status.set_trouble(self._login, "connecting")
        self._status.start(self, lambda: self._run(patterns, start, both_halves))

    def stop_lagging(self) -> None:
        """While following, the other sources don't wait for a host that is out of reach."""
        if self._follow and self._status.has_trouble(self._login):
            self._status.mark_caught_up(self)

    def close(self) -> None:
        if not self._status.watching:
            self._link.close()

    def _run(self, patterns: Sequence[str], start: LoginPhase, both_halves: bool) -> None:
        try:
            self._log_in(start)
            discovered = self._open(patterns, start, both_halves)
            self._copy_ends_first(len(start.logins))
            if self._follow:
                Follower(self._copier, self._status, discovered).run(self)
            else:
                self._copier.copy_all()
        except LinkError as error:
            problem = f"{self._login}: {error}"
            if len(start.logins) == 1:
                start.report(self._login, problem)
                raise TlogError(problem) from None
            if not self._copier.tracked_files:
                self._status.notify(f"skipped {problem}", warning=True)
            for tracked in list(self._copier.tracked_files.values()):
                self._copier.abandon(tracked, str(error))
            self._status.clear_trouble(self._login)
            start.report(self._login, problem)
        finally:
            start.report(self._login, f"{self._login}: could not be read")
            self.close()

    def _log_in(self, start: LoginPhase) -> None:
        try:
            self._log_in_at_start(start)
        except LinkError as error:
            if not self._follow or (len(start.logins) == 1 and start.may_prompt):
                raise
            self._status.notify(f"can't reach {self._login}: {error}", warning=True)
            self._status.set_trouble(self._login, f"not connected, retrying ({error})")
            start.report(self._login, f"{self._login}: {error}")
            self._reconnect(error, "not connected")
            self._status.notify(f"connected to {self._login}")
        self._status.clear_trouble(self._login)

    def _log_in_at_start(self, start: LoginPhase) -> None:
        """Several hosts first try all at once without prompts, so that none waits for another."""
        refusal = LinkError("the login needs a prompt")
        if len(start.logins) > 1 or not start.may_prompt:
            self._status.closed.wait(start.logins.index(self._login) * STAGGER_SECONDS)
            try:
                return self._link.connect(may_prompt=False)
            except LinkError as error:
                if not (error.prompt_may_help and start.may_prompt):
                    raise
                refusal = error
        with start.terminal() as is_granted:
            if not is_granted:
                raise refusal
            return self._link.connect(may_prompt=True)

    def _open(
        self, patterns: Sequence[str], start: LoginPhase, both_halves: bool
    ) -> list[PatternFiles]:
        discovered = discover(self._disk, patterns, follow=self._follow, both_halves=both_halves)
        problems = []
        for one in discovered:
            try:
                self._copier.add(one)
            except TlogError as error:
                problems.append(str(error))
                self._status.notify(f"skipped {error}", warning=True)
        start.report(self._login, problems[0] if problems else None)
        return discovered

    def _copy_ends_first(self, hosts: int) -> None:
        """Copy the files' ends and one batch, then pause, to leave the CPU to the first verdict."""
        copier = self._copier
        files = list(copier.tracked_files.values())
        if ends := copy_ends(self._disk, files, self._spool, hosts):
            self._status.post_ends(self, ends)
            for tracked, _ in copier.copy_some():
                copier.behind[tracked] = None  # it fails again where failures are dealt with
            self._status.done_with_ends.wait(FIRST_VERDICT_SECONDS)

    def _ask(self, commands: bytes, parts: int) -> list[bytes]:
        """Blocks for as long as it takes to get the link back."""
        attempt = 0
        while True:
            try:
                answer = self._link.ask(commands, parts, lambda: self._trouble("no answer"))
            except LinkError as error:
                if self._status.closed.is_set():
                    raise
                if not attempt:
                    self._status.notify(f"lost the link to {self._login}: {error}")
                attempt = self._reconnect(error, "link lost", attempt)
                continue
            self._status.clear_trouble(self._login)
            if attempt:
                self._status.notify(f"reconnected to {self._login}")
            return answer

    def _reconnect(self, error: LinkError, state: str, attempt: int = 0) -> int:
        """Returns the number of attempts so far."""
        while self._follow or attempt < RETRIES_UNLESS_FOLLOWING:
            self._trouble(f"{state}, retrying ({error})")
            if error.is_refusal and not self._follow:
                break
            if self._status.closed.wait(max(0, self._link.retry_at - time.monotonic())):
                break
            attempt += 1
            try:
                self._link.connect(may_prompt=False)
                return attempt
            except LinkError as next_error:
                error = next_error
        raise error

    def _trouble(self, text: str) -> None:
        self._status.set_trouble(self._login, text)
        self.stop_lagging()
