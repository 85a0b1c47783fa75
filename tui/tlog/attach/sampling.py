"""Run py-spy on a job's processes, and turn its output into a file that tlog can read again."""

from __future__ import annotations

import os
import re
import shlex
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tlog.attach.processes import HostProcess
from tlog.text import inert

_SECONDS_BETWEEN_SAMPLES = 2
_MOST_WORKERS = 128  # on one host
_MARK = "<tlog sample> "
_PLACES = re.compile(r"^<tlog places> (\d+) (\d+)\n", re.MULTILINE)

# With --nonblocking py-spy only reads memory: it sends no signal and never pauses the process.
# Reading a process that is moving can fail, hence the second try.
# A healthy rank spends most of its time on one line, waiting for the GPU, so two samples may well
# agree. In between, `watch` counts the places that the main thread is seen in. Before Python 3.11,
# py-spy doesn't give that thread's id, so its name or its first frame must do.
_FUNCTIONS = rf"""
spy=
for candidate in "$(command -v py-spy)" "$@"; do
    [ -x "$candidate" ] && spy=$candidate && break
done
limit=$(command -v timeout >/dev/null && echo timeout 10)
dump() {{ NO_COLOR=1 $limit "$spy" dump --nonblocking --full-filenames --pid "$1" 2>&1; }}
sample() {{
    echo "{_MARK}$1 $(sed 's/.*) //; s/ .*//' "/proc/$1/stat")"
    [ -z "$spy" ] || {{ out=$(dump "$1") || out=$(dump "$1"); printf '%s\n' "$out"; }}
}}
watch() {{
    [ -n "$spy" ] || return
    echo "<tlog places> $1 $($limit "$spy" record --nonblocking --idle --threads --rate 50 \
        --duration {_SECONDS_BETWEEN_SAMPLES} --format raw --output /dev/stdout --pid "$1" |
        grep -c -e "^thread ($1)" -e "^thread [^;]*: MainThread;" -e "^thread [^;]*;<module> ")"
}}
echo "$(cat /proc/sys/kernel/yama/ptrace_scope),$spy"
"""


class Samples(NamedTuple):
    text: str
    problems: list[str]


def sampling_script(ranks: Sequence[HostProcess], workers: Sequence[HostProcess]) -> str:
    """For the processes of one host."""
    first = "".join(f"sample {each.pid}\n" for each in ranks)
    last = "".join(f"sample {each.pid}\n" for each in workers[:_MOST_WORKERS])
    candidates = shlex.join(f"{folder}/py-spy" for folder in dict.fromkeys(_folders(ranks[0])))
    between = "".join(f"watch {each.pid} &\n" for each in ranks)
    between = f"({between}sleep {_SECONDS_BETWEEN_SAMPLES}; wait)\n"
    return f"set -- {candidates}\n{_FUNCTIONS}{first}{between}{first}{last}"


def _folders(process: HostProcess) -> Iterator[str]:
    """Beside the job's Python, and last beside tlog's own, which a shared disk may offer."""
    yield from (os.path.dirname(word) for word in process.words[:1] if word.startswith("/"))
    prefixes = map(process.environment.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))
    yield from (f"{prefix}/bin" for prefix in prefixes if prefix)
    yield os.path.dirname(process.program)
    yield sysconfig.get_path("scripts")


def read_samples(
    output: str, ranks: Mapping[HostProcess, int | None], workers: Sequence[HostProcess]
) -> Samples:
    places = dict(_PLACES.findall(output))
    heading, *samples = _PLACES.sub("", output).split(f"\n{_MARK}")
    ptrace_scope, _, py_spy = heading.strip().partition(",")
    first = next(iter(ranks))
    # NCCL's report has only pids, so each rank is named even if it has no stack.
    parts = [f"{_heading(each, ranks, {})}\n" for each in ranks]
    if not py_spy:
        python = shlex.quote(first.words[0] if first.words else first.program)
        missing = "py-spy is not on PATH or beside the job's Python"
        return Samples(
            "".join(parts), [inert(f"{missing}. Run there: {python} -m pip install py-spy")]
        )
    by_pid = {str(each.pid): each for each in (*ranks, *workers)}
    problems, sampled = [], []
    for sample in samples:
        status, _, dump = sample.partition("\n")
        pid, _, state = status.partition(" ")
        process = by_pid.get(pid)
        if process and dump.startswith("Process "):
            facts = {"state": state, "places": places.get(pid)}
            sampled.append(f"{_heading(process, ranks, facts)}\n{dump.strip()}\n\n")
        elif process and process in ranks:
            problems.append(_problem(process, dump, ptrace_scope, py_spy))
    return Samples(
        "".join(sampled if not problems else [*parts, *sampled]), list(dict.fromkeys(problems))
    )


def _heading(
    process: HostProcess, ranks: Mapping[HostProcess, int | None], seen: Mapping[str, object]
) -> str:
    """stacks/text.py reads this line."""
    who = {"rank": ranks.get(process), "world_size": process.world_size}
    facts = {**(who if process in ranks else {"parent": process.parent}), **seen}
    known = ", ".join(f"{name} {value}" for name, value in facts.items() if value is not None)
    return f"Stack of process {process.pid} on {process.host}: {known}"


def _problem(process: HostProcess, said: str, ptrace_scope: str, py_spy: str) -> str:
    if not re.search(r"(?i)permission denied|operation not permitted", said):
        reason = (
            said.strip().partition("\n")[0].removeprefix("Error: ") or "it gave no answer in 10 s"
        )
        return inert(f"py-spy could not read process {process.pid}: {reason[:200]}")
    if ptrace_scope == "3":
        return (
            "ptrace is turned off until the host restarts (kernel.yama.ptrace_scope is 3). In the "
            "next job, call faulthandler.dump_traceback_later(600) at each step."
        )
    if ptrace_scope in ("1", "2"):
        return inert(
            f"ptrace is refused (kernel.yama.ptrace_scope is {ptrace_scope}). Run there either "
            "`sudo sysctl kernel.yama.ptrace_scope=0` or "
            f"`sudo setcap cap_sys_ptrace=ep {shlex.quote(py_spy)}`, and try again."
        )
    return (
        "ptrace is refused. Start the container with `--cap-add SYS_PTRACE` (in Kubernetes, add "
        "SYS_PTRACE to securityContext.capabilities), or attach from outside it."
    )
