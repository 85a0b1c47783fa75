import json
import os
import subprocess

import pytest

from engine import LEAF, steps, traceback
from slurm import NODE, slurm  # noqa: F401
from sshd import sshd  # noqa: F401
from support import TLOG, tlog, wait_for
from tlog.errors import TlogError
from tlog.sources import Sources
from tlog.sources.slurm import lookup
from tlog.sources.slurm.lookup import JobPoller, JobSpec, ask_slurm, find_jobs, parse_job
from tlog.sources.slurm.shell import SlurmReply

# ruff: noqa: F811


@pytest.fixture(scope="module")
def jobs(slurm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("my jobs")
    (folder / "steps").write_text(steps([0, 1]))
    (folder / "error").write_text(traceback(LEAF, 1))
    names = "-J", "my job", "-o", "%x-%6j-%N.out", "-e", "%J-%s.err"
    ids = {
        "bug": slurm.submit("cat steps; cat error >&2; exit 1", *names, cwd=folder),
        "killed": slurm.submit("cat steps; kill -9 $$", cwd=folder),
        "array": slurm.submit(
            "cat steps; [ $SLURM_ARRAY_TASK_ID = 0 ] || cat error", "--array=0-2", cwd=folder
        ),
    }
    (folder / "123-batch.err").write_text("KeyError: another job\n")
    for id in ids.values():
        slurm.wait_until_ended(id)
    return ids


def test_a_job_is_read_from_both_its_files(slurm, jobs):
    done = tlog("cat", "--job", jobs["bug"], env=slurm.env)
    assert (done.returncode, done.stderr) == (0, "")
    assert "step 3 loss" in done.stdout and LEAF in done.stdout
    assert "another job" not in done.stdout
    assert f"job {jobs['bug']} as FAILED" in done.stdout
    assert f"(exit code 1) on {NODE}" in done.stdout


def test_a_job_that_was_killed_without_a_last_line_has_failed(slurm, jobs):
    report = json.loads(tlog("failures", "--json", "--job", jobs["killed"], env=slurm.env).stdout)
    assert report["outcome"] == "failed"
    assert report["failures"][0]["first"]["file"] == f"job {jobs['killed']}"


def test_a_job_on_a_login_node_takes_one_login(slurm, jobs, sshd):
    sshd.startup.write_text(f"export SLURM_CONF={slurm.config}\n")
    words = "--ssh-command", sshd.command, "--job", f"login1:{jobs['bug']}"
    report = json.loads(tlog("failures", "--json", *words, env=slurm.env).stdout)
    assert report["failures"][0]["signature"] == "autograd.leaf-inplace"
    assert report["failures"][0]["first"]["file"].startswith("login1:/")
    assert sshd.relay.connections == 1


def test_an_array_is_many_runs(slurm, jobs):
    array = jobs["array"]
    report = json.loads(tlog("runs", "--json", "--jobs", "1", "--job", array, env=slurm.env).stdout)
    assert report["causes"][0]["runs"] == [f"job {array}_1", f"job {array}_2"]
    refused = tlog("failures", "--job", array, env=slurm.env)
    assert refused.returncode == 2 and f"3 jobs; name one, such as {array}_0" in refused.stderr
    done = tlog("diff", "--against-job", f"{array}_0", "--job", f"{array}_2", env=slurm.env)
    assert f"+ 1× {LEAF}" in " ".join(done.stdout.split())


def test_following_waits_for_the_job_and_tells_of_its_end(slurm, tmp_path):
    job = slurm.submit("echo started; sleep 300", "--hold", cwd=tmp_path)
    assert "has not started" in tlog("cat", "--job", job, env=slurm.env).stderr
    command = ["timeout", "120", TLOG, "cat", "-f", "--job", job]
    with subprocess.Popen(command, env=slurm.env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "as PENDING" in process.stdout.readline()
            slurm.run("scontrol", "release", job)
            assert any(line.endswith("started\n") for line in process.stdout)
            slurm.run("scancel", job)
            assert any("as CANCELLED" in line for line in process.stdout)
        finally:
            process.terminate()


def read_all(sources):
    return b"".join(extent.log.read(0, extent.size) for extent in sources.poll().extents)


@pytest.fixture
def cluster(slurm, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", str(slurm.config))
    return slurm


@pytest.mark.parametrize("login", [None, "login1"])
def test_a_waiting_task_gets_its_names_when_it_starts(cluster, tmp_path, sshd, login):
    sshd.startup.write_text(f"export SLURM_CONF={cluster.config}\n")
    script = "echo task $SLURM_ARRAY_TASK_ID"
    array = cluster.submit(script, "--hold", "--array=0-2", "-o", "%j-%N.out", cwd=tmp_path)
    tasks = find_jobs(JobSpec(array, login), sshd.command)
    assert [job.id for job in tasks] == [f"{array}_{task}" for task in range(3)]
    with Sources([], tasks[0], follow=True, ssh_command=sshd.command) as sources:
        cluster.run("scontrol", "release", array)
        wait_for(
            lambda: b"as COMPLETED" in read_all(sources) and b"task 0" in read_all(sources), 90
        )
        assert b"task 2" not in read_all(sources)


def test_a_job_that_never_started_does_not_get_an_earlier_jobs_error(slurm, tmp_path):
    (tmp_path / "train.out").write_text(traceback(LEAF, 1))
    job = slurm.submit("true", "--hold", "-o", "train.out", cwd=tmp_path)
    slurm.run("scancel", job)
    report = json.loads(tlog("failures", "--json", "--job", job, env=slurm.env).stdout)
    assert [failure["signature"] for failure in report["failures"]] == ["slurm.never-started"]


def test_a_heterogeneous_job_is_one_job(cluster, tmp_path):
    leader = cluster.submit("true", "--hold", "-n1", ":", "--hold", "-n1", cwd=tmp_path)
    for id in (leader, f"{leader}+0", f"{leader}+1", str(int(leader) + 1)):
        assert [job.id for job in find_jobs(JobSpec(id, None), None)] == [leader]


def test_my_jobs_are_the_same_as_when_each_is_asked_for(cluster, jobs, tmp_path):
    held = cluster.submit("true", "--hold", "--array=1,5", cwd=tmp_path)
    mine = find_jobs(parse_job("mine"), None)
    for id in (*jobs.values(), held):
        assert set(find_jobs(JobSpec(id, None), None)) <= set(mine)


def test_followers_share_one_question(cluster, tmp_path, monkeypatch):
    id = cluster.submit("echo hello", "--hold", cwd=tmp_path)
    (job,) = find_jobs(JobSpec(id, None), None)
    poller = JobPoller(parse_job("mine"), None, [job])
    with Sources([], job, follow=True, ssh_command=None, poller=poller) as sources:
        cluster.run("scontrol", "release", id)
        cluster.wait_until_ended(id)
        assert poller.jobs()[id].state == "PENDING"
        monkeypatch.setattr(lookup, "POLL_SECONDS", 0)
        wait_for(lambda: b"hello" in read_all(sources) and b"as COMPLETED" in read_all(sources))


def test_a_forgotten_job_or_no_slurm_is_said_plainly(slurm, tmp_path):
    done = tlog("failures", "--job", "12", env=slurm.env)
    assert done.returncode == 2
    assert "has forgotten job 12" in done.stderr and "accounting storage is disabled" in done.stderr
    done = tlog("failures", "--job", "12", env=slurm.env | {"PATH": os.fspath(tmp_path)})
    assert done.returncode == 2 and "there is no Slurm on this machine" in done.stderr


@pytest.mark.parametrize("text", ["", "abc", "12;ls", "-oProxyCommand=x:12", "a b:12", "n[1-2]:12"])
def test_only_a_host_and_a_number_make_a_job(text):
    with pytest.raises(TlogError, match="write"):
        parse_job(text)


def accounting(rows, knows_outputs=False):
    """Answers as Slurm 22.05 with slurmdbd did, once scontrol had forgotten the job."""

    def shell(words):
        if words[0] == "scontrol":
            return SlurmReply(1, "slurm_load_jobs error: Invalid job id specified\n")
        if words[0] == "find":
            return SlurmReply(0, subprocess.check_output(words, text=True))
        if "StdOut" in words[-1] and not knows_outputs:
            return SlurmReply(1, 'sacct: error: Invalid field requested: "StdOut"\n')
        return SlurmReply(0, "".join("\x1f".join(row) + "\n" for row in rows))

    return shell


def test_accounting_stands_in_and_the_output_is_found_by_the_jobs_id(tmp_path):
    (tmp_path / "logs").mkdir()
    for name in ("slurm-801_0.out", "logs/801_1.err", "logs/801_10.err", "8010.out", "801_0.pt"):
        (tmp_path / name).touch()
    rest = (
        "gpu[01-02],cpu3",
        "2026-03-04T10:00:00",
        "2026-03-04T11:00:00",
        "me",
        "a|b",
        str(tmp_path),
    )
    rows = [
        ("801_0", "804", "CANCELLED by 1000", "0:15", *rest),
        ("801_1", "801", "TIMEOUT", "0:0", *rest),
    ]
    first, second = ask_slurm(accounting(rows), JobSpec("801", None))
    assert (first.state, first.signal, first.hosts) == ("CANCELLED", 15, ("gpu01", "gpu02", "cpu3"))
    assert (first.files, second.files) == (
        (f"{tmp_path}/slurm-801_0.out",),
        (f"{tmp_path}/logs/801_1.err",),
    )


def row(id="801_13", raw="804", state="FAILED", nodes="gpu01", output="%j.out"):
    return id, raw, state, "1:0", nodes, "Unknown", "Unknown", "me", "train", "/w", output, ""


def accounted(*rows, id="801"):
    return ask_slurm(accounting(rows, knows_outputs=True), JobSpec(id, None))


@pytest.mark.parametrize(
    ("pattern", "files"),
    [
        ("o/%x-%A_%3a.out", ["/w/o/train-801_013.out"]),
        ("%J-%s-%b-%r-%u-%n-%2t", ["/w/804-batch-3-0-me-0-00"]),
        ("%q-%4q-%%j", ["/w/%q-%4q-%j"]),
        (r"a\-%j", ["/w/a-%j"]),
        ("/e/[a]%j%N", ["/e/[[]a]804[!0-9]*"]),
        ("%A-%N.out", ["/w/801-gpu01.out"]),
        ("%A_%a-%S.out", ["/w/801_13-*.out"]),
        ("%S.out", []),
    ],
)
def test_a_pattern_never_stands_for_another_jobs_file(pattern, files):
    assert list(accounted(row(output=pattern))[0].files) == files


def test_accounting_has_components_ranges_and_restarts():
    (job,) = accounted(row("801+1", "802", nodes="gpu02"), row("801+0", "801"), id="801+1")
    assert (job.id, job.hosts, job.files) == ("801", ("gpu01", "gpu02"), ("/w/801.out",))
    unstarted = row("801_[1-5:2,8%2]", "801", "CANCELLED by 7", "None assigned")
    assert [(job.id, job.never_started, job.files) for job in accounted(unstarted)] == [
        (f"801_{task}", True, ()) for task in (1, 3, 5, 8)
    ]
    assert [job.id for job in accounted(unstarted, id="801_3")] == ["801_3"]
    (job,) = accounted(row(state="REQUEUED"), row(state="CANCELLED", nodes="None assigned"))
    assert (job.never_started, job.files) == (False, ("/w/804.out",))
