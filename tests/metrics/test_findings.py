import math
import random

import pytest

from training import (
    hf_trainer,
    key_value,
    lightning,
    nan_from,
    plain,
    read,
    scaled,
    train,
)

ALL = (0, 1, 2, 3)


def losses(values, more=""):
    return "".join(f"step {n} loss {value:.5f}{more}\n" for n, value in enumerate(values, 1))


@pytest.mark.parametrize(
    ("fault", "kind", "step", "ranks"),
    [
        (nan_from(83, rank=2), "nonfinite", 83, (2,)),
        (scaled("loss", math.inf, 83, 83, rank=1), "nonfinite", 83, (1,)),
        (scaled("loss", 6, 131, 131), "spike", 131, ALL),
        (scaled("loss", 6, 131, 134, rank=3), "spike", 131, (3,)),
        (scaled("loss", lambda n: 1.3 * 1.06**n, 120), "divergence", 120, ALL),
        (scaled("loss", lambda n: 1 + 9 * 0.8**n, 90), "spike", 90, ALL),
        (scaled("loss", 4, 120), "divergence", 120, ALL),
        (scaled("data_time", 3, 58, rank=3), "straggler", 58, (3,)),
        (scaled("step_time", 2.5, 1, rank=0), "straggler", 1, (0,)),
        (scaled("step_time", 2.5, 150), "slowdown", 150, ALL),
        (scaled("rss_mb", lambda n: 1 + n / 100, 100, rank=1), "growth", 100, (1,)),
    ],
)
def test_a_planted_fault_is_the_only_finding(fault, kind, step, ranks):
    assert read(key_value(train(fault=fault))).findings == [
        (kind, pytest.approx(step, abs=4), ranks)
    ]


@pytest.mark.parametrize("style", [lightning, hf_trainer])
@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (nan_from(120), "nonfinite"),
        (scaled("loss", 6, 120, 120), "spike"),
        (scaled("step_time", 20, 120), "slowdown"),
    ],
)
def test_faults_show_through_a_bar(style, fault, kind):
    assert read(style(train(fault=fault))).findings == [(kind, 120, ())]


@pytest.mark.parametrize("seed", (0, 2, 5))
def test_a_healthy_noisy_run_has_none(seed):
    found = read(key_value(train(150 * (1 + seed), seed=seed, noise=0.05 * (1 + seed))))
    assert (found.findings, found.progress.finding) == ([], None)


@pytest.mark.parametrize(
    "curve",
    [
        lambda n, chance: chance.expovariate(1) / n,  # near zero, with a long tail
        lambda n, chance: chance.gauss(0, 0.02),  # a policy's loss
        lambda n, chance: 1 + n % 100 / 50,  # a sum that each epoch starts again
        lambda n, chance: 1 + 0.4 * math.cos(n / 40) + chance.random() / 20,  # warm restarts
        lambda n, chance: 11 / n**0.3,
        lambda n, chance: chance.lognormvariate(0, 0.6),
    ],
)
def test_other_healthy_shapes_have_none(curve):
    chance = random.Random(1)
    found = read(losses(curve(n, chance) for n in range(1, 791)))
    assert (found.findings, found.progress.finding) == ([], None)


def test_a_routine_fp16_overflow_is_none():
    def line(step):
        is_skipped = step < 12 or step in (50, 51, 100)
        loss = "nan" if step == 50 else 3 - step / 100
        scale = 2 ** (30 - min(step, 12) - (step >= 50) - (step >= 51))
        return f"step {step} | loss: {loss} | grad norm: {'inf' if is_skipped else 0.5} | loss scale: {scale}\n"

    for last in (10, 51, 100):
        found = read("".join(map(line, range(1, last + 1))))
        assert (found.findings, found.progress.finding) == ([], None)


def test_the_ranks_that_wait_for_a_straggler_are_no_slowdown():
    slow_rank, waiting = scaled("data_time", 5, 58, rank=3), scaled("step_time", 4, 58)
    rows = train(fault=lambda row: (slow_rank(row) or {}) | (waiting(row) or {}))
    assert read(key_value(rows)).findings == [("straggler", 58, (3,))]


def test_a_delay_too_small_to_hold_anyone_up_is_no_straggler():
    rows = train(fault=lambda row: {"data_time": 0.004 if row["rank"] == 0 else 0.001})
    assert read(key_value(rows)).findings == []


def test_a_larger_batch_or_a_running_total_is_no_slowdown():
    ramp = [
        f"iteration {n} | global batch size: {8 << n // 40} | step time: {1 << n // 40}.{n % 3}\n"
        for n in range(120)
    ]
    total = [f"step {n} loss 1.5 time: {n * 3}s\n" for n in range(120)]
    assert read("".join(ramp)).findings == read("".join(total)).findings == []


def test_memory_that_levels_off_is_no_growth():
    text = "".join(f"step {n} mem={1000 - 600 * math.exp(-n / 50):.0f}\n" for n in range(200))
    assert read(text).findings == []


def test_one_of_several_parts_of_a_loss_may_rise():
    text = "".join(f"step {n} loss_G: {1 + n / 20} loss_D: {1 / (n + 1):.3f}\n" for n in range(200))
    assert read(text).findings == []


def test_a_nan_that_a_restart_undid_does_not_last():
    found = read(plain(train(80, fault=nan_from(70, 1))) + plain(train(120, first=51)))
    [finding] = found.metrics.findings
    assert (finding.step, finding.ranks, finding.lasts, found.progress.finding) == (
        70,
        (1,),
        False,
        None,
    )


def test_ranks_without_labels_share_one_finding():
    rows = train(100, fault=nan_from(83, rank=1))
    found = read("".join("step {step} loss {loss}\n".format(**row) for row in rows))
    assert (found.findings, found.progress.line.number) == ([("nonfinite", 83, ())], 82 * 4 + 2)


def test_a_remark_counts_as_a_point():
    found = read(losses([2.5, 2.4, 2.3], " lr 0.1") + "Loss is nan, stopping training\n")
    assert found.findings == [("nonfinite", 3, ())]
    assert found.progress.line.number == 4


def notices(text):
    return [notice.text.partition(". ")[0] for notice in read(text).progress.notices]


def test_a_steadily_slow_rank_and_a_hundredfold_spike_are_waste():
    assert notices(key_value(train())) == []
    (slow,) = notices(key_value(train(fault=scaled("data_time", 6, 50, rank=3))))
    assert "on rank 3 from step 50" in slow
    assert notices(key_value(train(fault=scaled("data_time", 6, 50, 120, rank=3)))) == []
    (spike,) = notices(key_value(train(fault=scaled("loss", 150, 90, 90))))
    assert "at step 90 on all ranks" in spike
    assert notices(key_value(train(fault=scaled("loss", 20, 90, 90)))) == []


def test_one_hard_batch_of_a_loss_near_zero_is_no_waste():
    losses = [2.0 * 0.8**step + 0.001 for step in range(200)]
    losses[150] = 0.5
    assert notices("".join(f"step {n} loss {x:.5f}\n" for n, x in enumerate(losses))) == []


@pytest.mark.parametrize(
    "skipping", [range(1, 101), range(40, 101), range(1, 21), range(0, 101, 3)]
)
@pytest.mark.parametrize("style", ["message", "running count", "count of the line"])
def test_steps_that_are_nearly_all_skipped(skipping, style):
    message = "[deepspeed] OVERFLOW! Rank 0 Skipping step. Attempted loss scale: 1, reducing to 1\n"
    text = ""
    for step in range(1, 101):
        text += message * (style == "message" and step in skipping)
        since = 0 if style == "running count" else step - 5
        count = sum(since < each <= step for each in skipping)
        name = "skipped" if style == "running count" else "number of skipped iterations"
        said = f" | {name}: {count}" * (style != "message")
        text += f"iteration {step}/100 | lm loss: 2.5{said}\n" * (step % 5 == 0)
    wanted = ["50 of the last 50 steps were skipped because the gradients overflowed"]
    assert notices(text) == wanted * (len(skipping) > 50)


@pytest.mark.parametrize(
    ("rewards", "step"),
    [
        ([0.3 + n / 100 for n in range(30)] + [0.01] * 12, 30),
        ([0.3 + n / 100 for n in range(30)] + [0.01] * 4, None),
        ([0.6] * 20 + [0] * 15 + [0.5] * 5, None),
        ([1, 0, 0, 1, 1, 1, 0, 0] * 5 + [0] * 10, None),
        ([-2 + n / 50 for n in range(60)], None),
    ],
)
def test_a_reward_that_collapses(rewards, step):
    found = read("".join(f"step:{n} - reward:{x:.3f}\n" for n, x in enumerate(rewards)))
    assert found.findings == [("collapse", step, ())] * bool(step)
    assert len(found.progress.notices) == bool(step)
