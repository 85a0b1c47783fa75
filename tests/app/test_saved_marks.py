import hashlib
import json
import stat

import pytest

from tlog.app.model.saved_marks import SavedMarks


@pytest.fixture
def state(tmp_path, monkeypatch):
    """Gives the one file of marks, or None."""
    monkeypatch.setenv("HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return lambda: next((tmp_path / "state").rglob("*.json"), None)


@pytest.fixture
def reopen(explore, state):
    return lambda *logs: explore(*logs, sources=list(map(str, logs)), size=(110, 24))


async def leave_marks(reopen, *logs):
    async with reopen(*logs) as user:
        await user.is_at("a leaf Variable")
        await user.press(*"42gma", "r")
        await user.enter("&step < 25")
        await user.enter("-step 1[12]|x")
        await user.sees("121 hidden")
        await user.enter("/step 20")
        await user.is_at("step 20 of r1.")


async def test_marks_outlive_a_quit_and_one_key_returns_to_the_filters(reopen, job, state):
    await leave_marks(reopen, log := job())
    assert stat.S_IMODE(state().stat().st_mode) == 0o600
    assert stat.S_IMODE(state().parent.stat().st_mode) == 0o700
    with log.open("a") as file:
        file.write("[rank0]: the log has grown\n")
    async with reopen(log) as user:  # a mere look forgets nothing
        await user.sees("B last place")
    async with reopen(log) as user:
        await user.is_at("a leaf Variable")
        assert "hidden" not in user.text
        await user.press("'", "a")
        await user.is_at("step 10 of r1.")
        await user.press("B")
        await user.sees("rank 1, &step < 25, -step 1[12]|x · 122 hidden", "hit 1 of 1")
        await user.is_at("step 20 of r1.")


async def test_each_set_of_sources_has_its_own_however_it_is_named(reopen, job, write, monkeypatch):
    log, other = job(), write("", "other.log")
    await leave_marks(reopen, log, other)
    monkeypatch.chdir(log.parent)
    async with reopen("other.log", "./run.log") as user:
        await user.press("'", "a")
        await user.is_at("step 10 of r1.")
    async with reopen(log) as user:
        await user.press("'", "a")
        await user.sees("No mark a")


async def test_a_changed_log_loses_them_with_one_notice(reopen, job):
    await leave_marks(reopen, job())
    async with reopen(log := job(ranks=5)) as user:
        await user.sees("The log has changed, which loses 1 saved mark and your last place.")
        await user.is_at("a leaf Variable")
    async with reopen(log) as user:
        await user.is_at("a leaf Variable")
        assert "has changed" not in user.text


@pytest.mark.parametrize(
    "text",
    ["", "\xff{", "[]", '{"version": "1"}', '{"version": 1, "marks": {"a": 3}}', "[" * 10**5],
)
async def test_a_damaged_file_costs_only_the_marks(reopen, job, state, text):
    async with reopen(log := job()) as user:
        await user.press("m", "a")
    state().write_text(text, "latin-1")
    async with reopen(log) as user:
        await user.sees("saved marks was damaged")
        await user.press("m", "b")
    assert list(json.loads(state().read_text())["marks"]) == ["b"]


async def test_a_newer_releases_file_is_left_alone(reopen, job, state):
    async with reopen(log := job()) as user:
        await user.press("m", "a")
    state().write_text('{"version": 2}')
    async with reopen(log) as user:
        await user.sees("A newer tlog")
        await user.press("j", "m", "b")
        await user.sees("Marked until you quit")
    assert state().read_text() == '{"version": 2}'


async def test_two_explorers_keep_each_others_marks(reopen, job, state):
    async with reopen(log := job()) as user:
        index = user.app.screen.snapshot.index
        SavedMarks([str(log)]).save_mark(index, "z", index.line(3).place)
        await user.press("m", "a")
    assert sorted(json.loads(state().read_text())["marks"]) == ["a", "z"]


async def test_version_1_opens_as_the_manual_describes_it(reopen, write, state):
    """Never change this file's text: users have such files."""
    log = write("".join(f"[rank{n % 2}]: line {n:03}\n" for n in range(100)))
    async with reopen(log) as user:
        await user.press("m", "x")
    digest = hashlib.sha256(log.read_bytes()[18 * 51 - 256 : 18 * 52]).hexdigest()
    place = {"file": str(log), "offset": 18 * 51, "length": 18, "sha256": digest}
    assert state().stem == hashlib.sha256(bytes(log)).hexdigest()[:32]
    last = {
        "place": place,
        "streams": ["rank 1"],
        "filters": [{"text": "line 05", "regex": False, "wanted": True}],
        "search": {"text": "05[13]", "regex": True},
        "level": "info",
        "context": 1,
        "folded": False,
        "collapsed": True,
    }
    saved = {"version": 1, "sources": [str(log)], "marks": {"a": place}, "last": last}
    state().write_text(json.dumps(saved))
    async with reopen(log) as user:
        await user.press("'", "a")
        await user.is_at("line 051")
        await user.press("g", "B")
        await user.sees("rank 1, info+, &line 05, ±1 line, collapsed", "hit 1 of 2")


async def test_a_state_folder_that_cannot_be_written_is_said(reopen, job, tmp_path):
    (tmp_path / "state").touch()
    async with reopen(job()) as user:
        await user.press("m", "a")
        await user.sees("Marked until you quit (Not a directory)")
