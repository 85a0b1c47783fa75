import pytest

from engine import labelled, read_files, read_text, streams, summary, traceback
from tlog.labels.levels import Level
from tlog.labels.times import format_time

E, W, I, D = Level.ERROR, Level.WARNING, Level.INFO, Level.DEBUG  # noqa: E741


@pytest.mark.parametrize(
    ("line", "stream"),
    [
        ("[default3]:x", "rank 3"),
        ("[trainer3]:x", "rank 3"),
        ("[node07:3]:x", "rank 3"),
        ("[trainer11/3] x", "rank 11"),
        ("[rank11]: x", "rank 11"),
        ("[rank11]:[2023-10-04 10:15:02,123] [0/1] torch._dynamo.utils: [DEBUG] x", "rank 11"),
        (
            "[rank11]:V0304 10:15:02.123000 140211234567168 torch/_dynamo/guards.py:88] [8/1] [__recompiles] x",
            "rank 11",
        ),
        ("[rank11]:[E ProcessGroupNCCL.cpp:563] x", "rank 11"),
        ("1: [default3]:[rank11]:[E304 10:15:02.123456789 ProcessGroupNCCL.cpp:616] x", "rank 11"),
        ("[rank3]:[rank11]: x", "rank 11"),
        ("[1,11]<stdout>:x", "rank 11"),
        ("Tue Mar  4 10:15:02 2025[1,11]<stdout>:x", "rank 11"),
        ("[1,11][node07:4711]<stdout>:x", "rank 11"),
        ("[1,mpirank:11,algo-2]<stdout>:x", "rank 11"),
        ("[pod/job-worker-0/pytorch] 2025-03-04T10:15:02.123456789Z [rank5]: x", "rank 5"),
        ("[pod/job-worker-0/pytorch] x", "job-worker-0"),
        ("trainer-2  | [rank5]: x", "rank 5"),
        ("node07: [rank5]: x", "rank 5"),
        ("[2025-03-04 10:15:02,123] [INFO] [logging.py:96:log_dist] [Rank 11] x", "rank 11"),
        ("[RANK 11] x", "rank 11"),
        ("[rank: 11] x", "rank 11"),
        ("[NeMo W 2025-03-04 10:15:02 mod:88 rank:11] x", "rank 11"),
        ("2025-03-04 10:15:02.123 | INFO     | rank=2 | mod:fn:88 - x", "rank 2"),
        ("2025-03-04 10:15:02,123 | R2 | x", "rank 2"),
        ("I 2025-03-04 10:15:02,123 rank=2 pid=4711 x", "rank 2"),
        (
            "\x1b[36m(RayTrainWorker pid=4711, ip=10.0.0.7)\x1b[0m x",
            "10.0.0.7 RayTrainWorker pid 4711",
        ),
        (
            "(VllmWorkerProcess pid=4711) INFO 03-04 10:15:02 a.py:88] x",
            "VllmWorkerProcess pid 4711",
        ),
        ("(EngineCore_1 pid=4700) (VllmWorker rank=3 pid=4711) x", "rank 3"),
        ("(Worker_TP3 pid=4711) ERROR 03-04 10:15:02 [a.py:88] x", "rank 3"),
        ("[2025-03-04 10:15:02 DP3 TP3 EP3] x", "rank 3"),
        ("(worker1, rank=1, pid=4711, ip=10.0.0.7) [rank9]: x", "rank 9"),
        ("node07:4711:4790 [3] NCCL INFO x", "node07 pid 4711"),
        (
            "[2025-03-04 10:15:02] node07:4711:4790 [3] misc/socket.cc:49 NCCL WARN x",
            "node07 pid 4711",
        ),
        ("I0304 10:15:02.123456 140211234567168 train.py:88] x", "thread 140211234567168"),
        ("W0304 10:15:02.123000 4711 torch/distributed/run.py:793] x", "launcher"),
        ("[2025-03-04 10:15:02 PP0 TP2 PID4712] x", "rank 2"),
        ("[2025-03-04 10:15:02.123 PID4712] x", "pid 4712"),
        ("(MegatronPolicyWorker[rank=3] pid=4711, ip=10.0.0.7) x", "rank 3"),
        ("(MapWorker(MapBatches(Model)) pid=4711) x", "MapWorker(MapBatches(Model)) pid 4711"),
        ("[1,WILDCARD]<stderr>:x", "launcher"),
        ("[2026-03-04T10:15:02.123] error: x", "launcher"),
        ("2025-03-04T10:15:02.123456789Z stderr F [rank5]: x", "rank 5"),
        ("(46501) x", "pid 46501"),
        ("[pid 4711]: x", "pid 4711"),
        ("[launcher]: x", "launcher"),
    ],
)
def test_a_prefix_names_its_writer_and_is_not_part_of_the_message(line, stream):
    [record] = read_text(line, "\n")[1]
    assert (record.stream.name, record.message) == (stream, "x")


@pytest.mark.parametrize(
    "line",
    [
        "lora_rank=16",
        "rank: 8",
        "  rank: 8",
        "rank 4 tensor expected",
        "[0/1] compiling",
        "Epoch [1/5] done",
        "[0]:",
        "[0]:\r",
        "cuda:0: 12 GB",
        "conv1 3: weights",
        "frame #3: f()",
        "#3  0x00007f10 in f () from lib.so",
        "block: [0,0,0], thread: [3,0,0]",
        "Rank 5 failed to pass",
        "[10.0.0.7]:29500 is up",
        "[Errno 2] gone",
        "args[0]: x",
        "26 0 LOAD_GLOBAL",
        "12: text",
        "[E304 10:15:02.123456789 ProcessGroupNCCL.cpp:616] [Rank 1] in a sub-group",
        "  what():  [Rank 1] in a sub-group",
        "RuntimeError: [Rank 0]: Rank 1 is late",
        "the child said '[rank3]: boom'",
        '{"lora": {"rank": 8}}',
        '2025-03-04 10:15:02 INFO {"rank": 8}',
    ],
)
def test_look_alikes_are_no_ranks(line):
    assert streams("start\n" * 3, f"{line}\n" * 2, "end\n" * 3) == ["unlabelled"] * 8


@pytest.mark.parametrize(
    "label", ["{}: ", "[{}] ", "[{}]:", "r12i0n8:{}: ", "x3005c0s1b0n0.hsn.example {}: "]
)
def test_a_short_log_with_a_doubtful_label_on_every_line(label):
    log = [labelled(label.format(0), "hello"), labelled(label.format(1), traceback("OSError: x"))]
    snapshot, records = read_text(*log)
    assert [record.stream.rank for record in records] == [0] + [1] * 6
    assert (records[0].body, snapshot.verdict.blamed) == ("hello", (1,))


def test_a_rank_template_is_told_from_the_entries_of_torchruns_summary():
    log = "[8]:a\n[9]:a\n" * 8 + summary({0: 1, 1: 1}, root=1, first_rank=8)
    snapshot, records = read_text(log, chunk_size=100)
    assert snapshot.roster.ranks == (8, 9)
    assert {record.stream.name for record in records[16:]} == {"launcher"}


def test_a_template_that_torchs_label_contradicts_is_a_local_rank():
    assert streams("[0]:a\n[1]:a\n" * 3, "[1]:[rank9]: b\n")[:2] == ["rank 8", "rank 9"]
    assert streams("[9]:a\n", "x\n" * 9, "[9]:[rank9]: b\n")[0] == "rank 9"


@pytest.mark.parametrize("step_daemon", ["slurmstepd: ", "[2026-03-04T10:15:02.123] "])
def test_slurms_own_lines_are_not_the_first_tasks(step_daemon):
    log = "0: [2026-03-04T10:15:01.000] step\n1: step\n" * 20 + f"0: {step_daemon}error: OOM\n"
    assert streams(log, chunk_size=100)[-3:] == ["rank 0", "rank 1", "launcher"]


def test_mpich_labels_each_write():
    log = "[0] a[1] b[1]  [1] c[1] \n[0] \n[1] ValueError[1] : [1] bad[1] \n[0] x[1] = 2\n"
    _, records = read_text("[0] a\n[1] a\n" * 3, log)
    assert [(record.stream.rank, record.message) for record in records[6:]] == [
        (0, "a"),
        (1, "b c"),
        (0, ""),
        (1, "ValueError: bad"),
        (0, "x[1] = 2"),
    ]


def test_a_numbered_list_is_not_srun_and_keeps_its_numbers():
    _, records = read_text(*(f"{n:2}: ParallelTransformerLayer\n" for n in range(30)))
    assert {record.stream.name for record in records} == {"unlabelled"}
    assert records[3].body == " 3: ParallelTransformerLayer"


@pytest.mark.parametrize(
    ("line", "level", "time"),
    [
        ("V0304 10:15:02.123000 4711 a.py:1] x", D, "03-04 10:15:02"),
        ("[E1104 10:15:02.123456789 a.cpp:1] x", E, "11-04 10:15:02"),
        ("[W111 10:15:02.123456789 a.cpp:1] x", W, "01-11 10:15:02"),
        ("[2023-03-04 10:15:02,123] torch._dynamo.utils: [INFO] x", I, "03-04 10:15:02"),
        ("[2023-10-04 10:15:02,123] [0/1] torch._dynamo.utils: [DEBUG] x", D, "10-04 10:15:02"),
        ("[INFO|trainer.py:210] 2025-03-04 10:15:02,123 >> x", I, "03-04 10:15:02"),
        ("[titan] 2025-03-04 10:15:02,123 - root - WARNING - x", W, "03-04 10:15:02"),
        ("03/04 10:15:02 - mmengine - INFO - x", I, "03-04 10:15:02"),
        ("2025-03-04 10:15:02.123 +00:00 | ERROR    | mod:fn:88 - x", E, "03-04 10:15:02"),
        ("10:15:02 INFO x", I, "10:15:02"),
        ("ERROR:common:x", E, None),
        ("train.py:12: UserWarning: x", W, None),
        ('{"time": "2025-03-04T10:15:02", "level": "error"}', E, "03-04 10:15:02"),
        ("INFORMATION about errors", Level.NONE, None),
    ],
)
def test_levels_and_times(line, level, time):
    [record] = read_text(line, "\n")[1]
    assert (record.level, record.time and format_time(record.time)) == (level, time)


@pytest.mark.parametrize("message", ["    - 0/0: size mismatch", "| +- GuardManager", "- x"])
def test_torchs_lists_and_trees_keep_their_marks(message):
    header = "[rank0]:V0304 10:15:02.123000 4711 torch/_dynamo/guards.py:88] [0/1] [__guards] "
    assert read_text(header, message, "\n")[1][0].message == message


def test_json_lines():
    lines = (
        '{"msg": "a", "rank": 3}\n{"extra": {"global_rank": 9, "rank": 1}}\n{"rank": true}\n{"ran\n'
    )
    assert streams(lines) == ["rank 3", "rank 9", "unlabelled", "unlabelled"]


def test_a_torn_line_is_a_record_for_each_writer():
    bar = " 10%|#| 1/10 [00:01<00:09, 1.0it/s]"
    _, records = read_text(
        "[rank0]: half a li\x1b[1m[rank1]: whole line\n",
        f"\r{bar}2025-03-04 10:15:02 | INFO | rank=2 | glued\n",
        f"[default3]:{bar}plain text\n",
    )
    assert [(r.number, r.stream.name, r.message.strip()) for r in records] == [
        (1, "rank 0", "half a li"),
        (1, "rank 1", "whole line"),
        (2, "unlabelled", bar.strip()),
        (2, "rank 2", "glued"),
        (3, "rank 3", bar.strip()),
        (3, "rank 3", "plain text"),
    ]


def test_a_users_format_wins_even_where_it_starts_like_a_built_in_one(tmp_path):
    pack = tmp_path / "pack.yaml"
    pack.write_text(
        "version: 1\nformats:\n  - id: mine\n"
        "    match: '^\\d\\d:\\d\\d:\\d\\d <(?P<host>\\w+)/(?P<rank>\\d+)> '\n"
    )
    text = "10:15:02 plain\n" * 100 + "10:15:03 <gpu1/7> x\n"
    for size in (64, 1 << 20):
        assert streams(text, packs=[str(pack)], chunk_size=size)[-2:] == ["unlabelled", "rank 7"]


@pytest.mark.parametrize("width", [1, 2, 3, 4, 5])
def test_srun_pads_its_label_to_any_width(width):
    log = "".join(f"{task:{width}}: step\n" for task in (0, 7, 12)) * 5
    assert streams(log)[-3:] == ["rank 0", "rank 7", "rank 12"]


def test_a_rank_in_parentheses_needs_no_second_line():
    assert streams("INFO (rank 3): loaded\n") == ["rank 3"]


@pytest.mark.parametrize(
    ("in_group", "reported", "expected"),
    [
        ([1, 0], [0, 1], ["rank 1", "rank 0"]),
        ([1, 0], [2, 3], ["unlabelled"] * 2),
        ([1, 0, 1, 0], [0, 1], ["unlabelled"] * 4),
    ],
)
def test_a_watchdogs_rank_counts_only_if_its_group_is_the_job(in_group, reported, expected):
    watchdog = "[E ProcessGroupNCCL.cpp:828] [Rank {}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1, OpType=ALLREDUCE, Timeout(ms)=1800000) ran for 1800001 milliseconds before timing out.\n"
    entry = "[0]:\n  time      : 2026-03-04_10:00:00\n  host      : n1\n  rank      : {0} (local_rank: {0})\n  exitcode  : -6 (pid: 470{0})\n  error_file: <N/A>\n  traceback : Signal 6 (SIGABRT) received by PID 470{0}\n"
    log = "".join([*map(watchdog.format, in_group), "Failures:\n", *map(entry.format, reported)])
    assert streams(log)[: len(in_group)] == expected


@pytest.mark.parametrize(("others", "first"), [((1, 2), 0), ((0, 1), None), ((2, 3), None)])
def test_the_file_without_a_number_is_rank_0s(others, first):
    files = {"log.txt": "a\n"} | {f"log.txt.rank{rank}": "b\n" for rank in others}
    assert {line.stream.rank for line in read_files(files)[1] if line.text == "a"} == {first}
