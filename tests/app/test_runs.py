import os
import random
import threading
import time
from contextlib import asynccontextmanager, contextmanager

import pytest

from engine import traceback
from many_jobs import write_jobs
from tlog.app.explorer import Explorer
from tlog.app.screens.runs.browser import RunsScreen
from tlog.cli.options import RunInput
from tlog.cli.runs import board_of, tasks_of
from tlog.runs.discovery import find_runs
from tlog.runs.workers import in_this_process, summarise_all


@pytest.fixture
def browse(tmp_path, monkeypatch, user_of):
    """`gate` holds back the last run."""
    monkeypatch.chdir(write_jobs(tmp_path))

    @contextmanager
    def open_run(summary):
        with RunInput(summary.sources).open() as (run, _):
            yield run

    @asynccontextmanager
    async def browse(gate=None, ready="5 of 7 runs failed"):
        tasks = tasks_of(RunInput(["."]), find_runs(["*"], None, print))

        def read(is_cancelled):
            for number, summary in summarise_all(tasks, in_this_process(), is_cancelled):
                while gate and number == len(tasks) - 1 and not (is_cancelled() or gate.wait(0.05)):
                    pass
                yield number, summary

        app = Explorer(RunsScreen("[jobs]", len(tasks), read, open_run))
        async with app.run_test(size=(100, 24)) as pilot:
            user = user_of(pilot)
            if not gate:
                await user.sees(ready)
            yield user

    return browse


async def test_the_board_puts_trouble_first_and_opens_a_run_following(tmp_path, user_of):
    def steps(start, stop):
        lines = (
            f"2025-03-04 10:00:{2 * n:02} step {n}/900 loss {9 / n}\n" for n in range(start, stop)
        )
        return "".join(lines)

    for name in ("slurm-100.out", "slurm-101.out"):
        (tmp_path / name).write_text(steps(1, 20))
    with board_of(RunInput([str(tmp_path)])) as board:
        async with Explorer(board).run_test(size=(100, 24)) as pilot:
            user = user_of(pilot)
            await user.sees("2 running", "19/900", "29 min", "2.00", "● live")
            (tmp_path / "slurm-102.out").write_text(steps(1, 9) + traceback("ValueError: bad", 1))
            os.utime(tmp_path / "slurm-102.out", (time.time() - 60,) * 2)
            await user.sees("1 failed, 2 running", "ValueError: bad on rank 1")
            await user.is_at("slurm-102.out")
            await user.press("j", "enter")
            await user.sees("step 19/900")
            with (tmp_path / "slurm-100.out").open("a") as file:
                file.write(steps(20, 21))
            await user.sees("step 20/900")


async def test_from_a_folder_to_the_worst_hosts_guilty_line_and_back(browse):
    gate = threading.Event()
    async with browse(gate) as user:
        await user.sees("read 6 of 7", "4 of 6 runs failed", "[jobs]")
        await user.press("2")
        await user.is_at("bad01")
        await user.press("enter", "j")
        gate.set()
        await user.sees("5 of 7 runs failed")
        await user.is_at("slurm-802_0.out")
        await user.press("enter")
        await user.sees("q back", "exitcode  : -11")
        await user.press("q")
        await user.is_at("slurm-802_0.out")
        await user.press("escape")
        await user.sees("Most often for")


async def test_sorting_and_searching(browse):
    async with browse() as user:
        await user.press("3", "s", "r")
        await user.sees("by Run, reversed")
        await user.is_at("sweep")
        await user.press("/")
        await user.enter("q LEAF")
        await user.sees("0 with")
        await user.press("enter", "/")
        await user.enter("LEAF 803")
        await user.is_at("slurm-803.out")
        assert "sweep" not in user.text
        await user.press("escape")
        await user.sees("sweep")


async def test_comparing_two_runs_leads_to_the_line(browse):
    async with browse() as user:
        await user.press("3", *"jjjj", "=", "k", "=")
        await user.sees("Good  slurm-804", "This  slurm-803.out", "- 1× Training complete")
        await user.press(*"j" * (user.where("Training complete")[1] - 1), "enter")
        await user.sees("All lines")
        await user.is_at("Training complete")


async def test_picked_runs_are_drawn_together(browse, tmp_path):
    for name, steps, loss in (("slurm-803.out", 30, "5.5"), ("slurm-804.out", 90, "1.25")):
        (tmp_path / name).write_text("".join(f"step {n} loss {loss}\n" for n in range(steps)))
    async with browse(ready="of 7 runs failed") as user:
        await user.press("3", "s")
        for name in ("slurm-803", "slurm-804"):
            await user.click(*user.where(name))
            await user.press("space")
        await user.press("M")
        await user.sees("Curves", "[loss]", "5.5 at step 29", "1.25 at step 89")
        assert user.where("•" * 80)[1] > next(y for y, r in enumerate(user.rows) if "⠉" * 20 in r)
        await user.press("j", "enter")
        await user.sees("All lines", "loss 1.25")


async def test_a_run_that_has_gone_is_said_so(browse, tmp_path):
    async with browse() as user:
        (tmp_path / "slurm-801.err").unlink()
        await user.press("enter", "enter")
        await user.sees("slurm-801.err: No such file", "1 Causes")


async def test_random_keys_and_sizes_never_break_it(browse):
    chance = random.Random(0)
    keys = [*"123sr M=jkGgyT?/xa", "tab", "enter", "escape", "escape", "backspace"]
    async with browse() as user:
        for _ in range(8):
            await user.press(*chance.choices(keys, k=12))
            await user.pilot.resize_terminal(chance.randint(1, 120), chance.randint(1, 30))
        assert user.app.is_running
