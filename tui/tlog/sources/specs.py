"""What a SOURCE on the command line stands for."""

from __future__ import annotations

import os
import re
import shlex
import stat
from typing import NamedTuple

from tlog.errors import TlogError
from tlog.sources.files.file_system import is_glob
from tlog.sources.files.local import match_glob

MOST_HOSTS = 1024

# Only these characters reach ssh, which may paste a host or user into a ProxyCommand.
_REMOTE = re.compile(
    r"""(?P<user>\w[\w.+@-]*@)?
    (?: \[(?P<address>[0-9a-fA-F.]*:[0-9a-fA-F:.]*(?:%[\w.-]+)?)\]
      | (?P<host>\w(?:[\w.+-]|\[[0-9,-]+\])*) )
    :(?P<path>.*)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
# `gpu01://runs` is a host and a path, so a scheme with a digit must be a known one.
_URL = re.compile(r"([a-z+]{2,}|s3[an]?|r2|b2)://", re.IGNORECASE)
_DOWNLOADS = {
    "s3": "aws s3 cp {} -",
    "gs": "gcloud storage cat {}",
    "hdfs": "hdfs dfs -cat {}",
    **dict.fromkeys(("http", "https", "ftp", "file"), "curl -fsSL {}"),
}
_RANGE = re.compile(r"(?<=[\[,])([0-9]+)-([0-9]+)")


class PipeSpec(NamedTuple):
    name: str


class FileSpec(NamedTuple):
    pattern: str  # a file, folder or glob
    login: str | None = None  # `[user@]host`


def parse(spec: str) -> list[PipeSpec | FileSpec]:
    """If a local file has this very name, the spec is not read as a glob or as `host:path`."""
    if not spec or "\0" in spec:
        raise TlogError(f"{spec!r} is not a file name")
    if spec in ("-", "/dev/stdin", "/dev/fd/0"):
        return [PipeSpec("-")]
    if os.path.lexists(spec):
        return [PipeSpec(spec) if _is_pipe(spec) else FileSpec(spec)]
    if url := _URL.match(spec):
        raise _url_refusal(spec, url[1].lower())
    remote = _REMOTE.fullmatch(spec)
    if not remote or (is_glob(spec) and match_glob(spec)):
        return [FileSpec(os.path.expanduser(spec))]
    if not remote["path"]:
        raise TlogError(f"{spec} names no path; write host:path")
    hosts = [f"[{remote['address']}]"] if remote["address"] else expand_hosts(remote["host"])
    return [FileSpec(remote["path"], (remote["user"] or "") + host) for host in hosts]


def expand(spec: str) -> list[str]:
    """A local glob's matches in natural order, or else the spec itself."""
    if "\0" in spec or os.path.lexists(spec) or not is_glob(spec):
        return [spec]
    return match_glob(os.path.expanduser(spec)) or [spec]


def _url_refusal(url: str, scheme: str) -> TlogError:
    if scheme in ("ssh", "scp", "sftp"):
        return TlogError("tlog opens no URLs; write a file on an ssh host as host:/path")
    shown = "URL" if re.search("[@?]", url) else shlex.quote(url)  # those may hold a secret
    if download := _DOWNLOADS.get(scheme):
        return TlogError(f"tlog opens no URLs; pipe it in: {download.format(shown)} | tlog view")
    return TlogError(
        f"tlog opens no URLs; pipe it in, as in `aws s3 cp URL - | tlog view`. "
        f"If {scheme} is an ssh host, write {scheme}:/path"
    )


def _is_pipe(path: str) -> bool:
    try:
        return path == os.devnull or stat.S_ISFIFO(os.stat(path).st_mode)
    except OSError:
        return False


def expand_hosts(pattern: str) -> list[str]:
    """`gpu[01-03,07]` as Slurm reads it."""
    if "[" not in pattern:
        return [pattern]
    from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetException

    try:
        is_vast = any(int(high) - int(low) > MOST_HOSTS for low, high in _RANGE.findall(pattern))
        if is_vast or len(hosts := NodeSet(pattern, resolver=RESOLVER_NOGROUP)) > MOST_HOSTS:
            raise TlogError(f"{pattern} names more than {MOST_HOSTS:,} hosts")
    except (NodeSetException, ValueError):
        raise TlogError(f"{pattern} is not a range of hosts like gpu[01-04,07]") from None
    return list(hosts)
