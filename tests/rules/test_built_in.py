"""The built-in signatures, and what the diagnosis relies on in them."""

import re
import signal
from collections import Counter

import pytest

from tlog.matching.scanner import compile_patterns
from tlog.rules import Action, Role, Signature, Trait, fill_hint
from tlog.rules.check import check_pack
from tlog.rules.lookup import built_in_packs, combine

PACKS = built_in_packs()
RULES = combine(PACKS, [])


def best(text):
    """The signature that wins the text's first line, and all that it captures."""
    match = RULES.matches(text.split("\n")[0])[0]
    return match.rule, RULES.captures(match.rule, text) | match.values


def with_trait(trait):
    return [signature for signature in RULES.signatures if trait in signature.traits]


@pytest.mark.parametrize("pack", PACKS, ids=lambda pack: pack.file.rpartition("/")[2])
def test_pack_passes_the_checks_that_start_up_skips(pack):
    check_pack(pack)
    assert pack.rules


def test_ids_are_unique_across_packs():
    counts = Counter(signature.id for signature in RULES.signatures)
    assert len(counts) >= 200
    assert [id for id, count in counts.items() if count > 1] == []


def test_every_signature_has_examples_and_a_hint_for_each():
    assert [each.id for each in RULES.signatures if not each.examples] == []
    assert [each.id for each in RULES.signatures if not each.hint] == []
    always_captured = {
        each.id: all(fill_hint(each, best(example)[1]) for example in each.examples)
        for each in RULES.signatures
    }
    assert [id for id, filled in always_captured.items() if not filled] == []


def test_every_example_resolves_to_its_own_signature():
    shadowed = [
        (signature.id, best(example)[0].id)
        for signature in RULES.signatures
        for example in signature.examples
        if best(example)[0] is not signature
    ]
    assert shadowed == []


def test_the_scan_finds_every_example_behind_a_label_and_colours():
    scanner = compile_patterns([pattern for _, pattern in RULES.scan_patterns])
    for index, signature in enumerate(RULES.signatures):
        for example in signature.examples:
            line = example.split("\n")[0]
            for raw in (line, f"3: [default1]:{line}\r\n", f"\x1b[31m{line}\x1b[0m\n"):
                ids, _ = scanner.scan(raw.encode())
                assert index in {RULES.scan_patterns[id][0] for id in ids}, raw


def test_no_pattern_starts_or_ends_with_a_wildcard():
    patterns = [pattern for each in RULES.signatures for pattern in each.match]
    assert [each for each in patterns if re.search(r"^\.[*+]|(?<!\\)\.[*+]$", each)] == []


def test_every_cause_states_its_action_and_what_would_settle_a_doubt():
    signatures = [(pack, each) for pack in PACKS for each in pack.of_kind(Signature)]
    causes = [(pack, each) for pack, each in signatures if each.role is Role.CAUSE]
    unstated = [each for pack, each in causes if pack.lines[each, "action"] == [each.origin.line]]
    unsettled = [each for _, each in causes if each.action is Action.INSPECT and not each.next]
    assert [each.id for each in unstated + unsettled] == []


def test_only_failures_are_fatal():
    roles = {signature.role for signature in with_trait(Trait.FATAL)}
    assert roles == {Role.CAUSE, Role.SYMPTOM, Role.WRAPPER}


def test_no_exit_signature_matches_exit_code_zero():
    tried = 0
    for signature in with_trait(Trait.EXIT):
        for example in signature.examples:
            if code := RULES.matches(example.split("\n")[0])[0].values.get("code"):
                clean = re.sub(rf"(?<![\w.-]){code}\b", "0", example)
                assert signature not in [match.rule for match in RULES.matches(clean)]
                tried += 1
    assert tried > 10


@pytest.mark.parametrize(
    ("role", "names"),
    [
        (Role.CAUSE, "KILL SEGV BUS ILL FPE"),
        (Role.WRAPPER, "ABRT"),
        (Role.SYMPTOM, "TERM INT HUP"),
    ],
)
def test_a_death_by_signal_has_a_signature(role, names):
    for name in names.split():
        number = 7 if name == "BUS" else signal.Signals[f"SIG{name}"].value  # as on Linux
        assert best(f"Signal {number} (SIG{name})")[0].role is role


@pytest.mark.parametrize(
    ("text", "trait", "values"),
    [
        ("failed (exitcode: -11) local_rank: 6 (pid: 902) of binary: python", "exit", {"code": "-11", "local_rank": "6", "pid": "902"}),
        ("srun: error: gpu-a.7: tasks 8-11,14: Killed", "exit", {"host": "gpu-a.7", "task": "8-11,14", "tasks": "8-11,14", "signal": "Killed"}),
        ("prterun noticed that process rank 9 with PID 77 on node b2 exited on\nsignal 9 (Killed).", "exit", {"rank": "9", "pid": "77", "host": "b2", "signal": "9"}),
        ("  Process name: [prterun-b2-700@1,12]\n  Exit code:    3", "exit", {"rank": "12", "code": "3"}),
        ("/var/spool/job: line 31: 88120 Bus error               (core dumped) python a.py", "exit", {"pid": "88120", "signal": "Bus error"}),
        ("srun: error: b2: task 3: Out Of Memory", "explains-kill", {"host": "b2", "task": "3", "tasks": "3"}),
        ("Sending process 41 closing signal SIGTERM", "cleanup", {"pid": "41"}),
        ("[PG ID 2 PG GUID 7(tp) Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=90, OpType=_ALLGATHER_BASE, NumelIn=4, NumelOut=32, Timeout(ms)=600000)", "waited", {"group": "7", "seq": "90", "op": "_ALLGATHER_BASE", "size": "4", "timeout_ms": "600000"}),
        ("[PG 3 Rank 0] Timeout at NCCL work: 1, last enqueued NCCL work: 1, last completed NCCL work: -1.", "counters", {"group": "3", "seq": "1", "enqueued": "1", "completed": "-1"}),
        ("Timed out after 61 seconds waiting for clients. 14/16 clients joined.", "waited", {"joined": "14", "world": "16"}),
        ("[Rank 0]: Ranks 2, 5, 11 failed to pass monitoredBarrier in 900 ms", "names-absent", {"absent": "2, 5, 11", "timeout_ms": "900"}),
        ("[4, 6] finished collective #8, but didn't join collective #9 (count from 1)", "names-absent", {"absent": "4, 6", "seq": "9"}),
    ],
)  # fmt: skip
def test_captures_for_the_diagnosis(text, trait, values):
    signature, captured = best(text)
    assert Trait(trait) in signature.traits
    assert captured == values


@pytest.mark.parametrize(
    ("line", "id"),
    [
        ("Process group watchdog thread terminated with exception: CUDA error: uncorrectable ECC error encountered", "gpu.ecc"),
        ("Process group watchdog thread terminated with exception: CUDA error: an illegal memory access was encountered", "cuda.illegal-access"),
        ("BackendCompilerFailed: debug_wrapper raised RuntimeError: a leaf Variable that requires grad is being used in an in-place operation.", "autograd.leaf-inplace"),
        ("RuntimeError: Triton Error [CUDA]: device-side assert triggered", "cuda.device-assert"),
        ("RuntimeError: unable to write to file </torch_1_2_3>: No space left on device (28)", "dataloader.shared-memory"),
        ("RuntimeError: CUDA error: out of memory CUDA kernel errors might be asynchronously reported", "cuda.driver-out-of-memory"),
        ("EOFError: Ran out of input", "io.bad-pickle"),
        ("TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.", "lsf.out-of-memory"),
        ("AssertionError: loss is nan", "numerics.nan-stop"),
        ("loss: nan RuntimeError: Function 'LogBackward0' returned nan values in its 0th output.", "numerics.nan-in-backward"),
    ],
)  # fmt: skip
def test_the_most_specific_signature_wins(line, id):
    assert best(line)[0].id == id


HEALTHY = """\
step 40 loss 2.31 top1_error=0.4 failed_batches=0 nan_count=0 oom_retries=0
 iteration 10/100 | loss scale: 1.0 | number of skipped iterations:   0 | number of nan iterations:   0 |
  exit_signal_handler ............................. False
  "fatal_signals": ["SIGKILL", "SIGSEGV"],
  "OOMKilled": false,
TORCH_NCCL_ASYNC_ERROR_HANDLING=1 timeout=1800 error_on_recompile=False
g++ -O3 -Werror=return-type -c ops.cpp
node01:70:70 [0] NCCL INFO NET/Plugin: Could not find: libnccl-net.so: cannot open shared object file
node01:70:91 [0] NCCL INFO NET/IB : No device found.
node01:70:91 [0] NCCL INFO comm 0x55 rank 0 nranks 8 cudaDev 0 busId 1b000 - Abort COMPLETE
node01:70:91 [0] NCCL INFO socketPollConnect: connect returned Connection refused, retrying (1/34)
Could not load dynamic library 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: cannot open shared object file
ERROR: ld.so: object 'libtcmalloc.so' from LD_PRELOAD cannot be preloaded (cannot open shared object file): ignored.
/venv/torch/cuda/__init__.py:88: UserWarning: CUDA initialization: Found no NVIDIA driver on your system.
Failed to import from vllm._C with ModuleNotFoundError("No module named 'vllm._C'")
No module named 'apex', falling back to torch.nn.LayerNorm
        raise torch.cuda.OutOfMemoryError("CUDA out of memory")
    if "CUDA out of memory" not in str(e):
    except KeyboardInterrupt:
TRACE starts_line /proj/a.py:9 in f (f)    assert x, "No CUDA GPUs are available"
[c10d] The server socket cannot be initialized on [::]:29500 (errno: 97 - Address family not supported by protocol).
[c10d] The server socket has failed to bind to [::]:29400 (errno: 98 - Address already in use).
Waiting in store based barrier to initialize process group for rank: 1, key: store_based_barrier_key:1 (world_size=8, worker_count=5, timeout=0:30:00)
Rank 0: Completed store-based barrier for key:store_based_barrier_key:1 with 8 nodes.
srun: job 812 queued and waiting for resources
srun: Job 812 step creation temporarily disabled, retrying (Requested nodes are busy)
slurmstepd: error: couldn't chdir to `/work': No such file or directory: going to /tmp instead
slurmstepd: error: Detected 0 oom_kill events in StepId=812.0.
job.sh: line 3: conda: command not found
df: /root/.triton/autotune: No such file or directory
\tExit status: 0
Exited with exit code 0.
node01: rank 0 exited with code 0
Process 4711 exits successfully.
Killed 2 idle workers
Aborted requests: 0
Worker VllmWorkerProcess pid 90 died, exit code: -15
Scheduler watchdog timeout (self.watchdog_timeout=30, self.soft=True)
HTTP Error 429 thrown while requesting HEAD https://hub.example/demo/config.json
HTTP Request: GET https://hub.example/api "HTTP/1.1 429 Too Many Requests"
Loss is nan, skipping this batch
CUBLAS_STATUS_SUCCESS
Bypassing signal SIGTERM
SLURM auto-requeueing enabled. Setting signal handlers.
torch._dynamo hit config.cache_size_limit (8)
UserWarning: resource_tracker: There appear to be 2 leaked semaphore objects to clean up at shutdown
The node 'a_1_0' has failed to send a keep-alive heartbeat to the rendezvous 'x' due to an error of type RendezvousTimeoutError.
"""


@pytest.mark.parametrize("line", HEALTHY.splitlines())
def test_a_healthy_line_is_no_failure(line):
    roles = [match.rule.role for match in RULES.matches(line)]
    assert roles[:1] in ([], [Role.HARMLESS], [Role.WARNING])


def test_the_memory_hint_quotes_what_it_knows():
    signature, values = best("CUDA out of memory. Tried to allocate 3.50 GiB. GPU 1 has a total capacity of 40 GiB of which 12.00 MiB is free.")  # fmt: skip
    hint = fill_hint(signature, values)
    assert hint.startswith("It needed 3.50 GiB with 12.00 MiB free. If its own tensors filled")
    assert "expandable_segments" not in hint


@pytest.mark.parametrize(
    ("text", "group", "value"),
    [
        ("Worker proc VllmWorker-5 died unexpectedly, shutting down executor.", "culprit", "5"),
        ("Worker proc VllmWorker-5 died unexpectedly (exit code: None), shutting down executor.", "culprit", "5"),
        ("Worker proc VllmWorker-12 died unexpectedly (exit code: -11), shutting down executor.", "culprit", "12"),
        ("Unexpected result inf on rank 17 at iteration #9 invocation #1 (message='x')", "culprit", "17"),
        ("RuntimeError: Rank 6, node b2, device 6, iteration 9: Unexpected result nan (message='x')", "culprit", "6"),
        ("Failed to initialize executor on rank 7: x", "culprit", "7"),
        ("CheckpointException ranks:dict_keys([4])", "culprit", "4"),
        ("CheckpointException ranks:dict_keys([4, 9])", "culprit", "4, 9"),
        ("[5] is setting up NCCL communicator and retrieving ncclUniqueId from [0] via c10d", "culprit", "0"),
        ("Received a dump signal due to a collective timeout from  rank 1 and", "culprit", None),
        ("Connection closed by peer [fe80::1]:4410", "peer_host", "fe80::1"),
        ("Read error [10.1.2.3]:4410: Connection reset by peer", "peer_host", "10.1.2.3"),
        ("NCCL WARN socketProgress: Connection closed by remote peer b2.cluster<4410>", "peer_host", "b2.cluster"),
        ("NCCL WARN socketStartConnect: Connect to 10.1.2.3<4410> failed : Software caused connection abort", "peer_host", "10.1.2.3"),
        ("recvValue failed on SocketImpl(fd=3, addr=[b2]:41822, remote=[b1]:29500): x", "peer_host", "b1"),
        ("PRTE has lost communication with a remote daemon.\n\n  HNP daemon   : [a@0,0] on node b1\n  Remote daemon: [a@0,1] on node b2", "peer_host", "b2"),
        ("srun: error: Node failure on b2", "peer_host", "b2"),
    ],
)  # fmt: skip
def test_a_message_names_who_is_at_fault(text, group, value):
    assert best(text)[1].get(group) == value


TOOLS = "torchrun|srun|slurm|deepspeed|lightning|docker|kubernetes|vllm|sglang|hydra|torch_xla"


def test_no_hint_names_a_tool_that_need_not_be_in_the_log():
    strays = [
        (each.id, tool)
        for each in RULES.signatures
        for tool in re.findall(TOOLS, fill_hint(each, {}).lower())
        if tool not in f"{each.id} {each.title}".lower()
    ]
    # Only the tool that they name prints these messages.
    assert set(strays) == {("submitit.timed-out", "slurm"), ("user.hangup", "torchrun")}


def test_advice_on_a_launchers_option_needs_that_option():
    def hint(arguments):
        return fill_hint(*best(f"train.py: error: unrecognized arguments: {arguments}"))

    assert "launcher adds --local-rank" in hint("--local-rank=3")
    assert "launcher" not in hint("--epoch 3")
