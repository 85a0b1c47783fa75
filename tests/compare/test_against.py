import json
import math
import random
from contextlib import contextmanager

import pytest

from engine import LEAF, labelled, rules, steps, summary, traceback
from support import tlog
from tlog.compare.against import GoodRunComparison
from tlog.report.diff.against import changes_json, changes_text
from tlog.run import Run
from tlog.runs.changes import find_changes
from tlog.sources import Sources


@pytest.fixture
def compared(tmp_path):
    @contextmanager
    def both(good, bad):
        (tmp_path / "good.log").write_text(good)
        (tmp_path / "bad.log").write_text(bad)
        with Sources([f"{tmp_path}/good.log"]) as one, Sources([f"{tmp_path}/bad.log"]) as other:
            yield Run(one, rules()).finish(), Run(other, rules()).finish()

    return both


def filled(template, *values):
    return [template.replace("@", value) + "\n" + steps([0, 1]) for value in values]


@pytest.mark.parametrize(
    ("template", "name", "old", "new"),
    [
        ("args: Namespace(a='x, y', betas=(0.9, @), z_loss=0.1, on=True)", "betas", "0.95", "0.99"),
        ("Namespace(a=1,\nbatch_size=@,\nz=2)", "batch_size", "64", "32"),
        ("TrainingArguments(\n_n_gpu=1,\nbf16=@,\n)", "bf16", "True", "False"),
        ("  lr ........................ @\n  aux_loss .................. 0.1", "lr", "0.0003", "0.003"),
        ("  zero_config ..... stage=@ overlap=True", "zero_config.stage", "2", "3"),
        ("| hidden size | @ |", "hidden size", "64", "128"),
        ("│ precision │ @ │", "precision", "bf16", "fp16"),
        ("batch_size      @", "batch_size", "8", "16"),
        ("config: {'opt': {'name': '@', 'eps': 1e-08}, 'seed': 1}", "opt.name", "adam", "sgd"),
        ("{'a': {'on': True,\n       'size': 1},\n 'b': {'on': True,\n       'size': @}}", "b.size", "1", "2"),
        ('{\n  "fp16": {\n    "enabled": true\n  },\n  "bf16": {\n    "enabled": @\n  }\n}', "bf16.enabled", "true", "false"),
        ("model:\n  layers: 4\noptim:\n  betas:\n  - @\n  lr: 1", "optim.betas", "0.9", "0.8"),
        ("├── data\n│   └── batch_size: @", "data.batch_size", "8", "16"),
        ("+ torchrun train.py --lr @ --bf16 --seed 1", "lr", "1e-3", "1e-2"),
        ("lr: @, batch: 8, clip: 1.0", "lr", "0.1", "0.2"),
        ("2025-03-04 10:00:00,000 INFO Global batch size: @", "Global batch size", "512", "256"),
        ("Starting the loader with workers=@", "workers", "4", "0"),
        ("Loading data from /data/@", "Loading data from", "crawl-2024-01-01", "crawl-2025-01-01"),
        ("NCCL version @+cuda12.4", "NCCL", "2.21.5", "2.26.2"),
        ("gpu1:77:77 [0] NCCL INFO NCCL version @+cuda12.4", "NCCL", "2.21.5", "2.26.2"),
        ("python 3.11.7, torch 2.13.0, NCCL @", "NCCL", "2.21", "2.26"),
        ("torch: @", "torch", "2.1", "2.10"),
        ("torch==2.6.0.dev@", "torch", "20241112", "20241201"),
        ("| NVIDIA-SMI 535.1   Driver Version: 535.1   CUDA Version: @   |", "CUDA", "12.2", "12.4"),
        ("gpu1:77:77 [0] NCCL INFO NCCL_IB_DISABLE set by environment to @.", "NCCL_IB_DISABLE", "0", "1"),
        ("gpu1:77:77 [0] NCCL INFO Using network @", "NCCL network", "IB", "Socket"),
        ("env NCCL_IB_DISABLE=@", "NCCL_IB_DISABLE", "0", "1"),
        ("CUDA_VISIBLE_DEVICES=0,@", "CUDA_VISIBLE_DEVICES", "1", "1,2"),
        ("Namespace(run_name='@', model='/models/@', lora_rank=8)", "model", "llama-7b", "llama-13b"),
    ],
)  # fmt: skip
def test_a_changed_setting_is_old_and_new_and_nothing_else(compared, template, name, old, new):
    with compared(*filled(template, old, new)) as runs:
        changes = find_changes(*runs)
    (change,) = changes.settings
    assert change.name == name and old in change.old and new in change.new
    assert (changes.new_count, changes.gone_count) == (0, 0)


@pytest.mark.parametrize(
    ("template", "old", "new"),
    [
        ("Namespace(lr=1, output_dir='out/@', run_name='@')\nsaved out/@/last.pt\nstarting @", "first", "second"),
        ("run_id: @\ncache: /scratch/@/cache", "3e1ab21b", "92b83153"),
        ("SLURM_JOB_ID=@\nMASTER_PORT=@\ndata=/local/@/shards", "48123", "48377"),
        ("MASTER_ADDR=@\nSLURMD_NODENAME=@", "alpha", "beta"),
        ("Job started on @", "Mon Mar  3 09:00:01 UTC 2025", "Tue Apr 15 19:10:11 UTC 2025"),
        ("stamp: @", "2025-03-04 10:00:00", "2025-03-05 11:00:00"),
        ("wandb: Syncing run @\nwandb: View run at https://wandb.ai/a/b/runs/@", "fluffy-cloud-12", "brisk-sun-13"),
        ("process @ joined through 127.0.0.1:@", "7632", "51234"),
        ("model built in @", "950 ms", "1.2 s"),
        ("Time to load: @\nfinal val loss: @", "3.25", "4.5"),
        ("hook=<function f at @>", "0x7f3a1c2b4d30", "0x7fe01bcd0a10"),
        ("lr=@", "1e-4", "0.0001"),
        ("targets=@", "{'q', 'v'}", "{'v', 'q'}"),
        ("{'loss': @, 'learning_rate': @, 'epoch': 0.1}", "2.5", "2.25"),
        ("Saving results to /a/@", "b", "c"),
        ("/@/lib/torch/x.py:12: UserWarning: slow\n  y = f(a=1, b=@, c=3)", "1", "2"),
    ],
)  # fmt: skip
def test_what_differs_between_any_two_runs_is_not_shown(compared, template, old, new):
    with compared(*filled(template, old, new)) as runs:
        against = GoodRunComparison(runs[0].index, runs[0].rules)
        assert not against.new_rows(runs[1].index).any()
        assert (against.settings(), against.gone_messages()[1]) == ([], 0)


def test_a_message_is_not_mistaken_for_the_setting_that_it_mentions(compared):
    good = "torch 2.5.1\n" + steps([0])
    bad = "NCCL_P2P_DISABLE=1\nUsing the slow path because torch 2.5.1 is too old\n" + good
    with compared(good, bad) as runs:
        changes = find_changes(*runs)
        assert [each[:3] for each in changes.settings] == [("NCCL_P2P_DISABLE", None, "1")]
        assert [each.line.number for each in changes.new_messages] == [2]


def test_much_change_fits_one_screen_with_the_error_on_it(compared):
    def words(number):
        return "".join(chr(97 + int(digit)) for digit in f"{number:03}")

    def settings(value):
        return "".join(f"  option_{words(n)} ........ {value}\n" for n in range(200))

    chatter = "".join(f"{words(n)} is happening\n" for n in range(200))
    good = settings(1) + steps([0, 1]) + chatter.replace("is", "was")
    bad = settings(2) + steps([0, 1]) + chatter + traceback(LEAF, 1) + summary({1: 1}, root=1)
    with compared(good, bad) as runs:
        lines = list(changes_text(find_changes(*runs), 80, everything=False, colour=False))
    assert len(lines) <= 40 and max(map(len, lines)) <= 80
    assert "a leaf Variable" in lines[lines.index("New messages") + 1]


def test_the_commands(tmp_path):
    good, bad = filled("lr=@", "0.1", "0.2")
    (tmp_path / "good.log").write_text(good + "saved it\n")
    (tmp_path / "bad.log").write_text(bad + labelled("[rank1]: ", "retrying \x1b[2Jshard 7\n" * 2))
    done = tlog("diff", "--json", "--against", "good.log", "bad.log", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"]) == (1, "different")
    assert report["settings"] == [
        {"name": "lr", "old": "0.1", "new": "0.2", "file": "bad.log", "line": 1}
    ]
    assert [(each["rank"], each["count"]) for each in report["new_messages"]] == [(1, 2)]
    assert [each["text"] for each in report["gone_messages"]] == ["saved it"]
    assert tlog("diff", "--against", "good.log", "good.log", cwd=tmp_path).returncode == 0
    done = tlog(
        "cat", "--against", "good.log", "-", input=(tmp_path / "bad.log").read_text(), cwd=tmp_path
    )
    assert done.stdout == "lr=0.2\n" + "[rank1]: retrying shard 7\n" * 2
    assert "--against GOOD" in tlog("diff", "good.log", "bad.log", cwd=tmp_path).stderr


def training(seed, count=300, loss=lambda step: 1, seconds=lambda step: 1, start=1):
    noise = random.Random(seed).gauss
    return "".join(
        f"step {step} loss {(1 + 20 / step**0.5) * noise(1, 0.03) * loss(step):.4f} "
        f"step_time {0.5 * noise(1, 0.05) * seconds(step):.3f}s\n"
        for step in range(start, start + count)
    )


@pytest.mark.parametrize(
    ("bad", "loss_parts_at", "time_parts_at"),
    [
        (training(1), None, None),
        (training(2, count=5), None, None),
        (training(3, start=200), None, None),
        (training(4, loss=lambda step: 9 if step == 300 else 1, seconds=lambda s: 1 + 9 * (s % 50 == 0)), None, None),
        (training(5, loss=lambda step: 1.5 if step >= 120 else 1), 120, None),
        (training(6, loss=lambda step: math.nan if step >= 290 else 1), 290, None),
        (training(7, seconds=lambda step: 2 if step >= 40 else 1), None, 40),
        (training(8, seconds=lambda step: 3), None, 1),
    ],
    ids=["seed", "short", "resumed", "spikes", "higher", "nan", "slows", "slow"],
)  # fmt: skip
def test_curves_part_ways_only_where_they_stay_apart(compared, bad, loss_parts_at, time_parts_at):
    with compared(training(0), bad) as runs:
        changes = find_changes(*runs)
        partings = [curve["parts_at"] for curve in changes_json(changes)["curves"]]
        text = "\n".join(changes_text(changes, 100, everything=False, colour=False))
    assert partings == [loss_parts_at, time_parts_at]
    assert (f"parts ways at step {loss_parts_at};" in text) == bool(loss_parts_at)


def test_past_the_limit_of_kinds_lines_are_still_hidden_and_the_last_error_shown(
    compared, monkeypatch
):
    monkeypatch.setattr("tlog.compare.against.comparison._MOST_KINDS", 3)
    monkeypatch.setattr("tlog.compare.against.comparison._MOST_RANKED", 2)
    known, new = ("".join(f"{word} {c * 3}\n" for c in "ghijklm") for word in ("known", "new"))
    with compared(known, new + known + f"{LEAF}\n") as runs:
        against = GoodRunComparison(runs[0].index, runs[0].rules)
        assert against.new_rows(runs[1].index).tolist() == [True] * 7 + [False] * 7 + [True]
        messages, count = against.new_messages()
        assert (messages[0].line.message, len(messages), count) == (LEAF, 4, 8)


def evaluation(size):
    header = "[INFO|trainer.py:4648] 2025-12-04 06:08:38,091 >>  "
    return f"{header} Num examples = 3305\n{header} Batch size = {size}\nEvaluating\n"


def test_a_size_that_is_given_after_training_is_a_setting(compared):
    start = "Batch size = 8\nTotal batch size (w. parallel, distributed & accumulation) = @\n"
    good, bad = (start.replace("@", f"{n}4") + steps([0]) + evaluation(n) for n in (1, 2))
    with compared(good, bad) as runs:
        changed = [(each.old, each.new) for each in find_changes(*runs).settings]
    assert changed == [("8, 1", "8, 2"), ("14", "24")]
    with compared(good, good.replace(evaluation(1), "")) as runs:  # it died before the evaluation
        assert find_changes(*runs).settings == []


@pytest.mark.parametrize("template", ["mode:\n- first\n- @", "mode: first\nmode: @"])
def test_a_further_value_is_a_change(compared, template):
    with compared(*filled(template + "\nThe loader is ready", "first", "second")) as runs:
        assert [each.new for each in find_changes(*runs).settings] == ["first, second"]


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("Found modules: up_proj,q_proj,k_proj", "Found modules: k_proj,up_proj,q_proj"),
        ("target_modules=['q', 'k']", "target_modules=['k', 'q']"),
        ("", "Map (num_proc=32):  37%|███▋      | 12231/33047 [29:02<04:40, 74.15 examples/s]"),
        ("", "Map: 102 examples [00:00,  3.65 examples/s]   Map: 182 examples [00:01, 9 examples/s]"),
        ("Writing the index", " 10%|█   | 1/10 [00:01<00:09,  1.00s/it]Writing the index"),
        ("Loading the module...", "Loading the module...Loading the module...Loading the module..."),
        ("Loading the module\nThe optimizer is ready", "Loading the moduleThe optimizer is ready"),
    ],
)  # fmt: skip
def test_bars_sets_and_glued_lines_are_no_change(compared, good, bad):
    with compared(*filled("@", good, bad)) as runs:
        assert not find_changes(*runs).are_any


def test_a_value_of_many_digits_is_compared_whole(compared):
    with compared(*filled("seed: " + "7" * 90_000 + "@", "1", "2")) as runs:
        (change,) = find_changes(*runs).settings
    assert (change.old[-2:], change.new[-2:]) == ("71", "72")


def launch(lr, said, first_loss):
    lines = [f"Namespace(lr={lr}, batch_size=8, epochs=3)", "Loading the training data", said]
    lines += [f"step {n}/30 loss {first_loss - n / 50:.2f}" for n in range(1, 31)]
    return "\n".join([*lines, "Training complete\n"])


@pytest.mark.parametrize(
    ("option", "lr", "said"), [("", "0.3", "Third"), ("--launch=1", "0.2", "Second")]
)
def test_one_launch_of_each_log_is_compared(tmp_path, option, lr, said):
    (tmp_path / "good").write_text(launch(0.5, "Zeroth", 9) + launch(0.1, "First", 2))
    (tmp_path / "bad").write_text(launch(0.2, "Second", 2) + launch(0.3, "Third", 3))
    done = tlog("diff", "--json", "--against", "good", "bad", *option.split(), cwd=tmp_path)
    report = json.loads(done.stdout)
    assert [(each["old"], each["new"]) for each in report["settings"]] == [("0.1", lr)]
    assert [each["text"] for each in report["new_messages"]] == [said]
    assert [each["text"] for each in report["gone_messages"]] == ["First"]
    assert report["curves"][0]["parts_at"] == (None if option else 1)
