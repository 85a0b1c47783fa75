import json
import os
import random
from pathlib import Path

import pytest

from engine import agent, labelled, steps
from hung_jobs import (
    ALL_REDUCE,
    BACKWARD,
    BARRIER,
    C10D,
    READING,
    STARTED,
    faulthandler,
    py_spy,
    read_files,
    read_paths,
)
from support import seeds
from tlog.report.stacks.summary import stacks_json, stacks_text
from tlog.waits import HangKind

TOOLS = Path(__file__).with_name("tools")
FORWARD = ["forward (torch/nn/modules/linear.py:134)", "train (train.py:22)"]
ITEM = ["train (train.py:28)"]


def judged(*ranks, log=None):
    """Each rank is its frames, or its frames and py-spy's word for its activity."""
    files = {"run.log": log} if log else {}
    for rank, each in enumerate(ranks):
        files[f"rank{rank}.txt"] = py_spy(
            100 + rank, *(each if isinstance(each, tuple) else [each])
        )
    return read_files(files)


def in_log(*ranks, **options):
    return "".join(
        labelled(f"[default{n}]:", faulthandler(each, **options)) for n, each in enumerate(ranks)
    )


def test_ranks_outside_the_collective_are_to_blame_even_as_the_majority():
    hang = judged(READING, READING, BARRIER, READING).hang
    assert (hang.kind, hang.ranks, hang.waiting) == (HangKind.NEVER_ARRIVED, (0, 1, 3), (2,))
    assert (hang.collective, str(hang.site)) == ("barrier", "read_shard (data.py:16)")


def test_a_rank_that_blocks_holds_up_those_that_spin_for_the_gpu():
    assert judged((ITEM, "active"), READING, (ITEM, "active")).hang.ranks == (1,)


def test_most_ranks_in_a_hidden_wait_are_not_blamed_for_the_one_that_reads():
    assert judged(ITEM, ITEM, READING, ITEM).hang.ranks == (2,)


@pytest.mark.parametrize(
    "ranks",
    [
        [BARRIER, BARRIER, ALL_REDUCE, ALL_REDUCE],
        [[f"recv ({C10D}:9)", "a (train.py:1)"]] * 2 + [[f"send ({C10D}:8)", "b (train.py:2)"]],
        [BARRIER, [BARRIER[0], "save (train.py:44)"], BARRIER],
        [(ITEM, "active"), (ITEM, "active"), BARRIER],
    ],
    ids=["tie", "pipeline", "one barrier from two lines", "most may wait for the gpu"],
)
def test_nobody_is_blamed_where_stacks_do_not_settle_it(ranks):
    assert judged(*ranks).hang.ranks == ()


@pytest.mark.parametrize(
    "ranks",
    [
        [BACKWARD, (FORWARD, "active"), BACKWARD],
        [(BACKWARD, "active")] * 3,
        [ALL_REDUCE, ALL_REDUCE, (BACKWARD, "active")],
        [BACKWARD, (ITEM, "active"), BACKWARD],
        [BACKWARD, READING, ITEM, ["log (train.py:33)"]],
        [READING],
    ],
)
def test_a_sample_of_a_healthy_job_is_no_hang(ranks):
    dumps = judged(*ranks)
    assert dumps.hang is None
    assert dumps.no_hang
    assert len(dumps.stacks) == len(ranks)


def test_py_spy_does_not_know_who_is_active_without_a_threads_id():
    def on_python_3_10(*ranks):
        dumps = (py_spy(1, each, "active").replace("Thread 1", "Thread 0x7F01") for each in ranks)
        return read_files({f"rank{n}.txt": text for n, text in enumerate(dumps)}).hang.ranks

    assert on_python_3_10(BACKWARD, BACKWARD, READING) == (2,)
    assert on_python_3_10(ALL_REDUCE, READING, READING, READING) == (1, 2, 3)
    assert on_python_3_10(BARRIER, ITEM, ITEM, ITEM) == ()


def test_the_kernels_state_tells_who_sleeps_where_py_spy_cannot():
    text = "".join(
        f"Stack of process {n + 1} on a: rank {n}, state {state}\n"
        + py_spy(n + 1, frames, "active").replace(f"Thread {n + 1}", "Thread 0x7F01")
        for n, (frames, state) in enumerate([(ITEM, "R"), *[(READING, "S")] * 3])
    )
    assert read_files({"saved.txt": text}).hang.ranks == (1, 2, 3)


def test_stacks_of_an_earlier_launch_do_not_count():
    start = "[rank0]: Starting training with torch 2.13 on the cluster\n"
    first = start + steps(range(2), 9) + in_log(BARRIER, READING)
    assert read_files({"run.log": first}).hang
    assert not read_files({"run.log": first + start + steps(range(2), 2, minute=30)}).stacks


def test_a_second_sample_tells_slow_from_stuck():
    def twice(waiter, holder):
        files = {"rank0.txt": py_spy(1, BARRIER) + py_spy(1, waiter)}
        return read_files(files | {"rank1.txt": py_spy(2, READING) + py_spy(2, holder)})

    assert "No rank moved" in twice(BARRIER, READING).hang.evidence[-1].text
    assert "still running" in twice(BARRIER, ["read_shard (data.py:18)"]).hang.sentence
    assert "the job is running" in twice(BACKWARD, READING).no_hang


def test_stacks_in_the_log_lead_back_to_their_lines():
    log = steps(range(3)) + in_log(BARRIER, READING, BARRIER)
    hang = read_files({"run.log": log}).hang
    assert hang.ranks == (1,)
    assert log.splitlines()[hang.evidence[0].line.number - 1].endswith("line 16 in read_shard")


def test_the_lines_of_several_ranks_stacks_may_alternate():
    each = [
        in_log(*[[]] * n, frames).splitlines(True)[-5:]
        for n, frames in enumerate([BARRIER, BARRIER, READING])
    ]
    log = "".join(line for lines in zip(*each, strict=True) for line in lines)
    assert read_files({"run.log": log}).hang.ranks == (2,)


def test_the_latest_of_many_periodic_dumps_counts():
    log = (in_log(READING, BARRIER) + steps(range(2))) * 400 + in_log(BARRIER, READING) * 2
    assert read_files({"run.log": log}).hang.ranks == (1,)


def test_dumps_from_before_a_stretch_of_output_are_left_out():
    log = in_log(READING, READING, READING) + "noise\n" * 20_000 + in_log(BARRIER, READING)
    assert [stack.rank for stack in read_files({"run.log": log}).stacks] == [0, 1]


def test_steps_from_one_rank_of_many_show_that_the_job_went_on():
    log = steps(range(64), 1) + faulthandler(BARRIER) + faulthandler(READING).replace("b80", "c80")
    assert read_files({"run.log": log}).hang
    assert not read_files({"run.log": log + steps([0], 5, start=1)}).hang


def test_stacks_after_which_the_job_went_on_are_no_hang():
    dumps = read_files({"run.log": in_log(BARRIER, READING) + steps(range(2), start=5)})
    assert (dumps.hang, dumps.no_hang) == (None, "The job went on after these stacks were taken.")


@pytest.mark.parametrize(("log_written", "is_hang"), [(STARTED + 49, False), (STARTED + 400, True)])
def test_files_of_stacks_older_than_the_logs_steps_count_only_if_the_log_is_a_copy(
    tmp_path, log_written, is_hang
):
    files = {
        "run.log": steps(range(2), 60),
        "rank0.txt": py_spy(1, BARRIER),
        "rank1.txt": py_spy(2, READING),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (0, log_written if name == "run.log" else STARTED))
    assert bool(read_paths(tmp_path).hang) == is_hang


@pytest.mark.parametrize(
    "gap", ["", "Thread 0x00007f0000000001 (most recent call first):\n  <no Python frame>\n\n"]
)
def test_a_crash_is_no_hang(gap):
    heading = f"Fatal Python error: Aborted\n\n{gap}Current thread"
    assert not read_files({"run.log": in_log(BARRIER, READING, heading=heading)})


@pytest.mark.parametrize(("minute", "is_hang"), [(1, False), (9, True)])
def test_stacks_printed_on_sigterm_are_a_hang_only_after_a_silence(minute, is_hang):
    ending = agent("Received 15 death signal, shutting down workers", minute)
    log = steps(range(2), 60) + ending + in_log(BACKWARD, READING, heading="Current thread")
    assert bool(read_files({"run.log": log}).hang) == is_hang


def test_one_file_with_hundreds_of_processes_is_read_whole():
    log = "".join(f"[rank{rank}]: started, pid {5000 + rank}\n" for rank in range(600))
    text = "".join(py_spy(5000 + rank, READING if rank == 300 else BARRIER) for rank in range(600))
    dumps = read_files({"run.log": log, "all.txt": text})
    assert (dumps.hang.ranks, len(dumps.stacks), len(dumps.groups)) == ((300,), 600, 2)


def test_a_pid_that_two_ranks_have_names_neither():
    log = "[rank0]: pid 7\n[rank1]: pid 7\n[rank2]: pid 8\n"
    dumps = read_files({"run.log": log, "all.txt": py_spy(7, READING) + py_spy(8, BARRIER)})
    assert dumps.hang.ranks == ()
    assert dumps.hang.sentence.startswith("Process 7 holds up 1 rank")


def test_other_programs_in_the_same_file_are_left_out():
    text = (
        py_spy(1, BARRIER) + py_spy(2, READING) + py_spy(3, ["serve (app.py:4)"], script="app.py")
    )
    assert [stack.pid for stack in read_files({"all.txt": text}).stacks] == [1, 2]


def test_a_rank_without_a_stack_is_named_but_not_blamed():
    dumps = judged(BARRIER, BARRIER, log=steps(range(3)))
    assert dumps.hang.ranks == ()
    assert "perhaps for rank 2" in dumps.hang.sentence
    assert dumps.warnings == ("There is no stack of rank 2.",)


@pytest.mark.parametrize(
    ("name", "pid", "doing"),
    [
        ("gdb-bt.txt", 16711, "in a collective"),
        ("gdb-py-bt-1.txt", 16711, "in all_reduce"),
        ("gdb-py-bt-2.txt", 16713, "in main (train.py:42)"),
        ("pystack-native.txt", 20261, "in all_reduce"),
        ("py-spy-native.json", 20261, "in all_reduce"),
        (
            "py-spy-subprocesses.txt",
            20264,
            "in main (train.py:42), waiting for a worker in read_shard (train.py:14)",
        ),
    ],
)
def test_each_tools_real_output_gives_one_process(name, pid, doing):
    [group] = read_paths(TOOLS / name).groups
    assert ([stack.pid for stack in group.stacks], group.doing) == ([pid], doing)


@pytest.mark.parametrize(
    "name", ["gdb-py-bt-2.txt", "pystack-native.txt", "py-spy-subprocesses.txt"]
)
def test_a_copy_with_crlf_a_label_or_a_stamp_reads_the_same(name):
    text = (TOOLS / name).read_text()
    copies = [
        text,
        text.replace("\n", "\r\n"),
        labelled("[default0]:", text),
        labelled("2025-03-04T10:00:00.000Z ", text),
    ]
    frames = [[group.frames for group in read_files({"a.txt": copy}).groups] for copy in copies]
    assert frames[0]
    assert frames == frames[:1] * len(copies)


def test_a_hook_that_blocks_in_the_gpus_backward_thread_is_found():
    blocked = py_spy(1, BACKWARD) + "Thread 9 (idle)\n    save_grads (hooks.py:5)\n"
    hang = read_files({"rank0.txt": blocked, "rank1.txt": py_spy(2, BACKWARD)}).hang
    assert (hang.ranks, hang.site.function) == ((0,), "save_grads")


def test_text_from_a_stack_never_reaches_the_terminal_raw():
    threads = json.loads((TOOLS / "py-spy-native.json").read_text())
    for frame in threads[-1]["frames"]:
        frame["name"] = frame["filename"] = "\x1b]0;owned\x07\nx"
    dumps = read_files({"rank0.json": json.dumps(threads)})
    assert all(line.isprintable() for line in stacks_text(dumps, 100, False, True))


def test_damaged_stacks_never_raise():
    lines = [
        line for path in sorted(TOOLS.glob("*.txt")) for line in path.read_text().splitlines(True)
    ]
    lines += (
        faulthandler(BARRIER) + "Stack of process 1 on a: rank 3, world_size 999999999\n"
    ).splitlines(True) * 9
    for seed in seeds(20):
        chance = random.Random(seed)
        starts = (chance.randrange(len(lines)) for _ in range(60))
        text = "".join(
            line[: chance.choice([999, 999, 999, 30])]
            for at in starts
            for line in lines[at : at + 6]
        )
        dumps = read_files({"rank0.txt": text, "all.txt": text[len(text) // 2 :]})
        assert list(stacks_text(dumps, 80, False, bool(seed % 2)))
        assert json.dumps(stacks_json(dumps))


def test_an_idle_worker_is_not_said_to_be_in_its_parents_code():
    idle = [
        "get (multiprocessing/queues.py:113)",
        "_worker_loop (torch/utils/data/_utils/worker.py:300)",
        *READING,
    ]
    files = {"rank0.txt": py_spy(1, READING) + py_spy(5, idle), "rank1.txt": py_spy(2, BARRIER)}
    dumps = read_files(files)
    assert [(stack.pid, len(stack.workers)) for stack in dumps.groups[0].stacks] == [(1, 1)]
    assert "worker" not in str(dumps.hang.evidence)
