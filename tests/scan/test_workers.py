"""Worker processes change nothing but the time that a scan takes."""

import gzip
import os
import signal
import subprocess
import sys
import threading
from functools import partial
from operator import attrgetter

import psutil
import pytest

from engine import LEAF, PEER_CLOSED, nccl, rules, steps, traceback
from support import ROOT, TLOG, tlog, wait_for
from tlog.errors import TlogError
from tlog.events.marks import MARKS
from tlog.run import Run
from tlog.scan.scan import CompiledRules, Scan
from tlog.scan.workers.cores import default_processes, usable_cores
from tlog.scan.workers.pool import WorkerPool
from tlog.sources import Sources

CHUNK = 1000
ENDING = traceback(LEAF, 2) + traceback(PEER_CLOSED, 0)


def workers_of(pid=None):
    children = psutil.Process(pid).children(recursive=True)
    return [each for each in children if is_running(each) and "tlog.scan" in str(each.cmdline())]


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def only_workers(monkeypatch):
    """They would take longer to start than this process takes to scan a test's log."""
    collect = WorkerPool.collect

    def collect_once_all_are_ready(pool, setup, wait):
        while not all(worker.is_ready for worker in pool._workers):
            collect(pool, setup, wait=True)
        collect(pool, setup, wait)

    monkeypatch.setattr(WorkerPool, "collect", collect_once_all_are_ready)
    monkeypatch.setattr("tlog.scan.workers.dispatch._AHEAD_PER_PROCESS", 1)


@pytest.fixture
def varied(tmp_path):
    """Recorded logs with JSON, colours and torn lines, and records that span several chunks."""
    paths = sorted((ROOT / "tests" / "logs").glob("*ok-*/run.log"))
    frames = "".join(f"frame #{n}: {PEER_CLOSED}\n" for n in range(60))
    text = b"".join(path.read_bytes()[:8000].rpartition(b"\n")[0] + b"\n" for path in paths)
    (tmp_path / "run.log").write_bytes(text + (nccl(3, "lost") + frames + ENDING).encode())
    return tmp_path / "run.log"


def scanned(path, processes, chunk_size=CHUNK, follow=False):
    rows = []

    def keep(chunk):
        columns = chunk.rows.starts + chunk.offset, chunk.rows.writers, chunk.rows.flags
        rows.extend(zip(*(each.tolist() for each in (*columns, chunk.rows.times)), strict=False))

    with Sources([str(path)], follow=follow) as sources:
        poll = wait_for(lambda: (poll := sources.poll()).caught_up and poll)
        workers = WorkerPool(processes)
        scan = Scan(CompiledRules(rules(()), MARKS), chunk_size, workers, keep)
        list(scan.advance(poll.extents, timed=True))
        assert len(workers_of()) == processes - 1
        workers.close()
    result = scan.so_far()
    return rows, list(result.line_counts), [each.tolist() for each in result.hits], result.sizes


def test_workers_and_chunks_change_no_row_count_or_hit(varied, only_workers):
    whole = scanned(varied, 1, chunk_size=2 << 20)
    assert scanned(varied, 1) == whole
    assert scanned(varied, 3) == whole
    assert workers_of() == []


def test_workers_read_the_spool_and_followed_files(varied, only_workers):
    varied.with_suffix(".gz").write_bytes(gzip.compress(varied.read_bytes()))
    alone = scanned(varied, 1)
    assert scanned(varied.with_suffix(".gz"), 2) == alone
    assert scanned(varied, 2, follow=True) == alone


def test_a_reader_runs_in_the_workers_and_is_received_in_order(varied, only_workers):
    texts = []
    with Sources([str(varied)]) as sources:
        run = Run(sources, rules(()), index=False, chunk_size=CHUNK, workers=WorkerPool(3))
        run.read_chunks(partial(attrgetter, "offset"), lambda at, n: texts.append((at.offset, n)))
        run.finish()
    assert len(texts) > 36
    assert texts == sorted((offset, offset) for offset, _ in texts)


@pytest.mark.parametrize("processes", [1, 2])
def test_the_scan_finds_where_a_large_log_repeats_its_opening(processes, tmp_path, only_workers):
    launch = "Loading the tokenizer\nBuilding the data loaders\n" + steps([0], 500)
    (tmp_path / "run.log").write_text(launch * 3)
    with Sources([str(tmp_path / "run.log")]) as sources:
        run = Run(sources, rules(()), chunk_size=CHUNK, workers=WorkerPool(processes))
        launches = run.finish().verdict.launches
    starts = [0, len(launch), 2 * len(launch)]
    assert run.scanned().repeats[0].offsets[b"Loading the tokenizer"] == starts
    assert [each.launch.starts[0] for each in launches] == starts


def test_a_file_that_shrinks_is_read_as_far_as_it_goes(varied, only_workers):
    kept = varied.read_bytes()[:40_000]
    with Sources([str(varied)]) as sources:
        scan = Scan(CompiledRules(rules(()), MARKS), CHUNK, workers := WorkerPool(2))
        chunks = scan.advance(sources.poll().extents)
        next(chunks)
        os.truncate(varied, len(kept))
        list(chunks)
        workers.close()
    assert (scan.cursors[0].offset, scan.cursors[0].newlines) == (len(kept), kept.count(b"\n"))


def test_a_killed_worker_is_named(varied, only_workers):
    with Sources([str(varied)]) as sources:
        scan = Scan(CompiledRules(rules(()), MARKS), CHUNK, WorkerPool(2))
        chunks = scan.advance(sources.poll().extents)
        next(chunks)
        (worker,) = workers_of()
        worker.kill()
        with pytest.raises(
            TlogError, match=rf"\(pid {worker.pid}\) was killed by SIGKILL.*--jobs 1"
        ):
            list(chunks)


def test_stopping_from_another_thread_ends_a_scan_that_waits_for_a_worker(varied, only_workers):
    with Sources([str(varied)]) as sources:
        run = Run(sources, rules(()), chunk_size=CHUNK, workers=WorkerPool(2))
        stopper = threading.Timer(0.2, run.stop)

        def freeze(chunk, offset):
            if offset == 0:
                workers_of()[0].suspend()
                stopper.start()

        run.read_chunks(partial(attrgetter, "offset"), freeze)
        assert not any(snapshot.ended for snapshot in run.snapshots())
    stopper.join()
    assert workers_of() == []


def test_workers_end_once_a_followed_log_is_caught_up_with(varied, monkeypatch):
    monkeypatch.setattr("tlog.scan.workers.pool._IDLE_SECONDS", 0.2)
    with Sources([str(varied)], follow=True) as sources:
        run = Run(sources, rules(()), chunk_size=CHUNK, workers=WorkerPool(2))
        following = threading.Thread(target=run.finish)
        following.start()
        try:
            wait_for(workers_of)
            wait_for(lambda: not workers_of())
            assert following.is_alive()
        finally:
            run.stop()
    following.join()


def test_a_scan_that_pauses_for_long_loses_nothing_with_its_workers(
    varied, only_workers, monkeypatch
):
    monkeypatch.setattr("tlog.scan.workers.pool._IDLE_SECONDS", 0)
    with Sources([str(varied)]) as sources:
        scan = Scan(CompiledRules(rules(()), MARKS), CHUNK, workers := WorkerPool(3))
        for _ in scan.advance(sources.poll().extents):
            workers.end_if_idle()
    assert scan.cursors[0].newlines == varied.read_bytes().count(b"\n")
    assert workers_of() == []


@pytest.mark.parametrize("python", ["/no/such/python", "false"])
def test_the_scan_goes_on_alone_where_no_worker_can_start(python, varied, monkeypatch):
    monkeypatch.setattr(sys, "executable", python)
    with Sources([str(varied)]) as sources:
        scan = Scan(CompiledRules(rules(()), MARKS), CHUNK, WorkerPool(3))
        list(scan.advance(sources.poll().extents))
    assert scan.cursors[0].offset == varied.stat().st_size


def test_a_small_log_starts_no_worker(varied):
    with Sources([str(varied)]) as sources:
        scan = Scan(CompiledRules(rules(()), MARKS), workers=WorkerPool(8))
        list(scan.advance(sources.poll().extents))
        assert workers_of() == []


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    lines = "".join(f"[rank{n % 4}]: step {n // 4} {'and so on ' * 20}\n" for n in range(4000))
    (folder / "run.log").write_text(lines * 110 + ENDING)
    return folder / "run.log"


def started(*args, **options):
    process = subprocess.Popen(
        [TLOG, *map(str, args)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )
    return process, wait_for(lambda: workers_of(process.pid))


def test_the_command_prints_the_same_with_workers(large, tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit('imported from the working folder')")
    process, workers = started("failures", "--json", "--jobs", 3, large, cwd=tmp_path)
    assert process.communicate() == (tlog("failures", "--json", "--jobs", 1, large).stdout, "")
    assert not any(map(is_running, workers))


def test_the_command_exits_2_when_a_worker_is_killed(large):
    process, workers = started("cat", "-f", "--jobs", 2, large)
    workers[0].kill()
    assert "was killed by SIGKILL" in process.communicate()[1]
    assert process.returncode == 2


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_command(large, ending):
    process, workers = started("cat", "-f", "--jobs", 2, large)
    process.send_signal(ending)
    assert process.communicate()[1].strip() == ""
    if ending is signal.SIGKILL:  # a worker has to notice
        wait_for(lambda: not any(map(is_running, workers)))
    assert not any(map(is_running, workers))


def test_tlog_runs_gives_its_spare_processes_to_a_large_run(large):
    process, workers = started("runs", "--json", "--jobs", 2, large.parent)
    assert "autograd.leaf-inplace" in process.communicate()[0]
    assert not any(map(is_running, workers))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has cgroups")
@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 64),
        ({"user.slice/me/cpu.max": "max 100000\n", "user.slice/cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "20000 100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "800000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({"cpu/job/cpu.cfs_quota_us": "-1\n", "cpu/job/cpu.cfs_period_us": "100000\n"}, 64),
        ({"cpu.max": "9000000 100000\n"}, 64),
    ],
)
def test_usable_cores_follow_affinity_and_quotas(files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    files["proc/self/cgroup"] = "4:memory:/other\n2:cpu,cpuacct:/job\n0::/user.slice/me\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores


def test_the_default_leaves_most_of_a_large_machine_alone():
    assert [default_processes(cores) for cores in (1, 2, 4, 8, 16, 200)] == [1, 2, 4, 6, 12, 12]
