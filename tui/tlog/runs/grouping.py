"""Which files belong to one run, judged by their paths alone.

Each part of a path is cut down to the words that name a run. Words for a stream (`err`), for a
rank or node (`rank3`), and those that any job might use (`logs`, `train`) go. Files that are then
called the same are one run.
"""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tlog.sources.files.halves import stdout_half
from tlog.text import natural_key

_Key = tuple[str, ...]


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile("|".join(words.split()))


_STREAM = _any_of("(?:std)?(?:out|err) logs? txt jsonl? pkl pickle ou")
_COMMON = _any_of("""
    slurm jobs? runs? train training launcher torchrun main master head console driver nohup
    outputs? errors? debug nccl ncclras comm lib traces? fr flight recorder dumps? stacks?
    py spy pyspy pystack nodes? ranks? workers? torchelastic
""")
_PARAMETER = _any_of("seed fold trial run exp lr bs batch epochs? steps? iter ckpt len seq size v")
_COMPRESSED_OR_ROTATED = re.compile(
    r"(?:(?<=\.log|\.out|\.err|\.txt)\.\d{1,2})?(?:\.(?:gz|bz2|xz|zst))?$"
)
_PBS = re.compile(r"\.o(?=\d+(?:[-.]\d+)?$)")
_SUBMITIT_TASK = re.compile(r"(?<=\d)_\d+_log(?=\.(?:out|err)$)")
_MPI_RANK = re.compile(r"(?<=@)(\d+)\.\d+(?=\.(?:out|err)$)")
_SRUN_STEP = re.compile(r"(?<=\d{3})\.(?:\d{1,3}|batch)(?=\.(?:out|err)$)")
_RANK_OR_NODE = re.compile(
    r"""(?<![a-z\d])(?<!lora[-_])(?:
        (?:global|local|node)?[-_]?rank[-_.=]?\d+
      | (?:node|host|worker(?:log)?|master|nid|cn|compute|dgx|pod|ip)[-_.]?\d+(?:-\d+)*
      | gpu[-_]?0\d+ | ^gpu[-_]?\d+ | (?<=\d{3}[-_.])gpu[-_]?\d+
    )(?![a-z\d])""",
    re.VERBOSE,
)
_HOST_AFTER_JOB = re.compile(r"(?:^| )(\d{3,9}(?: \d{1,5})?)( ([a-z]+)[a-z\d ]*\d\d)$")
_JOB_AT_END = re.compile(r"(?:^|(\S+) )(\d{5,9})((?: \d{1,5})?)$")
_NUMBERS = re.compile(r"\d{3,9}(?: \d{1,5})?")
_DATE = re.compile(r"(?<!\d)20\d\d ?[01]\d ?[0-3]\d")
WANDB_RUN = r"(?:^|/)(?:offline-)?run-\d{8}_\d{6}-[^/]+"
_IN_WANDB_RUN = re.compile(rf"({WANDB_RUN})/.*")
_LAUNCH = re.compile(r"(?:^|/)([^/]+)_([a-z\d_]{8})/attempt_\d+/.*")


class FoundRun(NamedTuple):
    name: str
    sources: tuple[str, ...]
    job_id: str | None = None  # if the names hold one


class _ParsedName(NamedTuple):
    key: _Key
    is_part: bool  # its name says that it is one rank's or one node's
    is_launch: bool  # in torchrun's --log-dir, under an id that means nothing to the user


def group_runs(names: Iterable[str]) -> list[FoundRun]:
    """In natural order. The same path on several ssh hosts is one run."""
    parsed = {name: _parse_name(name) for name in sorted(set(names), key=natural_key)}
    groups: dict[_Key, list[str]] = {}
    for name, place in parsed.items():
        groups.setdefault(place.key, []).append(name)
    _join_loose_files(groups, parsed)
    runs = sorted(
        ((sorted(files, key=natural_key), key) for key, files in groups.items()),
        key=lambda run: natural_key(run[0][0]),
    )
    titles = _titles([files for files, _ in runs])
    return [
        FoundRun(title, tuple(files), key[-1] if key and _NUMBERS.fullmatch(key[-1]) else None)
        for title, (files, key) in zip(titles, runs, strict=True)
    ]


def _parse_name(name: str) -> _ParsedName:
    path = os.path.normpath(re.sub(r"^[^/]*:(?=[^\d])", "", name))
    if in_wandb := _IN_WANDB_RUN.search(path):
        return _ParsedName((path[: in_wandb.end(1)],), is_part=False, is_launch=False)
    path = stdout_half(path)
    launch = _LAUNCH.search(path)
    *folders, file = (path[: launch.start()] + "/" if launch else path).split("/")
    key: list[str] = []
    is_part = bool(launch)
    for part in (*folders, launch[1] if launch else _without_endings(file)):
        words, was_part = _naming_words(part, key[-1] if key else "")
        is_part |= was_part
        key += [words] if words and [words] != key[-1:] else []
    if launch and launch[1] == "none":  # the default id, so only the random part tells them apart
        key[-1] += launch[2]
    return _ParsedName(
        tuple(key), is_part, bool(launch and key and not _NUMBERS.fullmatch(key[-1]))
    )


def _without_endings(file: str) -> str:
    file = _PBS.sub(".", _COMPRESSED_OR_ROTATED.sub("", file, count=1))
    return _SRUN_STEP.sub("", _MPI_RANK.sub(r"\1", _SUBMITIT_TASK.sub("", file)))


def _naming_words(part: str, parent: str) -> tuple[str, bool]:
    """The words of one part of a path that name a run, and whether it named a rank or a node."""
    text, is_part = _RANK_OR_NODE.subn(" ", part.lower())
    words = [word for word in re.split(r"[-_. \[\]]+", text) if word]
    words = [word for word in words if not _STREAM.fullmatch(word)]
    if any(map(str.isdigit, words)):
        words = [word for word in words if word not in ("output", "error")]
    name = " ".join(words)
    if _DATE.search(name):
        return name, bool(is_part)
    # Any host's name may follow a job's id, in the same part of the path or the next.
    is_in_job = re.fullmatch(r"\d{4,9}(?: \d+)?", parent) and not _HOST_AFTER_JOB.search(name)
    in_job = f"{parent} " if is_in_job else ""
    if (host := _HOST_AFTER_JOB.search(in_job + name)) and _is_job_and_host(host):
        name, is_part = (in_job + name)[len(in_job) : host.start(2)], True
    rare = " ".join(word for word in name.split() if not _COMMON.fullmatch(word))
    if not rare or _NUMBERS.fullmatch(rare):
        return rare, bool(is_part)
    job = _JOB_AT_END.search(name)
    if job and not _PARAMETER.fullmatch(job[1] or "") and not _is_round(int(job[2])):
        return job[2] + job[3], bool(is_part)
    return name, bool(is_part)


def _is_job_and_host(found: re.Match[str]) -> bool:
    """Not `2025/llama-17`, `4096-seed11`, or `7001/train-4812`, which ends in a job's own id."""
    job, host, word = found.groups()
    number = job.partition(" ")[0]
    is_job = not re.fullmatch(r"20[1-3]\d", number) and not _DATE.match(number)
    is_host = not re.search(r" [1-9]\d{2,}(?: \d+)?$", host) and not _PARAMETER.fullmatch(word)
    return is_job and is_host and not _is_round(int(number)) and not _COMMON.fullmatch(word)


def _is_round(number: int) -> bool:
    """Sizes and step counts are often round, and job ids seldom are."""
    return number % 500 == 0 or number % 1024 == 0


def _join_loose_files(groups: dict[_Key, list[str]], parsed: dict[str, _ParsedName]) -> None:
    """Files with no run's name of their own go with the folder's only run, if there is one."""
    children: dict[_Key, list[_Key]] = defaultdict(list)
    for key in filter(None, groups):
        children[key[:-1]].append(key)
    for folder in sorted(children, key=len):
        loose = [parsed[name] for name in groups.get(folder, ())]
        launches, named = list[_Key](), list[_Key]()
        for key in children[folder]:
            is_launch = all(parsed[name].is_launch for name in groups[key])
            (launches if is_launch else named).append(key)
        if len(named) == 1 and loose:
            are_parts = all(place.is_part for place in loose)
            is_whole = not all(parsed[name].is_part for name in groups[named[0]])
            is_job = _NUMBERS.fullmatch(named[0][-1])
            # Not with a run in a folder further down, though.
            is_beside = min(name.count("/") for name in groups[named[0]]) <= min(
                name.count("/") for name in groups[folder]
            )
            if ((are_parts and is_whole) or is_job) and is_beside:
                groups[named[0]] += groups.pop(folder)
        owners = [key for key in (folder, *named) if key in groups]
        # Each node of a job has its own launch.
        if len(owners) == 1 and len(launches) <= max(sum(place.is_part for place in loose), 1):
            for key in launches:
                groups[owners[0]] += groups.pop(key)


def _titles(runs: list[list[str]]) -> list[str]:
    """A run's only file, its own folder, or what its files' names start with."""
    runs_under = Counter(folder for files in runs for folder in _folders(files))
    titles = []
    for files in runs:
        shared = os.path.commonprefix(files)  # noqa: RUF071
        folder, _, start = shared.rpartition("/")
        if (launch := _LAUNCH.search(shared)) and runs_under[shared[: launch.start()]] == 1:
            folder = shared[: launch.start()]
        elif launch:
            folder = shared[: launch.end(2)]
        is_own_folder = folder and runs_under[folder] == 1
        if in_wandb := _IN_WANDB_RUN.search(files[0]):
            titles.append(files[0][: in_wandb.end(1)])
        elif len(files) > 1 and is_own_folder and not re.search(r"\d{3}", start):
            titles.append(folder)
        elif len(files) > 1 and (whole_words := re.match(r"(.+)[-_.]", start)):
            titles.append(shared.removesuffix(start) + whole_words[1])
        else:
            titles.append(min(files, key=lambda file: (file.count("/"), file.endswith(".err"))))
    counts = Counter(titles)
    return [t if counts[t] == 1 else files[0] for t, files in zip(titles, runs, strict=True)]


def _folders(files: list[str]) -> set[str]:
    return {file[: slash.start()] for file in files for slash in re.finditer("/", file)}
