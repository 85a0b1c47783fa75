"""From lines to series: which loss, which step, which attempt."""

import os

import numpy as np
import pytest

from engine import rules, traceback
from tlog.metrics.drawing.spread import Span, spread_of, thin
from tlog.metrics.run_metrics import MetricsReader
from tlog.metrics.value_filter import value_filter
from training import (
    bar,
    hf_trainer,
    indexed,
    json_lines,
    key_value,
    lightning,
    nan_from,
    plain,
    read,
    train,
)

ROWS = list(train(120, ranks=2))
LOSSES = [(row["step"], row["loss"]) for row in ROWS if row["rank"] == 0]


@pytest.mark.parametrize("style", [key_value, json_lines, plain])
@pytest.mark.parametrize("resave", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_every_point_of_the_lowest_rank(style, resave):
    found = read(resave(style(ROWS)), chunk_size=4096)
    assert found.points() == LOSSES
    assert [stream.rank for stream in found.metrics.loss.streams] == [0, 1]


def test_a_bar_gives_one_point_a_step_and_counts_on_across_epochs():
    assert read(lightning(ROWS)).points() == [(n, float(f"{loss:.3f}")) for n, loss in LOSSES]


def test_a_loss_with_no_step_takes_that_of_the_bar():
    assert read(hf_trainer(ROWS)).points() == LOSSES[1::2]


def test_steps_are_unknown_where_the_losses_came_in_a_burst():
    text = "".join(bar(n, 9) for n in range(1, 10)) + "\n" + "{'loss': 0.5}\n{'loss': 0.4}\n" * 4
    assert read(text).metrics.loss.first.axis == "point"


@pytest.mark.parametrize(
    "style",
    [
        "Epoch [{epoch}/3], Step [{count}/4], Loss: {loss}\n",
        "{heading}batch {count} loss {loss}\n",
        "[{count}/4] loss {loss}\n",
        "Epoch {epoch} | step {step} | loss {loss}\n",
        "=== Step {step}/12 ===\nResults:\n  Loss: {loss}\n",
    ],
)
def test_steps_go_on_across_epochs(style):
    def line(step):
        epoch, count = divmod(step - 1, 4)
        heading = f"Epoch {epoch + 1}\n" * (count == 0)
        return style.format(
            step=step, epoch=epoch + 1, count=count + 1, heading=heading, loss=step / 4
        )

    found = read("".join(map(line, range(1, 13))))
    assert found.points() == [(step, step / 4) for step in range(1, 13)]
    assert found.metrics.loss.first.attempts == [0]


def test_the_training_loss_is_neither_a_summary_nor_a_validation_loss():
    text = "loss_weight: 3.0\n"
    for epoch in range(3):
        text += "".join(
            f"Epoch: [{epoch}] [{n}/4] aux_loss: 7.{n} loss: 1.{n} (5.5)\n" for n in range(4)
        )
        text += f"Averaged stats: loss: 9.{epoch}\n"
        text += "".join(f"Test: [{n}/8] loss: 8.{n}\n" for n in range(8))
    found = read(text + "{'train_runtime': 18.5, 'train_loss': 6.5}\n")
    assert found.points() == [(n, 1 + n % 4 / 10) for n in range(12)]
    assert {step for step, _ in found.points("val loss")} == {3, 7, 11}


def test_a_restart_starts_an_attempt_and_replaces_what_it_replays():
    found = read(plain(train(80, ranks=2)) + plain(train(120, ranks=2, first=51)))
    series = found.metrics.loss.first
    assert series.attempts == [0, 80]
    assert series.surviving().x.tolist() == list(range(1, 121))
    assert found.metrics.place_of_step(60) == series.place(89)
    assert found.metrics.place_of_step(121) is None
    assert found.findings == []


def test_one_torn_step_is_no_restart():
    steps = [*range(100, 110), 1, *range(111, 120), 12_012, *range(121, 130)]
    text = "".join(f"[rank0]: step {step} loss 1.5\n" for step in steps)
    assert read(text).metrics.loss.first.attempts == [0]


def test_units_are_made_alike():
    text = "step 1 dt: 980ms\nstep 2 dt: 1.02s\nstep 3 dt: 990ms\n"
    assert read(text).points("dt") == [(1, 980), (2, 1020), (3, 990)]


def test_the_clock_gives_the_step_time_where_no_line_does():
    text = "".join(
        f"2025-03-04 {(23 + n // 60) % 24:02}:{n % 60:02}:00,000 INFO step {10 * n} loss 1.5\n"
        for n in range(50, 70)
    )
    assert set(read(text).metrics.step_time.first.values) == {6}


def test_an_index_gives_what_the_scan_gives(tmp_path):
    text = key_value(ROWS).replace("loss", "\x1b[32mloss")
    reader, stops = MetricsReader(rules()), iter([False, False, True])
    with indexed(tmp_path / "run.log", text, chunk_size=2048) as snapshot:
        assert not reader.catch_up(snapshot.index, stops.__next__)
        assert 0 < len(reader.metrics(snapshot.roster, snapshot.logs, None).loss.first.x) < 120
        assert reader.catch_up(snapshot.index)
    ours, theirs = (
        reader.metrics(snapshot.roster, snapshot.logs, None).loss.first,
        read(text).metrics.loss.first,
    )
    assert ours.values.tolist() == theirs.values.tolist() == [loss for _, loss in LOSSES]


def test_thinning_and_the_spread_keep_a_spike_and_a_nan():
    values = np.random.default_rng(0).random(100_000)
    values[[12_345, 54_321, 54_322]] = 9, np.nan, -9
    assert {0, 12_345, 54_321, 54_322, 99_999} <= set(thin(values, 20).tolist())
    series = read(plain(ROWS)).metrics.loss.first._replace(x=np.arange(1e5), values=values)
    cells = spread_of([series]).in_cells(Span(0, 99_999), 10)
    assert (cells.high[1], cells.low[5], cells.is_bad.nonzero()[0].tolist()) == (9, -9, [5])


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("loss>2", [0]),
        (" lm_loss <= 2 ", [2]),
        ("loss == nan", [3]),
        ("step >= 2", [2, 3]),
        ("x < 1", []),
    ],
)
def test_rows_by_value(tmp_path, text, rows):
    log = "iteration 1 | lm loss: 2.5\nloss > 2\niteration 2 | lm loss: 2\niteration 3 | lm loss: nan\n"
    with indexed(tmp_path / "run.log", log) as snapshot:
        mask = value_filter(text, rules()).mask_of(snapshot.index)
    assert mask.nonzero()[0].tolist() == rows


@pytest.mark.parametrize("text", ["step=5", "a -> 5", "<5", "loss > high", "x > 1 y"])
def test_other_text_is_no_test_of_a_value(text):
    assert value_filter(text, rules()) is None


def hf_lines(steps, every, total):
    """The bar as it goes to standard error, and the dictionaries as they go to standard output."""
    bars = "".join(bar(n, total) * (1 + (n % every == 0)) for n in range(1, steps + 1))
    records = [
        {"loss": round(3 - n / total, 3), "epoch": round(2 * n / total, 2)}
        for n in range(every, steps + 1, every)
    ]
    return bars + "\n", "".join(f"{record}\n" for record in records)


@pytest.mark.parametrize("files", [lambda *parts: parts, lambda *parts: ["".join(parts)]])
def test_buffered_dictionaries_get_the_steps_at_which_the_bar_was_drawn_again(files):
    found = read(*files(*hf_lines(403, 10, 465)))
    assert [step for step, _ in found.points()] == list(range(10, 401, 10))
    assert (found.progress.last.step, found.progress.total) == (403, 465)


def test_ranks_without_labels_that_print_the_same_line_give_one_point():
    text = "".join(f"Step: {n} | Loss: {9 - n / 8}\n" * 4 for n in range(1, 9))
    assert read(text).points() == [(n, 9 - n / 8) for n in range(1, 9)]


def test_the_training_and_validation_losses_stay_apart():
    found = read("".join(f"step {n} train/loss {n}.5\nstep {n} val/loss {n}.7\n" for n in range(4)))
    assert [metric.name for metric in found.metrics.metrics] == ["train/loss", "val/loss"]


def test_settings_and_hex_strings_are_no_series():
    arguments = "Namespace(train_iters=900, loss_scale_window=1000, a=None, b=True, step=1)\n"
    text = "".join(f"step {n} commit=3fa9e{n}b7 ptr=0x7f{n}2 loss 1.{n}\n" for n in range(5))
    found = read(arguments * 2 + text + "wandb: train/loss 1.4\n")
    assert [metric.name for metric in found.metrics.metrics] == ["loss"]


def test_a_script_that_trains_in_stages_has_the_loss_of_the_last():
    text = "".join(f"step {n}/100 | loss: 3.{n}\n" for n in range(1, 101))
    text += "".join(f"Step {n}/20 | Training loss: 1.{n}\n" for n in range(1, 11))
    found = read(text)
    assert (found.metrics.loss.name, found.progress.last.step) == ("Training loss", 10)


START = "Setting up the run on this machine\nLoading the training data from disk\n"


def launch(first, last, end=""):
    steps = range(first, last + 1)
    return (
        START + "".join(f"epoch {n // 50} [{n % 50}/50] loss {9 - n / 64}\n" for n in steps) + end
    )


def test_a_resumed_curve_goes_on_and_a_fresh_one_does_not():
    died = launch(0, 119, traceback("RuntimeError: CUDA out of memory."))
    resumed = read(died + launch(100, 139))
    assert resumed.metrics.loss.first.surviving().x.tolist() == list(range(140))
    assert (resumed.progress.resumed, resumed.progress.last.step) == (True, 139)
    fresh = read(died + launch(0, 39))
    assert fresh.metrics.loss.first.x.tolist() == list(range(40))
    assert (fresh.progress.resumed, fresh.progress.last.step) == (False, 39)
    assert len(read(died + launch(100, 139), launch=1).points()) == 120


@pytest.mark.parametrize("has_room", [True, False])
def test_numbers_past_the_limit_of_memory_are_all_kept(has_room, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    text = plain(train(400, 3, nan_from(333, 2)))
    expected, written = read(text), []
    monkeypatch.setattr("tlog.numbers.store._MOST_PENDING", 500)
    monkeypatch.setattr("tlog.numbers.store._MOST_IN_MEMORY", 1000)
    write = os.pwrite if has_room else refuse
    monkeypatch.setattr("os.pwrite", lambda *given: written.append(given) or write(*given))
    found = read(text, chunk_size=4096)
    assert written
    assert np.array_equal(found.points(), expected.points(), equal_nan=True)
    assert found.findings == expected.findings == [("nonfinite", 333, (2,))]
