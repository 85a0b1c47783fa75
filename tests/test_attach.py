"""Real processes, the real py-spy and a real sshd. Each test names its own job's pid."""

import json
import os
import signal
import socket
import sys
from contextlib import closing
from pathlib import Path

import pytest

from engine import read, rules
from hung_jobs import hung_job, read_paths, write_job
from slurm import slurm  # noqa: F401
from sshd import sshd  # noqa: F401
from support import tlog, wait_for
from tlog.attach import sampling
from tlog.attach.hosts import Hosts, expand_logins
from tlog.attach.jobs import find_jobs
from tlog.attach.of_run import attach_to_run, hosts_of_run, with_live_stacks
from tlog.attach.processes import HostProcess
from tlog.attach.session import Session
from tlog.errors import TlogError

# py-spy 0.4.4's words.
REFUSAL = """Permission Denied: Try running again with elevated permissions by going 'sudo env "PATH=$PATH" !!'"""


def sample(job, logins=("localhost",), ssh_command=None, jump=None):
    with closing(Hosts(logins, ssh_command, jump, may_prompt=False)) as hosts:
        session = Session(hosts, rules(()))
        [found] = [each for each in session.jobs() if each.has_pid(job.pid)]
        return session.sample(found).dumps


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def test_the_rank_and_line_are_found_saved_and_read_again(tmp_path):
    saved = tmp_path / "stacks.txt"
    with hung_job(tmp_path) as job:
        report = json.loads(
            tlog("stacks", "--attach", "--pid", job.pid, "--json", "--save", saved).stdout
        )
        # A signal would have ended their pause, and them with it.
        assert [state(pid) for pid in job.pids] == ["S"] * 3
    hang = report["hang"]
    assert (hang["ranks"], hang["collective"], hang["confidence"]) == ([1], "barrier", "high")
    assert hang["site"] == {"file": str(tmp_path / "train.py"), "line": 8, "function": "read_shard"}
    assert read_paths(saved).hang.sentence == report["verdict"]


def test_over_ssh_a_host_that_fails_costs_only_a_warning(tmp_path, sshd):  # noqa: F811
    with hung_job(tmp_path, guilty=2) as job:
        dumps = sample(job, expand_logins(["gpu[01-02]", "refused"]), sshd.command)
    assert (dumps.hang.ranks, len(dumps.stacks)) == ((2,), 3)
    assert [each.partition(":")[0] for each in dumps.warnings] == ["refused"]


def test_hosts_behind_a_login_node_share_one_login_to_it(tmp_path, sshd):  # noqa: F811
    with hung_job(tmp_path, guilty=2) as job:
        dumps = sample(job, expand_logins(["gpu[01-03]"]), sshd.command, jump="other")
    assert (dumps.hang.ranks, dumps.warnings) == ((2,), ())
    assert (sshd.other_relay.connections, sshd.relay.connections) == (1, 3)


@pytest.fixture
def ras(monkeypatch):
    """The variables of a job that listens as NCCL does, on a host without py-spy."""
    monkeypatch.setattr(sampling, "_folders", lambda process: [])
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return {"NCCL_RAS_ADDR": f"localhost:{port}", "RAS_PORT": str(port)}


@pytest.mark.parametrize("older", [{}, {"RAS_OLD": "1"}], ids=["json", "text"])
def test_nccl_names_the_rank_without_py_spy_though_another_job_shares_its_port(
    tmp_path, ras, older
):
    with hung_job(tmp_path / "a", **ras, **older) as job, hung_job(tmp_path / "b", **ras):
        dumps = sample(job)
    assert (dumps.hang.ranks, dumps.hang.confidence.value) == ((1,), "medium")
    assert "pip install py-spy" in dumps.warnings[0]


def test_nccl_is_asked_over_ssh(tmp_path, sshd, ras):  # noqa: F811
    with hung_job(tmp_path, **ras) as job:
        assert "In NCCL's" in str(sample(job, ["gpu01"], sshd.command).hang.evidence)


def test_a_port_on_which_no_rank_listens_is_left_alone(tmp_path, ras):
    with socket.create_server(("127.0.0.1", int(ras.pop("RAS_PORT")))) as stranger:
        with hung_job(tmp_path, **ras) as job, pytest.raises(TlogError, match="py-spy"):
            sample(job)
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


def test_an_answer_with_other_pids_is_left_out(tmp_path, ras):
    with hung_job(tmp_path, RAS_SHIFT="5000000", **ras) as job, pytest.raises(TlogError) as error:
        sample(job)
    assert "other processes than the job's" in str(error.value)


def test_the_job_that_writes_to_a_log_is_found_and_gives_its_verdict(tmp_path):
    with hung_job(tmp_path) as job:
        snapshot, _ = read(job.log)
        live = attach_to_run(snapshot, hosts_of_run(snapshot, None, None))
    verdict = with_live_stacks(snapshot, live).verdict
    assert (verdict.hang.ranks, "read_shard" in verdict.next.text) == ((1,), True)


def test_a_rank_that_is_slow_is_told_from_one_that_is_stuck(tmp_path):
    with hung_job(tmp_path, doing="retry") as job:
        hang = sample(job).hang
    assert (hang.ranks, hang.site.function) == ((1,), "retry")
    assert "still running" in hang.sentence


def test_ranks_that_spend_most_of_their_time_on_one_line_are_not_hung(tmp_path):
    with hung_job(tmp_path, guilty="all", doing="train") as job:
        dumps = sample(job)
    assert (dumps.hang, [stack.places > 1 for stack in dumps.stacks]) == (None, [True] * 3)


def test_a_slurm_job_is_found_on_its_node(tmp_path, slurm, sshd):  # noqa: F811
    write_job(tmp_path)
    id = slurm.submit(f"{sys.executable} launch.py {os.getpid()} 2 read_shard", cwd=tmp_path)
    wait_for(lambda: len(list(tmp_path.glob("ready-*"))) == 3, 90)
    done = tlog("stacks", "--attach", "--job", id, "--ssh-command", sshd.command, env=slurm.env)
    assert done.stdout.startswith("✖ Rank 2"), done.stderr


def test_a_stopped_rank_is_to_blame_and_stays_stopped(tmp_path):
    with hung_job(tmp_path, guilty=9) as job:
        os.kill(job.pids[0], signal.SIGSTOP)
        hang = sample(job).hang
        assert state(job.pids[0]) == "T"
    assert hang.ranks == (0,)
    assert "stopped by a signal" in hang.sentence


def test_two_jobs_are_kept_apart_even_on_one_port(tmp_path):
    with hung_job(tmp_path / "a", guilty=0) as first, hung_job(tmp_path / "b", guilty=2) as second:
        refused = tlog("stacks", "--attach")
        dumps = sample(second)
    assert refused.returncode == 2
    assert "choose one with --pid" in refused.stderr
    assert [stack.pid for stack in dumps.stacks] == second.pids != first.pids
    assert dumps.hang.ranks == (2,)


def test_a_missing_py_spy_says_how_to_install_it(tmp_path, monkeypatch):
    (tmp_path / "python").mkdir()
    python = tmp_path / "python" / "python3"
    python.symlink_to(sys.executable)
    monkeypatch.setattr(sampling, "_folders", lambda process: [python.parent])
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    with hung_job(tmp_path, python=python) as job, pytest.raises(TlogError) as error:
        sample(job)
    assert str(error.value).endswith(f"Run there: {python} -m pip install py-spy")


@pytest.mark.parametrize(
    ("scope", "advice"), [("1", "sysctl kernel.yama.ptrace_scope=0"), ("", "--cap-add SYS_PTRACE")]
)
def test_a_refusal_says_what_to_do(scope, advice):
    output = f"{scope},/bin/py-spy\n<tlog sample> 7 S\n{REFUSAL}\n"
    [problem] = sampling.read_samples(output, {HostProcess("a", "a", 7): 0}, []).problems
    assert advice in problem


@pytest.mark.parametrize("host", ["-oProxyCommand=x", "a;b", "a b", "$(x)", "logs/run.log"])
def test_only_a_hosts_name_reaches_ssh(host):
    with pytest.raises(TlogError, match="is not a host"):
        expand_logins([host])


def process(pid, parent, command="train.py", host="a", **environment):
    words = ["python", *command.split()]
    settings = {name: str(value) for name, value in environment.items()}
    return HostProcess(host, host, pid, parent, "/bin/python", words, settings, has_torch=True)


MEETING = {"MASTER_ADDR": "a", "MASTER_PORT": 29500, "WORLD_SIZE": 2}
SPAWNED = "-c spawn_main --multiprocessing-fork"


@pytest.mark.parametrize(
    ("processes", "jobs"),
    [
        (
            [
                *(
                    process(1, 0, "/bin/torchrun", host, SLURM_PROCID=n)
                    for n, host in enumerate("ab")
                ),
                *(
                    process(2, 1, host=host, SLURM_PROCID=n, RANK=n, **MEETING)
                    for n, host in enumerate("ab")
                ),
                process(3, 2, SLURM_PROCID=0, RANK=0, **MEETING),
                process(9, 0, "/bin/tlog stacks", RANK=0, **MEETING),
            ],
            [[(2, 0), (2, 1)]],
        ),
        (
            [
                process(pid, 0, SLURM_PROCID=pid % 2, SLURM_JOB_ID=pid // 2, SLURM_STEP_ID=0)
                for pid in (2, 3, 4, 5)
            ],
            [[(2, 0), (3, 1)], [(4, 0), (5, 1)]],
        ),
        (
            [process(1, 0), process(2, 1, LOCAL_RANK=1, NODE_RANK=0, **MEETING)],
            [[(1, None), (2, 1)]],
        ),
        (
            [process(1, 0), process(2, 1, SPAWNED), process(3, 1, SPAWNED), process(4, 2, SPAWNED)],
            [[(2, None), (3, None)]],
        ),
    ],
    ids=["torchrun on two hosts", "two srun jobs", "lightning", "mp.spawn"],
)
def test_ranks_are_told_from_launchers_and_workers(processes, jobs):
    assert [[(each.pid, each.rank) for each in job.ranks] for job in find_jobs(processes)] == jobs
