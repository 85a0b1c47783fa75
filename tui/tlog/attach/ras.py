"""Ask NCCL's RAS about a job. It needs no ptrace, and nothing installed on the job's hosts."""

from __future__ import annotations

import inspect
import shlex
from collections.abc import Sequence

from tlog.attach import ras_client
from tlog.attach.processes import HostProcess
from tlog.dumps.ras.report import Report, read_report
from tlog.errors import TlogError
from tlog.text import inert

_DEFAULT_PORT = "28028"
_MARK = "\n<tlog ras>\n"


def between_reports(script: str, ranks: Sequence[HostProcess]) -> str:
    """A host's script, with NCCL asked before and after it."""
    port = ranks[0].environment.get("NCCL_RAS_ADDR", "").rpartition(":")[2]
    arguments = [port if port.isdecimal() else _DEFAULT_PORT, *(str(each.pid) for each in ranks)]
    words = shlex.join(["-I", "-S", "-c", inspect.getsource(ras_client), *arguments])
    pythons = shlex.join([ranks[0].program, "python3"])
    ask = f'ras() {{ for python in {pythons}; do "$python" {words} && break; done; }}'
    mark = f"printf %s {shlex.quote(_MARK)}"
    return f"{ask}\nras; {mark}\n{script}\n{mark}; ras"


def split_output(output: str) -> tuple[str, list[str]]:
    """What the script itself printed, and NCCL's answers."""
    if output.count(_MARK) != 2:
        return output, []
    first, middle, second = output.split(_MARK)
    return middle, [each for each in (first, second) if each.strip()]


def read_answer(answer: str, ranks: Sequence[HostProcess]) -> Report:
    """`ranks` are all that were found of the job, on any host."""
    if answer.startswith("Error: "):
        raise TlogError(inert(answer.removeprefix("Error: ")[:200]))
    report = read_report(answer)
    named, pids = {each.pid for each in report.members}, {each.pid for each in ranks}
    are_all_found = len(ranks) == ranks[0].world_size
    if (are_all_found and named - pids) or (named and report.is_whole and not named & pids):
        raise TlogError("it names other processes than the job's")
    return report
