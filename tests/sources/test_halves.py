"""A job's `.out` brings the `.err` beside it to whatever gives a verdict."""

import json
import os
import time
from pathlib import Path

import pytest

from engine import LEAF, steps, traceback
from support import tlog
from tlog.sources.files.halves import other_halves, stdout_half


@pytest.mark.parametrize(
    ("out", "err"),
    [
        ("out/train-812.out", "out/train-812.err"),
        ("train.out.gz", "train.err.gz"),
        ("train.o812", "train.e812"),
        ("train.o812.3", "train.e812.3"),
        ("812.pbs01.OU", "812.pbs01.ER"),
        ("attempt_0/3/stdout.log", "attempt_0/3/stderr.log"),
        ("output_812.txt", "error_812.txt"),
        ("output_812.out", "error_812.err"),
        ("error-study-812.out", "error-study-812.err"),
    ],
)
def test_each_half_names_the_other(out, err):
    assert err in other_halves(out) and out in other_halves(err)
    assert stdout_half(out) == stdout_half(err)


@pytest.mark.parametrize("name", ["run.log", "output.log", "a.out/x", "dropout-812.log", "a.e"])
def test_other_files_have_no_other_half(name):
    assert other_halves(name) == []


@pytest.fixture
def job(here):
    Path("train-812.out").write_text(steps([0, 1]))
    Path("train-812.err").write_text(traceback(LEAF, 1))


@pytest.mark.parametrize(("named", "other"), [("out", "err"), ("err", "out")])
def test_a_verdict_rests_on_both_halves_and_says_so(job, named, other):
    done = tlog("failures", f"train-812.{named}")
    assert (done.returncode, done.stderr) == (1, "")
    assert "Rank 1" in done.stdout and f"Also read train-812.{other}" in done.stdout
    assert "Also read" not in tlog("failures", "train-812.out", "train-812.err").stdout


def test_other_reports_read_both_halves(job):
    assert tlog("metrics", "train-812.out").stderr == "tlog: also read train-812.err\n"
    report = json.loads(tlog("runs", "--json", "--jobs", "1", "*.out").stdout)
    assert [run["outcome"] for run in report["runs"]] == ["failed"]


def test_cat_and_split_give_only_what_is_named(job):
    assert tlog("cat", "train-812.out").stdout == steps([0, 1])
    tlog("split", "-o", "ranks", "train-812.out")
    assert "".join(sorted(f.read_text() for f in Path("ranks").iterdir())).count("\n") == 8


@pytest.mark.parametrize("named", ["a-812.out", "a-812.err", "*.out"])
def test_stdout_comes_first(place, named):
    place.append("a-812.out", b"step 1\n")
    place.append("a-812.err", b"boom\n")
    place.append("a-813.err", b"another job\n")
    texts = place.open(named, both_halves=True).finish()
    assert list(texts.items()) == [("a-812.out", [b"step 1\n"]), ("a-812.err", [b"boom\n"])]


@pytest.mark.parametrize("named", ["a.out", "*.out"])
def test_a_followed_half_may_come_later(place, named):
    place.append("a.out", b"step 1\n")
    reader = place.open(named, follow=True, both_halves=True)
    reader.expect({"a.out": [b"step 1\n"]})
    assert reader.notices() == []
    place.append("a.err", b"boom\n")
    reader.expect({"a.out": [b"step 1\n"], "a.err": [b"boom\n"]})


def test_an_earlier_jobs_half_or_a_binary_one_is_left_out(place):
    for name in ("train.out", "train.err", "a.err"):
        place.append(name, b"text\n")
    place.append("a.out", b"\x7fELF" + bytes(range(256)) * 20)
    os.utime("train.err", (time.time() - 2 * 86400,) * 2)
    reader = place.open("train.out", "a.err", both_halves=True)
    assert list(reader.finish()) == ["train.out", "a.err"]
    assert [text.split(";")[0] for text in reader.warnings()] == [
        "skipped a.out: binary data",
        "skipped train.err: it is over a day older than the file named",
    ]


def test_an_old_half_is_followed_once_it_changes(place):
    place.append("train.out", b"step 1\n")
    place.append("train.err", b"warning\n")
    os.utime("train.err", (time.time() - 2 * 86400,) * 2)
    reader = place.open("train.out", follow=True, both_halves=True)
    reader.expect({"train.out": [b"step 1\n"]})
    place.append("train.err", b"boom\n")
    reader.expect({"train.out": [b"step 1\n"], "train.err": [b"warning\nboom\n"]})
