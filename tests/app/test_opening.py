import threading
from dataclasses import replace

import pytest

import tlog.run
from support import SAMPLES
from tlog.app.explorer import Explorer
from tlog.app.screens.log import LogScreen
from tlog.app.screens.page import TextScreen
from tlog.cli.options import RunInput
from tlog.errors import TlogError


async def test_a_failed_log_opens_at_its_cause(explore):
    async with explore(SAMPLES / "leaf-inplace.log") as user:
        await user.is_at("2 ✖│ RuntimeError: a leaf Variable")
        assert user.rows[1].startswith(" ✖ Rank 2 failed first")
        assert "in-place operation." in user.text  # the whole of it, with no key pressed
        assert "✖ cause    In-place write to a leaf tensor" in user.text
        assert user.style_of("a leaf Variable").color != user.style_of("Traceback").color
        assert len(user.log) >= 12


class SlowDisk:
    """Shows the first snapshot of a big file, and holds the rest until it is let go."""

    def __init__(self):
        self.let_go = threading.Event()

    def __call__(self, run):
        snapshots = run.snapshots()
        yield next(snapshots)
        self.let_go.wait(60)
        yield from snapshots


@pytest.fixture
def big(job, monkeypatch):
    monkeypatch.setattr(tlog.run._Pace, "left", lambda pace: 0)
    return job(steps=25_000)


async def test_a_big_log_can_be_read_before_it_is_indexed(explore, big):
    async with explore(big, through=(disk := SlowDisk())) as user:
        await user.sees("step 0 of r0.", "reading ━", "%")
        await user.press("G")
        await user.is_at("Connection closed")
        await user.sees("near the end")
        await user.press("g")
        await user.is_at("step 0 of r0.")
        await user.press("G", "b", "b", "b")
        await user.sees_no("Traceback")
        here = user.cursor[:40]
        disk.let_go.set()
        await user.sees("Rank 2 failed first", "c goes to the cause")
        assert user.cursor[:40] == here
        assert "near the end" not in user.text
        await user.press("c")
        await user.is_at("a leaf Variable")


async def test_a_big_log_goes_to_its_cause_if_the_user_has_not_moved(explore, big):
    async with explore(big, through=(disk := SlowDisk())) as user:
        await user.is_at("step 0 of r0.")
        disk.let_go.set()
        await user.is_at("a leaf Variable")


async def test_a_verdict_on_the_end_alone_is_marked_as_provisional(explore, job):
    def unfinished(run):
        snapshot = run.finish()
        early = {"verdict": None, "caught_up": False, "ended": False}
        yield replace(snapshot, provisional=snapshot.verdict.sentence, **early)
        let_go.wait(60)
        yield snapshot

    let_go = threading.Event()
    async with explore(job(), through=unfinished) as user:
        await user.sees("… Provisional, from the end of the log: Rank 2 failed first")
        let_go.set()
        await user.sees("✖ Rank 2 failed first")
        assert "Provisional" not in user.text


async def test_a_search_waits_for_lines_that_are_not_read_yet(explore, big):
    async with explore(big, through=(disk := SlowDisk())) as user:
        await user.enter("/step 20000 ")
        await user.sees("0+ hits")
        disk.let_go.set()
        await user.is_at("step 20000 of r0.")


async def test_trouble_in_reading_keeps_what_was_read(explore, job):
    def failing(run):
        yield run.finish()
        raise TlogError("the spool's disk is full")

    async with explore(job(), through=failing) as user:
        await user.sees("Reading stopped: the spool's disk is full", "a leaf Variable")


async def test_a_healthy_log_opens_at_the_top(explore, job, write):
    async with explore(write(job(guilty=None).read_text() + "Training complete\n")) as user:
        await user.is_at("step 0 of r0.")
        await user.press("c")
        await user.sees("No failure found.")


async def test_an_empty_log_says_so_and_takes_any_key(explore, write):
    async with explore(write("")) as user:
        await user.sees("This log is empty.")
        await user.press(*"jkGg r][sDzevyYicUw", "enter", "t", "j", "enter", "t", "o", "q")
        await user.enter("/x")
        await user.sees("This log is empty.", "No match")


async def test_a_rank_that_is_not_there(explore, job):
    async with explore(job(), ranks=frozenset([9])) as user:
        await user.sees("No line from rank 9. The log has ranks 0-3.")
        await user.press("escape")
        await user.sees("step 0 of r3.")


async def test_a_log_opened_from_another_screen_comes_back_to_it(user_of, job):
    with RunInput([str(job())]).open() as (run, _):
        async with Explorer(browser := TextScreen("Browser", [])).run_test() as pilot:
            user, closed = user_of(pilot), []
            user.app.push_screen(LogScreen(run.snapshots()), closed.append)
            await user.is_at("a leaf Variable")
            await user.sees("q back")
            await user.press("o", "q", "q")
            assert (user.app.screen, closed) == (browser, [None])
