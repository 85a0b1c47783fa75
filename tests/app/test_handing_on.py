"""From the explorer to an editor and to a report."""

import os

import pytest

from support import SAMPLES, tlog
from tlog.app.model import editor
from tlog.errors import TlogError
from tlog.events.frames import Frame
from tmux import Terminal

LOG = SAMPLES / "leaf-inplace.log"
TORCH = "/env/lib/python3.11/site-packages/torch/utils.py"


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    ("logged", "here", "opened"),
    [
        ("/far/proj/src/a.py", ["a.py", "src/a.py", "old/src/a.py"], "src/a.py"),
        ("/far/proj/a.py", ["a.py", "old/a.py"], "a.py"),
        ("/far/a.py", ["deep/down/a.py", ".git/a.py", "v/site-packages/a.py"], "deep/down/a.py"),
        (TORCH, ["utils.py", ".v/site-packages/torch/utils.py"], ".v/site-packages/torch/utils.py"),
        ("-c.py", ["-c.py"], "-c.py"),
    ],
)
def test_a_path_is_found_by_its_ending(tmp_path, monkeypatch, logged, here, opened):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(editor, "check_cancelled", bool)
    make(tmp_path, *here)
    assert editor.find_file(Frame(logged, 1, "")) == tmp_path / opened


@pytest.mark.parametrize(
    ("logged", "said"),
    [
        (TORCH, "Not on this machine"),
        ("/far/a.py", "Several files fit: x/a.py, y/a.py"),
        ("pipe.py", "Not on this machine"),
        ("x", "Not on this machine"),
        ("", "Not on this machine"),
    ],
)
def test_no_other_file_is_opened_in_its_place(tmp_path, monkeypatch, logged, said):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(editor, "check_cancelled", bool)
    make(tmp_path, "utils.py", "x/a.py", "y/a.py")
    os.mkfifo("pipe.py")
    with pytest.raises(TlogError, match=said):
        editor.find_file(Frame(logged, 1, ""))


@pytest.mark.parametrize(("name", "words"), [("nano", "-w|+7|{}|"), ("code", "-w|--goto|{}:7|")])
def test_a_path_is_only_ever_a_file_argument(tmp_path, monkeypatch, name, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("#!/bin/sh\nprintf '%s|' \"$@\" > arguments\n")
    (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("VISUAL", f"'{tmp_path / name}' -w")
    monkeypatch.setenv("EDITOR", "false")
    path = tmp_path / "+a b;$(touch ran).py"
    assert editor.edit(path, 7) == ""
    assert (tmp_path / "arguments").read_text() == words.format(path)
    assert not (tmp_path / "ran").exists()
    monkeypatch.setenv("VISUAL", "no-such-editor")
    assert "no-such-editor didn't start" in editor.edit(path, 7)


def test_the_editor_gets_the_terminal_and_its_interrupt_key_and_gives_them_back(tmp_path):
    make(tmp_path, "train.py")
    (tmp_path / "edit").write_text("trap '' INT; echo editing $1 ${2##*/}; read done\n")
    with Terminal(tmp_path, VISUAL="sh edit") as terminal:
        terminal.run(f"tlog {LOG}")
        terminal.wait_for("V edit")
        terminal.press("V")
        terminal.wait_for("editing +81 train.py")
        terminal.press("C-c")
        terminal.press("Enter")
        terminal.wait_for("Opened ")
        terminal.press("r")
        terminal.wait_for("─ rank 2 ·")


async def test_the_frame_is_that_under_the_cursor(explore, job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with explore(job(), size=(160, 30)) as user:
        await user.is_at("a leaf Variable")
        for keys, file in [("V", "/home/me/train.py"), ("kV", "graph.py"), ("gV", "train.py")]:
            await user.press(*keys)
            await user.until(lambda file=file: user.rows[-1].rstrip().endswith(file))
            assert "Not on this machine" in user.rows[-1]


async def test_the_report_is_copied_and_saved_as_the_command_prints_it(
    explore, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    printed = tlog("failures", "--markdown", LOG).stdout
    async with explore(LOG) as user:
        await user.press("enter", "I")
        await user.sees("Incident report", "**Rank 2 failed first", "S saves it")
        assert user.app.clipboard + "\n" == printed
        await user.press("S", "enter")
        await user.sees("Saved it to incident.md")
        await user.press("S", "enter")
        await user.sees("File exists")
    assert (tmp_path / "incident.md").read_text() == printed
