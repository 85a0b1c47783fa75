import json
import re

import pytest

from engine import LEAF, PEER_CLOSED, judge, labelled, read_files, summary, traceback, worker_failed

DURING = "\nDuring handling of the above exception, another exception occurred:\n\n"
DIRECT = "\nThe above exception was the direct cause of the following exception:\n\n"
INNER = traceback(LEAF, line=12, entry="work")


def top(*parts):
    return judge(*parts).failures[0]


def test_ranks_that_interleave_line_by_line_are_untangled():
    both = zip(
        traceback(PEER_CLOSED, 0).splitlines(True), traceback(LEAF, 1).splitlines(True), strict=True
    )
    cause = top(*(line for pair in both for line in pair))
    assert [line.number for line in cause.first.event.lines] == [2, 4, 6, 8, 10, 12]
    assert (cause.message, cause.user_frame.place) == (LEAF, "train.py:88")


@pytest.mark.parametrize(
    "text",
    [
        INNER + DIRECT + traceback("TypeError: while reporting"),
        INNER + DURING + traceback(PEER_CLOSED),
        traceback(
            "RuntimeError: Caught RuntimeError in DataLoader worker process 2.\nOriginal " + INNER
        ),
        traceback("RuntimeError: On WorkerInfo(id=1, name=worker1):\nRuntimeError('x')\n" + INNER),
        traceback(
            "ray.exceptions.RayTaskError(RuntimeError): ray::A.f() (pid=7)\n"
            + INNER.partition("\n")[2]
        ),
        traceback(
            "torch.multiprocessing.spawn.ProcessRaisedException: \n\n-- Process 0 terminated with the following error:\n"
            + INNER
        ),
        "  + Exception Group Traceback (most recent call last):\n"
        '  |   File "train.py", line 3, in <module>\n  |     main()\n'
        "  | ExceptionGroup: several (1 sub-exception)\n  +-+---------------- 1 ----------------\n"
        + labelled("    | ", INNER)
        + "    +------------------------------------\n",
    ],
    ids=["cause", "context", "dataloader", "rpc", "ray", "spawn", "group"],
)
@pytest.mark.parametrize("indented", [True, False])
def test_the_inner_error_of_a_chain_is_the_failure(text, indented):
    cause = top(text if indented else re.sub(r"(?m)^ +", "", text))
    assert (cause.signature, cause.user_frame.place) == ("autograd.leaf-inplace", "train.py:12")


def test_an_error_raised_while_losing_a_peer_is_still_an_echo():
    victim = traceback(PEER_CLOSED, entry="step") + DURING + traceback("TypeError: in clean-up")
    verdict = judge(labelled("[rank0]: ", victim), traceback("OddError: first", 1))
    assert verdict.blamed == (1,)


def test_a_wrappers_cause_on_the_next_line():
    text = "torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:\nKeyError: 'buf3'"
    cause = top(traceback(text, 0))
    assert cause.role.value == "cause"
    assert "KeyError: 'buf3'" in cause.message


def test_the_traceback_under_process_n_is_rank_ns():
    text = "torch.multiprocessing.spawn.ProcessRaisedException: \n\n-- Process 3 terminated with the following error:\n"
    snapshot, records = read_files({"run.log": traceback(text + INNER)})
    assert snapshot.verdict.blamed == snapshot.roster.inferred_ranks == (3,)
    assert [record.stream.rank for record in records[:14]] == [None] * 8 + [3] * 6


def test_a_cpp_exception_and_its_frames():
    cause = top(
        "terminate called after throwing an instance of 'c10::Error'\n  what():  shelf 12 is gone\n",
        "Exception raised from f at a.cpp:1 (most recent call first):\nframe #0: f()\nAborted\n",
    )
    assert cause.message == "what():  shelf 12 is gone"
    assert len(cause.first.event.lines) == 4


def test_faulthandler_gives_the_crashing_threads_frame():
    cause = top(
        "Fatal Python error: Segmentation fault\n\n",
        'Thread 0x1 (most recent call first):\n  File "/proj/other.py", line 1 in wait\n\n',
        'Current thread 0x2 (most recent call first):\n  File "/proj/ops.py", line 7 in f\n',
        '  File "/proj/train.py", line 9 in <module>\n',
    )
    assert (cause.signature, cause.user_frame.place) == ("signal.segv", "ops.py:7")


def test_a_gdb_stack():
    cause = top(
        'Thread 1 "python" received signal SIGSEGV, Segmentation fault.\n',
        "0x00007f10 in f () from lib.so\n(gdb) bt\n#0  0x00007f10 in f ()\n    at a.cpp:3\n",
    )
    assert (cause.signature, len(cause.first.event.lines)) == ("signal.segv", 5)


def test_a_traceback_kept_only_by_record():
    kept = "traceback : " + INNER.replace("\n", "\n  ")
    log = summary({1: 1}, root=1).replace("traceback : To enable traceback see: the docs", kept)
    verdict = judge(worker_failed(1), log)
    assert (verdict.failures[0].signature, verdict.blamed) == ("autograd.leaf-inplace", (1,))


def test_an_error_file_alone():
    error = json.dumps({"message": {"message": LEAF, "extraInfo": {"py_callstack": INNER}}})
    verdict = read_files({"run_a/attempt_0/2/error.json": error})[0].verdict
    assert (verdict.failures[0].message, verdict.blamed) == (LEAF, (2,))


def test_a_syntax_error_has_no_header():
    verdict = judge(
        '  File "train.py", line 3\n    def f(:\n          ^\nSyntaxError: invalid syntax\n'
    )
    assert verdict.failures[0].message == "SyntaxError: invalid syntax"


def test_a_traceback_that_is_cut_off_is_still_a_failure():
    assert judge(traceback(LEAF, 1).rpartition("[rank1]")[0]).blamed == (1,)


def test_an_unknown_errors_signature_ignores_what_varies():
    one = top(traceback("Drift: shard 12 of '/data/a' has 0x1f rows", 0))
    other = top(traceback("Drift: shard 9 of '/x/b' has 0xa0 rows", 0))
    assert one.signature == other.signature != top(traceback("Drift: clock went back", 0)).signature


def test_a_long_message_is_clipped_around_its_match():
    message = top(
        traceback(
            f"RuntimeError: {'x' * 9000} CUDA out of memory. Tried to allocate {'y' * 9000}", 0
        )
    ).message
    assert len(message) <= 2000
    assert "CUDA out of memory" in message


def test_a_traceback_in_richs_box_has_its_frames():
    box = """\
╭─── Traceback (most recent call last) ───╮
│ /home/user/proj/train.py:9 in <module>  │
│                                         │
│    8 model = build()                    │
│ ❱  9 step(model)                        │
│                                         │
│ /venv/lib/python3.11/site-packages/torc │
│ h/nn/module.py:1501 in forward          │
│                                         │
│ ❱ 1501 │   return inner(x)              │
╰─────────────────────────────────────────╯
Oops: no good
"""
    cause = top("2025-03-04 10:00:00,000 INFO step 1\n", box)
    assert (cause.message, cause.user_frame.place) == ("Oops: no good", "train.py:9")
    assert "step(model)" in cause.user_frame.lines[1].message
    assert cause.first.event.uncaught


def test_a_pack_can_say_which_signal_a_shells_word_means(tmp_path):
    pack = tmp_path / "shell.yaml"
    pack.write_text(
        "signatures:\n"
        "  - {id: my.shell, title: Died, role: wrapper, traits: [fatal, exit],\n"
        "     match: 'myshell: (?P<signal>zapped)'}\n"
        "phrases:\n"
        "  - {id: my.words, means: signal.words, match: '(?P<SIGKILL>zapped)'}\n"
    )
    snapshot, _ = read_files({"run.log": "step 1\nmyshell: zapped\n"}, packs=[str(pack)])
    assert snapshot.verdict.failures[0].signature == top("step 1\nKilled\n").signature
    assert "SIGKILL" in snapshot.verdict.sentence


def test_a_pack_can_name_a_launchers_file(tmp_path):
    pack = tmp_path / "launcher.yaml"
    pack.write_text("phrases: [{id: my.launcher, means: launcher.file, match: 'go/start.py$'}]\n")
    log = (
        "Traceback (most recent call last):\n"
        '  File "/env/site-packages/go/start.py", line 9, in <module>\n'
        "ValueError: a worker failed\n"
    )

    def stream(packs):
        return read_files({"run.log": log}, packs=packs)[0].verdict.failures[0].first.stream.name

    assert (stream([]), stream([str(pack)])) == ("unlabelled", "launcher")
