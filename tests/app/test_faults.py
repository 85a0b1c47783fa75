"""What happens to the terminal and the exit code when something goes wrong."""

import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pseudoterminal import Pseudoterminal
from support import SAMPLES, wait_for

LOG = SAMPLES / "leaf-inplace.log"


def broken(module, name):
    """The command, with one of its functions replaced by a bug."""
    code = f"import {module} as m, tlog.cli.main; m.{name} = lambda *a: 1 / 0; tlog.cli.main.main()"
    return [sys.executable, "-c", code]


def saved_traceback(said):
    return Path(re.search(r"its traceback is in (\S+\.txt)", said)[1]).read_text()


@pytest.mark.parametrize("ignored", ["", "trap '' HUP; "])
def test_it_ends_when_the_terminal_goes_with_no_signal(tmp_path, ignored):
    program = ["sh", "-c", f'{ignored}exec "$0" -m tlog "$@"', sys.executable]
    with Pseudoterminal("-f", LOG, folder=tmp_path, controls=False, program=program) as terminal:
        terminal.wait_for("live")
        terminal.hang_up()
        assert terminal.process.wait(30) == (0 if ignored else 128 + signal.SIGHUP)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("number", [signal.SIGQUIT, signal.SIGXCPU, signal.SIGUSR1])
def test_every_ending_signal_gives_the_terminal_back(tmp_path, number):
    with Pseudoterminal(LOG, folder=tmp_path) as terminal:
        terminal.wait_for("leaf Variable")
        assert terminal.end_with(number) == 128 + number
        assert terminal.is_restored()


@pytest.mark.parametrize(
    "typed",
    [
        b"\xe9",
        b"\x1b[48;99999999;99999999;1;1t",
        b"\x1b[99999999u",
        b"\x10" + b"\x1b[<0;2;23M\x1b[<0;2;23m" * 2,
    ],
    ids=["not UTF-8", "a huge size", "no such character", "two clicks in the command search"],
)
def test_odd_input_is_survived(tmp_path, typed):
    with Pseudoterminal(LOG, folder=tmp_path) as terminal:
        terminal.wait_for("leaf Variable")
        terminal.send(typed)

        def opens_help():
            terminal.send(b"\x1b[27u?")
            time.sleep(0.2)
            return b"search the commands" in terminal.output

        wait_for(opens_help)
        assert terminal.end_with(signal.SIGTERM) == 128 + signal.SIGTERM


def test_a_bug_in_the_explorer_exits_2_and_saves_its_traceback(tmp_path):
    program = broken("tlog.index.index", "Index.line")
    with Pseudoterminal(LOG, folder=tmp_path, program=program) as terminal:
        assert terminal.process.wait(30) == 2
        assert terminal.is_restored()
        terminal.wait_for(".txt")
        assert "ZeroDivisionError" in saved_traceback(terminal.output.decode())
        assert b"Traceback" not in terminal.output


def test_a_bug_in_a_pages_work_leaves_the_log_open(tmp_path):
    program = broken("tlog.app.screens.overview", "OverviewScreen.load")
    with Pseudoterminal(LOG, folder=tmp_path, program=program) as terminal:
        terminal.wait_for("leaf Variable")
        terminal.send(b"o")
        terminal.wait_for("internal error (ZeroDivisionError)")
        terminal.send(b"qr")
        terminal.wait_for("hidden")
        terminal.send(b"q")
        assert terminal.process.wait(30) == 2


def test_a_bug_in_the_diagnosis_costs_only_the_verdict(tmp_path):
    log = shutil.copy(LOG, tmp_path)
    program = broken("tlog.analysis", "diagnose")
    with Pseudoterminal("-f", log, folder=tmp_path, program=program) as terminal:
        terminal.wait_for("No verdict: internal error")
        with open(log, "a") as file:
            file.write("[rank0]: afterwards\n")
        terminal.wait_for("afterwards")
        terminal.send(b"q")
        assert terminal.process.wait(30) == 2
        assert "✔".encode() not in terminal.output
    assert len(list(tmp_path.glob("tlog-crash-*"))) == 1


@pytest.mark.parametrize(("command", "lines"), [("cat", 114), ("failures", 0)])
def test_a_bug_is_never_read_as_a_verdict(tmp_path, monkeypatch, command, lines):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    words = [*broken("tlog.analysis", "diagnose"), command, LOG]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("\n"), done.stderr.count("\n")) == (2, lines, 1)
    assert "ZeroDivisionError" in saved_traceback(done.stderr)


def test_a_signal_ends_it_even_when_it_is_stuck(tmp_path):
    code = (
        "import time, tlog.app.terminal as t, tlog.app.screens.log as m, tlog.cli.main;"
        "t.TIME_TO_END = 0.2;"
        "m.LogScreen.action_open_page = lambda *_: (open('stuck', 'w'), time.sleep(600));"
        "tlog.cli.main.main()"
    )
    with Pseudoterminal(LOG, folder=tmp_path, program=[sys.executable, "-c", code]) as terminal:
        terminal.wait_for("leaf Variable")
        terminal.send(b"o")
        wait_for((tmp_path / "stuck").exists)
        assert terminal.end_with(signal.SIGTERM) == 128 + signal.SIGTERM
        assert terminal.is_restored()
        terminal.wait_for(".txt")
        assert "<lambda>" in saved_traceback(terminal.output.decode())


def test_being_continued_without_a_stop_does_not_lose_the_terminals_modes(tmp_path):
    with Pseudoterminal(LOG, folder=tmp_path) as terminal:
        terminal.wait_for("leaf Variable")
        terminal.process.send_signal(signal.SIGCONT)
        terminal.send(b"o")
        terminal.wait_for("Overview")
        assert terminal.end_with(signal.SIGTERM) == 128 + signal.SIGTERM
        assert terminal.is_restored()
