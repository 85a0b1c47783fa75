import os
import re
from collections import Counter
from datetime import datetime
from functools import cache

import pytest

from engine import judge, rules, steps
from tlog.labels.rows import Place
from tlog.ranks.roster import Stream, StreamKey, StreamKind
from tlog.run import Run
from tlog.sources import Sources
from tlog.stalls import StallWatch, with_stall


@cache
def verdict_at(step, last_line=""):
    lines = [f"step {n} loss 2.5\n" for n in range(step - 4, step)] if step else ["loading\n"]
    return judge(*lines, last_line)


class Job:
    """Ranks that log on a clock which the test moves."""

    def __init__(self, ranks, quiet_after=None):
        self.watch, self.now = StallWatch(quiet_after), 1.0
        self.lines, self.verdict = Counter(dict.fromkeys(ranks, 1)), verdict_at(10)

    def run(self, seconds, writing=(), every=1.0, is_blind=False):
        tick = min(every, 1)
        for number in range(1, round(seconds / tick) + 1):
            self.now += tick
            self.lines.update(() if number % round(every / tick) else writing)
            streams = [
                Stream(StreamKey(r), StreamKind.RANK, f"rank {r}", False, None, n, (Place(0, n),))
                for r, n in self.lines.items()
            ]
            self.watch.pass_time(self.now, is_blind)
            self.watch.hear(streams, self.lines.total(), self.now)
            stall = self.watch.stall(self.verdict, self.watch.last_written((), None))
        return stall


def test_a_rank_that_goes_quiet_while_its_peers_go_on():
    job = Job(range(4))
    assert job.run(20, range(4)) is None
    assert job.run(50, [0, 1, 3]) is None
    job.verdict = verdict_at(20)
    stall = job.run(20, [0, 1, 3])
    assert str(stall) == "No line from rank 2 for 70 s, while the others go on"
    assert stall.last == Place(0, 21)
    assert with_stall(job.verdict, job.run(1, [0, 1, 3])).hang is None
    assert with_stall(job.verdict, job.run(300, [0, 1, 3])).hang.ranks == (2,)  # with no steps
    assert job.run(1, range(4)) is None


def test_all_stop_and_one_stopped_first():
    job = Job(range(4))
    job.run(20, range(4))
    job.run(1, [0, 1, 3])
    assert str(job.run(70)) == "No line from any rank for 70 s; rank 2 stopped first"


@pytest.mark.parametrize("size", [2, 8])
def test_rank_0_may_go_on_alone(size):
    job = Job(range(size))
    job.run(20, range(size))
    assert job.run(600, [0]) is None


def test_ranks_that_log_only_at_start_up_are_not_stalled():
    job = Job(range(4))
    job.verdict = verdict_at(0)
    job.run(20, range(4))
    job.verdict = verdict_at(10)
    assert job.run(600, [0, 1, 2]) is None


def test_patience_follows_the_jobs_own_pace():
    job = Job(range(2))
    job.run(600, range(2), every=60)
    assert job.run(170) is None
    assert job.run(20).everyone


@pytest.mark.parametrize(
    ("step", "last_line", "trained", "limit"),
    [
        (10, "", 20, 60),
        (10, "", 1000, 200),
        (10, "", 5000, 300),
        (10, "Saving a checkpoint\n", 5000, 600),
        (0, "", 20, 1800),
    ],
)
def test_a_first_pause_may_be_long(step, last_line, trained, limit):
    job = Job([0])
    job.verdict = verdict_at(step, last_line)
    job.run(trained, [0])
    assert job.run(limit - 3) is None
    assert job.run(6).everyone


def test_a_pause_that_was_as_long_before_is_no_alarm():
    job = Job(range(2))
    job.run(20, range(2))
    job.run(300)
    job.run(100, range(2))
    assert job.run(320) is None
    assert job.run(200).everyone


def test_a_given_limit_takes_the_place_of_the_pace():
    patient, hasty = Job([0], quiet_after=900), Job([0], quiet_after=5)
    patient.run(20, [0])
    assert patient.run(890) is None and patient.run(20)
    assert hasty.run(4) is None and hasty.run(3)


@pytest.mark.parametrize("is_asleep", [True, False])
def test_time_out_of_sight_is_no_stall_and_no_pause(is_asleep):
    job = Job([0])
    job.run(20, [0])
    job.now += 3000 * is_asleep
    assert job.run(1 if is_asleep else 3000, is_blind=not is_asleep) is None
    assert job.run(5) is None
    job.run(20, [0])
    assert job.run(310).everyone


@pytest.mark.parametrize(
    ("log", "age", "is_stalled"),
    [
        (steps(range(4), count=20), 30, False),
        (steps(range(4), count=20), 720, True),
        (steps(range(4)) + steps(range(4), start=4, minute=10), 720, False),
        ("step 1 loss 2\nstep 2 loss 1\n", 300, False),
        ("step 1 loss 2\nstep 2 loss 1\n", 720, True),
        (steps(range(4)) + "Training finished\n", 720, False),
    ],
    ids=["recent", "quiet", "usual-pause", "no-stamps", "no-stamps-quiet", "finished"],
)
def test_a_job_that_went_quiet_before_tlog_started(tmp_path, log, age, is_stalled):
    snapshot = found_later(tmp_path, log, age)
    assert bool(snapshot.stall) == is_stalled == ("for 12 min" in snapshot.verdict.sentence)


@pytest.mark.parametrize(
    ("ending", "changed_after", "is_copy"),
    [
        ("", 0, False),
        ("", 5.5 * 3600 + 2, False),
        ("", -8 * 3600, False),
        ("", 3 * 3600 + 400, True),
        ("", 40 * 86_400, True),
        ("evaluating\n", 3 * 3600 + 400, False),
        ("evaluating\n", 40 * 86_400, True),
    ],
    ids=["live", "zone", "zone ahead", "hours", "weeks", "unstamped end", "unstamped end, weeks"],
)
def test_a_copy_is_not_a_job_that_has_gone_quiet(tmp_path, ending, changed_after, is_copy):
    snapshot = found_later(tmp_path, steps(range(4), count=20) + ending, 1200, changed_after)
    assert (
        (snapshot.stall is None)
        == is_copy
        == ("The log hasn't changed" not in snapshot.verdict.sentence)
    )


def found_later(tmp_path, log, age, changed_after=0):
    """The file last changed `changed_after` seconds after its last stamp, and `age` ago."""
    stamps = re.findall(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", log) or ["2025-03-04 10:00:00"]
    changed = datetime.fromisoformat(stamps[-1]).timestamp() + changed_after
    path = tmp_path / "run.log"
    path.write_text(log)
    os.utime(path, (changed, changed))
    with Sources([str(path)]) as sources:
        return Run(sources, rules(()), clock=lambda: changed + age).finish()


@pytest.mark.parametrize(
    ("size", "going_on", "silence", "found"),
    [
        (4, [0, 1, 3], 70, ((2,), "low")),
        (4, [0, 1, 3], 400, ((2,), "medium")),
        (4, [], 400, None),
        (2, [0], 400, None),
    ],
)
def test_a_rank_that_stops_a_step_before_the_others_holds_them_up(size, going_on, silence, found):
    job = Job(range(size))
    job.run(20, range(size))
    job.run(1, going_on)
    hang = with_stall(judge(steps(range(size))), job.run(silence)).hang
    assert (hang and (hang.ranks, hang.confidence.value)) == found
