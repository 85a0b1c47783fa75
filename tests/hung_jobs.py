"""Stacks and flight-recorder dumps to order, and real processes that hang as ranks do."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from engine import rules
from support import wait_for
from tlog.run import Run
from tlog.sources import Sources

PY_SPY = str(Path(sys.executable).with_name("py-spy"))
C10D = "torch/distributed/distributed_c10d.py"
BARRIER = [f"barrier ({C10D}:5356)", "train (train.py:30)"]
ALL_REDUCE = [f"all_reduce ({C10D}:3252)", "train (train.py:26)"]
BACKWARD = ["_engine_run_backward (torch/autograd/graph.py:979)", "train (train.py:24)"]
READING = ["read_shard (data.py:16)", "train (train.py:20)"]
# 2025-03-04 10:00:10 UTC, which is when `engine.steps` has its step 10.
STARTED = 1_741_082_410


def read_paths(*paths):
    with Sources([str(path) for path in paths]) as sources:
        return Run(sources, rules(()), index=False).finish().dumps


def read_files(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_paths(*(Path(folder, name) for name in files))


def py_spy(pid, frames, activity="idle", script="train.py"):
    lines = "".join(f"    {frame}\n" for frame in [*frames, f"<module> ({script}:50)"])
    return (
        f"Process {pid}: python {script}\nPython v3.11.7 (/usr/bin/python3.11)\n\n"
        f'Thread {pid} ({activity}): "MainThread"\n{lines}'
    )


def faulthandler(frames, heading="Timeout (0:10:00)!\nThread"):
    text = f"{heading} 0x00007f28efe36b80 (most recent call first):\n"
    for frame in [*frames, "<module> (train.py:50)"]:
        function, _, place = frame.rstrip(")").partition(" (")
        file, _, line = place.partition(":")
        folder = "/venv/site-packages" if file.startswith("torch/") else "/proj"
        text += f'  File "{folder}/{file}", line {line} in {function}\n'
    return text


class Recorder:
    """Writes what each rank's flight recorder would."""

    def __init__(self, size, groups=None, started=STARTED):
        self.groups = {"0": list(range(size)), **(groups or {})}
        self.entries = {rank: [] for rank in range(size)}
        self._counts = {}
        self._started = started

    def issue(
        self, ranks, name="all_reduce", group="0", done=True, shape=(8,), dtype="Float", site="step"
    ):
        is_p2p = "->" in name or "<-" in name
        for rank in ranks:
            counts = self._counts.setdefault((rank, group), [0, 0])
            counts[is_p2p] += 1
            self.entries[rank].append(
                {
                    "record_id": len(self.entries[rank]),
                    "process_group": (group, "default_pg" if group == "0" else "undefined"),
                    "collective_seq_id": counts[0],
                    "p2p_seq_id": counts[1],
                    "profiling_name": f"nccl:{name}",
                    "time_created_ns": self._started * 10**9,
                    "input_sizes": [list(shape)],
                    "input_dtypes": [dtype],
                    "state": "completed" if done else "scheduled",
                    "retired": done,
                    "is_p2p": is_p2p,
                    "frames": [{"name": site, "filename": "/proj/train.py", "line": 7}],
                }
            )
        return self

    def dump(self, rank):
        config = {
            name: {"name": name, "desc": "", "ranks": str(ranks)}
            for name, ranks in self.groups.items()
            if rank in ranks
        }
        return {"version": "2.10", "pg_config": config, "entries": self.entries[rank]}

    def files(self, ranks=None):
        return {f"trace_{rank}": pickle.dumps(self.dump(rank), 2) for rank in ranks or self.entries}


# A stand-in for torchrun and PyTorch, which take seconds to import. py-spy sees only paths and names.
_JOB = {
    C10D: "import signal\n\n\ndef barrier():\n    signal.pause()\n",
    # Every rank listens, as under NCCL. Rank 1 is one collective behind.
    "ras.py": """
import json, os, socket, threading
from pathlib import Path


def report(is_json):
    pids = [int(Path(f"ready-{rank}").read_text()) + int(os.environ.get("RAS_SHIFT", 0)) for rank in range(3)]
    if not is_json:
        return (
            "NCCL version 2.24.3 compiled with CUDA 12.4\\nWarnings\\n#0-0 (1f) MISMATCH\\n"
            "  Communicator ranks have different collective operation counts\\n"
            "  2 ranks have launched up to operation 8\\n"
            f"  Rank 1 has launched up to operation 7 -- GPU 0 managed by process {pids[1]} on node 10.0.0.1\\n"
        )
    ranks = [
        {"rank": n, "host": "10.0.0.1", "pid": pid, "collective_counts": {"AllReduce": 8 - (n == 1)}}
        for n, pid in enumerate(pids)
    ]
    listed = [{"hash": "0x1f", "size": 3, "ranks": ranks, "missing_ranks": []}]
    return json.dumps({"communicators_count": 1, "communicators": listed}, indent=2)


def serve(listener):
    while True:
        link, is_json = listener.accept()[0], False
        with link, link.makefile() as commands:
            for command in commands:
                if "STATUS" in command:
                    link.sendall(report(is_json).encode())
                    break
                is_json = command == "SET FORMAT json\\n" and "RAS_OLD" not in os.environ
                answer = "SERVER PROTOCOL 2" if "CLIENT" in command else "OK" if is_json else "ERROR"
                link.sendall(f"{answer}\\n".encode())


if port := os.environ.get("RAS_PORT"):
    listener = socket.create_server(("127.0.0.1", int(port)), reuse_port=True)
    threading.Thread(target=serve, args=[listener], daemon=True).start()
""",
    "launch.py": """
import os, subprocess, sys

shared = os.environ | {"WORLD_SIZE": "3", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": sys.argv[1]}
ranks = [
    subprocess.Popen([sys.executable, "train.py", *sys.argv[2:]], env=shared | {"RANK": str(rank)})
    for rank in range(3)
]
[rank.wait() for rank in ranks]
""",
    "train.py": """
import ctypes, os, ras, signal, sys, time
from pathlib import Path
from torch.distributed.distributed_c10d import barrier


def read_shard():
    signal.pause()


def retry():
    while True:
        time.sleep(0.05)
        time.sleep(0.05)


def train():
    while True:
        time.sleep(0.6)
        time.sleep(0.1)


ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_ulong(-1), 0, 0, 0)  # let Yama allow any tracer
rank = os.environ["RANK"]
os.write(1, f"[rank{rank}]: step 7 loss 2.5\\n".encode())
Path(f"ready-{rank}").write_text(str(os.getpid()))
globals()[sys.argv[2]]() if sys.argv[1] in (rank, "all") else barrier()
""",
}


class HungJob:
    def __init__(self, folder, launcher):
        self.log = folder / "run.log"
        self.pid = launcher.pid
        ready = [folder / f"ready-{rank}" for rank in range(3)]
        self.pids = [int(wait_for(lambda p=path: p.exists() and p.read_text())) for path in ready]


def write_job(folder):
    if sys.platform != "linux" or not shutil.which(PY_SPY):
        pytest.skip("attaching needs Linux and py-spy")
    for name, text in _JOB.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for package in ("torch", "torch/distributed"):
        (folder / package / "__init__.py").touch()


@contextmanager
def hung_job(folder, guilty=1, doing="read_shard", python=sys.executable, **variables):
    """Three ranks. One does something else, and the others wait in a barrier."""
    write_job(folder)
    command = [python, "launch.py", str(os.getpid()), str(guilty), doing]
    with (folder / "run.log").open("w") as log:
        options = {"cwd": folder, "stdout": log, "env": os.environ | variables}
        launcher = subprocess.Popen(command, start_new_session=True, **options)
    try:
        yield HungJob(folder, launcher)
    finally:
        os.killpg(launcher.pid, signal.SIGKILL)
        launcher.wait()
