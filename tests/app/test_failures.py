async def test_walking_through_occurrences_and_the_list(explore, job):
    async with explore(job()) as user:
        await user.is_at("a leaf Variable")
        assert {"✖", "↳"} <= {row[-1] for row in user.log}
        await user.press("e")
        await user.is_at("0 ↳│ RuntimeError")
        await user.sees("1 of 3: A peer closed the connection", "▶↳ symptom")
        await user.press("e")
        await user.is_at("1 ↳│")
        await user.press("E", "E")
        await user.is_at("2 ✖│")
        await user.press("r")
        await user.click(*user.where("↳ symptom"))
        await user.is_at("0 ↳│")
        await user.press("o")
        await user.sees(
            "Overview", "What happened", "Last step   29", "A peer closed the connection"
        )
        await user.press("enter")
        await user.is_at("2 ✖│")


async def test_an_event_opens_untangled_with_library_frames_folded(explore, job, write):
    lines = job(ranks=2, steps=1, guilty=1).read_text().splitlines(keepends=True)
    tangled = [line for pair in zip(lines[2:8], lines[8:], strict=True) for line in pair]
    async with explore(write("".join(lines[:2] + tangled))) as user:
        await user.is_at("a leaf Variable")
        await user.press("k", "k", "enter")
        await user.sees("✖ In-place write to a leaf tensor", "torch.no_grad()", "Evidence")
        await user.sees("line 88, in <module>  ← your code", "⋯ 1 library frame, to graph.py:9")
        assert user.text.count("Traceback") == 1
        assert "engine.run_backward()" not in user.text
        await user.press("z")
        await user.sees("engine.run_backward()")
        await user.press("y")
        assert user.app.clipboard.splitlines() == [line[9:-1] for line in lines[2:8]]
        await user.press("q")
        await user.sees("All lines")


async def test_hundreds_of_failures_leave_the_log_its_half(explore, write):
    def crash(rank):
        name = "".join("abcdefghij"[int(digit)] for digit in str(rank))
        lines = ["Traceback (most recent call last):", '  File "t.py", line 1, in f']
        return "".join(f"[rank{rank}]: {line}\n" for line in [*lines, f"X{name}Error: {name}"])

    async with explore(write("".join(map(crash, range(300))))) as user:
        await user.sees("more · Tab next")
        assert len(user.log) >= 12
        await user.press("{")
        await user.until(lambda: user.rows[-2].startswith("▶"))
        await user.press("o", "G")
        await user.is_at("Error")


async def test_a_long_event_says_its_error_at_the_top(explore, write):
    frame = f'  File "t.py", line 1, in f\n    {"x + " * 30}y\n    {"^" * 121}\n'
    log = f"Traceback (most recent call last):\n{frame * 10}OddError: {'a ' * 50}needle\n"
    async with explore(write(log)) as user:
        await user.is_at("OddError")
        await user.press("enter")
        await user.sees("Traceback", "needle")
        assert "^^" not in user.text
