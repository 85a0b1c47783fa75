"""Read what `scontrol`, `squeue` and `sacct` print, as one record for each job."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from tlog.errors import TlogError
from tlog.sources.slurm.job import ENDED, WAITING, SlurmJob
from tlog.sources.slurm.output_names import Record, output_files
from tlog.sources.specs import expand_hosts

SEPARATOR = "\x1f"  # names and paths may hold Slurm's own `|`
SACCT_FIELDS = "JobID,JobIDRaw,State,ExitCode,NodeList,Start,End,User,JobName,WorkDir"
# What `squeue -O` calls each field, and what scontrol does.
SQUEUE_FIELDS = {
    "JobID": "JobId",
    "ArrayJobID": "ArrayJobId",
    "ArrayTaskID": "ArrayTaskId",
    "HetJobID": "HetJobId",
    "HetJobOffset": "HetJobOffset",
    "State": "JobState",
    "exit_code": "ExitCode",
    "NodeList": "NodeList",
    "StartTime": "StartTime",
    "EndTime": "EndTime",
    "RestartCnt": "Restarts",
    "BatchFlag": "BatchFlag",
    "BatchHost": "BatchHost",
    "UserName": "UserId",
    "Name": "JobName",
    "WorkDir": "WorkDir",
    "STDOUT": "StdOut",
    "STDERR": "StdErr",
}
_MOST_TASKS = 100_000
_NOTHING = ("(null)", "None assigned", "N/A", "n/a")
_RESTARTED = ("REQUEUED", "NODE_FAIL", "PREEMPTED")
_FIELD = re.compile(r"(?<!\S)(\w+)=(\S*)")
_FIELD_WITH_SPACES = re.compile(r"(?:^ +|(?<= )(?=JobName=))(JobName|WorkDir|Std\w+)=(.*)", re.M)


def scontrol_records(text: str) -> list[Record]:
    records = []
    for paragraph in re.split(r"^(?=JobId=)", text, flags=re.MULTILINE)[1:]:
        spaced = dict(_FIELD_WITH_SPACES.findall(paragraph))
        plain = dict(reversed(_FIELD.findall(_FIELD_WITH_SPACES.sub("", paragraph))))
        records.append(_with_sacct_names(_without_blanks(plain | spaced)))
    return _one_for_each_job(records)


def squeue_records(text: str) -> list[Record]:
    """Only batch jobs, as the others write to a terminal."""
    records = [_with_sacct_names(row) for row in _rows(text, [*SQUEUE_FIELDS.values(), ""])]
    for record in records:
        # Where no name was given, squeue has none, or makes up one that is wrong for an array.
        made_up = os.path.join(record["WorkDir"], f"slurm-{record['JobIDRaw']}.out")
        if record["StdErr"] == made_up:
            record["StdErr"] = ""
        if record["StdOut"] in ("", made_up):
            record["StdOut"] = "slurm-%A_%a.out" if record["ArrayTaskId"] else "slurm-%j.out"
    return [record for record in _one_for_each_job(records) if record["BatchFlag"] != "0"]


def sacct_records(text: str, fields: str) -> list[Record]:
    """A requeued job has a row for each start. The last one counts."""
    latest: dict[str, Record] = {}
    for record in _rows(text, fields.split(",")):
        record["State"] = record["State"].partition(" ")[0]  # `CANCELLED by 1000`
        if (earlier := latest.get(record["JobID"])) and earlier["State"] in _RESTARTED:
            record["Restarts"] = str(int(earlier.get("Restarts", 0)) + 1)
        latest[record["JobID"]] = record
    return _one_for_each_job(latest.values())


def job_of(record: Record, login: str | None) -> SlurmJob:
    state, hosts = record["State"], _hosts(record.get("NodeList", ""))
    exit_code, signal = _exit_status(record.get("ExitCode", ""))
    job = SlurmJob(
        id=record["JobID"],
        state=state,
        exit_code=exit_code,
        signal=signal,
        hosts=hosts,
        node_list=record.get("NodeList", ""),
        # Until they happen, both times are Slurm's forecasts.
        start=None if state in WAITING else _time(record["Start"]),
        end=_time(record["End"]) if state in ENDED else None,
        login=login,
        restarts=int(record.get("Restarts") or 0),
        name=record.get("JobName", ""),
    )
    if job.is_yet_to_start or job.never_started:  # a file of that name is an earlier job's
        return job
    return replace(job, files=output_files(record, hosts[0] if hosts else ""))


def _rows(text: str, names: Sequence[str]) -> list[Record]:
    rows = (line.split(SEPARATOR) for line in text.split("\n"))
    whole = (row for row in rows if len(row) == len(names))
    return [_without_blanks(dict(zip(names, row, strict=True))) for row in whole]


def _without_blanks(record: Record) -> Record:
    return {name: "" if value in _NOTHING else value for name, value in record.items()}


def _with_sacct_names(record: Record) -> Record:
    id = record["JobId"]
    if tasks := record.get("ArrayTaskId"):
        id = f"{record['ArrayJobId']}_{tasks}"
    elif leader := record.get("HetJobId"):
        id = f"{leader}+{record['HetJobOffset']}"
    return record | {
        "JobID": id,
        "JobIDRaw": record["JobId"],
        "State": record.get("JobState", ""),
        "Start": record.get("StartTime", ""),
        "End": record.get("EndTime", ""),
        "User": record.get("UserId", "").partition("(")[0],
    }


def _one_for_each_job(records: Iterable[Record]) -> list[Record]:
    """Tasks that never started share a record, and a heterogeneous job has several.

    Only its first component runs the script. A component without that one keeps its own id.
    """
    jobs: dict[str, Record] = {}
    for record in sorted(records, key=lambda record: not record["JobID"].endswith("+0")):
        leader, plus, offset = record["JobID"].partition("+")
        if plus and leader in jobs:
            nodes = (jobs[leader].get("NodeList"), record.get("NodeList"))
            jobs[leader]["NodeList"] = ",".join(dict.fromkeys(filter(None, nodes)))
        else:
            for id in [leader] if offset == "0" else _task_ids(record["JobID"]):
                jobs[id] = record | {"JobID": id}
    return list(jobs.values())


def _task_ids(id: str) -> Iterator[str]:
    """`900_0-2`, `900_[1,3]` and `900_0-6:2%2` each stand for several."""
    array, _, tasks = id.partition("_")
    if not tasks:
        yield id
    for first, last, step in re.findall(r"(\d+)(?:-(\d+))?(?::(\d+))?", tasks.partition("%")[0]):
        numbers = range(int(first), int(last or first) + 1, int(step or 1))
        if len(numbers) > _MOST_TASKS:
            raise TlogError(f"job {array} has more than {_MOST_TASKS:,} tasks; name one")
        yield from (f"{array}_{number}" for number in numbers)


def _exit_status(text: str) -> tuple[int, int]:
    """The code and the signal, from `3:0`, or from an older squeue's wait status."""
    if text.isdecimal():
        return int(text) >> 8 & 255, int(text) & 127
    found = re.fullmatch(r"(\d+):(\d+)", text)
    return (int(found[1]), int(found[2])) if found else (0, 0)


def _hosts(nodes: str) -> tuple[str, ...]:
    ranges = re.findall(r"(?:[^,\[]|\[[^\]]*\])+", nodes)
    try:
        return tuple(dict.fromkeys(host for each in ranges for host in expand_hosts(each)))
    except TlogError:  # more hosts than tlog will list; the job's logs are still worth reading
        return ()


def _time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:  # `Unknown` or `None`
        return None
