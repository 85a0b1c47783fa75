"""Run Slurm's commands, on this machine or on a login node."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from tlog.errors import TlogError
from tlog.sources.ssh.link import LinkError, SshLink, ssh_words

NOT_INSTALLED = 127
_PATIENCE_SECONDS = 100
# SLURM_BITSTR_LEN=0 keeps a long list of an array's tasks from being cut short.
_SETTINGS = "LC_ALL=C SLURM_TIME_FORMAT=standard SLURM_BITSTR_LEN=0"


class SlurmReply(NamedTuple):
    code: int
    text: str  # both streams

    @property
    def last_line(self) -> str:
        return self.text.strip().rpartition("\n")[2] or f"exit code {self.code}"


Shell = Callable[[list[str]], SlurmReply]


@contextmanager
def shell_on(login: str | None, ssh_command: str | None, may_prompt: bool) -> Iterator[Shell]:
    if login is None:
        yield _run_here
        return
    try:
        with closing(SshLink(ssh_words(ssh_command), login, may_prompt=may_prompt)) as link:
            link.log_in(b"")
            yield lambda words: _run_over_ssh(link, words)
    except LinkError as error:
        raise TlogError(f"{login}: {error}") from None


def _command(words: list[str]) -> str:
    return f"{_SETTINGS} {shlex.join(words)} 2>&1"


def _run_here(words: list[str]) -> SlurmReply:
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", _command(words)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise TlogError(f"{words[0]} gave no answer in {_PATIENCE_SECONDS} s") from None
    return SlurmReply(done.returncode, os.fsdecode(done.stdout))


def _run_over_ssh(link: SshLink, words: list[str]) -> SlurmReply:
    # Many sites put Slurm on the PATH of login shells only.
    request = f"""
        if command -v {words[0]} >/dev/null
        then {_command(words)}
        else bash -lc {shlex.quote(_command(words))}
        fi
        code=$?; end; printf %s $code; end
    """
    text, code = link.ask(os.fsencode(request), 2, on_silence=lambda: None)
    return SlurmReply(int(code), os.fsdecode(text))
