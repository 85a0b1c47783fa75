"""The manual's resubmit loop, against a real Slurm."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from engine import LEAF, steps, summary, traceback
from slurm import Slurm
from support import ROOT, TLOG, need_program

LOOP = re.search(r"```sh\n(#!.*?)```", (ROOT / "docs/guide.md").read_text(), re.DOTALL)[1]
ECC = traceback("RuntimeError: CUDA error: uncorrectable ECC error encountered", 0)
# Each try notes what it was given, prints its part, and fails unless that is the last.
JOB = """#!/bin/sh
excluded=$(scontrol show job "$SLURM_JOB_ID" | grep -o 'ExcNodeList=[^ ]*')
echo "$excluded $RESUME_FROM" >> tries
part=part$(wc -l < tries)
. "./$part"
"""


@pytest.fixture(scope="module")
def cluster():
    need_program("jq")
    spare = "NodeName=gpu08 NodeAddr=127.0.0.1 CPUs=1 State=FUTURE"
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, Slurm(Path(folder), spare) as slurm:
        yield slurm


def failing(log):
    return f"cat <<'END'\n{log}END\nexit 1\n"


def resubmit(cluster, folder, *parts):
    """The loop's exit code, and what each try was given."""
    for number, part in enumerate(parts, 1):
        (folder / f"part{number}").write_text(part)
    (folder / "job.sh").write_text(JOB)
    env = cluster.env | {"PATH": f"{Path(TLOG).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-c", LOOP, "loop", "job.sh"], cwd=folder, env=env, timeout=240)
    return done.returncode, (folder / "tries").read_text().replace("ExcNodeList=", "").splitlines()


def test_it_excludes_a_host_retries_and_keeps_the_checkpoint(cluster, tmp_path):
    trained = steps([0]) + "Saved checkpoint to /ckpt/step-3\n" + steps([0], start=4)
    assert resubmit(
        cluster,
        tmp_path,
        failing(trained + ECC + summary({0: 1}, 0, "gpu08")),
        failing(traceback("RuntimeError: Address already in use", 0)),
        "echo Training finished",
    ) == (0, ["(null) ", "gpu08 /ckpt/step-3", "gpu08 /ckpt/step-3"])


@pytest.mark.parametrize(
    "part",
    [failing(traceback(LEAF, 0)), 'scancel "$SLURM_JOB_ID"; sleep 60'],
    ids=["bug", "cancel"],
)
def test_it_stops_where_another_try_is_not_wanted(cluster, tmp_path, part):
    assert resubmit(cluster, tmp_path, part, "true") == (1, ["(null) "])
