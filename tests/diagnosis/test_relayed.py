"""Errors that one process reports for another, and the several wordings of one failure."""

import pytest

from engine import PEER_CLOSED, judge, labelled, steps, traceback

FULL = "OSError: [Errno 28] No space left on device"


def checkpoint_error(failed):
    heading = f"torch.distributed.checkpoint.api.CheckpointException: CheckpointException ranks:dict_keys({failed})"
    quoted = (
        traceback(FULL, entry="write").replace("last):", f"last): (RANK {n})") for n in failed
    )
    return traceback(heading) + "".join(quoted)


@pytest.mark.parametrize("failed", [[2], [1, 3]])
@pytest.mark.parametrize("label", ["[rank{}]: ", ""])
def test_a_distributed_checkpoint_blames_the_ranks_that_it_lists(failed, label):
    verdict = judge(*(labelled(label.format(rank), checkpoint_error(failed)) for rank in range(4)))
    assert (verdict.failures[0].signature, list(verdict.blamed)) == ("io.disk-full", failed)


def ray_train(*snippets):
    """The controller logs the errors, and then the driver raises them."""
    errors = "".join(f"[Rank {ranks} Error Snippet]:\n{text}" for ranks, text in snippets)
    heading = "Training failed due to worker errors:"
    controller = f"Started training worker group of size 4: \n{heading}\n{errors}"
    raised = traceback(f"ray.train.WorkerGroupError: {heading}") + errors
    return labelled("(TrainController pid=70) ", controller) + raised


OWN = traceback("KeyError: 'label'", entry="loop")
LOST = traceback(PEER_CLOSED, entry="loop")


@pytest.mark.parametrize(
    ("snippets", "blamed"),
    [
        ([("1", OWN)], (1,)),
        ([("0,3", OWN)], (0, 3)),
        ([("0,1,3", LOST), ("2", OWN)], (2,)),
        ([("0", OWN), ("1,2,3", LOST)], (0,)),
    ],
)
def test_ray_train_blames_the_ranks_of_the_snippet_that_holds_the_cause(snippets, blamed):
    verdict = judge(ray_train(*snippets))
    assert (verdict.blamed, verdict.failures[0].title) == (blamed, "KeyError: 'label'")


DIED = "A worker health check failed.\n" + "\tdetail: x\n" * 20 + "The actor died because its node has died. Node Id: 4\n"  # fmt: skip


@pytest.mark.parametrize(
    ("log", "blamed", "action"),
    [
        (ray_train(("2", DIED + "\tthe actor's node was preempted: reclaimed\n")), (2,), "resume"),
        (ray_train(("2", DIED)), (2,), "inspect"),
        (traceback("ray.train.PreemptionError: Training was interrupted by node preemption (preempted_ranks=[2, 3], drain_timed_out=False)."), (2, 3), "resume"),
    ],
    ids=["preempted", "died", "drained"],
)  # fmt: skip
def test_ray_names_the_ranks_of_a_lost_node(log, blamed, action):
    verdict = judge(log)
    assert (verdict.blamed, verdict.next.action.value) == (blamed, action)


def test_a_hang_up_that_only_the_data_loader_reports():
    reset = traceback("ConnectionResetError: [Errno 104] Connection reset by peer", entry="run")
    killed = traceback("RuntimeError: DataLoader worker (pid 9) is killed by signal: Hangup.")
    verdict = judge(steps([0]), "Exception in thread Thread-1:\n", reset, killed)
    assert (verdict.failures[0].signature, verdict.blamed) == ("user.hangup", ())


@pytest.mark.parametrize(
    ("line", "signature"),
    [
        ("zsh: segmentation fault (core dumped)  python train.py", "signal.segv"),
        ("zsh: illegal hardware instruction  python train.py", "signal.ill"),
        ("zsh: IOT instruction  python train.py", "signal.abort"),
        ("job.sh: line 1: 6911: Memory fault", "signal.segv"),
        ("job.sh: line 1: 6914: Killed", "signal.kill"),
        ("Floating exception", "signal.fpe"),
        ("fish: Job 1, 'python train.py' terminated by signal SIGKILL (Forced quit)", "signal.kill"),
        ("slurmstepd: error: StepId=8.0 exceeded virtual memory limit (9 > 8), being killed", "slurm.out-of-memory"),
        ("slurmstepd: error: TaskProlog failed status=1", "slurm.launch-failed"),
        ("srun: error: Slurm job 812 has expired", "slurm.launch-failed"),
        ("srun: error: Aborting, step missing and io error on node 2", "slurm.step-lost"),
        ("srun: error: Job allocation 812 has been revoked", "slurm.cancelled"),
        ("docker: Error response from daemon: pull access denied for a/b", "docker.cannot-start"),
        ("Ambiguous value for argument 'lr=1,2'", "hydra.config"),
        ("LexerNoViableAltException: lr=é", "hydra.config"),
        ("no viable alternative at input '[1'", "hydra.config"),
        ("model appears more than once in the final defaults list", "hydra.config"),
        ("Sweep parameters 'lr=range(1,3)' requires --multirun", "hydra.config"),
    ],
)  # fmt: skip
def test_one_line_shows_the_failure(line, signature):
    assert [each.signature for each in judge(f"{line}\n").failures[:1]] == [signature]


def engine(text):
    return labelled("(EngineCore pid=70) ERROR 12-20 10:01:00 [core.py:1] ", text)


@pytest.mark.parametrize(
    "death",
    [
        "Worker proc VllmWorker-2 died unexpectedly (exit code: -9), shutting down executor.",
        "Worker proc VllmWorker-2 died unexpectedly (exit code: None), shutting down executor.",
        "Worker proc VllmWorker-2 died unexpectedly, shutting down executor.",
        "RayWorkerProc rank=2 died unexpectedly, shutting down executor.",
    ],
)
@pytest.mark.parametrize("echo", ["Executor failed.", "cancelled"])
def test_a_vllm_worker_that_dies_silently(death, echo):
    raised = traceback(f"RuntimeError: {echo}", entry="run_engine_core")
    verdict = judge(engine(f"{death}\nEngineCore encountered a fatal error.\n{raised}"))
    assert verdict.blamed == (2,)
    assert "died unexpectedly" in verdict.failures[0].message


def test_mp_spawn_does_not_single_out_one_of_many_that_raised():
    error = traceback("KeyError: 'a'", entry="work")
    heading = "torch.multiprocessing.spawn.ProcessRaisedException: \n\n-- Process 1 terminated with the following error:"
    assert judge(error, traceback(heading), error).blamed == (1,)
    assert judge(error * 3, traceback(heading), error).blamed == ()


def test_segmentation_faults_whose_dumps_are_torn_together():
    torn = (
        'Fatal Python error: Segmentation fault\n\nThread 0x01 (most recent call first):\n  File "'
        'Fatal Python error: /a/b.pySegmentation fault", line Fatal Python error: 12\n'
        "Segmentation fault in Fatal Python error: wait\nSegmentation fault\n"
    )
    verdict = judge(steps(range(4)), torn)
    assert [each.signature for each in verdict.failures] == ["signal.segv"]
    assert verdict.blamed == (0, 1, 2, 3)


def test_an_error_with_no_message_and_no_frames_as_the_last_line():
    assert judge(steps([0]), "AssertionError\n").failed
    assert not judge(steps([0]), "    AssertionError\n").failed


LIMIT = "slurmstepd: error: *** JOB 8 ON a CANCELLED AT 2025-03-04T{} DUE TO TIME LIMIT ***\n"


@pytest.mark.parametrize("name", ["Thread-3 (_pin_memory_loop)", "prefetch", "Thread-1"])
@pytest.mark.parametrize("label", ["[rank1]: ", ""])
def test_a_dead_thread_explains_a_time_limit_only_if_the_job_stopped_with_it(name, label):
    death = f"Exception in thread {name}:\n" + traceback("KeyError: 'a'", entry="run")
    log = steps([0, 1], 30) + labelled(label, death)
    stuck = judge(log, LIMIT.format("14:00:00"))
    assert (stuck.failures[0].title, stuck.next.action.value) == ("KeyError: 'a'", "fix")
    went_on = judge(log, steps([0, 1], 20, 30), LIMIT.format("10:00:50"))
    assert (went_on.failures[0].signature, went_on.next.action.value) == (
        "slurm.time-limit",
        "resume",
    )
