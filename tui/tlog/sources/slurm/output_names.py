"""The names of a job's output files."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence

from tlog.sources.slurm.job import WAITING
from tlog.sources.slurm.shell import Shell

Record = dict[str, str]  # one job's fields, by sacct's names

_NOT_A_TASK = "4294967294"  # what %a stands for outside a job array
_PLACEHOLDER = re.compile(r"%(\d*)(.)")
_NUMBERS = "AabJjnrt"  # the letters that a width pads with zeros
_WILDCARDS = {"N": "[!0-9]*", "S": "*"}


def output_files(record: Record, first_host: str) -> tuple[str, ...]:
    patterns = (record.get("StdOut", ""), record.get("StdErr", ""))
    named = (
        _fill_in(each, record, first_host) for each in patterns if each not in ("", os.devnull)
    )
    return tuple(dict.fromkeys([*record.get("Found", "").splitlines(), *filter(None, named)]))


def search_for_outputs(shell: Shell, records: Sequence[Record]) -> None:
    """Look near each job's working folder for files named after it, and note them as `Found`."""
    for folder in {each["WorkDir"] for each in records if each["WorkDir"].startswith("/")}:
        here = [each for each in records if each["WorkDir"] == folder]
        ids = [id.partition("_")[0] for each in here for id in (each["JobID"], each["JobIDRaw"])]
        shared = os.path.commonprefix(ids)  # noqa: RUF071
        found = shell(
            ["find", "-L", folder, "-maxdepth", "3", "-type", "f", "-name", f"*{shared}*"]
        )
        logs = [
            path
            for path in sorted(found.text.split("\n"))
            if path.startswith(folder) and re.search(r"\.(?:out|err|log|txt|[oe]\d+)$", path)
        ]
        for record in here:
            own = re.compile(
                rf"(?<!\d)0*(?:{re.escape(record['JobID'])}(?!\d)"
                rf"|{re.escape(record['JobIDRaw'])}(?!\d|_\d+\.))"
            )
            record["Found"] = "\n".join(p for p in logs if own.search(os.path.basename(p)))


def _fill_in(pattern: str, record: Record, first_host: str) -> str | None:
    """The path for a pattern such as `%x-%j.out`, or None if it could be another job's."""
    folder = record.get("WorkDir", "")
    if "\\" in pattern:  # a backslash anywhere turns the placeholders off
        return os.path.join(folder, re.sub(r"\\(.?)", r"\1", pattern))
    if record["State"] in WAITING:  # a requeued job has no host for the moment
        pattern = pattern.replace("(null)", "%N")
    array, _, task = record["JobID"].partition("_")
    job, task = record["JobIDRaw"], task or _NOT_A_TASK
    # A requeued job that waits has yet to write the file of its next start.
    restarts = int(record.get("Restarts") or 0) - (record["State"] in WAITING)
    values = {"%": "%", "A": array, "a": task, "b": task[-1], "J": job, "j": job, "n": "0"}
    values |= {"r": str(restarts), "s": "batch", "t": "0", "u": record["User"]}
    values |= {"x": record.get("JobName", "")}

    def fill(found: re.Match[str]) -> str:
        width, letter = found.groups()
        if letter in _WILDCARDS:
            return f"\0{letter}"
        padding = min(int(width or 0), 10) * (letter in _NUMBERS)
        return values[letter].zfill(padding) if letter in values else found[0]

    path = os.path.join(folder, _PLACEHOLDER.sub(fill, pattern))
    if "\0" not in path:
        return path
    # %N is the node's own name for itself, which may differ from Slurm's name for it.
    own_id = rf"{array}\D+0*{task}" if "_" in record["JobID"] else job
    if re.search(rf"(?<!\d)0*(?:{own_id}|{job})(?!\d)", path):
        return re.sub(r"\0(.)", lambda found: _WILDCARDS[found[1]], glob.escape(path))
    path = path.replace("\0N", record.get("BatchHost") or first_host or "\0")
    return None if "\0" in path else path
