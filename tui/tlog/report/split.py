"""Write a file for each stream."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from tlog.errors import TlogError
from tlog.index.batches import batches, number_streams, runs
from tlog.index.index import Index
from tlog.ranks.roster import Stream
from tlog.report.cat import RawFormat

_LONGEST_NAME = 120
_MEGABYTE = 1 << 20


def split_streams(
    index: Index,
    folder: Path,
    force: bool,
    sources: Iterable[str | int] = (),
    tick: Callable[[], object] = bool,
) -> list[Path]:
    """Nothing is written unless every file may be. `sources` are more paths to keep safe."""
    streams, of_writer = number_streams(index.roster)
    used = np.zeros(len(streams), bool)
    used[of_writer[index.writers(0, len(index))]] = True
    numbers = np.flatnonzero(used).tolist()
    names = file_names([streams[number] for number in numbers])
    paths = {number: folder / name for number, name in zip(numbers, names, strict=True)}
    local = [log.name for log in index.logs if log.host is None]
    _check(list(paths.values()), force, [*local, *sources])
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths.values():
        if force:
            path.unlink(missing_ok=True)  # so that a link is replaced, never written through
        path.touch(exist_ok=False)
    styles = {number: RawFormat() for number in numbers}
    # One file is open at a time, so more streams take larger batches to share the cost of that.
    at_once = min(max(len(numbers) // 256, 4), 32) * _MEGABYTE
    for batch in batches(index, range(len(index)), at_once):
        tick()
        loaded = batch[of_writer[batch.writers].argsort(kind="stable")].load()
        if loaded.lost:
            raise TlogError(f"{loaded.lost} shrank while it was being read")
        owners = of_writer[loaded.batch.writers]
        for start, stop in runs(owners):
            number = int(owners[start])
            _append(paths[number], styles[number].render(loaded.part(start, stop)))
    return list(paths.values())


def file_names(streams: Sequence[Stream]) -> list[str]:
    """Plain names that differ even where case doesn't count."""
    names, taken = [], dict[str, int]()
    for stream in streams:
        if stream.rank is not None:
            stem = f"rank{stream.rank}"
        else:
            stem = re.sub(r"[^A-Za-z0-9_]+", "-", stream.name)[-_LONGEST_NAME:].strip("-")
        stem = stem or "stream"
        count = taken[stem.lower()] = taken.get(stem.lower(), 0) + 1
        names.append(f"{stem}.log" if count == 1 else f"{stem}.{count}.log")
    return names


def _check(paths: list[Path], force: bool, sources: list[str | int]) -> None:
    existing = [path for path in paths if os.path.lexists(path)]
    protected = {_identity(source) for source in sources} - {None} if existing else set()
    for path in existing:
        if _identity(path) in protected:
            raise TlogError(f"{path} is one of the logs being read; choose another folder")
        if path.is_dir() and not path.is_symlink():
            raise TlogError(f"{path} is a folder")
    if existing and not force:
        others = f" and {len(existing) - 1:,} more exist" if len(existing) > 1 else " exists"
        raise TlogError(f"{existing[0]}{others}; use --force to replace")


def _identity(file: str | int | Path) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = os.stat(file)
        return status.st_dev, status.st_ino
    return None


def _append(path: Path, data: bytes) -> None:
    try:
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_NOFOLLOW), "wb") as file:
            file.write(data)
    except OSError as error:
        raise TlogError(f"{path}: {error.strerror}") from None
