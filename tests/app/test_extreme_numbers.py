"""Whatever numbers a log holds, every command and screen answers, and without a warning."""

import json
import random
import re

import pytest
from click.testing import CliRunner

from engine import traceback
from support import seeds
from support import tlog as run_tlog
from tlog.cli.main import tlog
from tlog.errors import TlogError
from training import hf_trainer, json_lines, key_value, lightning, scaled, train

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

EXTREMES = [
    *("0", "-0.0", "-1", "nan", "inf", "-inf", "1e308", "-1e308", "1.7976931348623157e308"),
    *("1e999", "5e-324", "1e-300", "1000000000", "9" * 15, "9" * 19, "9" * 400, "0." + "1" * 400),
]
COMMANDS = [
    *("failures", "failures --all", "failures --markdown", "failures --json", "runs --json"),
    *("metrics", "metrics --plot loss", "metrics --csv", "metrics --json", "runs"),
    *("diff --against good.log", "diff --against good.log --json", "compiles", "cat"),
    *("diff", "stacks", "split --force -o ranks"),
]


def with_totals(rows):
    return "".join(
        f"[rank{row['rank']}]: 2026-03-04 10:{row['step']:02}:00,000 INFO epoch {row['step'] // 20 + 1}/3 "
        f"step {row['step'] % 20}/20 loss {row['loss']} reward={row['grad_norm']} skipped=0 "
        f"{row['rss_mb']} tok/s time: {row['step_time']}ms\n"
        + f"Saved checkpoint to /ckpt/step-{row['step']}\n"
        * (row["step"] % 20 == row["rank"] == 0)
        for row in rows
    )


def write_logs(folder, seed):
    chance = random.Random(seed)
    style = [with_totals, key_value, hf_trainer, lightning, json_lines][seed % 5]
    good = style(train(59, 3, chance.choice([None, scaled("loss", 30, 40)])))
    share, extremes = chance.choice([0.01, 0.1, 0.5]), chance.sample(EXTREMES, chance.randint(1, 6))

    def spoil(number):
        return chance.choice(extremes) if chance.random() < share else number[0]

    text = re.sub(r"(?<![\w:,.-])\d+(?:\.\d+)?(?![:\d-])", spoil, good)
    (folder / "good.log").write_text(good)
    (folder / "run.log").write_text(text + traceback("RuntimeError: CUDA out of memory.", 1))
    return folder / "run.log"


def test_every_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in seeds(5):
        write_logs(tmp_path, seed)
        for command in COMMANDS:
            try:
                done = CliRunner().invoke(
                    tlog, [*command.split(), "run.log"], catch_exceptions=False
                )
            except TlogError:
                assert command in ("diff", "stacks")  # the log has one rank, or no stacks
                continue
            assert "internal error" not in done.output, (command, done.output)
            assert "out of memory" in done.output.lower() or "failures" not in command
            if "--json" in command:
                json.loads(done.stdout, parse_constant=pytest.fail)
            assert "-9223372036854775808" not in done.output.replace(",", "")


def test_watch(tmp_path):
    for seed in seeds(2):
        done = run_tlog("watch", "--json", input=write_logs(tmp_path, seed).read_text())
        events = [json.loads(line, parse_constant=pytest.fail) for line in done.stdout.splitlines()]
        assert (events[-1]["event"], done.stderr) == ("failed", "")


async def test_the_other_screens_of_the_explorer(explore, tmp_path):
    for seed in seeds(1):
        async with explore(write_logs(tmp_path, seed), size=(120, 35)) as user:
            for key in "oizDCI":
                await user.press(key)
                await user.waits_for_workers()
                assert "internal error" not in user.text and user.app.is_running
                await user.press("escape")


async def test_the_plots_and_the_steps_of_the_explorer(explore, tmp_path):
    for seed in seeds(2):
        async with explore(write_logs(tmp_path, seed), size=(120, 35)) as user:
            await user.sees("M metrics")
            await user.press("M")
            await user.sees("┌")
            for key in ("G", "+", "s", "]", "n", "g", "down", "G", "L", "+", "+", "-", "down", "h"):
                await user.press(key)
                assert "internal error" not in user.text
            await user.press("enter")
            await user.enter(":step 9999999999999999")
            await user.sees("No line has step")
            assert "internal error" not in user.text
