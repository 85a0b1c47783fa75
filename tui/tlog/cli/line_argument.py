"""`FILE:LINE` as a source, as the reports cite a line."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tlog.cli.options import RunInput
from tlog.errors import TlogError

_CITED = re.compile(r"(.*[^:]):([0-9]{1,15})", re.DOTALL)


@contextmanager
def without_line(given: RunInput) -> Iterator[tuple[RunInput, tuple[str, int] | None]]:
    """Takes `:LINE` off a source, unless a file has that very name, here or on its host."""
    cited = [m for spec in given.own_specs if (m := _CITED.fullmatch(spec))]
    if not (cited := [each for each in cited if not os.path.lexists(each[0])]):
        yield given, None
        return
    from tlog.runs.discovery import logins_in
    from tlog.runs.shared_ssh import shared_logins

    with shared_logins(given.ssh_command, logins_in([each[1] for each in cited])) as ssh:
        sources = {m: source for m in cited if (source := _source_of(m[1], m[2], ssh))}
        if len(sources) > 1:
            raise TlogError("give a line with only one of the sources")
        line = None
        for each, source in sources.items():
            specs = [source if spec == each[0] else spec for spec in given.specs]
            given, line = replace(given, specs=specs), (os.path.expanduser(each[1]), int(each[2]))
        yield replace(given, ssh_command=ssh), line


def _source_of(file: str, line: str, ssh_command: str | None) -> str | None:
    """A member of an archive is read through the archive. None if it is `host:path` after all."""
    from tlog.runs.discovery import file_system
    from tlog.sources.specs import FileSpec, parse
    from tlog.sources.ssh.link import LinkError

    spec = parse(file)[0]
    if not isinstance(spec, FileSpec):
        return None
    paths = [spec.pattern, *map(str, Path(spec.pattern).parents)]
    try:
        with file_system(spec.login, ssh_command) as disk:
            whole = disk.find(f"{spec.pattern}:{line}")
            if whole.paths and not (whole.named and isinstance(disk.stat(whole.paths)[0], OSError)):
                return None
            stats = zip(paths, disk.stat(paths), strict=True)
            found = next((path for path, stat in stats if not isinstance(stat, OSError)), None)
    except LinkError as error:
        raise TlogError(f"{spec.login}: {error}") from None
    return found and (f"{spec.login}:{found}" if spec.login else found)
