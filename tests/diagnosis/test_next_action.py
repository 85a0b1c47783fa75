"""The next action, which scripts act on unattended."""

import pytest

from engine import LEAF, PEER_CLOSED, judge, read_text, steps, summary, timeout, traceback
from tlog.report.failures.json import run_json
from tlog.report.failures.markdown import verdict_markdown
from tlog.report.failures.text import TextReport
from tlog.stalls import Stall, with_stall

SAVED = "Saved checkpoint to /ckpt/step-3\n"
TRAINED = steps([0, 1], 4) + SAVED + steps([0, 1], 4, start=4)
ECC = "RuntimeError: CUDA error: uncorrectable ECC error encountered"


def cancelled(reason, at="10:00:08"):
    return (
        f"slurmstepd: error: *** JOB 8 ON gpu01 CANCELLED AT 2025-03-04T{at} DUE TO {reason} ***\n"
    )


def action(*parts):
    step = judge(*parts).next
    return step and (step.action.value, *step.exclude_hosts)


@pytest.mark.parametrize(
    ("end", "expected"),
    [
        (traceback(LEAF, 1), ("fix",)),
        (traceback("torch.OutOfMemoryError: CUDA out of memory.", 1), ("fix",)),
        (traceback("RuntimeError: Address already in use", 0), ("retry",)),
        (cancelled("TIME LIMIT"), ("resume",)),
        (cancelled("PREEMPTION"), ("resume",)),
        (traceback(ECC, 1) + summary({1: 1}, 1, "gpu17"), ("exclude", "gpu17")),
        ("srun: error: Node failure on gpu09\n" + cancelled("NODE FAILURE"), ("exclude", "gpu09")),
        (traceback(PEER_CLOSED, 0), ("inspect",)),
        (traceback("RuntimeError: the moon is full", 1), ("inspect",)),
        (timeout(0), ("inspect",)),
    ],
)
def test_each_end_has_its_action_and_the_checkpoint(end, expected):
    assert action(TRAINED, end) == expected
    step = judge(TRAINED, end).next
    assert step.resume_from == "/ckpt/step-3"
    assert "/ckpt/step-3" in step.text


@pytest.mark.parametrize("end", ["", "Training finished\n"])
def test_a_healthy_run_needs_nothing(end):
    assert action(TRAINED, end) is None


def test_the_node_that_reports_a_node_failure_is_not_excluded():
    assert action(TRAINED, cancelled("NODE FAILURE")) == ("resume",)


@pytest.mark.parametrize(
    "end",
    [
        traceback(ECC, 1),
        traceback(ECC, 1) + summary({1: 1}, 1, "localhost"),
        traceback(ECC, 1) + summary({1: 1}, 1, "a;reboot"),
        traceback(ECC, 0) + traceback(ECC, 1) + summary({0: 1}, 0, "a1") + summary({0: 1}, 0, "a2", 1),
        traceback(PEER_CLOSED, 0) + summary({0: 1}, 0, "gpu17"),
    ],
    ids=["no host", "localhost", "no host name", "two hosts", "a victim's host"],
)  # fmt: skip
def test_a_host_is_excluded_only_if_the_log_singles_it_out(end):
    assert action(TRAINED, end) == ("inspect",)


def test_a_failed_node_explains_the_silence_before_it_is_reported():
    end = "srun: error: Node failure on gpu09\n" + cancelled("NODE FAILURE", at="14:00:00")
    assert action(steps([0, 1], 30), end) == ("exclude", "gpu09")


def test_a_job_that_hung_until_its_time_limit_is_not_resumed():
    assert action(steps([0, 1], 30), cancelled("TIME LIMIT", at="14:00:00")) == ("inspect",)


@pytest.mark.parametrize("end", ["", cancelled("TIME LIMIT", at="10:00:40")])
def test_a_diverged_job_is_not_resumed(end):
    bad = "".join(
        f"2025-03-04 10:00:{n},000 [rank 0] INFO step {n} loss nan\n" for n in range(20, 40)
    )
    assert action(steps([0], 20), bad, end) == ("inspect",)


@pytest.mark.parametrize(("key", "expected"), [("", "inspect"), ("    action: retry\n", "retry")])
def test_a_pack_sets_the_action_or_leaves_it_out(tmp_path, key, expected):
    pack = tmp_path / "pack.yaml"
    pack.write_text(
        f"signatures:\n  - id: a.b\n    title: T\n    role: cause\n    match: moon\n{key}"
    )
    snapshot, _ = read_text(traceback("RuntimeError: the moon is full", 1), packs=[str(pack)])
    assert snapshot.verdict.next.action.value == expected


def test_every_report_gives_it():
    snapshot, _ = read_text(TRAINED, traceback(ECC, 1), summary({1: 1}, 1, "gpu17"))
    verdict, text = snapshot.verdict, "Restart without gpu17, from /ckpt/step-3."
    assert run_json(snapshot, verdict, False)["next"] == {
        "action": "exclude",
        "text": text,
        "exclude_hosts": ("gpu17",),
        "resume_from": "/ckpt/step-3",
    }
    assert f"  Next  {text}" in TextReport(100, False).lines(verdict, None, False)
    assert f"Next: {text}" in verdict_markdown(verdict, False)


@pytest.mark.parametrize(("launches", "expected"), [(2, "retry"), (3, "inspect")])
def test_a_retry_is_not_advised_again_and_again(launches, expected):
    launch = "nohup: ignoring input\n" + traceback("RuntimeError: Address already in use", 0)
    launch += summary({0: 1}, 0)
    assert action(launch * launches) == (expected,)


def test_a_stalled_run_is_inspected():
    verdict = judge(TRAINED)
    stall = Stall((0, 1), True, 900, verdict.last_output.line.place)
    step = with_stall(verdict, stall).next
    assert (step.action.value, step.resume_from) == ("inspect", "/ckpt/step-3")


def test_a_checkpoint_that_was_written_over_after_a_nan_is_not_resumed_from():
    good = steps([0], 20) + "val_loss 1.3, saved last.pt\n" + steps([0], 5, 20)
    bad = "".join(f"[rank 0] INFO step {n} loss nan\n" for n in range(25, 45))
    assert judge(good, bad).next.resume_from == "last.pt"
    assert judge(good, bad, "val_loss nan, saved last.pt\n").next.resume_from is None
