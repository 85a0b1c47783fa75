"""The user's own Python processes on a host, from /proc."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from tlog.text import inert

_RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
_SIZE_VARIABLES = ("WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_NTASKS")
_VARIABLES = (
    *_RANK_VARIABLES,
    *_SIZE_VARIABLES,
    *("LOCAL_RANK", "NODE_RANK", "MASTER_ADDR", "MASTER_PORT", "SLURM_JOB_ID", "SLURM_STEP_ID"),
    *("SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID", "PMIX_NAMESPACE", "NCCL_RAS_ADDR"),
    *("VIRTUAL_ENV", "CONDA_PREFIX"),
)
# The first line tells whether two logins lead to the same processes.
# No other variable leaves the host: an environment holds secrets. `tee` is listed because it
# ties a job to its log.
LISTING = rf"""
echo "$(uname -s) $(cat /proc/sys/kernel/random/boot_id) $(readlink /proc/self/ns/pid)"
echo "host $(uname -n)"
for d in /proc/[0-9]*; do
    [ -O "$d" ] || continue
    program=$(readlink "$d/exe")
    case ${{program##*/}} in python*|tee) ;; *) continue ;; esac
    echo "pid ${{d#/proc/}}"
    echo "program $program"
    sed -n 's/^PPid:[[:space:]]*/parent /p' "$d/status"
    tr '\n\0' ' \n' < "$d/cmdline" | sed -n '1,12s/^/word /p'
    tr '\n\0' ' \n' < "$d/environ" | grep -aE '^({"|".join(_VARIABLES)})=' | sed 's/^/variable /'
    readlink "$d"/fd/* | grep -avE '^(socket:|anon_inode:|/dev/)' | sed -n '1,64s/^/file /p'
    grep -q libtorch "$d/maps" && echo "torch"
done
"""


@dataclass(eq=False)
class HostProcess:
    login: str
    host: str
    pid: int
    parent: int = 0
    program: str = ""
    words: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)  # the first few that it has open, and pipes
    has_torch: bool = False

    @property
    def is_python(self) -> bool:
        return not self.program.endswith("/tee")

    @property
    def script(self) -> str:
        """The name of the script or module that Python runs."""
        return next((word for word in self.words[1:] if word[:1] != "-"), "").rpartition("/")[2]

    @property
    def identity(self) -> tuple[str | None, ...]:
        """A child with the same one only inherited it, and is no rank of its own."""
        return tuple(map(self.environment.get, (*_RANK_VARIABLES, "LOCAL_RANK")))

    @property
    def rank(self) -> int | None:
        if "LOCAL_RANK" in self.environment and "RANK" not in self.environment:
            return None if self.number("NODE_RANK") else self.number("LOCAL_RANK")
        return self.number(*_RANK_VARIABLES)

    @property
    def world_size(self) -> int | None:
        return self.number(*_SIZE_VARIABLES)

    @property
    def command(self) -> str:
        return " ".join(w.rpartition("/")[2] for w in inert(" ".join(self.words)).split(" "))[:80]

    def number(self, *names: str) -> int | None:
        value = next((self.environment[name] for name in names if name in self.environment), "")
        return int(value) if re.fullmatch(r"[0-9]{1,6}", value) else None


def read_listing(login: str, listing: str) -> list[HostProcess]:
    processes: list[HostProcess] = []
    host = login
    for line in listing.split("\n"):
        key, _, value = line.partition(" ")
        if key == "host" and not processes:
            host = re.sub(r"[^\w.-]", "", value) or login
        elif key == "pid" and value.isdecimal():
            processes.append(HostProcess(login, host, int(value)))
        elif processes:
            _note(processes[-1], key, value)
    return processes


def _note(process: HostProcess, key: str, value: str) -> None:
    if key == "parent" and value.isdecimal():
        process.parent = int(value)
    elif key == "program":
        process.program = value
    elif key == "word":
        process.words.append(value)
    elif key == "variable":
        name, _, setting = value.partition("=")
        process.environment[name] = setting
    elif key == "file":
        process.files.add(value)
    elif key == "torch":
        process.has_torch = True
