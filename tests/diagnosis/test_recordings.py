"""Real runs with known answers, as they were written and in disguise."""

import json
import random
import re

import pytest

from engine import judge, read, read_files
from support import ROOT
from tlog.report.failures.markdown import verdict_markdown

CASES = sorted(path.parent.name for path in (ROOT / "tests" / "logs").glob("*/truth.json"))
LABELLED = [
    "cpu-torchrun-leaf-inplace",
    "cpu-slow-exit-victim-blamed",
    "cpu-srun-label-hang-gloo-timeout",
    "gpu-custom-exception-lightning",
    "gpu-hang-silent-rank",
    "gpu-oom-one-rank",
]
RANK = re.compile(
    r"(\[rank ?|\[Rank |rank: |rank      : |rank=|task |^)(\d)(?=\]|: | \(|\)| \|)", re.M
)


def truth_of(case):
    return json.loads((ROOT / "tests" / "logs" / case / "truth.json").read_text())


def text_of(case):
    return (ROOT / "tests" / "logs" / case / "run.log").read_bytes().decode()


def gist(text):
    verdict = read_files({"run.log": text}, index=False)[0].verdict
    return verdict.failures[0].signature, verdict.blamed


@pytest.mark.parametrize("case", CASES)
def test_the_verdict_is_the_known_answer(case):
    truth, folder = truth_of(case), ROOT / "tests" / "logs" / case
    snapshot, records = read(*(folder / name for name in truth["input"]))
    verdict, roster = snapshot.verdict, snapshot.roster
    assert verdict.failed == (truth["status"] == "failed")
    assert verdict.outcome.value == truth.get("outcome", verdict.outcome.value)
    assert not any(words in verdict.sentence for words in truth.get("not_said", ()))
    assert len(verdict_markdown(verdict, everything=False)) <= 40
    if verdict.failed:
        assert any(text in verdict.failures[0].message for text in truth["cause"]["text"])
        assert list(verdict.blamed) == (truth["cause"]["ranks"] or [])
    if truth.get("ranks"):
        assert (
            set(roster.ranks) - set(roster.inferred_ranks)
            <= set(truth["ranks"])
            <= set(roster.ranks)
        )
    if truth.get("line_ranks"):
        writers = (folder / truth["line_ranks"]).read_text().split()
        given = [
            (r.number, r.stream.rank)
            for r in records
            if r.starts_line and r.stream.rank is not None
        ]
        assert [line for line, rank in given if writers[line - 1] not in ("?", str(rank))] == []


@pytest.mark.parametrize("case", LABELLED)
def test_renumbering_the_ranks_moves_the_blame(case):
    signature, (guilty,) = gist(text_of(case))
    renumbered = RANK.sub(lambda found: f"{found[1]}{(int(found[2]) + 1) % 4}", text_of(case))
    assert gist(renumbered) == (signature, ((guilty + 1) % 4,))


@pytest.mark.parametrize("case", LABELLED)
@pytest.mark.parametrize("seed", range(2))
def test_interleaving_the_ranks_anew_changes_nothing(case, seed):
    _, records = read_files({"run.log": text_of(case)})
    queues = {}
    for record in records:
        queues.setdefault(record.stream.rank, []).append(record.raw.rstrip(b"\n") + b"\n")
    rest = queues.pop(None, [])
    turns = [rank for rank, lines in queues.items() for _ in lines]
    random.Random(seed).shuffle(turns)
    shuffled = b"".join(queues[rank].pop(0) for rank in turns) + b"".join(rest)
    assert gist(shuffled) == gist(text_of(case))


@pytest.mark.parametrize("case", [case for case in LABELLED if "srun" not in case])
@pytest.mark.parametrize(
    "prefix",
    [
        "0: ",
        "node07: ",
        "[1,0]<stderr>:",
        "[pod/job-0/main] 2025-03-04T10:15:02.123456789Z ",
        "trainer-1  | ",
    ],
)
def test_another_launchers_prefix_changes_nothing(case, prefix):
    wrapped = "".join(f"{prefix}{line}\n" for line in text_of(case).split("\n"))
    assert gist(wrapped) == gist(text_of(case))


@pytest.mark.parametrize(
    "name", ["ValueError", "proj.errors.Drift", "Boom", "Http404", "LedgerOutOfStep"]
)
def test_renaming_the_exception_changes_only_the_signature(name):
    text = text_of("cpu-srun-torchrun-custom-exception").replace("ShardLedgerDrift", name)
    signature, blamed = gist(text)
    assert signature.startswith(f"unknown.{name.rpartition('.')[2]}.")
    assert blamed == (2,)


def test_a_rank_that_recompiles_alone_starts_the_chain():
    verdict = judge(text_of("nccl-recompile-timeout"))
    assert verdict.chain[0].text == "Rank 2 was recompiling forward alone while its peers waited."
