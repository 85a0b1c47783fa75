"""What a file's name says about its writer."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tlog.sources.files.names import rotated_from

_LOG_DIR = re.compile(r"(.*?)(?:^|/)attempt_(\d{1,6})/(\d{1,4})/[\w.]+")
_MPI_FOLDER = re.compile(r"(.*?)(?:^|/)rank\.(\d{1,6})/std(?:out|err)")
_MPI_FILE = re.compile(r"(.*\.[\w.-]+@\d+)\.(\d{1,6})\.(?:out|err)")
_SUBMITIT = re.compile(r"(.*?\d{1,12}(?:_\d{1,6})?)_(\d{1,6})_log\.(?:out|err)")
_RANK = re.compile(r"(?i)(?<![a-z])(?:global[_-]?)?rank[_.=-]?(\d{1,6})(?![a-z\d])")
_RANK_SUFFIX = re.compile(r"(?i)[._-](?:global[_-]?)?rank[_.=-]?\d+")
_OTHER_RANK = re.compile(r"(?i)(?:local|node|lora|matrix|low|tp|pp|dp|group)[_.-]?rank")
_ENDINGS = re.compile(r"(?:[._-]?(?:std)?(?:out|err))?(?:\.(?:log|txt))?(?:\.(?:gz|bz2|xz|zst))?$")


class PathLabels(NamedTuple):
    scope: str  # files that share this come from one node, or one launch
    attempt: int | None = None
    local_rank: int | None = None
    task: int | None = None
    rank: int | None = None


def read_paths(names: Sequence[str]) -> list[PathLabels]:
    """`rank3/` is a rank's folder. `exp-rank3/` is one only beside `exp-rank2/` or `exp-rank4/`."""
    known = set(names)
    paths = [_read_path(_before_rotation(name, known)) for name in names]
    families: defaultdict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    for source, (name, path) in enumerate(zip(names, paths, strict=True)):
        above, _, folder = name.rpartition("/")[0].rpartition("/")
        folder = _OTHER_RANK.sub("-", folder)
        if path == PathLabels(path.scope) and (found := _RANK.search(folder)):
            families[above, _RANK.sub("", folder)][source] = int(found[1])
    for (_, rest), ranks in families.items():
        numbers = set(ranks.values())
        if not rest or len(numbers) - 1 == max(numbers) - min(numbers) > 0:
            for source, rank in ranks.items():
                paths[source] = paths[source]._replace(rank=rank)
    firsts = _first_ranks_files(names, paths)
    return [
        path._replace(rank=0) if name in firsts and path == PathLabels(path.scope) else path
        for name, path in zip(names, paths, strict=True)
    ]


def _first_ranks_files(names: Sequence[str], paths: Sequence[PathLabels]) -> set[str]:
    """Rank 0's file often has no number: `log.txt`, beside `log.txt.rank1` and no `.rank0`."""
    ranks: defaultdict[str, set[int]] = defaultdict(set)
    for name, path in zip(names, paths, strict=True):
        if path.rank is not None:
            folder, slash, file = name.rpartition("/")
            ranks[folder + slash + _RANK_SUFFIX.sub("", file)].add(path.rank)
    return {name for name, numbers in ranks.items() if min(numbers) == 1}


def _before_rotation(name: str, names: set[str]) -> str:
    """`a.log.1` is the earlier part of `a.log`, unless `a.log.0` shows that they count ranks."""
    origins = (each for each in rotated_from(name) if each in names and name.startswith(each))
    return next((origin for origin in origins if f"{origin}.0" not in names), name)


def _read_path(name: str) -> PathLabels:
    if found := _LOG_DIR.fullmatch(name):
        return PathLabels(found[1], attempt=int(found[2]), local_rank=int(found[3]))
    for pattern in (_MPI_FOLDER, _MPI_FILE, _SUBMITIT):
        if found := pattern.fullmatch(name):
            return PathLabels(found[1], task=int(found[2]))
    scope = _ENDINGS.sub("", name, count=1) or name
    found = _RANK.search(_OTHER_RANK.sub("", name.rpartition("/")[2]))
    return PathLabels(scope, rank=int(found[1]) if found else None)
