import gzip
import json
import os
import pty
import random
import re
import select
import subprocess

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import LEAF, read_files, steps, summary, traceback
from sshd import sshd  # noqa: F401
from support import SAMPLES, TLOG, tlog
from tlog.cli.main import tlog as commands
from tlog.errors import TlogError

LOG = SAMPLES / "leaf-inplace.log"
HEALTHY = SAMPLES / "healthy-with-retried-oom.log"


def test_the_report_fits_a_screen():
    done = tlog("failures", LOG, env=os.environ | {"COLUMNS": "80"}, cwd=SAMPLES)
    lines = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (1, "")
    assert lines[0].startswith("✖ Rank 2 failed first: In-place write to a leaf tensor (train.py:")
    headings = [line.split()[0] for line in lines if re.match(r"  [A-Z][a-z]{2,4} +\S", line[:9])]
    assert headings[:4] == ["Code", "Chain", "Run", "Hint"]
    assert len(lines) <= 26


def test_json():
    report = json.loads(tlog("failures", "--json", "-", input=LOG.read_text()).stdout)
    top = report["failures"][0]
    assert (report["schema"], report["status"], report["blamed_ranks"]) == (1, "failed", [2])
    assert (report["ranks"], report["inferred_ranks"]) == ([0, 1, 2, 3], [])
    assert (top["signature"], top["role"], top["ranks"], top["count"]) == (
        "autograd.leaf-inplace",
        "cause",
        [2],
        1,
    )
    assert top["message"] in LOG.read_text().split("\n")[top["first"]["line"] - 1]


def test_a_healthy_run_exits_0_and_all_lists_what_it_survived():
    plain, everything = tlog("failures", HEALTHY), tlog("failures", "--all", HEALTHY)
    assert (plain.returncode, everything.returncode) == (0, 0)
    assert "GPU out of memory" not in plain.stdout
    assert re.search(r"survived +GPU out of memory", everything.stdout)


def test_log_text_cannot_leave_its_place_in_a_report(tmp_path):
    (tmp_path / "a|b.log").write_text(
        traceback("OddError: ```\x1b[2J <img> | [x](y) @team\n```", 0)
    )
    markdown = tlog("failures", "--markdown", tmp_path).stdout
    before, inside, after = re.split(r"(?m)^````(?:text)?$", markdown)
    assert "OddError: ``` <img>" in inside
    assert not re.search(r"(?<!\\)[<`\[@]", before + after)
    assert "\x1b" not in markdown + tlog("failures", tmp_path).stdout


def test_each_ranks_causes_and_hosts_across_runs(tmp_path):
    for number, host in enumerate(["bad01", "bad01", "ok02"]):
        (tmp_path / f"{number}.out").write_text(
            steps(range(2)) + summary({1: -11}, root=1, host=host)
        )
    (tmp_path / "3.out").write_text(traceback(LEAF, 0))
    (tmp_path / "4.out").write_text(steps([0]))
    done = tlog("failures", "--each", "--json", "*.out", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert [(c["signature"], c["runs"]) for c in report["causes"]] == [
        ("signal.segv", ["0.out", "1.out", "2.out"]),
        ("autograd.leaf-inplace", ["3.out"]),
    ]
    assert report["recurring_hosts"] == {"bad01": 2}
    done = tlog("failures", "--each", "*.out", "gone.log", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stdout.startswith("4 of 6 runs failed; 1 unfinished, 1 could not be read.")
    assert "bad01 2×" in done.stdout


def test_a_users_pack_names_an_error(tmp_path):
    (tmp_path / "run.log").write_text(traceback("Drift: shard 12 is stale", 0))
    (tmp_path / "pack.yaml").write_text(
        "version: 1\nsignatures:\n  - {id: my.stale, title: Stale shard, role: cause,\n"
        "     match: 'shard (?P<n>\\d+) is stale', hint: 'Rebuild shard {n}.'}\n"
    )
    assert (
        "Rebuild shard 12."
        in tlog("failures", "--rules", "pack.yaml", "run.log", cwd=tmp_path).stdout
    )


def test_over_ssh(sshd):  # noqa: F811
    (sshd.home / "a.log").write_bytes(LOG.read_bytes())
    done = tlog("failures", "--json", "--ssh-command", sshd.command, "gpu01:a.log")
    report = json.loads(done.stdout)
    assert (report["blamed_ranks"], report["failures"][0]["first"]["file"]) == ([2], "gpu01:a.log")


def test_trouble_is_one_line_and_exit_code_2(tmp_path):
    (tmp_path / "model.pt").write_bytes(random.Random(0).randbytes(9000))
    (tmp_path / "loop").symlink_to("loop")
    for name, cause in [("gone.log", "o such file"), ("model.pt", "binary"), ("loop", "symbolic")]:
        done = tlog("failures", name, cwd=tmp_path)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        assert name in done.stderr and cause in done.stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda log: log.replace(b"\n", b"\r\n"),
        lambda log: b"\xef\xbb\xbf" + log,
        lambda log: log.decode().encode("utf-16"),
        lambda log: log.replace(b"user", b"us\xe9r \xff"),
        lambda log: log.replace(b"[rank2]: Runtime", b"\0" * 5000 + b"[rank2]: Runtime"),
        lambda log: log.replace(b"leaf Variable", b"le\x1b[1;31maf\x1b[0m Variable"),
        lambda log: log.rstrip(),
        lambda log: log.replace(b" ", b"\xc2\xa0"),
        lambda log: log[7:],
        lambda log: re.sub(rb"(?m)^(\[rank\d\]: )? +", rb"\1", log),
        lambda log: gzip.compress(log + b"after the end\n" * 9)[:-12],
    ],
    ids=[
        "crlf",
        "bom",
        "utf-16",
        "latin-1",
        "nul",
        "colour",
        "no-newline",
        "no-break-spaces",
        "mid-line",
        "unindented",
        "cut-archive",
    ],
)
def test_damage_leaves_the_verdict_alone(damage):
    def gist(log):
        verdict = read_files({"run.log": log})[0].verdict
        return verdict.sentence, verdict.blamed, [(f.signature, f.count) for f in verdict.failures]

    assert gist(damage(LOG.read_bytes())) == gist(LOG.read_bytes())


FRAGMENTS = sorted(
    {line for path in SAMPLES.glob("*.log") for line in path.read_bytes().split(b"\n")}
)
scraps = st.tuples(
    st.sampled_from(FRAGMENTS), st.integers(0, 30), st.binary(max_size=3), st.booleans()
)


@settings(max_examples=25)
@given(st.binary(max_size=300) | st.lists(scraps, max_size=60))
def test_arbitrary_bytes_never_crash_a_command(tmp_path_factory, data):
    if isinstance(data, list):
        data = b"".join(line[cut * whole :] + noise + b"\n" for line, cut, noise, whole in data)
    folder = tmp_path_factory.mktemp("any")
    (folder / "run.log").write_bytes(data)
    for command in (
        "failures --all",
        "failures --markdown",
        "cat --json",
        "cat --fold",
        "diff",
        f"split -o {folder}/out",
    ):
        error = CliRunner().invoke(commands, [*command.split(), str(folder / "run.log")]).exception
        assert error is None or isinstance(error, TlogError | SystemExit), (command, error)


def shown_until(terminal, text):
    data = b""
    while text not in data:
        assert select.select([terminal], [], [], 30)[0], data
        data += os.read(terminal, 4096)
    return data


@pytest.mark.parametrize("term, is_coloured", [("xterm", True), ("dumb", False)])
def test_only_a_capable_terminal_gets_colours(term, is_coloured):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": term, "NO_COLOR": ""}
    subprocess.run([TLOG, "failures", LOG], stdout=theirs, env=environment)
    assert (b"\x1b" in shown_until(ours, b"failed first")) == is_coloured
    os.close(ours), os.close(theirs)


def test_a_long_survey_shows_progress_on_a_terminal():
    ours, theirs = pty.openpty()
    command = [TLOG, "failures", "--each", "-", LOG]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": theirs}
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write(b"step 1\n" * 100_000)  # more than a pipe holds, so it is being read
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1.1)
    assert b"\rtlog: judging 2 runs, " in shown_until(ours, b" s\x1b[K")
    os.close(ours), os.close(theirs)
