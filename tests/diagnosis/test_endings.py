"""Only a job that reached its end gets a tick."""

import pytest

from engine import LEAF, PEER_CLOSED, judge, read_files, steps, summary, traceback, worker_failed

FOUR = range(4)
TIME_LIMIT = "slurmstepd: error: *** JOB 8 ON n1 CANCELLED AT {} DUE TO TIME LIMIT ***\n"


def counted(last, total, line="step {}/{} loss 2.{}\n"):
    return "".join(line.format(n, total, n) for n in range(1, last + 1))


@pytest.mark.parametrize(
    "log",
    [
        steps(FOUR) + "Training finished\n",
        counted(20, 20),
        counted(5, 5, "Epoch [{}/{}] loss: 0.{}\n"),
        counted(9, 9, "Training: 50%|##| {}/{} [00:0{}<00:01, 1.2it/s, loss=2.1]\n"),
        counted(9, 20) + "Early stop.\nTraining complete\n",
        steps(FOUR) + "Final evaluation: accuracy 0.91\n",
        steps(FOUR) + "done\n",
        "loading\nevaluation finished\n",
        "INFO:     Shutting down\nINFO:     Application shutdown complete.\n",
        "[rank0]: step 9 loss 1\n[rank0]: training finished\n" + counted(9, 9, "[rank1]: step {} loss {}\n"),
    ],
)  # fmt: skip
def test_finished(log):
    verdict = judge(log)
    assert (verdict.outcome.value, verdict.mark) == ("finished", "✔")


@pytest.mark.parametrize(
    "log",
    [
        steps(FOUR),
        "",
        counted(9, 20),
        counted(9, 20) + "Done\n",
        steps(FOUR) + "evaluation done\n",
        "Loading checkpoint shards: 100%|####| 4/4 [00:03<00:00]\n",
        counted(9, 9, "Epoch 2: step {}/{} loss 2.{}\n"),
        counted(9, 9, "epoch 2/5 step {}/{} loss 2.{}\n"),
        counted(4, 4) + "Training finished\n" + counted(7, 50),
        steps(FOUR) + "Training finished\n***** Running training *****\n",
    ],
)
def test_unfinished(log):
    verdict = judge(log)
    assert (verdict.outcome.value, verdict.mark, verdict.failed) == ("unfinished", "?", False)


def test_a_run_whose_loss_went_nan_gets_no_tick_and_names_the_checkpoint_from_before():
    def step(n):
        saved = f"saved checkpoint to /ckpt/step-{n}\n" * (n % 20 == 0)
        return f"step {n}/80 loss {'nan' if n >= 37 else 3 - n / 50}\n{saved}"

    verdict = judge(*map(step, range(1, 81)))
    assert (verdict.outcome.value, verdict.mark) == ("finished", "!")
    assert "NaN at step 37" in verdict.sentence
    assert "/ckpt/step-20." in verdict.sentence


def test_a_checkpoint_that_was_only_begun_is_not_the_last():
    begun = "Saving model checkpoint to out/checkpoint-{}\n"
    log = steps([0]), begun.format(3), steps([0], start=4), begun.format(7), traceback(LEAF, 0)
    details = judge(*log).details
    assert (details.last_checkpoint, details.last_step) == ("out/checkpoint-3", 7)


def test_the_time_of_death_and_the_length_of_the_run():
    details = judge(steps(FOUR), traceback(LEAF, 1), worker_failed(1, minute=7)).details
    assert (details.seconds, details.world_size) == (420, 4)
    apart = read_files({"a.out": steps(FOUR, count=50), "a.err": traceback(LEAF, 1)})[0].verdict
    assert apart.details.seconds == 49


def test_a_long_silence_before_a_time_limit_is_the_story():
    verdict = judge(steps(FOUR), TIME_LIMIT.format("2025-03-05T08:10:00"))
    assert verdict.sentence.startswith("The job hung, silent for 22 h 9 min")
    assert "ask for more time" not in verdict.failures[0].hint


@pytest.mark.parametrize("when", ["2025-03-04T10:00:09", "2025-03-04T15:00:09"])
def test_a_job_that_worked_until_its_time_limit_did_not_hang_in_any_time_zone(when):
    assert judge(steps(FOUR), TIME_LIMIT.format(when)).sentence.startswith("The job was ended")


def test_an_unknown_error_of_the_launchers_is_never_passed_over():
    verdict = judge(steps(FOUR), "srun: error: the flux capacitor is gone\n")
    assert verdict.mark != "✔"
    assert any("flux capacitor" in note.text for note in verdict.notes)


@pytest.mark.parametrize(
    ("state", "signature"),
    [
        ("TIMEOUT", "slurm.time-limit"),
        ("NODE_FAIL", "slurm.node-failure"),
        ("OUT_OF_MEMORY", "slurm.out-of-memory"),
        ("FAILED (exit code 0, signal 9)", "signal.kill"),
        ("FAILED (exit code 3)", "launcher.worker-exited"),
    ],
)
def test_slurms_own_report_ends_a_log_that_just_stops(state, signature):
    report = f"[launcher]: tlog: Slurm reports job 8 as {state} on gpu[1-2]\n"
    verdict = read_files({"a.out": steps(FOUR), "job": report})[0].verdict
    assert (verdict.failures[0].signature, verdict.details.hosts) == (signature, ("gpu1", "gpu2"))


def test_each_appended_run_is_an_attempt():
    exited = "[launcher]: tlog: the command exited with code {}\n"
    failed, good = traceback(LEAF, 1) + exited.format(1), "hello\n" + exited.format(0)
    assert judge(failed, good).mark == "✔"
    assert judge(good, failed).failed
    assert judge(good, steps(FOUR)).mark == "?"


def test_settings_and_early_stamps_are_not_taken_for_the_end():
    start = "2025-03-04 10:00:00,000 INFO train_iters 500000\n"
    assert judge(start, traceback(LEAF, 1)).details.last_step is None
    details = judge(start, counted(9, 20)).details
    assert (details.last_step, details.end, details.seconds) == (9, None, None)


def test_a_nan_is_seen_though_the_loss_is_printed_seldom():
    noise = "[rank0]: " + "compiling " * 10 + "\n"
    values = ["2.0"] * 10 + ["nan"] * 4
    log = (f"[rank0]: step {n} loss {value}\n" + noise * 9_000 for n, value in enumerate(values))
    assert judge(*log, "Training finished\n").mark == "!"


def test_a_good_run_after_torchruns_summary_is_a_new_attempt():
    failed = traceback(LEAF, 0) + worker_failed(0) + summary({0: 1}, root=0)
    verdict = judge(failed, counted(20, 20))
    assert verdict.mark == "✔"
    assert verdict.launches[0].verdict.failures[0].signature == "autograd.leaf-inplace"


def test_a_logged_error_is_a_failure_if_a_peer_then_loses_its_writer():
    error = "2025-03-04 10:01:00,000 [rank 1] ERROR Training failed: no such shard\n"
    lost = f"2025-03-04 10:01:01,000 [rank 0] ERROR Training failed: {PEER_CLOSED[14:]}\n"
    assert judge(steps([0, 1]), error, lost, "All done\n").blamed == (1,)
    assert not judge(steps([0, 1]), error).failed


def test_the_last_step_is_as_the_log_prints_it():
    log = (f"Epoch: [{epoch}][{n:2}/20]\tLoss 1.{n}\n" for epoch in (0, 1) for n in (0, 5, 15))
    assert judge(*log).details.position == "step 15 of epoch 1"
