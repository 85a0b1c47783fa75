import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from support import SAMPLES, TLOG, tlog
from tlog import __version__
from tlog.cli import main

LOG = str(SAMPLES / "hang-silent-rank.log")


def test_version():
    assert tlog("--version").stdout == f"tlog, version {__version__}\n"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("falures", "failures"), ("veiw", "view"), ("Stack", "stacks"), ("help", "--help")],
)
def test_a_mistyped_command_gets_a_suggestion(typed, meant, tmp_path):
    done = tlog(typed, LOG, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == f"tlog: {typed} is no command or file. Did you mean `tlog {meant}`?\n"


def test_a_file_named_like_a_mistyped_command_opens(tmp_path):
    (tmp_path / "falures").write_text("step 1\n")
    assert tlog("falures", cwd=tmp_path).stdout == "step 1\n"


@pytest.mark.parametrize("source", ["failures.log", "runs/a", "output"])
def test_a_missing_file_is_no_mistyped_command(source, tmp_path):
    assert "No such file" in tlog(source, cwd=tmp_path).stderr


def test_a_followed_file_may_resemble_a_command():
    assert main._as_view(["stack", "-f"]) == ["view", "stack", "-f"]


@pytest.mark.parametrize("command", main.COMMANDS)
def test_help_has_an_example(command):
    examples = CliRunner().invoke(main.tlog, [command, "--help"]).stdout.partition("Example")[2]
    assert f"tlog {command} " in examples


@pytest.mark.parametrize("group", [[], ["rules"]])
def test_no_summary_is_cut_off(group):
    listing = tlog(*group, "--help").stdout.splitlines()[1:]
    assert not [line for line in listing if line.endswith("...")]


@pytest.mark.parametrize(
    "words, offered",
    [
        ("tlog sp", "plain,split"),
        ("tlog cat --fold --lev", "plain,--level"),
        ("tlog x.l", "file,x.l"),
    ],
)
def test_completion(words, offered):
    asked = {
        "_TLOG_COMPLETE": "bash_complete",
        "COMP_WORDS": words,
        "COMP_CWORD": str(words.count(" ")),
    }
    assert tlog(env=os.environ | asked).stdout.split() == [offered]


@pytest.mark.parametrize("args", [["--help"], ["cat", LOG], ["failures", LOG], ["rules", "list"]])
def test_a_closed_pipe_ends_quietly(args):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([TLOG, *args], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_line():
    with open("/dev/full", "w") as full:
        done = subprocess.run([TLOG, "diff", LOG], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"tlog: No space left on device\n")


@pytest.mark.parametrize("args", [[], ["--fold"]])
def test_a_locale_without_unicode(args):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = tlog("cat", *args, input="a █\n".encode(), text=False, env=os.environ | ascii_only)
    assert (done.returncode, done.stdout.strip()) == (0, b"a \\u2588")


@pytest.mark.skipif(sys.platform != "linux", reason="`tlog run` needs Linux")
def test_the_blas_setting_reaches_neither_a_job_nor_ssh(tmp_path):
    environment = {k: v for k, v in os.environ.items() if k != "OPENBLAS_NUM_THREADS"}
    ssh = tmp_path / "ssh"
    ssh.write_text('#!/bin/sh\necho "threads=${OPENBLAS_NUM_THREADS-unset}" >&2\nexit 255\n')
    ssh.chmod(0o755)
    for args in (["run", "--", ssh], ["cat", "--ssh-command", ssh, "gpu01:a.log"]):
        done = tlog(*args, env=environment)
        assert "threads=unset" in done.stdout + done.stderr
