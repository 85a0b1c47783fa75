"""Real hung jobs, with known answers."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from engine import steps
from hung_jobs import read_paths
from support import SAMPLES, tlog

ARCHIVE = Path(__file__).with_name("recorded.tar.xz")
SAMPLE = SAMPLES / "hang-stacks-and-dumps"
with tarfile.open(ARCHIVE) as archive:
    CASES = [name for name in archive.getnames() if "/" not in name]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    subprocess.run(["tar", "-xf", ARCHIVE, "-C", folder], check=True)
    return folder


@pytest.mark.parametrize("case", CASES)
def test_the_guilty_ranks_and_their_site_are_found(recorded, case):
    truth = json.loads((recorded / case / "truth.json").read_text())
    paths = [recorded / case / name for name in truth["input"]]
    hang, wanted = read_paths(*filter(Path.exists, paths)).hang, truth["hang"]
    assert list(hang.ranks if hang else ()) == wanted["ranks"]
    assert (hang and hang.site and hang.site.function) == wanted["site"]
    if "collective" in wanted:
        assert (hang and hang.collective) == wanted["collective"]


def test_waiting_is_followed_across_groups_to_its_end(recorded):
    hang = read_paths(recorded / "nccl-tp2-dp4-stacks" / "fr").hang
    assert [each.text.partition(", from")[0] for each in hang.evidence[1:4]] == [
        "Rank 4 waits for rank 5 in all_reduce 24 of group 3",
        "Ranks 0, 2 and 6 wait for rank 4 in all_reduce 12 of group 5",
        "Rank 1 waits for rank 0 in broadcast 25 of group 1",
    ]


def test_another_runs_dumps_are_called_out(recorded):
    dumps = read_paths(recorded / "nccl-json-dump/run.log", recorded / "nccl-default-settings/fr")
    assert dumps.hang is None
    assert "don't belong to this log" in dumps.warnings[0]


def test_the_command_prints_the_sentence_and_a_tree_with_the_odd_rank_first():
    lines = tlog("stacks", SAMPLE).stdout.splitlines()
    assert lines[0].startswith("✖ Rank 2 holds up 3 ranks: it is in next_batch (data.py:35);")
    tree = lines[lines.index("Stacks") + 1 :]
    assert tree[:6] == [
        "<module>  train.py:76",
        "main  train.py:68",
        "├─ ✖ rank 2: in next_batch (data.py:35)",
        "│    train_step  train.py:40",
        "│    next_batch  data.py:35",
        "│    __next__  torch/utils/data/dataloader.py:741  (+8 library frames)",
    ]
    assert "QueueFeederThread" not in "".join(lines)
    assert "QueueFeederThread" in tlog("stacks", "--all", SAMPLE).stdout


def test_json_has_the_hang_and_the_groups():
    report = json.loads(tlog("stacks", "--json", SAMPLE).stdout)
    assert report["hang"]["ranks"] == [2]
    assert report["hang"]["site"] == {"file": "data.py", "line": 35, "function": "next_batch"}
    assert [group["ranks"] for group in report["groups"]] == [[2], [0, 1, 3]] * 2
    assert report["groups"][1]["frames"][0]["function"] == "reduce_metrics"


def test_stacks_of_a_job_that_finished_are_no_hang(tmp_path):
    (tmp_path / "run.log").write_text(steps(range(4)) + "[rank0]: training finished\n")
    report = json.loads(tlog("stacks", "--json", tmp_path / "run.log", SAMPLE / "stacks").stdout)
    assert report["hang"] is None
    assert [group["holds_up"] for group in report["groups"]] == [False, False]


def test_a_time_out_without_dumps_says_where_they_are():
    assert "*_trace_rank_N" in tlog("stacks", SAMPLE / "run.log").stdout


def test_a_run_without_stacks_loads_no_parser():
    code = (
        "import sys; from hung_jobs import read_paths; "
        f"print(bool(read_paths({str(SAMPLE / 'run.log')!r})), 'tlog.dumps.reading' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ARCHIVE.parent.parent)
    assert output == b"False False\n"
