"""What one line's numbers are."""

import math
import random

import numpy as np
import pytest

from engine import read_text, rules
from tlog.numbers.line_kinds import COUNT
from tlog.numbers.reader import NumberReader
from tlog.numbers.store import _pack
from tlog.numbers.vocabulary import Meaning, vocabulary_of
from training import read

LINES = {
    "step 7/250 loss 0.8581 acc 0.734": (7, {"loss": 0.8581, "acc": 0.734}),
    "2025-03-04 10:00:01,250 INFO rank=1 step=7 loss=0.5 rss_mb=452": (7, {"loss": 0.5, "rss_mb": 452}),
    "{'step': 7, 'loss': '0.5', 'lr': 1e-05}": (7, {"loss": 0.5, "lr": 1e-5}),
    '{"time": "2025-03-04 10:00:01.5", "rank": 0, "step": 7, "loss": -Infinity}': (7, {"loss": -math.inf}),
    '{"msg": "step 7 loss=0.5", "ts": 1700000000.12}': (7, {"loss": 0.5}),
    '{"train": {"loss": 0.5}, "val": {"loss": 0.6}, "step": 7}': (7, {"loss": 0.5, "val loss": 0.6}),
    " iteration  7/  500 | elapsed time per iteration (ms): 266.6 | lm loss: 1.5E-01 | loss scale: 4096.0 | number of nan iterations:   0 |": (
        7,
        {"elapsed time per iteration": 266.6, "lm loss": 0.15, "loss scale": 4096, "number of nan iterations": 0},
    ),
    " validation loss at iteration 7 | lm loss value: 3.1E-01 | ": (7, {"val lm loss value": 0.31}),
    "\x1b[31mstep:  7  \x1b[32mloss:  8.25  \x1b[33mmemory:  7.21GiB(15.18%)  tps: 1,974\x1b[39m": (
        7,
        {"loss": 8.25, "memory": 7.21, "tps": 1974},
    ),
    "Train: 2 [   7/36 ( 19%)]  Loss: 2.276 (2.31)  Time: 1.160s,  220.72/s  (1.5s,  170.0/s)": (
        7,
        {"Loss": 2.276, "Time": 1.16, "items/s": 220.72},
    ),
    "Test: [   3/15]  Loss:  2.125 (2.5)  Acc@1: 19.25 (19.0)": (None, {"val Loss": 2.125, "val Acc@1": 19.25}),
    "Epoch(train)  [3][  7/500]  eta: 10:11:12  loss: 1.5  d0.loss_cls: 0.5": (7, {"loss": 1.5, "d0.loss_cls": 0.5}),
    "train_inner | epoch 001:    3 / 90 loss=9.5, num_updates=7, gnorm=2.5": (7, {"loss": 9.5, "gnorm": 2.5}),
    "iter 7: loss 2.5, time 35.12ms, mfu 3.25%": (7, {"loss": 2.5, "time": 35.12, "mfu": 3.25}),
    "step:7 - train/loss:1.9354437589645386 - train/lr(1e-3):0.5": (7, {"train/loss": 1.9354437589645386, "train/lr": 0.5}),
    "Epoch 1:  14%|█▍   | 7/50 [00:02<00:02, 10.5it/s, v_num=0, train_loss=0.734]": (7, {"it/s": 10.5, "train_loss": 0.734}),
    "Epoch 1 | iter 28 step 7 | loss train: 1.25, val: n/a | iter time: 80.5 ms": (7, {"loss train": 1.25, "iter time": 80.5}),
    "At step 7, the loss is tensor(0.5, device='cuda:0')": (7, {"loss": 0.5}),
    "[1,     7] loss: 2.125": (7, {"loss": 2.125}),
    "step\xa07\xa0loss\xa00.5\r": (7, {"loss": 0.5}),
    '  File "/proj/loss.py", line 29, in step': (None, {}),
    "  initial_loss_scale .............................. 4294967296": (None, {}),
    "Saving step 7 to /ckpt/3 took 12 of 15 tries": (7, {}),
}  # fmt: skip


def step_and_values(line):
    reader = NumberReader(line.parser, vocabulary_of(rules()))
    found = reader.read(line.raw, np.array([0, len(line.raw)]))
    values = {}
    for kind, _, columns in sorted(found, key=lambda readings: readings.starts[-1]):
        values |= zip(kind.columns, columns[:, -1].tolist(), strict=True)
    return values.get(COUNT), {name: value for name, value in values.items() if name[0] != "#"}


def test_the_step_and_values_of_a_line():
    _, lines = read_text(*(f"{line}\n" for line in LINES))
    assert dict(zip(LINES, map(step_and_values, lines), strict=True)) == LINES


@pytest.mark.parametrize(
    ("meaning", "names"),
    [
        (Meaning.LOSS, "loss, lm loss, train/loss, train_loss_step, reduced_train_loss, avgLoss"),
        (Meaning.VALIDATION_LOSS, "val_loss, eval/loss, loss_test, valid_nll_loss"),
        (Meaning.LOSS_SCALE, "loss scale, loss_scale, grad_scale"),
        (Meaning.STEP_TIME, "dt, step_time, ms/batch, iter time"),
        (Meaning.OTHER, "loss_weight, best_val_loss, gb_free, eval_samples_per_second, lr"),
    ],
)
def test_what_names_mean(meaning, names):
    sense = vocabulary_of(rules()).sense
    assert {sense(name).meaning for name in names.split(", ")} == {meaning}


def test_numpy_and_python_read_the_same_values():
    chance = random.Random(0)
    forms = ("{:.4f}", "{:.3e}", "{!r}", "{:,.2f}", "{:.0f}", "{:.12f}")
    texts = [
        chance.choice(forms).format(chance.choice([1, -1, 1e4, math.nan]) * chance.random())
        for _ in range(8000)
    ]
    data = "".join(f"step 1 loss {text}\n" for text in texts).encode()
    starts = np.cumsum([0, *map(len, data.splitlines(keepends=True))])
    reader = NumberReader(read_text("x\n")[0].index.parser, vocabulary_of(rules()))
    found = sorted(
        pair
        for each in reader.read(data, starts)
        for pair in zip(each.starts, each.values[0], strict=True)
    )
    wanted = [float(text.replace(",", "")) for text in texts]
    assert np.array_equal([value for _, value in found], wanted, equal_nan=True)


@pytest.mark.parametrize(
    ("values", "size"),
    [
        ([2.3456, 2.9999], 2),
        ([-0.5, 0.25], 1),
        ([1e6, 1e6 + 9], 1),
        ([0.1, math.pi], 8),
        ([1, math.nan], 8),
    ],
)
def test_packing_changes_no_value(values, size):
    column = _pack(np.array(values))
    assert np.array_equal(column.unpack(0, 2), values, equal_nan=True)
    assert column.stored.itemsize == size


def test_names_that_differ_only_in_a_digit_stay_apart():
    found = read("".join(f"step {n} loss_{k} {k}.{n}\n" for n in range(1, 4) for k in (1, 2)))
    assert found.points("loss_2") == [(1, 2.1), (2, 2.2), (3, 2.3)]


def test_a_pack_names_an_odd_format_and_what_its_values_mean(tmp_path):
    pack = tmp_path / "pack.yaml"
    pack.write_text(r"""
phrases:
  - {id: our.row, means: metrics.line, match: '^@ (?P<step>\d+);(?P<objective>[^;]+);(?P<lr>\S+)'}
  - {id: our.objective, means: metrics.loss, match: '^objective$'}
""")
    text = "@ 1;2.5;0.1\n@ 2;2.25;0.1\n@ 3;nan;0.1\n@ 4;nan;0.1\n"
    assert read(text).metrics.metrics == []
    found = read(text, packs=[str(pack)])
    assert [metric.name for metric in found.metrics.metrics] == ["objective", "lr"]
    assert found.findings == [("nonfinite", 3, ())]
    assert (found.progress.finding.name, found.progress.finding.step) == ("objective", 3)


def test_a_packs_own_wording_of_a_step_reaches_the_table(tmp_path):
    pack = tmp_path / "pack.yaml"
    pack.write_text(r"""
phrases:
  - {id: our.round, means: progress.step, match: 'round (?P<step>\d+) out of (?P<total>\d+)'}
""")
    text = "".join(f"round {n} out of 50\n" for n in range(1, 8))
    progress = read(text, packs=[str(pack)]).progress
    assert (progress.last.step, progress.total) == (7, 50)


def test_many_lines_at_once_give_exactly_what_each_gives_alone():
    numbers = [
        "-12.5",
        "0.1",
        "1,234,567",
        "3e-05",
        "-inf",
        "0.12345678901234567",
        "999999999999999",
        ".25",
    ]
    text = "".join(
        f"step {step} "
        + " ".join(f"loss_{chr(97 + n)}={each}" for n, each in enumerate(numbers))
        + "\n"
        for step in range(10, 30)
    )
    found = read(text)
    for n, each in enumerate(numbers):
        assert {v for _, v in found.points(f"loss_{chr(97 + n)}")} == {float(each.replace(",", ""))}
