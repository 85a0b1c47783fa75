import json
import os
import pickle
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from engine import LEAF, rules, steps, traceback
from many_jobs import write_jobs
from sshd import sshd  # noqa: F401
from support import TLOG, tlog, wait_for
from tlog.errors import TlogError
from tlog.run import Run
from tlog.runs.discovery import find_runs
from tlog.runs.several_jobs import several_jobs
from tlog.runs.summary import RunTask, pickled_packs, summarise
from tlog.runs.workers import local_processes, summarise_all
from tlog.sources import Sources


def test_a_folder_is_ranked_by_cause_and_host(tmp_path):
    write_jobs(tmp_path / "jobs")
    done = tlog("runs", "--json", "jobs", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (1, "")
    assert [(cause["signature"], cause["runs"]) for cause in report["causes"]] == [
        ("signal.segv", ["jobs/slurm-801", "jobs/slurm-802_0.out", "jobs/slurm-802_1.out"]),
        ("autograd.leaf-inplace", ["jobs/slurm-803.out", "jobs/sweep"]),
    ]
    assert sum(group["count"] for group in report["groups"]) == 2
    assert report["runs"][0]["sources"] == ["jobs/slurm-801.err", "jobs/slurm-801.out"]
    assert report["runs"][-1]["sources"] == ["jobs/sweep/rank0.log", "jobs/sweep/rank1.log"]
    assert report["runs"][-2]["outcome"] == "unfinished"
    assert (report["hosts"][0]["host"], report["hosts"][0]["blamed"]) == ("bad01", 2)


def test_an_unreadable_run_costs_no_other_and_names_stay_text(tmp_path):
    write_jobs(tmp_path)
    (tmp_path / "\x1b[2Jcut.log.gz").write_bytes(b"\x1f\x8b\x08" + b"x" * 40)
    done = tlog("runs", "--jobs", "1", *sorted(os.listdir(tmp_path)), "gone.log", cwd=tmp_path)
    assert done.stdout.startswith("5 of 9 runs failed")
    assert "bad01 2×" in done.stdout
    assert "gone.log" in done.stderr and "cut.log.gz" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


def test_a_named_file_that_is_missing_or_binary_is_not_passed_over(tmp_path):
    (tmp_path / "a.log").write_text(steps([0]))
    (tmp_path / "core.log").write_bytes(bytes(range(256)) * 64)
    missing = tlog("runs", "a.log", "gone.log", cwd=tmp_path)
    assert missing.returncode == 2 and missing.stderr.count("gone.log") == 1
    assert "core.log: not a text file" in tlog("runs", "a.log", "core.log", cwd=tmp_path).stderr


def test_a_host_that_cannot_be_reached_is_an_unreadable_run(tmp_path):
    (tmp_path / "a.log").write_text(steps([0]))
    done = tlog("runs", "--json", "--ssh-command", "false", "a.log", "gpu01:jobs", cwd=tmp_path)
    outcomes = {run["name"]: run["outcome"] for run in json.loads(done.stdout)["runs"]}
    assert (done.returncode, outcomes) == (2, {"a.log": "unfinished", "gpu01:jobs": "unreadable"})


def test_a_folder_over_ssh_takes_one_login(sshd):  # noqa: F811
    write_jobs(sshd.home / "jobs")
    done = tlog("runs", "--json", "--ssh-command", sshd.command, "gpu01:jobs")
    report = json.loads(done.stdout)
    assert [cause["count"] for cause in report["causes"]] == [3, 2]
    assert report["runs"][0]["name"] == "gpu01:jobs/slurm-801"
    assert sshd.relay.connections == 1


@pytest.mark.parametrize(
    ("spec", "cause"), [("gone", "No such file"), ("empty", "no logs found"), ("-", "a pipe")]
)
def test_paths_with_no_runs_are_refused(tmp_path, monkeypatch, spec, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    with pytest.raises(TlogError, match=cause):
        find_runs([spec], None, print)


@pytest.fixture
def busy(tmp_path):
    """The command on 40 runs, and a worker of its that has just started."""
    if not Path("/proc/self/task").exists():
        pytest.skip("finds the workers in /proc")
    for number in range(40):
        (tmp_path / f"slurm-{number}.out").write_text(steps([0]) + traceback("KeyError: 1", 0))
    command = [TLOG, "runs", "--json", "--jobs", "2", tmp_path]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

    def hear_ctrl_c():  # a shell's background jobs ignore it
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, start_new_session=True, preexec_fn=hear_ctrl_c, **pipes
    ) as process:

        def read(pid, name):
            try:
                return Path(f"/proc/{pid}/{name}").read_bytes()
            except OSError:  # it has ended
                return b""

        def workers():
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            return [
                p
                for p in children
                if b"spawn_main" in read(p, "cmdline") and b"numpy" in read(p, "maps")
            ]

        yield process, int(wait_for(workers)[0])


def test_a_killed_worker_costs_no_run(busy):
    process, worker = busy
    os.kill(worker, signal.SIGKILL)
    out, errors = process.communicate(timeout=120)
    assert (json.loads(out)["causes"][0]["count"], errors) == (40, b"")


def test_ctrl_c_ends_the_workers_without_a_traceback(busy):
    process, _ = busy
    os.killpg(process.pid, signal.SIGINT)
    out, errors = process.communicate(timeout=120)  # the workers hold these pipes too
    assert (process.returncode, out, errors.strip()) == (130, b"", b"")


def test_gpu_hours_are_lost_from_the_last_checkpoint_on(tmp_path):
    def summary(text):
        (tmp_path / "run.log").write_text(text)
        return summarise(RunTask("run", (str(tmp_path / "run.log"),), packs))

    packs = pickled_packs([])
    start, end = steps(range(4), 1), steps(range(4), 1, start=60, minute=45)
    saved = "2025-03-04 10:30:00,000 [rank 0] INFO saved checkpoint to ckpt/step-40\n"
    error = traceback(LEAF, 2)
    assert summary(start + end + error).gpu_hours_lost == pytest.approx(4 * 0.75)
    assert summary(start + saved + end + error).gpu_hours_lost == pytest.approx(4 * 0.25)
    assert summary(traceback(LEAF, 0)).gpu_hours_lost is None


def test_other_commands_warn_of_several_jobs(tmp_path):
    done = tlog("failures", "--json", write_jobs(tmp_path))
    assert "look like" in done.stderr and "tlog runs" in done.stderr and "--against" in done.stderr
    assert any("tlog runs" in warning for warning in json.loads(done.stdout)["warnings"])


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"good.log": steps([0, 1]), "bad.log": steps([0, 1])}, 2),
        ({"slurm-812.out": "hello\n", "slurm-813.out": "hello\n"}, 2),
        ({"a.log": steps([0]), "b.log": steps([1], minute=30)}, 2),
        ({"alpha.log": steps([0, 1]), "beta.log": steps([2, 3])}, 0),
        ({"job.out": steps([0]), "job.err": steps([0], minute=30)}, 0),
        ({"a.log": "one\n", "b.log": "two\n"}, 0),
    ],
)
def test_several_jobs_are_told_from_one_jobs_files(tmp_path, files, count):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with Sources([str(tmp_path)]) as sources:
        assert len(several_jobs(Run(sources, rules(), index=False).finish())) == count


def test_only_the_run_that_keeps_killing_its_worker_is_unreadable(tmp_path):
    class Fatal:
        def __reduce__(self):
            return os._exit, (1,)

    (tmp_path / "run.log").write_text(traceback(LEAF, 0))
    task = RunTask("fine", (str(tmp_path / "run.log"),), pickled_packs([]))
    tasks = [replace(task, name="fatal", packs=pickle.dumps(Fatal())), task]
    with local_processes(1) as workers:
        summaries = dict(summarise_all(tasks, workers))
    assert [summaries[number].outcome for number in (0, 1)] == ["unreadable", "failed"]
    assert "workers that read it died" in summaries[0].sentence


def test_a_summary_has_the_same_sentence_whenever_it_is_read(tmp_path):
    (tmp_path / "run.log").write_text(steps([0, 1], 20))
    task = RunTask("run", (str(tmp_path / "run.log"),), pickled_packs([]))
    fresh = summarise(task)
    os.utime(tmp_path / "run.log", (1e9, 1e9))
    old = summarise(task)
    assert old.sentence == fresh.sentence and "at step 19" in fresh.sentence
    assert (fresh.shown_state, old.shown_state) == ("unfinished", "quiet")


@pytest.mark.parametrize("form", ["--json", "--markdown", "--all"])
def test_failures_each_is_runs_and_reads_the_err_files(tmp_path, form):
    write_jobs(tmp_path)
    each, runs = (
        tlog(*command, form, "slurm-801.out", "slurm-804.out", cwd=tmp_path)
        for command in (["failures", "--each"], ["runs"])
    )
    assert (each.returncode, each.stdout) == (runs.returncode, runs.stdout)
    assert each.returncode == 1 and "bad01" in each.stdout


FRAGMENT = "ERROR:root:Exception: Please convert all Tensors to FakeTensors first\n" + "".join(
    f"the page's line {word}\n" for word in "abcdefgh"
)


@pytest.mark.parametrize("text", [steps([0, 1]), FRAGMENT], ids=["steps", "fragment"])
def test_an_unfinished_run_has_the_same_verdict_as_when_it_is_read_alone(tmp_path, text):
    (tmp_path / "run.log").write_text(text)
    alone = json.loads(tlog("failures", "--json", "run.log", cwd=tmp_path).stdout)
    summary = summarise(RunTask("run", (str(tmp_path / "run.log"),), pickled_packs(())))
    assert (summary.outcome, summary.sentence) == ("unfinished", alone["verdict"])
