import pytest

from engine import (
    LEAF,
    PEER_CLOSED,
    agent,
    judge,
    nccl,
    read_files,
    steps,
    summary,
    timeout,
    traceback,
    worker_failed,
)

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
TIME_LIMIT = (
    "slurmstepd: error: *** JOB 8 ON n1 CANCELLED AT 2025-03-04T10:30:00 DUE TO TIME LIMIT ***\n"
)
CANCELLED = "slurmstepd: error: *** JOB 8 ON n1 CANCELLED AT 2025-03-04T10:30:00 ***\n"
FOUR = range(4)


def victims(*ranks):
    return "".join(traceback(PEER_CLOSED, rank) for rank in ranks)


def gist(*parts):
    verdict = judge(*parts)
    return (verdict.failures[0].signature, verdict.blamed) if verdict.failed else None


def test_a_script_that_went_on_past_a_missing_command_has_one_cause():
    verdict = judge("job.sh: line 9: SBATCH: command not found\n", traceback(OOM))
    assert [failure.signature for failure in verdict.failures] == ["cuda.out-of-memory"]
    assert [failure.signature for failure in verdict.survived] == ["shell.command-not-found"]


def test_one_late_cause_outranks_many_early_echoes():
    verdict = judge(
        victims(*range(42), *range(43, 64)), traceback(LEAF, 42), summary({0: 1}, root=0)
    )
    assert (
        verdict.sentence
        == "Rank 42 failed first: In-place write to a leaf tensor (train.py:88). 63 other ranks followed."
    )
    assert [(f.role.value, f.count) for f in verdict.failures[:2]] == [
        ("cause", 1),
        ("symptom", 63),
    ]
    assert "names rank 0, a victim" in verdict.notes[0].text
    assert (verdict.states[42].value, verdict.states[0].value) == ("guilty", "victim")


def test_stamps_decide_between_causes_in_different_files():
    def log(minute, error, rank):
        return f"2025-03-04 10:{minute}:00 [rank {rank}] ERROR crashed\n" + traceback(error)

    verdict = read_files({"a.log": log(20, LEAF, 0), "b.log": log(10, OOM, 1)})[0].verdict
    assert verdict.blamed == (1,)


@pytest.mark.parametrize(
    "log",
    [
        steps(FOUR) + traceback(OOM, entry="try_batch") + steps(FOUR, start=4),
        "Exception ignored in: <function f>\n" + traceback("OSError: gone", entry="__del__"),
        traceback("ModuleNotFoundError: No module named 'apex'") + "step 1\nstep 2\nstep 3\n",
        steps(FOUR) + "Training finished\n" + nccl(1, "ncclSystemError: System call failed"),
        traceback(LEAF, 1) + worker_failed(1) + steps(FOUR, minute=2),
        "prompt: why do I get 'CUDA out of memory. Tried to allocate'?\n",
        "W0304 10:15:02.123000 1 a.py:1] Traceback follows\nerror rate 0.3\n",
    ],
    ids=["retried", "at-exit", "optional-import", "teardown", "restarted", "quoted", "words"],
)
def test_what_the_job_survived_is_no_failure(log):
    assert gist(log) is None


def test_survived_errors_are_listed_apart():
    verdict = judge(traceback(OOM, entry="probe"), steps(FOUR), traceback(LEAF, 2))
    assert [f.signature for f in verdict.failures] == ["autograd.leaf-inplace"]
    assert [f.signature for f in verdict.survived] == ["cuda.out-of-memory"]


def test_a_traceback_logged_as_info_long_before_the_end_is_no_echo():
    def info(text):
        head = "[rank1]:I0304 10:15:02.123000 7 trace.py:9]"
        return "".join(f"{head} {line}\n" for line in text.splitlines())

    caught = info(traceback("KeyError: 'cache'", entry="lookup"))
    verdict = judge(caught, info("tracing a frame\n" * 2000), traceback(LEAF, 2))
    assert [f.signature for f in verdict.failures] == ["autograd.leaf-inplace"]
    assert [f.ranks for f in verdict.survived] == [(1,)]


def test_buffered_prints_after_a_traceback_are_not_progress():
    flushed = "".join(f"step {n} loss 2.0\n" for n in range(50))
    assert gist(traceback(LEAF), flushed) == ("autograd.leaf-inplace", ())
    teed = "".join(f"[default1]:10:00:0{n} INFO step {n}\n" for n in range(9))
    assert gist(traceback(LEAF, 1), worker_failed(1), teed, summary({1: 1}, root=1))[1] == (1,)


def test_a_closing_summary_and_a_scripts_last_words_are_not_a_restart():
    figures = "wandb: train/epoch 2\nwandb: train/global_step 300\nwandb: train/loss 0.3\n"
    for failure in (traceback(LEAF), worker_failed(1, -9), TIME_LIMIT):
        assert judge(steps(FOUR), failure, figures, "Training finished\n").failed


def test_a_log_that_ends_on_a_caught_error_has_failed_unless_that_is_routine():
    caught = traceback(OOM, entry="try_batch")
    assert judge(steps(FOUR), caught).failed
    assert not judge(caught, steps(FOUR), caught).failed
    assert not judge(steps(FOUR), "WARNING:root:retrying\n", caught).failed
    assert not read_files({"a.err": caught, "a.out": "Training finished\n"})[0].verdict.failed


def test_each_attempt_is_judged_on_its_own():
    first = traceback(OOM, 0) + worker_failed(0)
    verdict = judge(first, steps(FOUR, minute=2), traceback(LEAF, 3), worker_failed(3, minute=3))
    assert (verdict.failures[0].signature, verdict.blamed) == ("autograd.leaf-inplace", (3,))
    folders = {
        "r/attempt_0/0/stderr.log": traceback(OOM, 0),
        "r/attempt_1/0/stdout.log": steps([0]),
    }
    assert not read_files(folders)[0].verdict.failed


def test_a_restart_that_only_echoes_leaves_the_first_cause_on_top():
    log = traceback(OOM, 0) + worker_failed(0) + victims(1) + worker_failed(1, minute=2)
    assert gist(log) == ("cuda.out-of-memory", (0,))


def test_a_time_limit_explains_what_follows_it_but_not_what_came_before():
    assert gist(steps(FOUR), TIME_LIMIT, victims(0), traceback("OSError: late", 1)) == (
        "slurm.time-limit",
        (),
    )
    assert gist(traceback(LEAF, 1), TIME_LIMIT) == ("autograd.leaf-inplace", (1,))
    assert gist(steps(FOUR), *map(timeout, (0, 1, 3)), TIME_LIMIT) == ("nccl.timeout", (2,))


def test_a_cancel_with_no_reason_is_the_cause_only_if_nothing_failed():
    assert gist(steps(FOUR), CANCELLED) == ("slurm.cancelled", ())
    assert gist(steps(FOUR), victims(0, 1, 2), CANCELLED) == ("gloo.peer-closed", (3,))


def test_an_oom_notice_explains_an_earlier_kill():
    notice = "slurmstepd: error: Detected 1 oom_kill event in StepId=8.0.\n"
    log = victims(0), worker_failed(1, -9), summary({0: 1, 1: -9}, root=0), notice
    assert gist(*log) == ("slurm.out-of-memory", (1,))


def test_a_kill_during_clean_up_is_no_cause():
    stop = agent("Sending process 202 closing signal SIGTERM")
    log = steps(FOUR), *map(timeout, (0, 1, 3)), stop, summary({0: -6, 2: -9}, root=0)
    assert gist(*log) == ("nccl.timeout", (2,))


def test_clean_up_is_a_symptom_even_if_stopping_ranks_log_more_steps():
    stop = agent("Sending process 200 closing signal SIGTERM")
    log = steps(FOUR), stop, steps(FOUR, start=4, minute=1), summary({0: -15, 2: 1}, root=2)
    assert "launcher.cleanup" in [failure.signature for failure in judge(*log).failures]


def test_workers_that_crash_together_are_all_guilty_though_the_launcher_stopped_some():
    stops = [agent(f"Sending process {pid} closing signal SIGTERM") for pid in (200, 202)]
    log = *stops, worker_failed(1, -11), summary({0: -11, 1: -11, 2: -15}, root=1)
    assert gist(*log)[1] == (0, 1)


def test_a_sigterm_is_no_cause_if_the_launchers_notice_of_it_may_be_cut_off():
    stop = agent("Sending process 202 closing signal SIGTERM")
    log = stop, worker_failed(1), summary({0: -15, 1: 1, 2: -15}, root=1)
    assert [f.signature for f in judge(*log).failures if f.role.value == "cause"] == [
        "launcher.worker-exited"
    ]


def test_an_abort_keeps_its_name_and_its_last_words():
    last_words = "[default1]:terminate called without an active exception\n"
    top = judge(last_words, worker_failed(1, -6), summary({0: -15, 1: -6}, root=1)).failures[0]
    assert (top.signature, top.ranks) == ("signal.abort", (1,))
    assert "without an active exception" in top.message


def test_an_unrelated_record_above_a_spawned_childs_error_does_not_excuse_it():
    parent = (
        "2025-03-04 10:00:00,000 INFO loading the data\nTraceback (most recent call last):\n"
        '  File "/proj/launch.py", line 7, in launch\n    mp.spawn(work)\nException:\n\n'
        "-- Process 1 terminated with the following error:\n"
    )
    assert gist(parent, traceback(LEAF)) == ("autograd.leaf-inplace", (1,))


def test_an_assertion_explains_the_vague_error_after_it():
    line = "Indexing.cu:1: f: block: [0,0,0], thread: [3,0,0] Assertion `srcIndex < srcSelectDimSize` failed.\n"
    log = (
        line * 3,
        traceback("RuntimeError: CUDA error: device-side assert triggered", 1),
        victims(0),
    )
    assert gist(*log) == ("cuda.index-assert", (1,))


@pytest.mark.parametrize(
    "words", ["convert: error: no such shard", "ERROR:root:no such shard", "no such shard"]
)
def test_a_plain_line_before_a_non_zero_exit_can_be_the_cause(words):
    verdict = judge(
        steps(FOUR), f"{words}\n", victims(0), worker_failed(1, 2), summary({1: 2}, root=1)
    )
    assert "no such shard" in verdict.failures[0].message
    assert verdict.blamed == (1,)


def test_a_dead_thread_explains_the_wait_that_follows():
    thread = traceback("struct.error: short read", entry="_bootstrap_inner").replace(
        "/home/user/proj/train", "/lib/python3.11/threading"
    )
    verdict = judge(
        "Exception in thread loader:\n",
        thread,
        steps(FOUR),
        traceback("_queue.Empty", 1),
        victims(0),
    )
    assert (verdict.failures[0].message, verdict.blamed) == ("struct.error: short read", (1,))


def test_a_log_that_just_stops_says_when_and_who_stopped_first():
    verdict = judge(steps(FOUR), steps([0, 1, 3], minute=5))
    assert not verdict.failed
    assert "stops at step 3, at" in verdict.sentence and "03-04 10:05:03" in verdict.sentence
    assert verdict.notes[1].text == "Rank 2 stopped up to 5 min before the others."
    assert judge(steps(FOUR), "Training finished\n").notes == ()


def old_launcher(ending):
    return (
        "Traceback (most recent call last):\n"
        '  File "/venv/site-packages/torch/distributed/launch.py", line 9, in <module>\n'
        f"    main()\nsubprocess.CalledProcessError: Command '['python', 'train.py']' {ending}.\n"
    )


def test_a_launcher_that_raises_about_its_worker_only_reports():
    hang = timeout(0) + timeout(1) + timeout(3)
    assert gist(hang, old_launcher("returned non-zero exit status 1"))[1] == (2,)
    killed = judge(steps(FOUR), old_launcher("died with <Signals.SIGKILL: 9>"))
    assert killed.failures[0].title == "Killed by SIGKILL"


def test_a_bare_kill_after_a_workers_death_is_the_clean_up():
    report = "[rank: 2] Child process with PID 7 terminated with code 1. Forcefully terminating\n"
    vague = traceback("RuntimeError: CUDA error: device-side assert triggered", 2)
    verdict = judge(vague, report, "Killed\n")
    assert "device-side assert" in verdict.failures[0].message
    assert verdict.blamed == (2,)


def test_a_summary_is_the_launchers_from_its_first_rule_and_leads_with_the_exit_code():
    snapshot, _ = read_files({"run.log": steps(FOUR) + summary({1: -9}, root=1)})
    assert snapshot.verdict.failures[0].message.startswith("exitcode  : -9")
    assert [stream.name for stream in snapshot.roster.streams][4:] == ["launcher"]


def test_a_rule_for_an_echo_beats_a_looser_rule_for_a_cause():
    stopped = traceback(
        "RuntimeError: DataLoader worker (pid 5) is killed by signal: Terminated.", 1
    )
    assert gist(steps(FOUR), stopped, TIME_LIMIT) == gist(steps(FOUR), TIME_LIMIT)


def test_a_requeued_job_is_judged_by_what_ended_it_the_second_time():
    requeued = TIME_LIMIT.replace("TIME LIMIT", "JOB REQUEUE")
    again = steps(FOUR, start=4, minute=40) + traceback(OOM, 1)
    assert gist(steps(FOUR), requeued, again) == ("cuda.out-of-memory", (1,))


def test_a_trackers_summary_is_no_sign_of_life():
    epilogue = "".join(f"wandb:  train/loss_{name} 2.1\n" for name in "abcdefgh")
    caught = "2025-03-04 10:01:00,000 ERROR giving up\n" + traceback(OOM, entry="main")
    assert gist(steps([0]), caught, epilogue)[0] == "cuda.out-of-memory"


@pytest.mark.parametrize("hook", ["_run_finalizers", "addpackage", "__del__"])
def test_what_python_prints_from_a_hook_is_no_failure(hook):
    assert gist(steps(FOUR), traceback("OSError: [Errno 16] Device busy", entry=hook)) is None


def test_nor_is_an_error_of_the_thread_that_shares_a_loaders_files():
    text = traceback("ConnectionResetError: [Errno 104] Connection reset by peer", entry="_serve")
    sharer = "/usr/lib/python3.11/multiprocessing/resource_sharer.py"
    assert gist(steps(FOUR), text.replace("/home/user/proj/train.py", sharer)) is None


@pytest.mark.parametrize(
    ("text", "signature"),
    [
        ("/venv/bin/python: No module named trainer\n", "python.no-main-module"),
        ("Could not override 'optim.lr'.\n", "hydra.config"),
        ("LLVM ERROR: Cannot select\n" + summary({2: -6}, root=2), "host.native-assertion"),
        (traceback("BrokenPipeError: [Errno 32] Broken pipe", 0) + traceback(OOM, 1), "cuda.out-of-memory"),
    ],
)  # fmt: skip
def test_causes_that_are_easy_to_overlook(text, signature):
    assert gist(text)[0] == signature


def test_a_matched_line_that_ends_in_a_colon_keeps_the_next():
    log = "Error executing job with overrides: []\nError in call to target 'a.B':\nTypeError('x')\n"
    assert judge(log).failures[0].message.endswith("TypeError('x')")


def test_each_copy_of_a_syntax_error_counts():
    error = '  File "/p/train.py", line 5\n    def f(:\n          ^\nSyntaxError: invalid syntax\n'
    assert gist(error * 2, summary({0: 1, 1: 1}, root=0))[1] == (0, 1)


def test_one_cause_among_thousands_of_interleaved_echoes_keeps_its_frames():
    logs = [traceback(LEAF if rank == 700 else PEER_CLOSED, rank) for rank in range(1500)]
    turns = zip(*(log.splitlines(keepends=True) for log in logs), strict=True)
    verdict = judge(*(line for turn in turns for line in turn))
    assert verdict.sentence.endswith("(train.py:88). 1,499 other ranks followed.")
    assert (verdict.blamed, verdict.confidence.value) == ((700,), "high")


@pytest.mark.parametrize(("free", "is_full"), [("1.12 GiB", True), ("56.19 GiB", False)])
def test_a_smaller_batch_is_advised_only_if_the_gpu_was_full(free, is_full):
    error = f"{OOM} GPU 0 has a total capacity of 79.18 GiB of which {free} is free."
    hint = judge(traceback(error, 1)).failures[0].hint
    assert ("batch size" in hint, "was not full" in hint) == (is_full, not is_full)


def test_the_uncaught_error_says_more_than_the_line_that_announces_it():
    died = "ray.exceptions.ActorUnavailableError: The actor d5a1 is unavailable"
    assert gist("Error executing job with overrides: []\n", traceback(died))[0] == "ray.worker-died"
