"""The manual's links lead somewhere, its examples are real, and its generated pages are current."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from support import ROOT, SAMPLES, TLOG, tlog
from tlog.cli import main
from tlog.diagnosis.causes import RULES
from tlog.rules.model import Layer, RunState, Trait

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
GUIDE = ROOT / "docs/guide.md"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(language, pages=PAGES):
    found = (token for page in pages for token in tokens(page) if token.type == "fence")
    return [token.content for token in found if token.info == language]


def anchors(page):
    """As GitHub makes them from headings."""
    found = tokens(page)
    headings = (found[i + 1].content for i, each in enumerate(found) if each.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    targets = (each.attrs.get("href") or each.attrs.get("src") for each in inline)
    return [target for target in targets if target and "://" not in target]


@each_page
def test_links_resolve(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_the_code_names_only_pages_that_exist():
    for path in (
        *ROOT.glob("tui/**/*.py"),
        *ROOT.glob("rules/*.yaml"),
        *ROOT.glob("benchmarks/*.py"),
    ):
        for name in re.findall(r"(?<![\w/])docs/[\w-]+\.md", path.read_text()):
            assert (ROOT / name).exists(), path


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "tools/reference.py"))["pages"]():
        assert path.read_text() == text, f"{path.name} is stale: run `make docs`"


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = shutil.copytree(SAMPLES, tmp_path_factory.mktemp("manual") / "samples")
    for path in folder.rglob("*"):
        os.utime(path, (1e9, 1e9))  # in a fresh clone, `watch` would wait for more lines
    (folder / "cluster.yaml").write_text(blocks("yaml", [GUIDE])[0])
    return folder


EXAMPLES = [block.removeprefix("$ ").split("\n", 1) for block in blocks("console")]


@pytest.mark.parametrize(("command", "shown"), EXAMPLES, ids=[each for each, _ in EXAMPLES])
def test_an_example_shows_real_output(command, shown, samples):
    """`…` stands for any part of a line, or on its own for any lines."""
    path = f"{Path(TLOG).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"COLUMNS": "100", "PATH": path}
    options = {"cwd": samples, "env": environment, "text": True, "timeout": 120}
    done = subprocess.run(command, shell=True, capture_output=True, **options)
    pattern = "".join(
        r"(?:.*\n)*?" if line == "…" else re.escape(line).replace("…", ".*") + r"\n"
        for line in shown.splitlines()
    )
    assert re.fullmatch(pattern, done.stdout), done.stdout + done.stderr


def test_commands_that_need_a_cluster_at_least_parse():
    lines = re.findall(r"(?m)(?:^|\| |nohup )tlog (.*)", "".join(blocks("sh")))
    assert len(lines) > 20
    for line in lines:
        name, *arguments = shlex.split(line, comments=True)
        command = main.tlog.get_command(click.Context(main.tlog), name)
        command.make_parser(click.Context(command)).parse_args(arguments)


def test_the_packs_pass_their_checks(tmp_path):
    packs = blocks("yaml")
    for number, text in enumerate(packs):
        (tmp_path / f"{number}.yaml").write_text(text)
    done = tlog("rules", "check", tmp_path)
    assert done.stdout.count(": ok (") == len(packs) > 0, done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "failures hang-stacks-and-dumps",
        "failures slow-rank.log",
        "watch jobs/train-4810.out",
        "stacks hang-stacks-and-dumps",
        "metrics loss-goes-nan.log",
        "compiles recompiles.log",
        "runs jobs",
        "cat --fold hang-silent-rank.log",
        "diff hang-silent-rank.log",
        "diff --against good-and-bad/good.log good-and-bad/bad.log",
    ],
)
def test_every_field_of_the_json_is_named(command, samples):
    printed = tlog(*command.split(), "--json", cwd=samples).stdout
    fields = set(re.findall(r'(?<!\\)"([a-z_]+)": ', printed)) - {"schema"}
    named = re.findall(r"`([^`]+)`", (ROOT / "docs/json.md").read_text())
    assert fields and fields - set(named) == set()


def test_the_rules_of_the_verdict_are_listed_in_order():
    listed = re.findall(r"(?m)^\d+\. `([\w-]+)`", (ROOT / "docs/verdicts.md").read_text())
    assert listed == list(RULES)


def test_the_words_of_a_pack_are_all_described():
    text = (ROOT / "docs/rules.md").read_text()
    assert [each for each in (*Trait, *Layer, *RunState) if f"`{each.value}`" not in text] == []
