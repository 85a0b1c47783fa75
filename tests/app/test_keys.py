import pytest

from support import SAMPLES
from tlog.app import keys
from tlog.app.explorer import Explorer
from tlog.app.screens import compiles, filters, metrics, overview, rank_table, stacks  # noqa: F401
from tlog.app.screens.base import BaseScreen
from tlog.app.screens.runs import browser  # noqa: F401


def screens(base=BaseScreen):
    for each in base.__subclasses__():
        yield from [each] * ("keymap" in vars(each))
        yield from screens(each)


def test_every_key_of_every_screen_has_its_action():
    assert {screen.keymap for screen in screens()} == set(keys.KEYMAPS)
    for screen in screens():
        for key in screen.keymap.by_name.values():
            name = f"action_{key.action}"
            assert name in vars(Explorer) or callable(getattr(screen, name)), (screen, key)


async def test_help_and_the_command_search_list_every_action(explore, job):
    async with explore(job(), size=(200, 90)) as user:
        for key in ("?", "ctrl+p"):
            await user.press(key)
            await user.sees(*(key.description for key in keys.LOG.by_name.values()))
        await user.press(*"previous r")
        await user.is_at("Previous rank")
        assert "Next hit" not in user.text
        await user.press("enter")
        await user.sees("─ rank 2 ·")
        await user.press("ctrl+p", *"no such thing", "down", "enter", "escape")
        await user.sees("─ rank 2 ·")


async def test_help_and_commands_are_those_of_the_open_screen(explore):
    async with explore(SAMPLES / "slow-rank.log", size=(120, 40)) as user:
        await user.press("M")
        await user.sees("[data_time]", "on rank 3")
        await user.press("?")
        await user.sees("Help: Metrics", "Zoom in")
        assert "Go to the cause" not in user.text
        await user.press("ctrl+p")
        await user.sees("Commands: Metrics", "Zoom in")
        await user.enter("next rank")
        await user.sees("[data_time]", "on rank 0")


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("10j", "step 2 of r2."),
        ("10j3kj", "step 2 of r0."),
        ("999999999999999j", "Connection closed"),
        ("9999999999 ", "Connection closed"),
        ("42g", "step 10 of r1."),
        ("10:00:07\n", "step 7 of r0."),
        ("/of r3\n4n", "step 4 of r3."),
        ("/of r3\n2N", "step 28 of r3."),
        ("r2]", "step 0 of r2."),
        ("2e", "1 ↳│"),
        ("5\x1bj", "step 0 of r1."),
    ],
)
async def test_counts(explore, job, typed, line):
    async with explore(job()) as user:
        await user.is_at("a leaf Variable")
        await user.press("g")
        for character in typed:
            await user.press({"\n": "enter", "\x1b": "escape"}.get(character, character))
            await user.sees_no("searching")
        await user.is_at(line)


async def test_counts_on_a_page(explore, job):
    async with explore(job(ranks=16)) as user:
        await user.press("g", "t", *"12j")
        await user.is_at("rank 12")
