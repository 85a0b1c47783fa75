"""`tlog rules`, as a user runs it."""

import json
import re
import shlex

import pytest

from support import ROOT, tlog
from tlog.rules import load_rules

PACK = """\
signatures:
  - id: team.shard
    title: "Bad \\e]0;x\\a[red]shard"
    role: cause
    match: bad shard
"""


@pytest.fixture
def pack(tmp_path):
    path = tmp_path / "team.yaml"
    path.write_text(PACK)
    return path


def test_list_puts_your_rules_first_and_keeps_their_text_inert(pack):
    lines = tlog("rules", "list", "--rules", pack).stdout.splitlines()
    assert lines[0].split()[:2] == ["team.shard", "cause"]
    assert "[red]shard" in lines[0]
    assert "\x1b" not in lines[0]
    assert any(line.startswith("autograd.leaf-inplace ") for line in lines)


def test_list_as_json(pack):
    listing = json.loads(tlog("rules", "list", "--json", "--rules", pack).stdout)
    first = listing["signatures"][0]
    assert (first["id"], first["match"]) == ("team.shard", ["bad shard"])
    assert (first["file"], first["line"]) == (str(pack), 2)


def test_show():
    shown = tlog("rules", "show", "nccl.timeout").stdout
    assert re.search(r"^role +symptom$", shown, re.M)
    assert re.search(r"^defined in +\S+40-collectives\.yaml:\d+$", shown, re.M)


def test_show_suggests_an_id():
    done = tlog("rules", "show", "nccl.timout")
    assert done.returncode == 2
    assert done.stderr == "tlog: unknown rule 'nccl.timout'; did you mean 'nccl.timeout'?\n"


def test_check_a_good_pack(pack):
    done = tlog("rules", "check", pack)
    assert (done.returncode, done.stdout) == (0, f"{pack}: ok (1 signature)\n")


def test_check_a_bad_pack(pack):
    pack.write_text(PACK + "    examples: [good shard]\n")
    done = tlog("rules", "check", pack)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == f"tlog: {pack}:6: 'team.shard' doesn't match its example 'good shard'\n"


@pytest.mark.parametrize("command", [[], ["list"], ["show"], ["check"]])
def test_the_example_in_each_help_works(command, tmp_path):
    (tmp_path / ".tlog/rules").mkdir(parents=True)
    (tmp_path / ".tlog/rules/cluster.yaml").write_text(PACK)
    [example] = re.findall(
        r"^ +tlog (rules [^|\n]*)", tlog("rules", *command, "--help").stdout, re.M
    )
    assert tlog(*shlex.split(example), cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("command", ["failures", "metrics", "cat", "compiles", "stacks", "runs"])
def test_a_pack_may_disable_every_built_in_signature(tmp_path, command):
    ids = [signature.id for signature in load_rules(()).signatures]
    (tmp_path / "none.yaml").write_text(json.dumps({"disable": ids}))
    done = tlog(command, "--rules", tmp_path / "none.yaml", ROOT / "sample_logs/leaf-inplace.log")
    assert "internal error" not in done.stdout + done.stderr
    assert command != "failures" or (done.returncode, "Rank 2" in done.stdout) == (1, True)
