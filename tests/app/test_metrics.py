import re
from dataclasses import replace

from support import SAMPLES
from tlog.cli.options import RunInput, open_good
from training import plain, scaled, train

NAN, SLOW = SAMPLES / "loss-goes-nan.log", SAMPLES / "slow-rank.log"


async def test_it_opens_on_the_finding_and_leads_to_its_line(explore):
    async with explore(SLOW) as user:
        await user.sees("M metrics")
        await user.press("M")
        await user.sees("[data_time]", "step 58  data_time 0.43 on rank 3", "░ all 4", "▼ finding")
        await user.press("]")
        await user.sees("step 58  data_time 0.082 on rank 0")
        await user.press("up")
        await user.sees("step 58  step_time 0.439 on rank 0")
        await user.press("right", "enter")
        await user.sees_no("▼ finding")
        await user.is_at("step=59 loss=1.1948")


async def test_its_cursor_and_the_logs_move_together(explore):
    async with explore(NAN) as user:
        await user.sees("M metrics")
        await user.enter(":42")
        await user.is_at("step 11/120")
        await user.press("M")
        await user.sees("step 11  loss")
        await user.press("n")
        await user.sees("step 83  loss NaN on rank 2")
        await user.enter(":30")
        await user.sees("step 30  loss")
        await user.click(9, 6)
        await user.sees("step 2  loss")
        await user.press("escape")
        await user.sees_no("▼ finding")
        await user.is_at("step 2/120")


async def test_the_cursor_lands_on_a_spike_among_many_points_and_zooms_in_on_it(explore, write):
    log = write(plain(train(3000, 1, scaled("loss", 20, 1501, 1501))))
    async with explore(log) as user:
        await user.sees("M metrics")
        await user.press("M")
        await user.sees("step 1,501  loss", "3,000")
        await user.press("left")
        await user.sees_no("step 1,501  loss")
        await user.press("right", "+")
        await user.sees("step 1,501  loss", "1,600")
        assert "3,000" not in user.text


async def test_plots_grow_while_following(explore, write):
    log = write(plain(train(20, 2)))
    async with explore(log, follow=True) as user:
        await user.sees("M metrics")
        await user.press("M")
        await user.sees("step 20  loss")
        with log.open("a") as file:
            file.write(plain(train(45, 2, first=21)))
        await user.sees("step 45  loss")


async def test_a_plot_is_partial_until_all_is_read(explore):
    def unfinished(run):
        yield replace(run.finish(), caught_up=False, ended=False, verdict=None, size=40_804)

    async with explore(NAN, through=unfinished) as user:
        await user.sees("step")
        await user.press("M")
        await user.sees("partial: 50% read", "[loss]")


async def test_a_log_without_numbers(explore, write):
    async with explore(write("hello\n")) as user:
        await user.is_at("hello")
        await user.press("M", *"n+]sG", "right", "down")
        await user.sees("No numbers found")


async def test_the_good_runs_curve_lies_under_this_ones(explore, write):
    def log(name, start):
        return write("".join(f"step {n} loss {start - n / 100:.2f}\n" for n in range(60)), name)

    with open_good(RunInput([str(log("good.log", 2))])) as against:
        async with explore(log("bad.log", 4), against=against) as user:
            await user.press("M")
            await user.sees("•• the good run", "step 59  loss 3.41  good run 1.41")
            ours = [y for y, row in enumerate(user.rows) if re.search("[⠁-⣿]", row)]
            good = [y for y, row in enumerate(user.rows) if "•••" in row]
            assert max(ours) < min(good) < max(good)
