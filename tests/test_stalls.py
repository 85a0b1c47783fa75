import os
import re
from collections import Counter
from datetime import datetime

import pytest

from engine import judge, rules, steps
from tlog.labels.rows import Place
from tlog.ranks.roster import Stream, StreamKey, StreamKind
from tlog.run import Run
from tlog.sources import Sources
from tlog.stalls import StallWatch, with_stall


class Job:
    """Ranks that log on a clock which the test moves."""

    def __init__(self, ranks):
        self.watch, self.now, self.lines = StallWatch(), 0.0, Counter(dict.fromkeys(ranks, 1))

    def run(self, seconds, writing=(), every=1.0):
        for _ in range(round(seconds / every)):
            self.now += every
            self.lines.update(writing)
            streams = [
                Stream(StreamKey(r), StreamKind.RANK, f"rank {r}", False, None, n, (Place(0, n),))
                for r, n in self.lines.items()
            ]
            self.watch.hear(streams, self.now)
        return self.watch.watched_stall(self.now)


def test_a_rank_that_goes_quiet_while_its_peers_go_on():
    job = Job(range(4))
    assert job.run(20, range(4)) is None
    assert job.run(5, [0, 1, 3]) is None
    stall = job.run(10, [0, 1, 3])
    assert str(stall) == "No line from rank 2 for 15 s, while the others go on"
    assert stall.last == Place(0, 21)
    assert job.run(1, range(4)) is None


def test_all_stop_and_one_stopped_first():
    job = Job(range(4))
    job.run(20, range(4))
    job.run(1, [0, 1, 3])
    assert str(job.run(30)) == "No line from any rank for 30 s; rank 2 stopped first"


def test_a_rank_that_never_logs_is_not_stalled():
    job = Job(range(4))
    assert job.run(600, [0]) is None


def test_patience_follows_the_ranks_own_pace():
    job = Job(range(2))
    job.run(600, range(2), every=60)
    assert job.run(150) is None
    assert job.run(60).everyone


def test_one_burst_at_start_up_is_not_regular_logging():
    job = Job(range(2))
    job.run(0.4, range(2), every=0.05)
    assert job.run(600) is None


def test_a_pause_that_was_as_long_before_is_no_alarm():
    job = Job(range(2))
    job.run(20, range(2))
    job.run(300)
    job.run(100, range(2))
    assert job.run(320) is None
    assert job.run(200).everyone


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
    assert (snapshot.stall is None) == is_copy == ("No line" not in snapshot.verdict.sentence)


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
        (4, [0, 1, 3], 30, ((2,), "low")),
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
