"""Each screen's text and colours, against the pictures in `screens/`.

`make screens` accepts new pictures, and draws them as SVG in build/screens/ for you to look at.
"""

import os
import re
import shutil
import string
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from support import ROOT, SAMPLES
from tlog.app import keys
from tlog.app.explorer import Explorer
from tlog.app.screens.runs.board import BoardScreen
from tlog.app.screens.runs.browser import RunsScreen
from tlog.cli.options import RunInput, open_good
from tlog.runs.discovery import find_runs
from tlog.runs.ranking import Survey
from tlog.runs.summary import RunTask, pickled_packs, summarise

NOW = 1_798_700_000  # soon after the samples' last lines
PICTURES = Path(__file__).with_name("screens")
CRASH, RUNS, PAIR = "dtype-mismatch-16-ranks.log", "jobs", "good-and-bad"
# For each picture: the sample, the keys that lead to it, and the screen's keymap.
SCREENS = {
    "crash": (CRASH, "", keys.LOG),
    "crash-light": ("leaf-inplace.log", "T#", keys.LOG),
    "hang": ("hang-stacks-and-dumps", "", keys.LOG),
    "nan": ("loss-goes-nan.log", "", keys.LOG),
    "split-and-search": ("hang-silent-rank.log", "sg/step 8\n", keys.LOG),
    "launches": ("twice.log", "(5k", keys.LOG),
    "event": (CRASH, "\n", keys.EVENT),
    "overview": ("hang-silent-rank.log", "o", keys.OVERVIEW),
    "line": ("leaf-inplace.log", "i", keys.LINE),
    "fold": ("hang-silent-rank.log", "z/step 4/\n\n", keys.FOLD),
    "filters": ("leaf-inplace.log", "rL-loss\n=", keys.FILTERS),
    "ranks": (CRASH, "t ", keys.RANK_TABLE),
    "stacks": ("hang-stacks-and-dumps", "W", keys.STACKS),
    "metrics": ("loss-goes-nan.log", "M", keys.METRICS),
    "metrics-against": ("good-and-bad/bad.log", "M", keys.METRICS),
    "compiles": ("recompiles.log", "C", keys.COMPILES),
    "messages": ("recompiles.log", "C7jl", keys.MESSAGES),
    "report": ("leaf-inplace.log", "I", keys.TEXT),
    "help": ("leaf-inplace.log", "?", keys.HELP),
    "commands": ("leaf-inplace.log", "\x10rank", keys.COMMANDS),
    "runs": (RUNS, "3", keys.RUNS),
    "board": ("board", "", keys.RUNS),
    "changes": (PAIR, "3j=k=", keys.CHANGES),
    "curves": (PAIR, "3  M", keys.CURVES),
}


def picture_of(strips):
    """The text, then a letter for the style of each character, then what the letters stand for."""
    letters, text, styles = {}, [], []
    for strip in strips:
        text.append(strip.text.rstrip())
        styles.append("")
        for segment in strip:
            new = ("." + string.ascii_letters + string.digits)[len(letters)]
            styles[-1] += letters.setdefault(str(segment.style), new) * len(segment.text)
    runs = [re.sub(r"(.)\1*", lambda run: f"{run[1]}{len(run[0])} ", row).strip() for row in styles]
    legend = [f"{letter} {style}" for style, letter in letters.items()]
    return "\n".join([*text, "", *runs, "", *legend, ""])


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """A copy of a fixed age, since a verdict may say for how long a log has been quiet."""
    folder = shutil.copytree(SAMPLES, tmp_path_factory.mktemp("screens") / "samples")
    (folder / "twice.log").write_bytes((folder / "leaf-inplace.log").read_bytes() * 2)
    for path in folder.rglob("*"):
        os.utime(path, (NOW - 3600, NOW - 3600))
    return folder


@cache
def summaries_of(folder):
    found = find_runs([folder], None, print)
    return [summarise(RunTask(run.name, run.sources, pickled_packs([]))) for run in found]


@contextmanager
def open_run(summary):
    with RunInput(summary.sources).open() as (run, _):
        yield run


@contextmanager
def explorer_on(sample):
    if sample == "board":
        states = iter(["quiet", "running"])  # of the two that are unfinished
        runs = [
            replace(run, live_state=next(states) if run.outcome == "unfinished" else run.outcome)
            for run in summaries_of(RUNS)
        ]
        board = BoardScreen(RUNS, lambda: (runs, "", 0), open_run)
        board._read_all = lambda: None  # it would never end
        board._survey = Survey(runs)
        yield Explorer(board)
        return
    if sample in (RUNS, PAIR):
        summaries = summaries_of(sample)
        read = lambda is_cancelled: (each for each in enumerate(summaries))  # noqa: E731
        yield Explorer(RunsScreen(sample, len(summaries), read, open_run))
        return
    good = RunInput(["good-and-bad/good.log"]) if "bad.log" in sample else None
    with open_good(good) as against, RunInput([sample]).read() as snapshot:
        yield Explorer([snapshot], against=against, ssh_command="false")


@pytest.mark.parametrize("size", [(80, 24), (120, 40)], ids=["80x24", "120x40"])
@pytest.mark.parametrize("name", SCREENS)
async def test_the_screen_looks_as_it_did(name, size, samples, user_of, monkeypatch):
    monkeypatch.chdir(samples)
    monkeypatch.setattr("time.time", lambda: NOW)
    sample, typed, keymap = SCREENS[name]
    with explorer_on(sample) as app:
        async with app.run_test(size=size) as pilot:
            user = user_of(pilot)
            await user.waits_for_workers()
            for key in typed:
                await user.press({"\n": "enter", "\x10": "ctrl+p"}.get(key, key))
                await user.waits_for_workers()
            assert app.screen.keymap is keymap
            drawn, svg = picture_of(user.strips), app.export_screenshot(title=name, simplify=True)
    path = PICTURES / "{}-{}x{}.txt".format(name, *size)
    accepted = path.read_text("utf-8") if path.exists() else ""
    if drawn != accepted:
        (ROOT / "build" / "screens").mkdir(parents=True, exist_ok=True)
        (ROOT / "build" / "screens" / f"{path.stem}.svg").write_text(as_shown(svg), "utf-8")
    if os.environ.get("ACCEPT_SCREENS"):
        path.write_text(drawn, "utf-8")
    else:
        assert drawn == accepted, "if build/screens/ looks right, run `make screens`"


def as_shown(svg):
    """In a font that is at hand, and with nothing to fetch."""
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    return svg.replace("Fira Code,", "Fira Code, DejaVu Sans Mono, Menlo, Consolas,")


def test_every_screen_has_a_picture_and_every_picture_a_test():
    assert {keymap for _, _, keymap in SCREENS.values()} == set(keys.KEYMAPS)
    assert {path.stem.rpartition("-")[0] for path in PICTURES.iterdir()} == set(SCREENS)
