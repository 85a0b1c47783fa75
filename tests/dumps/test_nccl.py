"""Jobs that were recorded on a GPU, and NCCL's reports on them."""

import json
import os
import pickle
import random
import re
import subprocess
from pathlib import Path

import pytest

from engine import labelled, steps, timeout
from engine import read_files as read_run
from hung_jobs import ALL_REDUCE, READING, faulthandler, py_spy, read_files, read_paths
from support import seeds, tlog
from tlog.report.stacks.summary import headline, stacks_json

ABSENT, MISMATCH, ALL_WAIT = "never arrived", "mismatch", "all wait alike"
NO_SPY = "attach-without-py-spy.txt"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nccl")
    archive = Path(__file__).with_name("recorded-nccl.tar.xz")
    subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
    return folder


@pytest.mark.parametrize(
    ("case", "names", "kind", "ranks", "words"),
    [
        ("extra-collective", "attach.txt", MISMATCH, (1,), "1 more AllReduce than the others"),
        ("extra-collective", NO_SPY, ALL_WAIT, (), "Rank 1 launched AllReduce 17, and 3 others"),
        ("extra-collective", "run.log fr attach.txt", MISMATCH, (1,), "in log_best (train.py:19)"),
        ("stuck-kernel", "attach.txt", ALL_WAIT, (), "none stands out"),
        ("stuck-kernel", "run.log fr", ALL_WAIT, (), "suspect the network or a GPU"),
        ("stuck-kernel-timed", "run.log fr", ABSENT, (2,), "the GPU is stuck in earlier work"),
        ("stopped", "attach.txt", ABSENT, (3,), "stopped by a signal"),
        ("stopped", NO_SPY, ABSENT, (3,), "does not answer NCCL"),
        ("stopped", "run.log ncclras-later.txt", ABSENT, (3,), "does not answer NCCL"),
        ("stopped", "run.log fr", ABSENT, (3,), "left no dump"),
        ("two-groups", "attach.txt", ABSENT, (3,), "it is in read_shard"),
        ("two-groups", NO_SPY, ABSENT, (3,), "holds up 3 ranks: it has not launched AllReduce 8"),
        ("two-groups", "run.log ncclras.txt", ABSENT, (3,), "holds up the job"),
        ("uneven-hang", "fr", ABSENT, (2,), "never joined all_reduce"),
        ("uneven-hang", NO_SPY, ABSENT, (2,), "has not launched"),
        (
            "debug-server",
            "debug",
            ABSENT,
            (2,),
            "read_shard (train.py:14); they wait in all_reduce",
        ),
    ],
)
def test_a_planted_hang(recorded, case, names, kind, ranks, words):
    hang = read_paths(*(recorded / case / name for name in names.split())).hang
    assert (hang.kind.value, hang.ranks) == (kind, ranks)
    assert words in hang.sentence


@pytest.mark.parametrize(
    "names",
    [
        "healthy/attach.txt",
        f"healthy/{NO_SPY}",
        "healthy/ncclras-1.txt healthy/ncclras-2.txt",
        "long-steps/attach.txt",
        f"long-steps/{NO_SPY}",
        "uneven-healthy/attach.txt",
    ],
)
def test_a_healthy_job_has_no_hang(recorded, names):
    dumps = read_paths(*(recorded / name for name in names.split()))
    assert headline(dumps).startswith("? No hang is seen. ")


def test_one_report_of_a_running_job_is_only_a_guess(recorded):
    hang = read_paths(recorded / "healthy/ncclras-1.txt").hang
    assert (hang.confidence.value, "may hold up" in hang.sentence) == ("low", True)


def test_of_five_processes_that_are_behind_the_one_that_holds_up_most_is_named(recorded):
    hang = read_paths(recorded / "tp2-dp4/ncclras.txt").hang
    assert hang.sentence.startswith("Process 813 (10.0.0.1) may hold up the job")


def test_dumps_written_moments_after_their_last_operation_are_no_hang(recorded):
    for path in (recorded / "uneven-healthy/fr").iterdir():
        written = pickle.loads(path.read_bytes())["entries"][-1]["time_created_ns"] / 1e9 + 0.1
        os.utime(path, (written, written))
    assert read_paths(recorded / "uneven-healthy/fr").hang is None


def test_a_report_alone_names_the_process_and_its_host(recorded):
    path = recorded / "two-groups/ncclras.txt"
    [pid] = set(re.findall(r"operation 7 .* process (\d+)", path.read_text()))
    assert tlog("stacks", path).stdout.startswith(f"✖ Process {pid} (10.0.0.1) holds up")
    report = json.loads(tlog("failures", "--json", path).stdout)
    assert report["hang"]["processes"] == [{"pid": int(pid), "host": "10.0.0.1"}]
    assert (report["hang"]["ranks"], report["blamed_hosts"]) == ([], ["10.0.0.1"])


@pytest.mark.parametrize("name", ["ncclras.txt", NO_SPY])
def test_a_copy_with_crlf_or_within_a_log_reads_the_same(recorded, name):
    text = (recorded / "stopped" / name).read_text()
    copies = [text, text.replace("\n", "\r\n"), "starting\n" * 999 + text]
    copies += [labelled("0: ", text)] * (name == "ncclras.txt")
    assert len({read_files({"a.txt": copy}).hang.sentence for copy in copies}) == 1


def report(*communicators):
    """Each gives, for each of its ranks, a host, a pid and the counts of collectives."""
    listed = [
        {
            "hash": f"0x{number + 1:x}",
            "size": len(ranks),
            "ranks": [
                {"rank": rank, "host": host, "pid": pid, "collective_counts": counts}
                for rank, (host, pid, counts) in enumerate(ranks)
            ],
            "missing_ranks": [],
        }
        for number, ranks in enumerate(communicators)
    ]
    return (
        json.dumps({"communicators_count": len(listed), "communicators": listed}, indent=2) + "\n"
    )


def launched(*counts, pids=range(100, 200)):
    return [
        ("10.0.0.1", pid, {"AllReduce": count}) for pid, count in zip(pids, counts, strict=False)
    ]


def pid_lines(pids):
    return "".join(f"[rank{rank}]: started, pid {pid}\n" for rank, pid in enumerate(pids))


def test_numbers_within_a_communicator_are_not_taken_for_ranks():
    files = {"ras.json": report(launched(9, 8, 9, pids=[102, 100, 101])) * 2}
    assert read_files(files).hang.ranks == ()
    assert read_files(files | {"run.log": pid_lines([100, 101, 102])}).hang.ranks == (0,)


def test_containers_that_have_the_same_pids_are_told_apart():
    ranks = [(f"10.0.0.{n // 2}", 7 + n % 2, {"AllReduce": 9 - (n == 3)}) for n in range(4)]
    files = {"ras.json": report(ranks) * 2}
    assert read_files(files).hang.sentence.startswith("Process 8 (10.0.0.1) holds up 3 processes")
    assert read_files(files | {"run.log": pid_lines([7, 8, 7, 8])}).hang.ranks == (3,)


def test_a_rank_that_launched_another_kind_is_out_of_step():
    counts = [{"AllReduce": 9 - (n == 2), "AllGather": int(n == 2)} for n in range(4)]
    hang = read_files({"ras.json": report([("h", 100 + n, counts[n]) for n in range(4)]) * 2}).hang
    assert hang.sentence.startswith("Process 102 (h) is out of step: it has launched 1 more AllG")


def test_a_rank_that_is_behind_because_it_waits_to_receive_is_not_blamed():
    receiving = ["recv (torch/distributed/distributed_c10d.py:9)", "train (train.py:21)"]
    files = {
        f"rank{n}.txt": py_spy(100 + n, each) * 2
        for n, each in enumerate([ALL_REDUCE, receiving, READING])
    }
    assert read_files(files | {"ras.json": report(launched(9, 8)) * 2}).hang.ranks == (2,)


def test_stages_that_each_lag_in_their_own_communicator_are_only_a_guess():
    stages = (launched(9, 8, 9, pids=range(n, n + 3)) for n in (100, 200))
    hang = read_files({"ras.json": report(*stages) * 2}).hang
    assert hang.sentence.startswith("Processes 101 and 201 (10.0.0.1) may hold up 4 processes")
    assert "a send or a receive" in hang.remedy


def test_a_report_on_other_processes_is_not_used():
    dumps = read_files({"ras.json": report(launched(9, 8)), "run.log": pid_lines([500, 501])})
    assert dumps.hang is None
    assert "of other processes" in dumps.warnings[0]


def test_a_process_of_no_known_rank_does_not_displace_the_rank_that_the_log_shows():
    log = steps(range(4)) + "".join(map(timeout, (0, 1, 3)))
    files = {"run.log": log, "ras.json": report(launched(9, 9, 8, 9))}
    assert read_run(files)[0].verdict.blamed == (2,)


def test_a_report_that_is_cut_off_says_so(recorded):
    for name in ("ncclras-later.txt", NO_SPY):
        text = (recorded / "stopped" / name).read_text()
        assert "cut off" in read_files({"a.txt": text[: len(text) // 3]}).warnings[0]


def test_damaged_reports_never_raise(recorded):
    paths = sorted(
        [*recorded.glob("*/ncclras*"), *recorded.glob("*/attach*"), *recorded.glob("*/debug/*")]
    )
    for seed in seeds(40):
        chance = random.Random(seed)
        lines = chance.choice(paths).read_text().splitlines(True)
        for _ in range(4):
            at = chance.randrange(len(lines))
            changed = re.sub(
                r"\d+", chance.choice(["0", "-1", "9" * 30, "null", "1e999"]), lines[at]
            )
            lines[at] = chance.choice(["", changed, chance.choice(lines)])
        assert json.dumps(stacks_json(read_files({"a.txt": "".join(lines)})))


def served(*ranks):
    return "".join(
        f"=== Rank {n}: http://gpu01:4215{n}/handler/dump_traceback? ===\n"
        + (each if isinstance(each, str) else faulthandler(each, "Thread"))
        for n, each in enumerate(ranks)
    )


def test_a_rank_that_the_debug_server_asked_in_vain_is_not_where_it_last_was():
    rounds = {
        "stacks_20260304_100000.txt": served(ALL_REDUCE, READING, ALL_REDUCE),
        "stacks_20260304_100100.txt": served(ALL_REDUCE, "Error: 408\n", ALL_REDUCE),
    }
    hang = read_files(rounds).hang
    assert (hang.ranks, hang.site) == ((1,), None)
    assert "gave no stack in time" in hang.sentence


def test_the_debug_servers_py_spy_dumps_have_ranks_too():
    text = "".join(
        f"=== Rank {n}: http://gpu01:4215{n}/handler/pyspy_dump?nonblocking=1 ===\n{py_spy(70 - n, each)}"
        for n, each in enumerate([ALL_REDUCE, READING, ALL_REDUCE])
    )
    assert read_files({"pyspy_dump_20260304_100000.txt": text}).hang.ranks == (1,)


def test_one_round_of_the_debug_servers_tables_shows_no_hang(recorded):
    first, second = sorted(recorded.glob("debug-server/debug/fr_trace*"))
    assert read_paths(second).hang is None
    assert read_paths(first, second).hang.ranks == (2,)


@pytest.mark.parametrize("launcher", ["torchrun", "fork", "lightning"])
@pytest.mark.parametrize("tool", ["py-spy", "pystack"])
def test_a_whole_jobs_processes_in_one_file(recorded, launcher, tool):
    text = (recorded / "process-trees" / f"{launcher}-{tool}.txt").read_text()
    for files in ({"all.txt": text}, {"rank0.txt": text}, {"a.txt": labelled("0: ", text)}):
        assert "holds up 2 processes: it is in run (job.py:11)" in read_files(files).hang.sentence
