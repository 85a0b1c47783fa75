"""How much a compressed file or an archive may unpack to."""

from __future__ import annotations

import os

from tlog.errors import TlogError

LIMIT_VARIABLE = "TLOG_ARCHIVE_LIMIT_MB"
ARCHIVE_LIMIT_MB = 4096
# Past the free amount, a file may unpack to this many times its size. Logs reach 10 to 100.
MOST_RATIO = 1000
FREE_BYTES = 256 << 20
LINE_BYTES = 50  # the work of reading one more line, in bytes


def megabytes_in(variable: str, default: int) -> int:
    try:
        return int(os.environ.get(variable) or default)
    except ValueError:
        raise TlogError(f"{variable} must be a whole number of megabytes") from None


class ExpansionError(Exception):
    """Its message is the rest of a sentence that starts with the file's name."""


class ExpansionLimit:
    """For one compressed file, or for all of an archive. The user's limit replaces both rules."""

    def __init__(self, archive_size: int = 0) -> None:
        self._archive_size = archive_size
        self._bytes = self._lines = 0
        self._users_mb = megabytes_in(LIMIT_VARIABLE, default=0)

    def add(self, size: int, lines: int = 0, packed_so_far: int = 0) -> None:
        self._bytes += size
        self._lines += lines
        most_mb = self._users_mb or (ARCHIVE_LIMIT_MB if self._archive_size else 0)
        allowed = FREE_BYTES + MOST_RATIO * (self._archive_size or packed_so_far)
        if most_mb and self._bytes > most_mb << 20:
            raise ExpansionError(
                f"unpacks to more than {most_mb:,} MB; "
                f"unpack it yourself, or raise {LIMIT_VARIABLE}"
            )
        if not self._users_mb and self._bytes + LINE_BYTES * self._lines > allowed:
            raise ExpansionError(
                "unpacks to far more than a log of its size does; "
                f"unpack it yourself, or set {LIMIT_VARIABLE} to the most that it may take"
            )
