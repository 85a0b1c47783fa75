"""The jobs of docs/setup.md, with planted faults. TLOG_TORCH_PYTHON names a Python with torch."""

import json
import os
import re
import socket
import subprocess
from pathlib import Path

import pytest

from slurm import slurm  # noqa: F401
from support import ROOT, tlog

PYTHON = os.environ.get("TLOG_TORCH_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="needs TLOG_TORCH_PYTHON")

BLOCKS = re.findall(r"```(?:python|sh)\n(.*?)```", (ROOT / "docs/setup.md").read_text(), re.DOTALL)
SCRIPT, TORCHRUN, SBATCH = BLOCKS[:3]
MODEL = """
import ctypes, time
import torch, torch.distributed as dist
STEPS = 20
def read_batch(step):
    if step == 12 and dist.get_rank() == dist.get_world_size() - 1:
        {fault}
def train_step(step):
    read_batch(step)
    dist.all_reduce(torch.ones(4))
    return 3 / step
"""
FAULTS = {
    "none": "pass",
    "exception": "raise ValueError('bad batch')",
    "segfault": "ctypes.string_at(0)",
    "hang": "time.sleep(15); raise SystemExit(1)",
}


def write_job(folder, fault):
    (folder / "train.py").write_text(SCRIPT.replace("(300)", "(8)"))
    (folder / "model.py").write_text(MODEL.format(fault=FAULTS[fault]))


def on_cpus(commands):
    setup = f'export GLOO_SOCKET_IFNAME=lo PATH="{Path(PYTHON).parent}:$PATH"\nexport '
    return commands.replace("export ", setup, 1).replace("per-node gpu", "per-node 2")


def check(fault, last_rank, *source, **options):
    command = "stacks" if fault == "hang" else "failures"
    report = json.loads(tlog(command, "--json", *source, **options).stdout)
    if fault == "none":
        assert (report["outcome"], report["progress"]["total"]) == ("finished", 20)
    elif fault == "hang":
        assert report["hang"]["ranks"] == [last_rank]
        assert report["hang"]["site"]["function"] == "read_batch"
    else:
        assert report["blamed_ranks"] == [last_rank]
        assert report["failures"][0]["user_frame"]["function"] == "read_batch"


@pytest.mark.parametrize("fault", FAULTS)
def test_with_torchrun(fault, tmp_path):
    write_job(tmp_path, fault)
    subprocess.run(["sh", "-c", on_cpus(TORCHRUN)], cwd=tmp_path, timeout=240)
    check(fault, 1, tmp_path / "run.log")


@pytest.mark.parametrize("fault", FAULTS)
def test_with_sbatch(fault, slurm, tmp_path):  # noqa: F811
    """Two tasks on the one node stand for two nodes."""
    write_job(tmp_path, fault)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    (tmp_path / "train.sbatch").write_text(on_cpus(SBATCH).replace("29500", port))
    job = slurm.run(
        "sbatch", "--parsable", "--ntasks-per-node=2", "--nodes=1", "train.sbatch", cwd=tmp_path
    )
    slurm.wait_until_ended(job)
    check(fault, 3, *tmp_path.glob(f"train-{job}.*"))
