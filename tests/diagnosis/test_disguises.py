"""Seeded changes to real logs. The verdict follows or grows less sure, and is never sure and wrong."""

import json
import random
import re
from functools import cache

import pytest

from engine import read_files, traceback
from support import ROOT, seeds
from tlog.diagnosis.verdict import Outcome
from tlog.remarks import Confidence

LOGS = ROOT / "tests" / "logs"
CASES = [
    path.parent.name
    for path in sorted(LOGS.glob("*/truth.json"))
    if (truth := json.loads(path.read_text()))["input"] == ["run.log"]
    and truth["status"] == "failed"
    and (path.parent / "run.log").stat().st_size < 30_000
]
WORDS = ["episode", "iteration", "update", "round", "Schritt"]
HARMLESS = [
    "Exception ignored in: <function f>\n" + traceback("OSError: gone", entry="__del__"),
    "--- Logging error ---\n" + traceback("UnicodeEncodeError: 'ascii' codec", entry="emit"),
    traceback("ModuleNotFoundError: No module named 'apex'", entry="try_import") + "no apex\n" * 6,
    "Traceback (most recent call last):\n"
    '  File "/venv/lib/python3.11/site-packages/kernels/fused.py", line 12, in <module>\n'
    "    import fused_cuda\nModuleNotFoundError: No module named 'fused_cuda'\n",
    "Exception in thread Thread-1 (report_usage):\nTraceback (most recent call last):\n"
    '  File "/usr/lib/python3.11/threading.py", line 1045, in _bootstrap_inner\n    self.run()\n'
    '  File "/venv/lib/python3.11/site-packages/usage/client.py", line 40, in report_usage\n'
    "    post(URL)\nrequests.exceptions.ConnectionError: Max retries exceeded with url: /v1\n",
]


def judge(text):
    return read_files({"run.log": text}, index=False)[0].verdict


@cache
def original(case):
    text = (LOGS / case / "run.log").read_bytes().decode(errors="replace")
    return text, judge(text)


def kind_of(verdict):
    """An unknown error's signature ends in a hash of its words, which may have been changed."""
    return re.sub(r"\.[0-9a-f]{8}$", "", verdict.failures[0].signature)


def check(case, verdict, *, is_whole):
    before = original(case)[1]
    assert verdict.outcome is not Outcome.FINISHED, case
    assert verdict.failed or not is_whole, case
    if verdict.failed and verdict.confidence is Confidence.HIGH:
        # What is cut off may have named the error, or more ranks that raised it.
        assert set(verdict.blamed) <= set(before.blamed), (case, verdict.sentence)
        if is_whole:
            assert verdict.blamed == before.blamed, (case, verdict.sentence)
            assert kind_of(verdict) == kind_of(before), case


def sample(seed):
    generator = random.Random(seed)
    return generator, generator.sample(CASES, 20)


@pytest.mark.parametrize("case", CASES)
def test_a_harmless_traceback_at_the_top_changes_no_verdict(case):
    def gist(verdict):
        top = verdict.failures[0].signature if verdict.failed else None
        return top, verdict.blamed, verdict.rule, verdict.confidence, len(verdict.launches)

    text, before = original(case)
    for harmless in random.Random(case).sample(HARMLESS, 3):
        assert gist(judge(harmless + text)) == gist(before), harmless


def test_other_words_for_progress():
    for seed in seeds(2):
        generator, cases = sample(seed)
        for case in cases:
            reworded = re.sub(r"\bstep(?=[ =]\d)", generator.choice(WORDS), original(case)[0])
            check(case, judge(reworded), is_whole=True)


def test_a_tail_that_is_cut_off():
    for seed in seeds(4):
        generator, cases = sample(seed)
        for case in cases:
            lines = original(case)[0].splitlines(keepends=True)
            kept = generator.randrange(len(lines) // 2, len(lines))
            check(case, judge("".join(lines[:kept])), is_whole=False)


@pytest.mark.parametrize("kept", range(120, 175, 6))
def test_the_launchers_own_cut_off_traceback_is_no_ranks(kept):
    lines = original("gpu-hang-silent-rank")[0].splitlines(keepends=True)
    assert judge("".join(lines[:kept])).blamed in ((2,), ())
