"""The sample that the verdict uses must agree with a reading of everything."""

import math

import pytest

from engine import rules, traceback
from tlog.metrics import sample
from tlog.metrics.progress import read_progress
from tlog.metrics.sparkline import sparkline
from tlog.numbers.reader import NumberReader
from tlog.report.metrics_plot import odd_stream
from tlog.run import Run
from tlog.sources import Sources
from training import hf_trainer, lightning, nan_from, plain, read, scaled, train


@pytest.fixture(params=["whole", "sampled"])
def any_size(request, monkeypatch):
    """A small log stands for a huge one, with windows to match."""
    if request.param == "sampled":
        for name, size in (
            ("WHOLE", 8192),
            ("_END", 8192),
            ("_SHORTEST_END", 2048),
            ("_WINDOW", 1024),
        ):
            monkeypatch.setattr(sample, name, size)
        monkeypatch.setattr("tlog.metrics.progress._WORTH_READING", 0)


def test_a_log_without_a_loss():
    assert read("step 1\nstep 2\n").progress.last.step == 2
    assert read(traceback("ValueError: loss")).progress.last is None


@pytest.mark.parametrize(("steps", "ranks"), [(30, 2), (3000, 4), (15, 512)])
def test_the_step_and_rank_of_the_first_nan_are_exact(steps, ranks, any_size):
    step, rank = steps * 2 // 3 + 1, ranks - 1
    rows = list(train(steps, ranks, nan_from(step, rank)))
    progress = read(plain(rows) + traceback("ValueError: the loss\n") * 300).progress
    assert (progress.finding.step, progress.finding.ranks, progress.finding.is_local) == (
        step,
        (rank,),
        True,
    )
    assert (progress.line.number, progress.line.text) == (
        step * ranks,
        f"[rank {rank}] step {step} loss nan",
    )
    assert (progress.last.step, progress.went_bad) == (steps, True)
    assert sparkline(progress.loss, 8).endswith("!")


def test_the_first_nan_is_found_among_the_files_of_many_ranks(any_size):
    rows = list(train(900, 8, nan_from(401, 5)))
    progress = read(*(plain(rows[rank::8]) for rank in range(8))).progress
    assert (progress.finding.step, progress.finding.ranks, progress.line.number) == (401, (5,), 401)


@pytest.mark.parametrize("style", [plain, lightning, hf_trainer])
def test_a_long_run_is_sampled(style, any_size):
    healthy = read(style(train(3000, 1)))
    assert healthy.progress.finding is None
    assert (healthy.progress.last.step, healthy.progress.loss[-1]) == healthy.points()[-1]
    assert sparkline(healthy.progress.loss, 8)[0] == "█"
    diverged = read(style(train(3000, 1, scaled("loss", lambda n: 2 + n / 100, 1700)))).progress
    assert (diverged.finding.kind, diverged.went_bad) == ("divergence", True)
    assert diverged.finding.step == pytest.approx(1700, abs=4)
    assert read(style(train(3000, 1, nan_from(1234)))).progress.finding.step == 1234


def test_a_climb_in_the_last_steps_is_not_yet_a_divergence():
    progress = read(plain(train(200, 2, scaled("loss", lambda n: 3**n, 196)))).progress
    assert (progress.finding.step, progress.went_bad) == (196, False)


@pytest.mark.parametrize("factor", [50, math.nan])
def test_what_passed_is_no_concern_of_the_verdict(factor):
    assert read(plain(train(200, 2, scaled("loss", factor, 190, 192)))).progress.finding is None


def test_a_pipeline_stage_without_a_loss_is_left_out():
    rows = train(50, 4, lambda row: {"loss": -1.0} if row["rank"] < 3 else None)
    found = read(plain(rows))
    assert min(found.progress.loss) > 0
    assert odd_stream(found.metrics.loss, []).rank == 3


def test_it_reads_a_bounded_part_of_a_large_log(tmp_path, monkeypatch):
    path, chatter = tmp_path / "run.log", f"[rank 0] {'so it goes ' * 400}\n" * 2
    path.write_text("".join(plain([row]) + chatter for row in train(4000, 1, nan_from(2345))))
    with Sources([str(path)]) as sources:
        run = Run(sources, rules(), index=False)
        roster, scanned, sizes = run.finish().roster, run.scanned(), []
        real = NumberReader.read
        monkeypatch.setattr(
            NumberReader, "read", lambda *given: sizes.append(len(given[1])) or real(*given)
        )
        monkeypatch.setattr("tlog.metrics.progress._WORTH_READING", 0)
        assert read_progress(scanned, roster).finding.step == 2345
    assert sum(sizes) < 10e6 < path.stat().st_size / 3
