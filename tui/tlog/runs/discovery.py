"""Find the runs under some paths, here or over ssh."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

from tlog.errors import TlogError
from tlog.runs.grouping import WANDB_RUN, FoundRun, group_runs
from tlog.sources.files.discovery import find_all, sniff_paths
from tlog.sources.files.file_system import FileSystem, Stat
from tlog.sources.files.halves import stdout_half
from tlog.sources.files.local import LocalFileSystem
from tlog.sources.formats.content import Content
from tlog.sources.specs import PipeSpec, expand, parse
from tlog.sources.ssh.file_system import SCRIPT, RemoteFileSystem
from tlog.sources.ssh.link import LinkError, SshLink, ssh_words

MOST_FILES = 1_000_000
# What jobs leave beside their logs. Each would otherwise count as a run that never finished.
_NOT_A_LOG = re.compile(
    r"""(?:\.(?:py|ipynb|sh|sbatch|slurm|pbs|ya?ml|toml|cfg|ini|conf|md|rst|html|xml|lock|pid|env
        |patch|diff|pt|pth|bin|ckpt|safetensors|distcp|np[yz]|png|jpe?g|pdf|svg|parquet|arrow
        |csv|tsv|(?<!\d\.)json)
      | /(?:readme|license|makefile|dockerfile|latest\w*|hostfile|hosts|nodelist
        |requirements[^/]*|vocab|merges|metrics|results?)(?:\.txt|\.jsonl)?
      | /events\.out\.tfevents[^/]* | /(?:wandb|checkpoint-\d+|site-packages)/.*
    )$""",
    re.VERBOSE | re.IGNORECASE,
)
# In a W&B run's folder only output.log is the job's. The rest, with its tracebacks, is W&B's own.
_OF_WANDB = re.compile(
    rf"{WANDB_RUN}/(?!files/output\.log$)|(?:^|/)wandb/(?:debug[\w.-]*\.log$|latest-run/)"
)


def find_runs(
    specs: Sequence[str],
    ssh_command: str | None,
    warn: Callable[[str], None],
    known: dict[str, Stat] | None = None,
    may_prompt: bool = True,
) -> list[FoundRun]:
    """To search again and again, pass `known`, which keeps each log's last stat by its name.

    A folder may then have no logs yet.
    """
    patterns: dict[str | None, list[str]] = {}
    for spec in dict.fromkeys(parsed for text in specs for parsed in parse(text)):
        if isinstance(spec, PipeSpec):
            raise TlogError("name a folder of runs; a pipe holds one, so use `tlog failures`")
        patterns.setdefault(spec.login, []).append(spec.pattern)
    names: list[str] = []
    problems: list[str] = []
    unreadable: dict[str, str] = {}  # what the user named and isn't there, and why
    for login, some in patterns.items():
        try:
            with file_system(login, ssh_command, may_prompt) as disk:
                names += _logs_on(disk, some, problems, unreadable, known)
        except LinkError as error:
            if known is not None:
                raise TlogError(f"{login}: {error}") from None
            unreadable |= {f"{login}:{pattern}": f"{login}: {error}" for pattern in some}
    if not names and known is None:
        raise TlogError([*unreadable.values(), *problems][0])
    for problem in problems:
        warn(f"skipped {problem}")
    return [*group_runs(names), *(FoundRun(name, (name,)) for name in unreadable)]


def each_as_a_run(
    specs: Sequence[str], ssh_command: str | None, warn: Callable[[str], None]
) -> list[FoundRun]:
    """Each source is a run, but for a job's .out and .err. A lone folder is searched for runs."""
    names = list(dict.fromkeys(name for spec in specs for name in expand(spec)))
    if (
        len(names) == 1
        and os.path.isdir(names[0])
        and len(runs := find_runs(names, ssh_command, warn)) > 1
    ):
        return runs
    halves: dict[str, list[str]] = {}
    for name in names:
        halves.setdefault(stdout_half(name), []).append(name)
    return [FoundRun(out if out in both else both[0], tuple(both)) for out, both in halves.items()]


@contextmanager
def file_system(
    login: str | None, ssh_command: str | None, may_prompt: bool = True
) -> Iterator[FileSystem]:
    if login is None:
        disk = LocalFileSystem()
        with closing(disk.descriptors):
            yield disk
        return
    with closing(SshLink(ssh_words(ssh_command), login, may_prompt=may_prompt)) as link:
        link.log_in(SCRIPT)
        yield RemoteFileSystem(login, lambda request, parts: link.ask(request, parts, lambda: None))


def _logs_on(
    disk: FileSystem,
    patterns: list[str],
    problems: list[str],
    unreadable: dict[str, str],
    known: dict[str, Stat] | None,
) -> list[str]:
    paths: list[str] = []
    named: list[str] = []
    for pattern, found in zip(patterns, find_all(disk, patterns, follow=False), strict=True):
        problems += found.unreadable
        if len(found.paths) > MOST_FILES:
            raise TlogError(f"{disk.name(pattern)} holds more than {MOST_FILES:,} files")
        if found.named:
            named += found.paths
            continue
        likely = _likely_logs(found.paths, pattern, or_any=known is None)
        paths += (logs := _readable_as_logs(disk, likely, problems, known))
        if not logs and known is None:
            problems.append(f"{disk.name(pattern)}: no logs found")
    # The shell turns `*` into names, scripts and checkpoints among them.
    named = _likely_logs(named, "")
    logs = _readable_as_logs(disk, named, [], known)
    others = sorted(set(named) - set(logs))
    for name, stat in zip(map(disk.name, others), disk.stat(others), strict=True):
        if isinstance(stat, OSError):
            unreadable[name] = f"{name}: {stat.strerror}"
        else:
            problems.append(f"{name}: not a text file")
    return [disk.name(path) for path in (*paths, *logs)]


def _likely_logs(paths: list[str], root: str, or_any: bool = True) -> list[str]:
    """With `or_any`, all of them if none looks like a log, as in a folder of JSON exports."""
    below = root or os.path.dirname(os.path.commonprefix(paths))  # noqa: RUF071
    own = [path for path in paths if not _OF_WANDB.search(path)] or paths
    return [p for p in own if not _NOT_A_LOG.search("/" + p.removeprefix(below))] or own * or_any


def _readable_as_logs(
    disk: FileSystem, paths: list[str], problems: list[str], known: dict[str, Stat] | None
) -> list[str]:
    """A file that can't be opened stays, so that its run is reported as unreadable."""
    logs, known = [], {} if known is None else known
    if old := [path for path in paths if (stat := known.get(disk.name(path))) and stat.size]:
        stats = zip(old, disk.stat(old), strict=True)
        known |= {disk.name(path): stat for path, stat in stats if isinstance(stat, Stat)}
        logs, paths = old, sorted(set(paths).difference(old))
    for path, file in sniff_paths(disk, paths, follow=False):
        if isinstance(file, FileNotFoundError):
            problems.append(f"{disk.name(path)}: {file.strerror}")
        elif isinstance(file, OSError):
            logs.append(path)
        else:
            disk.release(file.stat.identity)
            if file.content is not Content.BINARY:
                logs.append(path)
                known[disk.name(path)] = file.stat
    return logs


def logins_in(specs: Sequence[str]) -> set[str]:
    parsed = (spec for text in specs for spec in parse(text))
    return {spec.login for spec in parsed if not isinstance(spec, PipeSpec) and spec.login}
