from dataclasses import replace

import pytest


async def test_isolating_and_stepping_keep_the_place(explore, job):
    async with explore(job()) as user:
        await user.enter(":42")
        await user.is_at("step 10 of r1.")
        row = user.where("▶")
        await user.press("r")
        await user.sees("rank 1 · 108 hidden")
        assert "step 10 of r1." in user.cursor
        assert user.where("▶") == row
        assert "of r0." not in user.text
        await user.press("]")
        await user.is_at("step 10 of r2.")
        await user.press("[", "[")
        await user.is_at("of r0.")
        await user.press("r")
        await user.sees("All lines")
        assert "step 10 of r1." in user.cursor


async def test_typing_a_set_and_choosing_from_the_table(explore, job):
    async with explore(job(ranks=16), size=(100, 24)) as user:
        await user.sees("Ranks 0↳ 1↳ 2✖ 3↳", "15↳")
        await user.enter("gR0,8-")
        await user.sees("write a set like 0,8-15")
        await user.enter("9")
        await user.sees("ranks 0,8-9 · 468 hidden", "step 1 of r9.")
        assert "of r1." not in user.text
        await user.press("t", "s", "s")
        await user.is_at("rank 2   ✖ guilty     36  RuntimeError: a leaf")
        await user.press("space", "j", "space", "enter")
        await user.sees("ranks 1-2 ·")
        await user.click(*user.where("11↳"))
        await user.sees("rank 11 ·")


async def test_the_table_names_hosts(explore, write):
    lines = [f"gpu0{n}: [rank{n}]: last words of {n}\ngpu0{n}: [rank{n}]:\n" for n in range(2)]
    async with explore(write("".join(lines * 20))) as user:
        await user.press("t")
        await user.sees("Host", "gpu01", "40  last words of 1")


@pytest.mark.parametrize(("ranks", "size"), [(2, (80, 24)), (64, (200, 50)), (4096, (80, 24))])
async def test_the_map_finds_the_guilty_rank_among_any_number(explore, job, ranks, size):
    guilty = ranks * 2 // 3
    async with explore(job(ranks, steps=2, guilty=guilty), size=size) as user:
        await user.is_at("a leaf Variable")
        assert len(user.log) >= size[1] // 2 or ranks == 2
        await user.sees("✖ guilty", "victim")
        await user.click(*(user.where("1✖") if ranks == 2 else _after(user, "↳✖")))
        await user.sees(f"─ rank {guilty} ·")


def _after(user, text):
    x, y = user.where(text)
    return x + 1, y


async def test_unlabelled_lines_around_a_rank(explore, write):
    log = "[rank0]: zero\n[rank1]: one\nnobody's line\n[rank0]: again\n[rank1]: more\n"
    async with explore(write(log)) as user:
        await user.press("r")
        await user.sees_no("nobody's line")
        await user.press("U")
        await user.sees("rank 0 + unlabelled", "nobody's line")
        assert "│ one" not in user.text


async def test_an_inferred_rank_is_marked_and_explained(explore, write):
    log = "".join(f"rank {n} step {step} loss 2.5\n" for step in range(10) for n in range(4))
    async with explore(write(log)) as user:
        await user.press("g")
        await user.is_at("~0  │")
        await user.sees("rank inferred, i says why", "Ranks ~0· ~1·")
        await user.press("i")
        await user.sees("Writer   rank 0, inferred", "Because  ")


async def test_the_way_to_get_labels_is_told_once(explore, write):
    async with explore(write("loss 2.5\n" * 50)) as user:
        await user.sees("Most lines carry no rank", "tlog run")
        await user.press("j")
        await user.sees_no("Most lines carry no rank")
        await user.press("s")
        await user.sees("It takes two ranks")


async def test_ranks_that_never_wrote_are_shown_as_missing(explore, job):
    def of_a_larger_job(run):
        snapshot = run.finish()
        details = replace(snapshot.verdict.details, world_size=6)
        yield replace(snapshot, verdict=replace(snapshot.verdict, details=details))

    async with explore(job(), through=of_a_larger_job) as user:
        await user.sees("4 of 6 ranks", "3↳ 4○ 5○", "○ missing")
        await user.press("t", "G")
        await user.is_at("rank 5  ○ missing      0")
        await user.press("enter")
        await user.sees("No line from rank 5")
