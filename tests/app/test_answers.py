"""What the first screen shows, and where the explorer opens."""

import threading
from dataclasses import replace

import pytest

from engine import LEAF, steps
from sshd import sshd  # noqa: F401
from support import SAMPLES, tlog
from tlog.cli.line_argument import without_line
from tlog.cli.options import RunInput
from tlog.diagnosis.verdict import Outcome, Verdict

LIBRARY = '  File "/env/lib/python3.11/site-packages/torch/nn/modules/module.py", line 9, in call\n'


def crash(rank, frames=1):
    lines = [
        "Traceback (most recent call last):\n",
        '  File "/cluster/proj/train.py", line 88, in fit\n',
        "    loss = model(batch)\n",
        *[LIBRARY, "    return forward()\n"] * frames,
        f"{LEAF}\n",
    ]
    return "".join(f"[rank{rank}]: {line}" for line in lines)


async def test_the_users_frame_the_error_and_the_next_action_fit_a_small_screen(explore, write):
    async with explore(write(steps(range(4)) + crash(2, frames=30))) as user:
        await user.is_at("RuntimeError: a leaf Variable")
        await user.sees("Code  fit (train.py:88)  loss = model(batch)", "Next  ")
        assert "hidden" not in user.text
        assert len(user.log) >= 12


async def test_a_bad_loss_opens_at_its_first_bad_value(explore):
    async with explore(SAMPLES / "loss-goes-nan.log") as user:
        await user.is_at("step 83/120")
        assert "nan" in user.cursor
        await user.press("g", "c")
        await user.is_at("step 83/120")


async def test_a_job_that_stops_with_no_end_opens_where_it_stops(explore, write):
    async with explore(write(steps(range(2), 60))) as user:
        await user.is_at("step 59")


async def test_a_loss_that_goes_bad_while_following_rings_the_bell_once(explore, write):
    def losses(first, last, value):
        return "".join(f"[rank0]: step {n} loss {value}\n" for n in range(first, last))

    log, rings = write(losses(1, 40, "2.5")), []
    async with explore(log, follow=True) as user:
        user.app.bell = lambda: rings.append(True)
        for first in (40, 50):
            with log.open("a") as file:
                file.write(losses(first, first + 10, "nan"))
            await user.sees("The loss became NaN", f"step {first + 9} loss nan")
        await user.press("c")
        await user.is_at("step 40 loss nan")
        assert rings == [True]


async def test_a_failure_that_ends_a_pipe_rings_the_bell_too(explore, job):
    log, rings, gate = job(), [], threading.Event()

    def ending(run):
        last = run.finish()
        yield replace(last, ended=False, verdict=Verdict(Outcome.UNFINISHED, "Running."))
        gate.wait(30)
        yield last

    async with explore(log, follow=True, through=ending) as user:
        await user.sees("Running.")
        user.app.bell = lambda: rings.append(True)
        gate.set()
        await user.is_at("a leaf Variable")
        assert rings == [True]


async def test_launches_are_marked_and_a_key_moves_between_them(explore, write):
    log = write((SAMPLES / "leaf-inplace.log").read_text() * 3)
    async with explore(log, size=(120, 30)) as user:
        await user.is_at("a leaf Variable")
        await user.press("(")
        await user.sees("↻ Launch 3 of 3  ✖ Rank 2 failed first", "line 229")
        await user.press("2", "(")
        await user.sees("↻ Launch 1 of 3", "line 1 ")
        await user.press("(")
        await user.sees("No earlier launch")
        await user.enter("R3")
        await user.press(")")
        await user.sees("↻ Launch 2 of 3")
        assert user.where("▶")[1] == user.where("↻ Launch 2")[1] + 1


async def test_it_opens_at_a_line_whatever_hides_it(explore, job):
    log = job()
    async with explore(log, start_at=(str(log), 42), ranks=frozenset([0])) as user:
        await user.is_at("step 10 of r1.")
    async with explore(log, start_at=(str(log), 9999), follow=True) as user:
        await user.sees("The last line so far is 144.")


@pytest.mark.parametrize(
    ("typed", "source", "line"),
    [
        ("run.log:120", "run.log", ("run.log", 120)),
        ("logs.tar/node0/a.log:7", "logs.tar", ("logs.tar/node0/a.log", 7)),
        ("at-10:15:02", "at-10:15:02", None),
        ("./at-10:15:02:3", "./at-10:15:02", ("./at-10:15:02", 3)),
        ("a[1].log:5", "a[1].log", ("a[1].log", 5)),
        ("gpu01::5", "gpu01::5", None),
        ("gpu01:120", "gpu01:120", None),
        ("gpu01:/runs/a.log", "gpu01:/runs/a.log", None),
    ],
)
def test_a_line_is_taken_off_only_where_no_source_is_meant(
    tmp_path, monkeypatch, typed, source, line
):
    monkeypatch.chdir(tmp_path)
    for name in ("run.log", "a[1].log", "logs.tar", "at-10:15:02", "at-10:15"):
        (tmp_path / name).touch()
    with without_line(RunInput([typed], ssh_command="false")) as (given, found):
        assert (given.specs, found) == ([source], line)


def test_a_line_of_a_remote_file_unless_a_file_there_has_that_name(sshd):  # noqa: F811
    (sshd.home / "a.log").write_text("short\n")
    (sshd.home / "a.log:02").write_text("whole\n")
    for spec, text in [("gpu01:a.log:1", "short"), ("gpu01:a.log:02", "whole")]:
        assert text in tlog("view", "--ssh-command", sshd.command, spec).stdout
    assert sshd.relay.connections == 2


def test_without_a_terminal_a_line_changes_nothing():
    log = SAMPLES / "leaf-inplace.log"
    assert tlog(f"{log}:28").stdout == tlog("cat", log).stdout != ""
