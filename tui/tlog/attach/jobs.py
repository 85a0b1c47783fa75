"""Which processes are the ranks of which job."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from tlog.attach.processes import HostProcess
from tlog.words import counted

_LAUNCHERS = {"torchrun", "torch.distributed.run", "torch.distributed.launch", "accelerate"}
_LAUNCHERS |= {"deepspeed", "deepspeed.launcher.launch", "tlog"}
_LOOPBACK = ("127.0.0.1", "localhost")
_SPAWNED = "--multiprocessing-fork"


@dataclass(frozen=True, eq=False)
class Job:
    ranks: Sequence[HostProcess]
    workers: Sequence[HostProcess]  # children of ranks, such as a DataLoader's
    above: Collection[HostProcess]  # launchers, and the `tee` that they write to

    def __str__(self) -> str:
        first = self.ranks[0]
        logins = {each.login for each in self.ranks}
        where = first.host if len(logins) == 1 else counted(len(logins), "host")
        parents = (each for each in self.above if each.pid == first.parent)
        command = (next(parents, first) if _SPAWNED in first.words else first).command
        return f"pid {first.pid}, {counted(len(self.ranks), 'rank')} on {where}: {command}"

    @property
    def is_distributed(self) -> bool:
        """As opposed to a lone process that has imported torch, such as a notebook."""
        return len(self.ranks) > 1 or (self.ranks[0].world_size or 0) > 1

    def has_pid(self, pid: int) -> bool:
        return any(each.pid == pid for each in (*self.ranks, *self.workers, *self.above))

    def is_slurm_job(self, id: str) -> bool:
        get = self.ranks[0].environment.get
        array_task = f"{get('SLURM_ARRAY_JOB_ID')}_{get('SLURM_ARRAY_TASK_ID')}"
        return id in (get("SLURM_JOB_ID"), array_task)

    def writes_to(self, paths: Collection[str]) -> bool:
        """A path that isn't absolute is relative to a folder that is unknown here."""
        files = {file for each in (*self.ranks, *self.above) for file in each.files}
        endings = tuple(f"/{path.removeprefix('~/')}" for path in paths if path[:1] != "/")
        return any(file in paths or file.endswith(endings) for file in files)


def find_jobs(processes: Sequence[HostProcess]) -> list[Job]:
    tree = _Families(processes)
    meeting: defaultdict[object, list[HostProcess]] = defaultdict(list)
    for process in filter(tree.is_rank, processes):
        meeting[tree.meeting_place(process)].append(process)
    return [tree.job(ranks) for together in meeting.values() for ranks in _untangled(together)]


def _untangled(ranks: list[HostProcess]) -> Iterator[list[HostProcess]]:
    """Orphans of an earlier launch, or another container, may use the same address and port."""
    if any(each.has_torch for each in ranks):  # the others have only inherited the variables
        ranks = [each for each in ranks if each.has_torch]
    siblings: defaultdict[tuple[str, int], list[HostProcess]] = defaultdict(list)
    for process in ranks:
        siblings[process.login, process.parent].append(process)
    job: list[HostProcess] = []
    taken: set[int | None] = set()
    for family in sorted(siblings.values(), key=lambda each: (-len(each), -each[0].pid)):
        numbers = {each.rank for each in family} - {None}
        if numbers & taken:
            yield family
        else:
            job += family
            taken |= numbers
    yield job


class _Families:
    def __init__(self, processes: Sequence[HostProcess]) -> None:
        by_pid = {(each.login, each.pid): each for each in processes if each.is_python}
        self._tees = [each for each in processes if not each.is_python]
        self._parents: dict[HostProcess, HostProcess] = {}
        self._children: defaultdict[HostProcess, list[HostProcess]] = defaultdict(list)
        for process in by_pid.values():
            if parent := by_pid.get((process.login, process.parent)):
                self._parents[process] = parent
                self._children[parent].append(process)

    def job(self, ranks: list[HostProcess]) -> Job:
        ranks = sorted(ranks, key=lambda each: (each.rank or 0, each.login, each.pid))
        workers = [each for rank in ranks for each in self._children[rank] if self._is_worker(each)]
        above = {each for rank in ranks for each in self._ancestors(rank)}
        pipes = {(p.login, f) for p in (*ranks, *above) for f in p.files if f.startswith("pipe:")}
        above |= {tee for tee in self._tees if any((tee.login, f) in pipes for f in tee.files)}
        return Job(ranks, workers, above)

    def is_rank(self, process: HostProcess) -> bool:
        if not process.is_python or not (process.has_torch or process.rank is not None):
            return False
        return not self._is_launcher(process) and not self._is_worker(process)

    def meeting_place(self, process: HostProcess) -> object:
        """Ranks that meet at one address are one job, on whichever hosts."""
        # Lightning's rank 0 starts the others, and only they are told where to meet.
        family = (process, *self._children[process])
        get = next((p for p in family if "MASTER_PORT" in p.environment), process).environment.get
        if get("MASTER_PORT"):
            address = process.login if get("MASTER_ADDR") in _LOOPBACK else get("MASTER_ADDR")
            return address, get("MASTER_PORT"), get("SLURM_JOB_ID")
        if get("SLURM_STEP_ID") or get("PMIX_NAMESPACE"):
            return get("SLURM_JOB_ID"), get("SLURM_STEP_ID"), get("PMIX_NAMESPACE")
        is_one_of_several = process.rank is not None or _SPAWNED in process.words
        return (process.login, process.parent) if is_one_of_several else process

    def _ancestors(self, process: HostProcess) -> Iterator[HostProcess]:
        while process in self._parents:
            yield (process := self._parents[process])

    def _is_worker(self, process: HostProcess) -> bool:
        parent = self._parents.get(process)
        if parent is None or parent.identity != process.identity:
            return False
        return self._is_worker(parent) or self.is_rank(parent)

    def _is_launcher(self, process: HostProcess) -> bool:
        children = self._children[process]
        if process.script in _LAUNCHERS or any(
            "RANK" in each.environment and each.identity != process.identity for each in children
        ):
            return True
        # mp.spawn's children look like a DataLoader's, but their parent is one of no others.
        is_alone = _SPAWNED not in process.words and (process.world_size or 1) == 1
        return is_alone and sum(_SPAWNED in each.words for each in children) > 1
