from engine import traceback

TOKEN = "hf" + "_" + "ZqxWvKp" * 5


async def test_only_the_logs_own_lines_show_a_secret(explore, write):
    async with explore(write(traceback(f"OddError: refused {TOKEN}", 1))) as user:
        await user.is_at(f"refused {TOKEN}")
        assert user.text.count(TOKEN) == 1
        await user.press("y")
        assert TOKEN in user.app.clipboard
        await user.press("o")
        await user.sees("Overview", "<secret>")
        await user.press("y")
        assert "<secret>" in user.app.clipboard
        assert TOKEN not in user.text + user.app.clipboard
