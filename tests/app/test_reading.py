import random

from rich.cells import cell_len
from textual import events

from support import SAMPLES
from tlog.app.keys import LOG

BOUND = list(LOG.by_name)


async def test_keys_of_less_and_the_mouse(explore, job):
    async with explore(job(ranks=1, steps=200, guilty=None)) as user:
        await user.press("g")
        page = len(user.log)
        for keys, step in [
            (["j", "down", "down", "k"], 2),
            (["space"], 2 + page),
            (["b"], 2),
            (["G"], 199),
            ([*"120g"], 119),
            ([*"50%"], 99),
            ([*":10:02:30", "enter"], 150),
            (["g"], 0),
        ]:
            await user.press(*keys)
            await user.is_at(f"step {step} of")
        await user.click(*user.where("step 7 of"))
        await user.is_at("step 7 of")
        user.mouse(events.MouseDown, *user.where("step 2 of"))
        user.mouse(events.MouseMove, *user.where("step 4 of"))
        user.mouse(events.MouseUp, *user.where("step 4 of"))
        await user.press("y")
        assert [line[-13:] for line in user.app.clipboard.split("\n")] == [
            f"step {step} of r0." for step in (2, 3, 4)
        ]
        await user.click(79, user.where("step 0 of")[1] + page - 1)
        await user.is_at("step 199 of")
        await user.enter(":soon")
        await user.sees("write 120, 50%, step 37 or 10:15:02")


async def test_wrapping_scrolling_sideways_and_raw_lines(explore, write):
    words = " ".join(f"w{n}." for n in range(600))
    async with explore(
        write(f"[rank0]: 2025-03-04 10:00:00,000 INFO {words}\n[rank1]: end\n")
    ) as user:
        await user.is_at("0  │ w0. w1.")
        assert user.cursor[-2] == "›"
        await user.press("right")
        await user.is_at("│ w5. w6.")
        await user.press("left", "p")
        await user.is_at("[rank0]: 2025-03-04 10:00:00,000 INFO w0.")
        await user.press("w")
        await user.sees("w200.")
        await user.press("j")
        await user.sees_no("w0.")  # a line taller than the window is read through, not skipped
        await user.press("G")
        await user.sees("w599.", "[rank1]: end")
        await user.press("#")
        await user.is_at("2  1  │")


async def test_copying_and_saving(explore, job, tmp_path):
    log = job()
    async with explore(log, size=(160, 24)) as user:
        await user.is_at("a leaf Variable")
        await user.press("y")
        assert user.app.clipboard.startswith("[rank2]: RuntimeError: a leaf")
        await user.press("Y")
        assert user.app.clipboard.count("\n") == 5
        await user.press("v", "k", "y")
        await user.sees("Copied 2 lines")
        before = log.read_bytes()
        await user.press("r", "S")
        user.app.post_message(events.Paste(str(log)))
        await user.press("enter")
        await user.sees("File exists")
        await user.enter(".2")
        await user.sees("Saved 36 lines")
    own = [line for line in before.splitlines(keepends=True) if line.startswith(b"[rank2]")]
    assert (tmp_path / "run.log.2").read_bytes() == b"".join(own)
    assert log.read_bytes() == before


async def test_log_text_stays_text(explore, write):
    lines = [
        "[/pytorch/pair.cc:5] [bold]x[/bold] [@click=app.quit]y",
        "\x1b[32mgreen\x1b[0m \x1b]0;title\x07\x1b[2J\x1b[8mhidden\x1b[0m\x08",
        "a\tb " + "日本語" * 40,
        " 10%|#| 1/10 [00:01<00:09, 1it/s]\r 20%|##| 2/10 [00:02<00:08, 1it/s]",
    ]
    async with explore(write("\n".join(lines) + "\n", "[red]x.log")) as user:
        await user.sees("[red]x.log", lines[0], "green hidden␈", "a       b 日本語", "20%|##|")
        assert "\x1b" not in user.text
        assert "10%" not in user.text
        assert user.style_of("green").color != user.style_of("a    ").color
        assert not user.style_of("hidden").conceal
        assert {cell_len(row) for row in user.rows} == {80}
        await user.press("enter")
        await user.sees("─ [red]x.log:1", lines[0])


async def test_themes_and_hiding_panels(explore, job):
    async with explore(job()) as user:
        await user.is_at("a leaf Variable")
        await user.sees('File "…/torch/autograd/graph.py", line 9, in run')
        dark = user.style_of("Traceback")
        await user.press("T")
        await user.until(lambda: user.style_of("Traceback").bgcolor != dark.bgcolor)
        light = user.style_of("Traceback")
        assert sum(light.color.triplet) < 200 < 600 < sum(light.bgcolor.triplet)
        assert sum(dark.bgcolor.triplet) < 200 < 600 < sum(dark.color.triplet)
        rows = len(user.log)
        await user.press("X", "x")
        await user.until(lambda: len(user.log) == rows + 4)
        assert "─ Failures" not in user.text
        assert "─ Ranks" not in user.text


async def test_without_colour_the_marks_remain(explore, job, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with explore(job()) as user:
        await user.is_at("2 ✖│ RuntimeError")
        await user.sees("Ranks 0↳ 1↳ 2✖ 3↳")
        styles = [segment.style for strip in user.strips for segment in strip if segment.style]
        colours = {colour for style in styles for colour in (style.color, style.bgcolor) if colour}
        assert all(colour.is_default for colour in colours)


async def test_any_keys_at_any_size_leave_a_whole_screen(explore, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # for whatever gets saved
    monkeypatch.setenv("SHELL", "true")  # and for whatever gets piped
    keys = [key for key in BOUND if key not in ("q", "/", "ctrl+z")] + ["enter", "escape"] * 5
    chance = random.Random(1)
    async with explore(SAMPLES / "shape-mismatch-log-dir") as user:
        for size in [(80, 24), (31, 9), (200, 50), (5, 2), (80, 24)]:
            await user.pilot.resize_terminal(*size)
            await user.press(*chance.choices([*keys, "3"], k=60))
            assert [cell_len(row) for row in user.rows] == [size[0]] * size[1]
        await user.press(*["escape"] * 12)
        await user.sees("All lines", "q quit")


async def test_a_json_line_shows_its_message_first(explore, write):
    line = '{"ts": 1.5, "rank": 1, "msg": "saved\\u001b[2J it\\n"}'
    async with explore(write(f"{line}\n")) as user:
        await user.is_at("│ saved it␊  ts=1.5 rank=1")
        await user.press("p")
        await user.is_at(line)
