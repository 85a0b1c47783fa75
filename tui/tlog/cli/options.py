"""What every command that reads logs has in common."""

from __future__ import annotations

import functools
import gc
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import click

from tlog.cli.output import status_line
from tlog.errors import TlogError
from tlog.text import inert

if TYPE_CHECKING:
    from tlog.compare.against import GoodRunComparison
    from tlog.rules import RuleSet
    from tlog.run import Run, Snapshot
    from tlog.sources import Sources
    from tlog.sources.slurm import SlurmJob
    from tlog.sources.slurm.lookup import JobSpec

_PATIENCE = 0.5  # seconds of work before progress is shown
NO_JOBS = "you have no Slurm job that waits, runs, or ended within a day"

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
rules_option = click.option(
    "--rules",
    "packs",
    multiple=True,
    metavar="PATH",
    type=click.Path(readable=False),
    help="Add a rule pack, or a folder of them. May be repeated.",
)


@dataclass(frozen=True)
class RunInput:
    specs: Sequence[str]  # with the output files of `jobs`
    packs: Sequence[str] = ()
    ranks_per_node: int | None = None
    ssh_command: str | None = None
    processes: int | None = None  # --jobs
    jobs: Sequence[SlurmJob] = ()
    both_halves: bool = True  # `job.out` brings the `job.err` beside it
    launch: int | None = None
    asked_jobs: Mapping[JobSpec, Sequence[SlurmJob]] = field(default_factory=dict)  # by --job

    @property
    def rules(self) -> RuleSet:
        return _rules(tuple(self.packs))

    @property
    def job(self) -> SlurmJob | None:
        """For commands that take one run."""
        if not self.jobs and not self.specs:
            raise TlogError(NO_JOBS)
        if len(self.jobs) > 1:
            raise TlogError(
                f"that is {len(self.jobs):,} jobs; name one, such as {self.jobs[0].id}, "
                "or give them all to `tlog runs`"
            )
        return self.jobs[0] if self.jobs else None

    @property
    def own_specs(self) -> list[str]:
        """The sources that the user named, without the output files of `jobs`."""
        of_jobs = {source for job in self.jobs for source in job.sources}
        return [spec for spec in self.specs if spec not in of_jobs]

    @property
    def is_all_pipes(self) -> bool:
        try:
            modes = [(os.fstat(0) if spec == "-" else os.stat(spec)).st_mode for spec in self.specs]
        except (OSError, ValueError):
            return False
        return all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes)

    def only_named(self) -> RunInput:
        return replace(self, both_halves=False)

    def processes_per_run(self, runs: int = 1) -> int:
        """How many processes may scan each run, when this many runs are read at once."""
        from tlog.scan.workers.cores import default_processes, usable_cores

        return max((self.processes or default_processes(usable_cores())) // runs, 1)

    def with_sources(self, specs: Sequence[str], jobs: Sequence[SlurmJob] = ()) -> RunInput:
        """Another run, to be read with the same options."""
        specs = [*specs, *(source for job in jobs for source in job.sources)]
        return replace(self, specs=specs, jobs=jobs, launch=None, asked_jobs={})

    @contextmanager
    def open(self, *, follow: bool = False, index: bool = True) -> Iterator[tuple[Run, Sources]]:
        # Imported here, so that `--help` and shell completion needn't wait for NumPy.
        from tlog.scan.workers.pool import WorkerPool
        from tlog.sources import Sources

        rules = self.rules
        with (
            Sources(
                self.specs,
                self.job,
                follow=follow,
                ssh_command=self.ssh_command,
                both_halves=self.both_halves,
            ) as sources,
            closing(WorkerPool(self.processes_per_run())) as workers,
        ):
            workers.start_for([extent.size for extent in sources.poll().extents])
            run = _import_run()(
                sources,
                rules,
                index=index,
                ranks_per_node=self.ranks_per_node,
                launch=self.launch,
                workers=workers,
            )
            try:
                yield run, sources
            finally:
                run.stop()
        if run.bug:
            raise TlogError(run.bug)

    @contextmanager
    def read(self, *, index: bool = True) -> Iterator[Snapshot]:
        """Read the run to its end. The logs stay open inside the block."""
        with self.open(index=index) as (run, _):
            yield finish(run)


def input_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the SOURCE arguments and their options, and passes them on as `given`."""

    @click.argument("specs", metavar="SOURCE...", nargs=-1, type=click.Path(readable=False))
    @click.option(
        "--job",
        "job_ids",
        multiple=True,
        metavar="[HOST:]ID",
        help="Read this Slurm job's output; `mine` is all of yours. HOST is a login node.",
    )
    @rules_option
    @click.option(
        "--ranks-per-node",
        type=click.IntRange(1, 4096),
        metavar="N",
        help="Turn local ranks into global ones where the log doesn't show how.",
    )
    @click.option("--ssh-command", metavar="COMMAND", help="Use this in place of ssh.")
    @click.option(
        "--jobs",
        "processes",
        type=click.IntRange(1, 1024),
        metavar="N",
        help="Read on at most N processes (default: by the usable cores).",
    )
    @functools.wraps(command)
    def with_input(
        specs: Sequence[str],
        job_ids: Sequence[str],
        packs: Sequence[str],
        ranks_per_node: int | None,
        ssh_command: str | None,
        processes: int | None,
        **options: Any,
    ) -> Any:
        given = RunInput(specs or ["-"], packs, ranks_per_node, ssh_command, processes)
        if job_ids:
            with _with_jobs(given, specs, job_ids) as given:
                return command(given, **options)
        if not specs and (sys.stdin is None or sys.stdin.isatty()):
            raise TlogError("name a log to read: a file, folder, glob, - or host:path")
        return command(given, **options)

    return with_input


def launch_option(command: Callable[..., Any]) -> Callable[..., Any]:
    """Goes just below `input_options`."""

    @click.option(
        "--launch",
        type=click.IntRange(1),
        metavar="N",
        help="Report on the Nth launch in the log, not on the last.",
    )
    @functools.wraps(command)
    def with_launch(given: RunInput, launch: int | None, **options: Any) -> Any:
        return command(replace(given, launch=launch), **options)

    return with_launch


def against_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Goes just below `input_options`. Passes on `good`: the run to compare with, or None."""

    @click.option(
        "--against",
        multiple=True,
        metavar="GOOD",
        type=click.Path(readable=False),
        help="Show only what differs from this good run. Repeat it for a run of several sources.",
    )
    @click.option("--against-job", metavar="[HOST:]ID", help="As --against, for a Slurm job.")
    @functools.wraps(command)
    def with_good(
        given: RunInput, against: Sequence[str], against_job: str | None, **options: Any
    ) -> Any:
        if "-" in against and "-" in given.specs:
            raise TlogError("only one of the two runs can come from standard input")
        if against_job is not None:
            with _with_jobs(given, against, [against_job]) as good:
                return command(given, good=good, **options)
        return command(given, good=given.with_sources(against) if against else None, **options)

    return with_good


@contextmanager
def open_good(good: RunInput | None) -> Iterator[GoodRunComparison | None]:
    """Reads the good run to its end, and keeps it open."""
    if good is None:
        yield None
        return
    from tlog.compare.against import GoodRunComparison

    with good.open() as (run, _):
        snapshot = finish_good(run)
        yield GoodRunComparison(snapshot.index, snapshot.rules)


def finish_good(run: Run) -> Snapshot:
    snapshot = finish(run)
    if not len(snapshot.index):
        raise TlogError("the good run's log is empty, so there is nothing to compare with")
    return snapshot


@contextmanager
def _with_jobs(given: RunInput, specs: Sequence[str], ids: Sequence[str]) -> Iterator[RunInput]:
    from tlog.runs.shared_ssh import shared_logins
    from tlog.sources.slurm.lookup import find_jobs, parse_job

    wanted = list(dict.fromkeys(map(parse_job, ids)))
    with shared_logins(given.ssh_command, {job.login for job in wanted if job.login}) as ssh:
        asked = {each: find_jobs(each, ssh) for each in wanted}
        jobs = list(dict.fromkeys(job for found in asked.values() for job in found))
        yield replace(given.with_sources(specs, jobs), ssh_command=ssh, asked_jobs=asked)


def finish(run: Run, *, prints_verdict: bool = False) -> Snapshot:
    """Read to the end, with progress on a terminal's stderr, and pass on the sources' warnings."""
    from tlog.diagnosis.reading import other_halves_read
    from tlog.runs.several_jobs import warning_of_several_jobs

    run.judges_end_first = sys.stderr.isatty()
    shown_from = time.monotonic() + _PATIENCE
    with status_line() as show:
        for snapshot in warning_of_several_jobs(run.snapshots()):
            if time.monotonic() > shown_from and not snapshot.ended:
                text = f"read {snapshot.read / 1e6:,.0f} of {snapshot.size / 1e6:,.0f} MB"
                text += f"; so far: {snapshot.provisional}" if snapshot.provisional else ""
                show(text)
    for notice in snapshot.notices:
        if notice.warning:
            warn(notice.text)
    if not prints_verdict and (names := other_halves_read(snapshot.logs)):
        warn(f"also read {names}")
    return snapshot


def warn(text: str) -> None:
    wipe = "\r\x1b[K" * sys.stderr.isatty()  # a status line may be showing
    print(f"{wipe}tlog: {inert(text)}", file=sys.stderr, flush=True)


@functools.cache
def _import_run() -> type[Run]:
    """This takes as long as workers take to start, and a tenth more if garbage is collected."""
    gc.disable()
    from tlog.run import Run

    gc.freeze()  # only once, since frozen cycles are never freed
    gc.enable()
    return Run


@functools.lru_cache(maxsize=1)
def _rules(packs: tuple[str, ...]) -> RuleSet:
    from tlog.rules import load_rules

    return load_rules(packs)
