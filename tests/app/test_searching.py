import threading

import tlog.app.model.search
from tlog.cli.options import RunInput, open_good


async def test_search_counts_marks_and_walks_its_hits(explore, job):
    async with explore(job(guilty=None)) as user:
        await user.enter("/step 17 ")
        await user.is_at("step 17 of r0.")
        await user.sees("hit 1 of 4")
        assert user.style_of("step 17 ").bgcolor != user.style_of("step 16").bgcolor
        assert "•" in [row[-1] for row in user.log]
        await user.press("n")
        await user.is_at("step 17 of r1.")
        await user.press("N", "N")
        await user.sees("hit 4 of 4", "Continued from the end")
        await user.enter("/Step")
        await user.sees("No match for Step.")
        await user.enter(r"/step 2\d of r[23]")
        await user.sees("hit 1 of 20")
        await user.press("r")
        await user.sees("hit 1 of 10")
        await user.enter("/r0.")
        await user.sees("No match for r0. in these lines; 30 in hidden ones.")


async def test_a_half_typed_expression_is_text(explore, write):
    async with explore(write("[rank0]: plain\n[rank1]: f(a|b\n[rank2]: b\n")) as user:
        await user.press(*"/f(a|b")
        await user.sees("text · ^R for regex")
        await user.press(")")
        await user.sees("regex · ^R for text")
        await user.press("backspace", "enter")
        await user.is_at("f(a|b")
        await user.enter("/[rank2]")
        await user.is_at("[rank2]: b")  # a hit in a folded label brings the label back
        await user.press("/", "up", "ctrl+r", "enter")
        await user.sees("of 3")


async def test_a_hit_far_along_a_line_is_brought_into_sight(explore, write):
    log = "short\n" + "word " * 100 + "needle\n" + "x " * 900_000 + "pin " + "y" * 50_000 + "\n"
    async with explore(write(log)) as user:
        await user.enter("/needle")
        await user.is_at("needle")
        await user.enter("/pin")
        await user.is_at("x pin y")


async def test_a_slow_search_can_be_cancelled(explore, job, monkeypatch):
    let_go = threading.Event()

    def stuck(*arguments):
        let_go.wait(60)
        yield from ()

    monkeypatch.setattr(tlog.app.model.search, "search_blocks", stuck)
    async with explore(job(guilty=None)) as user:
        await user.press("g")
        await user.enter("/step")
        await user.sees("searching")
        await user.press("j")
        await user.is_at("step 0 of r1.")
        await user.press("escape")
        await user.sees_no("searching")
        let_go.set()


async def test_filters_stack_keep_the_place_and_lift_in_turn(explore, job):
    async with explore(job()) as user:
        await user.enter(":42")
        await user.enter("&step 1")
        await user.sees("&step 1 · 100 hidden")
        await user.enter("-r0.")
        await user.sees("&step 1, -r0. · 111 hidden")
        assert "step 10 of r1." in user.cursor
        await user.enter("&nothing")
        await user.sees("No line passes these filters")
        await user.press("escape")
        await user.is_at("step 10 of r1.")
        await user.press("c")
        await user.sees("Filters cleared", "All lines")
        assert "a leaf Variable" in user.cursor


async def test_a_minimum_level_hides_compiler_chatter(explore, write):
    lines = [f"[rank0]:{c}0304 10:00:00.000000 7 torch/x.py:1] said at {c}\n" for c in "VIWE"]
    async with explore(write("".join(lines) + "[rank0]: a print\n")) as user:
        await user.sees("said at V", "W│ said at W", "E│ said at E")
        await user.press("L", "L")
        await user.sees("warning+ · 2 hidden", "said at W", "a print")
        assert "said at I" not in user.text


async def test_context_comes_from_the_lines_that_the_other_filters_leave(explore, job):
    def shown():
        return [
            row[:1].strip("▶ ") + row.split("step ")[1][:2].strip()
            for row in user.log
            if "step" in row
        ]

    async with explore(job(guilty=None)) as user:
        await user.enter("r&step (5|20) ")
        await user.enter("-step 6")
        await user.enter("+2")
        await user.sees("±2 lines · 110 hidden")
        assert shown() == ["3", "4", "5", "7", "8", "┄18", "19", "20", "21", "22"]
        assert user.style_of("step 19").color != user.style_of("step 20").color
        await user.enter("+many")
        await user.sees("write a number")
        await user.press("ctrl+u", "enter")
        await user.sees("118 hidden")


async def test_any_one_filter_can_be_lifted_from_the_list(explore, job):
    async with explore(job(guilty=None)) as user:
        await user.press("g")
        await user.press("=")
        await user.sees("No filter is in force")
        await user.enter("r&step 1")
        await user.enter("-[/b]")
        await user.press("L", "=")
        await user.sees(
            "Hide lines with  [/b]", "Only lines with  step 1", "Minimum level", "rank 0"
        )
        await user.press("j", "enter", "escape")
        await user.sees("rank 0, info+, -[/b] · 90 hidden")
        await user.press("=", "enter", "enter", "enter")
        await user.sees("All lines")


async def test_against_a_good_run_only_new_lines_are_shown(explore, job, write):
    usual = job(guilty=None).read_text()
    with open_good(RunInput([str(write(usual, "good.log"))])) as against:
        async with explore(write(f"{usual}[rank1]: the cache is cold\n"), against=against) as user:
            await user.sees("not in the good run · 120 hidden", "the cache is cold")
            await user.press("A")
            await user.sees("All lines", "A only new")
            await user.enter("A-cold")
            await user.sees("121 hidden")


async def test_a_compile_id_takes_its_retries(explore, write):
    async with explore(write("a [8/1] x\nb [8/1_1] x\nc [8/10] x\n")) as user:
        await user.enter("&[8/1]")
        await user.sees("1 hidden", "b [8/1_1]")
