import os

import pytest


@pytest.fixture(autouse=True)
def shell(monkeypatch, tmp_path):
    monkeypatch.setenv("SHELL", "sh")
    monkeypatch.chdir(tmp_path)


async def test_the_view_or_the_selection_goes_to_a_command(explore, job, tmp_path):
    log = job(guilty=None)
    async with explore(log) as user:
        await user.press("g")
        await user.enter("r|wc -l")
        await user.sees("30 lines piped: 30")
        await user.enter("vj|cat > out")
        await user.sees("2 lines piped.")
        lines = log.read_text().splitlines(keepends=True)
        assert (tmp_path / "out").read_text() == lines[0] + lines[4]
        await user.enter(r"|head -2; printf '\033[2J[b]x\n' >&2; exit 3")
        await user.sees("but it exited with 3", "step 1 of r0.", "[b]x")
        assert "\x1b" not in user.text


async def test_a_command_that_never_ends_can_be_cancelled(explore, job, tmp_path):
    async with explore(job(steps=900)) as user:
        await user.enter("|echo $$ > pid; exec sleep 60")
        await user.until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
        await user.press("escape")

        def has_ended():
            try:
                os.kill(int((tmp_path / "pid").read_text()), 0)
            except ProcessLookupError:
                return True

        await user.until(has_ended)
        await user.enter("|seq 999999")
        await user.sees("lines piped: seq")
        await user.press("G")
        await user.sees("The rest is not shown")
