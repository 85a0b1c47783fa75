"""Real files and the real watcher, on a clock that the tests move."""

import os
import time

import pytest

from engine import LEAF, rules, summary, traceback, worker_failed
from support import wait_for
from tlog.report.watch import event_json, event_line
from tlog.sources.files import copier
from tlog.watch import finding, watcher
from tlog.watch.finding import Candidate, RunFinder
from tlog.watch.followed import WatchOptions

DEATH = traceback(LEAF, 1) + worker_failed(1) + summary({1: 1}, 1)


def steps(start, stop, loss="2.5"):
    return "".join(
        f"[rank{r}]: step {n}/100 loss {loss}\n" for n in range(start, stop) for r in (0, 1)
    )


class Watch:
    def __init__(self, folder, each=False, **options):
        self.now, self.path, self.warnings, self.events = time.time(), folder / "run.log", [], []
        options = WatchOptions(rules(()), self.warnings.append, clock=lambda: self.now, **options)
        self.watcher = watcher.Watcher(options, is_many=each, reads_old=False)
        self.finder = each and RunFinder([str(folder)], [], None, self.warnings.append)
        self._only = [Candidate("run", (str(self.path),))]

    def round(self):
        for event in self.watcher.round(self.finder.found if self.finder else self._only):
            self.events.append(event_json(event) | {"line": event_line(event)})

    def until(self, condition):
        def check():
            self.now += 0.05
            self.round()
            return condition()

        wait_for(check)

    def write(self, text, mode="a"):
        self.round()
        (entry,) = self.watcher._entries
        wanted = entry.followed.snapshot.size + len(text.encode())
        with self.path.open(mode) as file:
            file.write(text)
        self.until(lambda: entry.followed.snapshot.size >= wanted)

    def train(self, start, stop, **values):
        for step in range(start, stop, 5):
            self.write(steps(step, step + 5, **values))
            self.wait(2)

    def wait(self, seconds):
        """The events since the last call that returned any."""
        for _ in range(seconds):
            self.now += 1
            self.round()
        return [each["event"] for each in self.events]

    def states(self):
        return {os.path.basename(run.name): run.shown_state for run in self.watcher.summaries}


@pytest.fixture
def watch(tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "LEAST_SLOWDOWN", 0.2)
    monkeypatch.setattr(finding, "_REST", 0.02)
    monkeypatch.setattr(finding, "_SHARE_OF_CPU", 1)
    opened = []
    yield lambda **options: opened.append(Watch(tmp_path, **options)) or opened[-1]
    for each in opened:
        each.watcher.close()
        each.finder and each.finder.close()


def test_each_change_is_told_once(watch):
    job = watch()
    assert job.wait(700) == []  # there is no file yet
    job.train(0, 30)
    assert job.wait(50) == []
    assert job.wait(300) == ["quiet"]
    job.train(30, 40)
    job.train(40, 80, loss="nan")
    assert job.wait(20) == ["quiet", "resumed", "diverged"]
    job.write(DEATH)
    assert job.wait(130) == ["quiet", "resumed", "diverged", "failed"]
    assert job.watcher.is_over


@pytest.mark.parametrize(("stop", "event"), [(101, "finished"), (50, "quiet")])
def test_looks_may_be_seconds_apart_as_among_hundreds_of_runs(watch, stop, event):
    job = watch(quiet_after=20)
    job.write(steps(0, stop))
    for _ in range(6):
        job.now += 7
        job.round()
    assert job.wait(0) == [event]


def test_a_failure_waits_for_the_last_words(watch):
    job = watch()
    job.train(0, 10)
    job.write(traceback("RuntimeError: Connection closed by peer [10.0.0.2]:4011", 0))
    assert job.wait(3) == []
    job.write(DEATH)
    assert job.wait(6) == ["failed"]
    assert job.events[0]["report"]["blamed_ranks"] == (1,) and "Next: Fix" in job.events[0]["line"]


def test_a_failure_is_told_within_30_seconds_though_lines_still_come(watch):
    job = watch()
    job.write(steps(0, 10) + DEATH)
    for _ in range(10):
        job.write("cleaning up\n")
        job.wait(3)
    assert job.wait(0) == ["failed"] and not job.watcher.is_over


@pytest.mark.parametrize(("logged", "pause"), [("", 15), ("ERROR:root:skipping a sample\n", 50)])
def test_a_caught_error_is_no_failure_if_work_follows(watch, logged, pause):
    job = watch()
    job.train(0, 10)
    job.write(logged + traceback("OSError: bad sample", entry="load"))
    job.wait(pause)
    job.train(10, 30)
    assert job.wait(10) == []
    job.write(logged + traceback("KeyError: 'label'", entry="load"))
    assert job.wait(400) == ["failed"]


@pytest.mark.parametrize(("ending", "event"), [("saved\n", "finished"), (DEATH, "failed")])
def test_an_evaluation_may_follow_the_last_step(watch, ending, event):
    job = watch()
    job.write(steps(0, 101))
    for batch in range(4):
        job.wait(10)
        job.write(f"evaluating batch {batch}\n")
    job.write(ending)
    assert job.wait(20) == [event] and job.watcher.is_over


@pytest.mark.parametrize("pause", [0, 100])
def test_torchrun_restarts_its_workers(watch, pause):
    job = watch()
    job.train(0, 10)
    job.write(traceback(LEAF, 1) + worker_failed(1))
    job.wait(pause)
    job.train(0, 20)
    assert job.wait(5) == ["failed", "restarted"] and not job.watcher.is_over
    assert [each["report"]["outcome"] for each in job.events] == ["failed", "unfinished"]


def test_a_requeued_job_is_waited_for_and_may_empty_its_log(watch):
    job = watch()
    job.train(0, 10)
    job.write(
        "slurmstepd: error: *** JOB 8 ON n1 CANCELLED AT 2026-03-04T10:00:00 DUE TO JOB REQUEUE ***\n"
    )
    assert job.wait(1000) == ["failed"] and not job.watcher.is_over
    job.write("starting\n", "w")
    assert job.wait(2) == ["failed", "restarted"]
    job.train(81, 101)
    assert job.wait(100) == ["failed", "restarted", "finished"]


def test_a_log_too_large_to_copy_may_be_begun_again(watch, tmp_path, monkeypatch):
    monkeypatch.setattr(copier, "COPY_FIRST_BYTES", 0)
    (tmp_path / "run.log").write_text(steps(0, 50) + "some words\n" * 4000)
    job = watch()
    job.until(lambda: job.states() == {"run": "running"})
    job.write(steps(0, 9) + DEATH, "w")
    assert job.wait(10) == ["restarted", "failed"]


def test_started_late_it_tells_the_present_state(watch, tmp_path):
    (tmp_path / "run.log").write_text(steps(0, 9) + DEATH + steps(0, 50))
    os.utime(tmp_path / "run.log", (time.time() - 900,) * 2)
    job = watch()
    job.until(lambda: job.events)
    assert job.wait(5) == ["quiet"] and job.events[0]["report"]["launch"] == 2


def test_its_own_lines_are_no_sign_of_life_or_of_failure(watch):
    job = watch(quiet_after=20)
    job.train(0, 10)
    assert job.wait(25) == ["quiet"]
    own = 'tlog watch: failed x: torch.OutOfMemoryError: CUDA out of memory\n{"schema": 1, "event": "quiet"}\n'
    with job.path.open("a") as file:
        file.write(own)
    time.sleep(0.1)
    assert job.wait(5) == ["quiet"]
    job.write(DEATH)
    assert job.wait(6) == ["quiet", "failed"]
    (cause, *_), lines = job.events[1]["report"]["failures"], job.path.read_text().split("\n")
    assert LEAF in lines[cause["first"]["line"] - 1]


def test_each_takes_up_new_runs_and_files_and_leaves_history_alone(watch, tmp_path):
    (tmp_path / "job.sh").write_text("torchrun train.py\n")
    (tmp_path / "slurm-100.out").write_text(DEATH)
    os.utime(tmp_path / "slurm-100.out", (time.time() - 7200,) * 2)
    job = watch(each=True)
    (tmp_path / "slurm-101.out").write_text(steps(0, 9))
    job.until(lambda: job.states() == {"slurm-100.out": "failed", "slurm-101.out": "running"})
    (tmp_path / "slurm-101.err").write_text(DEATH)
    job.until(lambda: job.wait(1))
    assert job.wait(200) == ["failed"] and "slurm-101" in job.events[0]["run"]
    assert not job.watcher.is_over and not any(each.followed for each in job.watcher._entries)
    (tmp_path / "slurm-100.out").write_text(steps(0, 5))
    job.until(lambda: job.states()["slurm-100.out"] == "running")
    assert job.wait(2) == ["failed", "restarted"]
