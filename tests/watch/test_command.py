"""The command itself, with a web hook, sshd and Slurm on loopback."""

import json
import queue
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from engine import traceback
from slurm import slurm  # noqa: F401
from sshd import sshd  # noqa: F401
from support import TLOG, tlog, wait_for
from tlog.watch.notify import Notifier

STEPS = "".join(f"step {n} loss 2.5\n" for n in range(9))
NAN = "".join(f"step {n} loss nan\n" for n in range(9, 30))
HOSTILE = "@channel <!here> <at>Bo</at> [x](https://e.test) $(touch pwned) token=hf_" + "Zq1" * 12


@pytest.fixture
def hook():
    """`answers` are the statuses of the first requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.got.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.answers.pop(0) if server.answers else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.got, server.answers = [], []
        server.address = f"127.0.0.1:{server.server_port}"
        server.url = f"json://{server.address}/hidden-path?rto=9"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@contextmanager
def watching(*words, **options):
    """Gives the process, and a function that waits for its next line."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    lines = queue.Queue()
    with subprocess.Popen([TLOG, "watch", *words], text=True, **streams, **options) as process:
        threading.Thread(target=lambda: [*map(lines.put, process.stdout)], daemon=True).start()
        try:
            yield process, lambda: lines.get(timeout=60)
        finally:
            process.kill()


def test_a_failure_reaches_the_command_and_the_web_hook_as_text(tmp_path, hook):
    hook.answers = [503]
    command = 'cat > "$TLOG_EVENT.json"; echo oops; exit 3'
    log = STEPS + traceback(f"OddError: {HOSTILE}", 1)
    done = tlog("watch", "--json", "--exec", command, "--notify", hook.url, input=log, cwd=tmp_path)
    event = json.loads(done.stdout)
    assert done.returncode == 1 and [path.name for path in tmp_path.iterdir()] == ["failed.json"]
    assert event == json.loads((tmp_path / "failed.json").read_text())
    assert event["report"] == json.loads(tlog("failures", "--json", input=log).stdout)
    assert "oops" in done.stderr and "exited with code 3 on failed" in done.stderr
    first, second = hook.got
    assert first == second and "OddError" in first["message"] and "Next: " in first["message"]
    for active in ("@channel", "<!here", "<at>", "](", "://", "Zq1"):
        assert active not in first["message"]


def test_markdown_is_escaped_for_a_service_that_reads_it_unasked(hook):
    assert (
        Notifier(f"mmost://{hook.address}/token", 1).send("failed", "a", "**b** __init__") is None
    )
    assert r"\*\*b\*\* \_\_init\_\_" in hook.got[0]["text"]


def test_a_trial_says_whether_it_arrived_and_never_shows_the_url(hook, monkeypatch):
    monkeypatch.setenv("TLOG_NOTIFY", hook.url)
    hook.answers = [404]
    refused, sent = tlog("watch", "--notify-test"), tlog("watch", "--notify-test")
    assert (refused.returncode, sent.returncode, len(hook.got)) == (2, 0, 2)
    assert "HTTP status 404" in refused.stderr and "hidden-path" not in refused.stderr


@pytest.mark.parametrize(
    ("option", "complaint"),
    [("--notify=nothing://hidden-path", "notification URL 1"), ("--quiet-after=soon", "like 90s")],
)
def test_a_bad_option_is_refused_at_the_start(option, complaint):
    done = tlog("watch", option, "run.log")
    assert done.returncode == 2 and complaint in done.stderr and "hidden-path" not in done.stderr


def test_many_runs_are_followed_again_after_a_lost_link(sshd):  # noqa: F811
    (sshd.home / "logs").mkdir()
    for number in range(12):  # more than sshd allows sessions to a login
        (sshd.home / "logs" / f"slurm-{100 + number}.out").write_text(STEPS)
    (sshd.home / "logs" / "slurm-99.out").write_text(STEPS + NAN)
    with watching("--each", "--ssh-command", sshd.command, "gpu01:logs") as (_, next_line):
        assert "diverged gpu01:logs/slurm-99.out" in next_line()
        sshd.relay.cut()
        with (sshd.home / "logs" / "slurm-105.out").open("a") as file:
            file.write(NAN)
        while "diverged gpu01:logs/slurm-105.out" not in (line := next_line()):
            assert "quiet" not in line and "hung" not in line


def test_a_slurm_job_from_pending_to_its_end_and_a_watcher_inside_it(slurm, tmp_path):  # noqa: F811
    inside = (
        f"{TLOG} watch --quiet-after 1s job.out & until grep -q quiet job.out; do sleep .2; done"
    )
    script = f"echo step 1 loss 2; {inside}; kill $!; exit 3"
    job = slurm.submit(script, "--hold", "-J", "train", "-o", "job.out", cwd=tmp_path)
    command = "echo $TLOG_JOB > id"
    with watching("--exec", command, "--job", job, env=slurm.env, cwd=tmp_path) as (process, line):
        slurm.run("scontrol", "release", job)
        told = next(each for each in iter(line, None) if "waiting for" not in each)  # its file
        assert f"failed train-{job}" in told
        assert wait_for(process.poll, 60) == 1
    assert (tmp_path / "id").read_text() == f"{job}\n"
    assert (tmp_path / "job.out").read_text().count("tlog watch: ") == 1
