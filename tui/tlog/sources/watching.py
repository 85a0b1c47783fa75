"""What the sources share under `tlog watch` and the board, which follow runs for days."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tlog.sources.ssh.host_link import HostLink

OWN_PREFIX = "tlog watch: "
_OWN_LINE = re.compile(rb'%s.*|\{"schema": \d+, "event": ".*' % OWN_PREFIX.encode())


@dataclass
class Watching:
    may_prompt: bool = False
    slowdown: float = 1  # files are looked at this many times less often than for a screen
    links: dict[str, HostLink] = field(default_factory=dict)  # by login

    def close(self) -> None:
        for link in list(self.links.values()):
            link.close()


def without_own_lines(data: bytes) -> tuple[bytes, bytes]:
    """In a batch script, `tlog watch` prints into the log that it watches.

    Its lines are emptied, which keeps the others' numbers. Those at the end are returned
    separately, to be held until the job writes again, since they are no sign of life.
    """
    end = len(data)
    for line in reversed(list(_OWN_LINE.finditer(data))):
        if line.end() + 1 < end:
            break
        end = line.start()
    return _OWN_LINE.sub(b"", data[:end]), data[end:]
