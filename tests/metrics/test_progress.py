"""The sample that the verdict uses must agree with a reading of everything."""

import math

import pytest

from engine import judge, rules, traceback
from tlog.metrics import sample
from tlog.metrics.drawing.sparkline import sparkline
from tlog.metrics.progress import read_progress
from tlog.numbers.reader import NumberReader
from tlog.report.metrics.plot import odd_stream
from tlog.run import Run
from tlog.sources import Sources
from training import bar, hf_trainer, key_value, lightning, nan_from, plain, read, scaled, train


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


def lines(template, first, last):
    return "".join(template.format(n=n) + "\n" for n in range(first, last + 1))


def bars(last, total, label=""):
    return "".join(bar(n, total, label=label) for n in range(last + 1)) + "\n"


POSITIONS = {
    "a setting": ("train_iters 1144409\n  Gradient Accumulation steps = 4\n", None),
    "numbered stages": (lines("Step {n}: Building the index", 1, 4), None),
    "a bar of something else": (bars(3, 4, "Loading shards: "), None),
    "a named step": (lines("iteration {n} done", 1, 7), (7, None, 7, None)),
    "the training bar": (bars(2417, 6000, "Training: "), (2417, 6000, 2417, None)),
    "a bar with no rate": ("Training: 50%|##| 9/18 [00:09<00:09]\n", (9, 18, 9, None)),
    "the bar of a trainer that has no loss yet": (
        "  Total optimization steps = 120\n" + bars(7, 120),
        (7, 120, 7, None),
    ),
    "a long bar alone": (bars(900, 2000), None),
    "a long bar of a job that trains": (
        bars(900, 2000) + '  File "trainer.py", line 9, in train\n',
        (900, 2000, 900, None),
    ),
    "a long bar with values": (bars(900, 2000, "d: 0.5; gen: 0.25: "), (900, 2000, 900, None)),
    "a bar of epochs": (bars(6, 9, "Epoch: "), (None, None, None, 6)),
    "a bar beside each epoch's loss": (
        "".join(bar(n, 9) + f"\nEpoch num {n}| train loss 0.{n}\n" for n in range(1, 7)),
        (None, None, None, 6),
    ),
    "a bar of steps within one of epochs": (
        bar(0, 80, ", loss=1.7", "epochs: ") + "\n" + bars(402, 464, "train: "),
        (402, None, 402, 0),
    ),
    "an index": (lines("iteration index: {n}0, batch loss: 7.5", 1, 20), (200, None, 200, None)),
    "a coloured bar": (bars(50, 90, "\x1b[32mTraining\x1b[0m: "), (50, 90, 50, None)),
    "a validation bar after it": (
        bars(9, 9, "Train: ") + bars(4, 9, "Test: "),
        (9, 9, 9, None),
    ),
    "a step beside an epoch": (
        lines("epoch 1 step {n}/120 loss 0.5", 1, 60)
        + lines("epoch 2 step {n}/120 loss 0.4", 61, 99)
        + "epoch 2 val_loss 0.6\n",
        (99, 120, 99, 2),
    ),
    "steps within epochs": (
        lines("Epoch [1/5][{n}/40] loss 0.5", 1, 40) + lines("Epoch [2/5][{n}/40] loss 0.4", 1, 7),
        (47, 200, 7, 2),
    ),
    "a total that may be one epoch's": (
        "Epoch 1/5\n" + lines("batch {n}/40 loss 0.5", 1, 40),
        (40, None, 40, 1),
    ),
    "a total that is no number": (lines("step {n}/inf loss 2.5", 1, 3), (3, None, 3, None)),
}


@pytest.mark.parametrize(("text", "wanted"), POSITIONS.values(), ids=POSITIONS)
def test_how_far_training_has_come(text, wanted):
    progress = read(text).progress
    last = progress.last
    assert (last and (last.step, progress.total, last.printed.step, last.printed.epoch)) == wanted


def test_the_pace_is_that_of_the_stamps_and_not_of_a_bare_time():
    template = "2025-03-04 10:{n:02}:00,000 INFO iter {n}00 time: 60.0 loss: 0.5"
    assert read(lines(template, 1, 9)).progress.seconds_per_step == 0.6
    assert read(lines(template.partition("INFO")[2], 1, 9)).progress.seconds_per_step is None


BAD_LOSSES = {
    "nll": (lambda n: f"step {n} nll {'nan' if n >= 700 else 2.5}\n", 700),
    "ce": (lambda n: f"step {n} ce={'nan' if n >= 700 else 2.5}\n", 700),
    "from the start": (lambda n: f"step {n} loss nan\n", 1),
    "validation": (
        lambda n: (
            f"step {n} loss 2.5\n" + f"val_loss {'nan' if n >= 600 else 2}\n" * (n % 300 == 0)
        ),
        600,
    ),
}


@pytest.mark.parametrize(("line", "step"), BAD_LOSSES.values(), ids=BAD_LOSSES)
def test_the_verdict_has_each_bad_loss_that_the_curves_have(line, step, any_size):
    found = read("".join(map(line, range(1, 2001))))
    assert (found.progress.finding.step, found.progress.went_bad) == (step, True)
    assert found.metrics.findings == [found.progress.finding]


def test_one_rank_that_goes_bad_alone(any_size):
    def fault(row):
        return {"loss": math.nan} if row["rank"] == 37 and row["step"] >= 150 else None

    finding = read(plain(train(300, 64, fault))).progress.finding
    assert (finding.step, finding.ranks) == (150, (37,))
    finding = read(plain(train(1000, 4, scaled("loss", 40, 600, rank=2)))).progress.finding
    assert (finding.kind, finding.step, finding.ranks) == ("divergence", 600, (2,))


def test_the_gradient_norm_may_go_bad_before_the_loss(any_size):
    def line(n):
        return f"step {n} loss {'nan' if n > 703 else 2.5} grad_norm {'nan' if n > 700 else n}\n"

    progress = read("".join(map(line, range(1, 2001)))).progress
    assert (progress.finding.step, progress.first_bad.step, progress.last_good.step) == (
        704,
        701,
        700,
    )


def test_a_fault_in_the_numbers_leaves_the_verdict(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("tlog.metrics.progress.grave_findings", lambda _: 1 / 0)
    verdict = judge("step 1 loss 2.5\n", traceback("RuntimeError: CUDA out of memory."))
    assert verdict.failures[0].signature == "cuda.out-of-memory"
    assert any("The steps and the loss were not read" in note.text for note in verdict.notes)


def test_a_count_that_starts_again_unannounced_is_not_guessed_from_a_sample(any_size):
    text = "".join(f"[{n % 100 + 1}/100] loss {'nan' if n >= 2250 else 2}\n" for n in range(4000))
    progress = read(text).progress
    assert (progress.finding.step, progress.last.step) == (2251, 4000)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (scaled("loss", math.nan, 25, rank=211), "nonfinite"),
        (scaled("loss", 30, 25, rank=211), "divergence"),
        (scaled("data_time", 8, 25, rank=211), "straggler"),
    ],
)
def test_one_odd_rank_is_found_in_a_crowd(fault, kind):
    found = read(key_value(train(40, 300, fault, noise=0.02)))
    assert found.findings == [(kind, 25, (211,))]
    told = (
        found.progress.finding.sentence
        if found.progress.finding
        else found.progress.notices[0].text
    )
    assert found.metrics.findings[0].sentence in told
