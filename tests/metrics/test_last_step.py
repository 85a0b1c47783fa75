"""Which of a log's counts is the last step, and whether it is the planned one."""

import pytest

from engine import judge
from training import bar, read


def dictionary(step, per_epoch=100):
    return f"\n{ {'loss': round(3 - step / 500, 3), 'epoch': step / per_epoch} }\n"


def whole_bar(total):
    return "".join(bar(count, total) for count in range(total + 1)) + "\n"


def ending(text):
    verdict = judge(text)
    return verdict.details.position, verdict.outcome.value


def test_an_evaluation_bar_after_each_dictionary_lends_no_step():
    text = "".join(
        bar(step, 200) + (dictionary(step) + whole_bar(30)) * (step > 0 and step % 50 == 0)
        for step in range(171)
    )
    assert [step for step, _ in read(text).points()] == [50, 100, 150]
    assert ending(text) == ("step 170", "unfinished")


@pytest.mark.parametrize(("last_seen", "position"), [(40, "step 40"), (20, "epoch 0.4")])
def test_a_bar_that_is_captured_now_and_then_counts_only_while_it_is_current(last_seen, position):
    text = "".join(
        bar(step, 200) * (step % 10 == 0 and step <= last_seen) + dictionary(step)
        for step in range(1, 41)
    )
    assert ending(text) == (position, "unfinished")


@pytest.mark.parametrize(
    ("end", "steps_per_count", "expected"),
    [
        (126, 1, ("step 126", "finished")),
        (117, 1, ("step 117", "unfinished")),
        (126, 4, ("step 400", "unfinished")),
    ],
)
def test_a_bar_that_agrees_with_the_named_steps_takes_them_further(end, steps_per_count, expected):
    text = "".join(
        bar(n, 126) + f"\nstep {n * steps_per_count} loss {3 - n / 100}\n" * (n % 50 == 0)
        for n in range(end + 1)
    )
    assert ending(text + "\n") == expected


def test_the_summary_of_an_epoch_has_the_last_update():
    lines = {n: f'{{"loss": "{9 - n / 500}", "num_updates": "{n}"}}\n' for n in range(50, 700, 50)}
    lines |= {n: f'{{"train_loss": "8", "train_num_updates": "{n}"}}\n' for n in (230, 460, 690)}
    assert read("".join(lines[n] for n in sorted(lines))).progress.last.step == 690


def test_an_epoch_that_is_named_below_its_steps():
    epochs = [f"{whole_bar(20)}Epoch {n} | loss: {5 - n}\n" for n in range(4)]
    text = "epochs: 4\n" + "".join(epochs[:3])
    assert ending(text) == ("step 20 of epoch 2", "unfinished")
    assert ending(text + bar(20, 20)) == ("step 20 of epoch 2", "unfinished")
    assert ending(text + bar(0, 20) + bar(7, 20)) == ("step 7 of epoch 3", "unfinished")
    assert ending(text + epochs[3]) == ("step 20 of epoch 3", "finished")


def test_the_evaluation_of_keras_is_no_training():
    line = "\x1b[1m{0}/{0}\x1b[0m ━━━━━━━━ \x1b[1m4s\x1b[0m 2ms/step - loss: {1}\n".format
    text = "".join(f"Epoch {n}/3\n{line(900, 4 - n)}" for n in (1, 2, 3)) + line(70, 8.5)
    assert read(text).points() == [(900, 3), (1800, 2), (2700, 1)]
    assert ending(text) == ("step 900 of epoch 3", "finished")


def epochs_of_batches(epochs):
    lines = []
    for epoch in epochs:
        lines += [f"Epoch [{epoch}][{n}/45] loss: {9 - epoch - n / 50}\n" for n in (10, 20, 30, 40)]
        lines += [f"Epoch(val) [{epoch}][12] mAP: 0.{epoch}\n"]
    return lines


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    "setting", ["max_epochs=3", "Namespace(a=True, b=None, c=None, d=None, e=False, epochs=3)"]
)
def test_a_run_ends_with_its_planned_epochs_and_no_sooner(setting, first):
    lines = [f"{setting}\n", "warmup_epochs = 2\n", *epochs_of_batches(range(first, first + 3))]
    outcomes = [ending("".join(lines[:cut]))[1] for cut in range(3, len(lines) + 1)]
    assert outcomes == ["unfinished"] * 14 + ["finished"]


@pytest.mark.parametrize(
    ("settings", "epochs"),
    [
        ("max_epochs=3\nnum_epochs=8\n", [1, 2, 3]),
        ("max_epochs=3\n", [1, 2, 3, 4]),
        ("max_epochs=3\n", [1, 2, 3, 1, 2, 3]),  # two folds, of any number
    ],
)
def test_a_plan_in_doubt_ends_nothing(settings, epochs):
    assert ending(settings + "".join(epochs_of_batches(epochs)))[1] == "unfinished"


@pytest.mark.parametrize(("last", "outcome"), [(59, "unfinished"), (60, "finished")])
def test_a_run_ends_with_its_planned_steps(last, outcome):
    steps = "".join(f"step {n} loss {9 - n / 10:.1f}\n" for n in range(1, last + 1))
    assert ending("Total optimization steps = 60\n" + steps)[1] == outcome


def test_a_line_of_training_may_repeat_a_setting():
    text = "".join(f"step {n} loss {9 - n} max_epochs=3\n" for n in range(1, 4))
    assert read(text).points() == [(1, 8), (2, 7), (3, 6)]


def test_a_bar_that_begins_after_the_closing_summary_is_not_the_trainings():
    summary = "{'train_runtime': 85.2, 'train_loss': 0.31, 'epoch': 1.0}\n"
    assert ending(whole_bar(60) + summary + "Merging weights\n" + whole_bar(32))[0] == "step 60"


def test_a_bar_that_starts_again_and_again_is_no_end():
    one_round = "".join(bar(n, 22, ", loss=2.0", "training: ") for n in range(23)) + "\n"
    assert ending(one_round)[1] == "finished"
    assert ending(one_round * 5)[1] == "unfinished"


def test_a_validation_loss_that_never_was_finite_is_no_good_end():
    line = "{{'eval_loss': nan, 'eval_samples_per_second': 31.2, 'eval_steps_per_second': 16.0, 'epoch': 0.{}}}\n"
    summary = "{'train_runtime': 30.5, 'train_loss': 0.0, 'epoch': 0.9}\n"
    assert judge(*map(line.format, range(1, 10)), summary).loss_went_bad
