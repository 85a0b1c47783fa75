"""Users' packs: where they are found, how they combine, and how a bad one is refused."""

import os

import pytest

from tlog.errors import TlogError
from tlog.matching.scanner import compile_patterns
from tlog.rules import Role, fill_hint, load_rules


def pack(id="team.shard", match="'bad shard'", more=""):
    return f"version: 1\nsignatures:\n  - id: {id}\n    title: Bad shard\n    role: cause\n    match: {match}\n{more}"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(path)


def ids(rules, line):
    return [match.rule.id for match in rules.matches(line)]


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def load(tmp_path):
    return lambda text: load_rules([write(tmp_path / "pack.yaml", text)])


def test_a_pack_matches_captures_and_fills_its_hint(load):
    more = (
        "    capture: '^in (?P<file>\\S+)'\n    hint: Shard {n} is bad. See {file}. Set ${HOME}.\n"
    )
    rules = load(pack(match=r"'bad shard (?P<n>\d+)'", more=more))
    [match] = rules.matches("é: bad shard 12!")
    assert (match.start, match.end, match.values) == (3, 15, {"n": "12"})
    assert rules.captures(match.rule, "bad shard 12\nin a.bin") == {"file": "a.bin"}
    assert fill_hint(match.rule, match.values) == "Shard 12 is bad. Set ${HOME}."


def test_named_packs_beat_the_project_which_beats_the_config_folder(tmp_path, monkeypatch):
    write(tmp_path / "config/tlog/rules/a.yaml", pack("config", "CUDA out"))
    write(tmp_path / "project/.tlog/rules/a.yml", pack("project", "CUDA out"))
    write(tmp_path / "project/.tlog/rules/.a.yaml", "an editor's [leftover")
    write(tmp_path / "named/a.yaml", pack("named", "CUDA out"))
    (tmp_path / "project/runs").mkdir()
    monkeypatch.chdir(tmp_path / "project/runs")
    rules = load_rules([str(tmp_path / "named")])
    assert ids(rules, "CUDA out of memory") == [
        "named",
        "project",
        "config",
        "cuda.out-of-memory",
    ]


def test_a_pack_reached_twice_counts_once(tmp_path):
    path = write(tmp_path / ".tlog/rules/a.yaml", pack())
    assert ids(load_rules([path, path]), "bad shard") == ["team.shard"]


def test_the_same_id_replaces_a_built_in(load):
    rules = load(pack("cuda.out-of-memory"))
    assert ids(rules, "CUDA out of memory") == []
    assert ids(rules, "bad shard") == ["cuda.out-of-memory"]


def test_disable_removes_a_built_in(load):
    assert ids(load("disable: [cuda.out-of-memory]"), "CUDA out of memory") == []


def test_a_harmless_rule_overrules_a_built_in(load):
    rules = load(pack(match="probing batch size").replace("cause", "harmless"))
    first, second = rules.matches("probing batch size: CUDA out of memory")
    assert (first.rule.role, second.rule.role) == (Role.HARMLESS, Role.CAUSE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(load, encoding, ending):
    rules = load(pack(match="shard cassé").replace("\n", ending).encode(encoding))
    assert ids(rules, "shard cassé") == ["team.shard"]


def test_values_that_look_like_numbers_or_booleans_stay_text(load):
    rules = load(pack(match="[1.10, off]"))
    assert rules.signatures[0].match == ("1.10", "off")


def test_anchors_and_merges(load):
    text = "signatures:\n- &base {id: a, title: T, role: cause, match: bad shard}\n- {<<: *base, id: b}"
    assert ids(load(text), "bad shard") == ["a", "b"]


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
FORMAT = "formats:\n  - id: mine\n    match: '{}'\n    examples: ['<1> a']\n"

FAULTS = [
    ("- a\n- b", 1, "a pack must be a mapping"),
    ("version: 2", 1, "unknown version '2'"),
    ("version: 1\nsignature: []", 2, "did you mean 'signatures'?"),
    ("signatures:\n  id: a", 1, "must be a list"),
    ("signatures:\n\t- id: a", 2, "indent with spaces"),
    ("version: 1\n---\nversion: 1", 3, "a second YAML document"),
    ("version: 1\nsignatures:\n  - id: team.shard\x01\n    title: Bad shard", 3, "U+0001"),
    ("disable:\n  - cuda.out-of-memroy", 2, "did you mean 'cuda.out-of-memory'?"),
    (pack().replace("    title: Bad shard\n", ""), 3, "needs 'title'"),
    (pack().replace("cause", "root"), 5, "unknown role 'root'"),
    (f"```yaml\n{pack()}```", 1, "remove the ``` lines"),
    (pack().replace("version: ", "version:\xa0"), 1, "no-break space"),
    (pack(match="‘bad shard’"), 6, "curly quotes"),
    (pack(id="two words"), 3, "must be one word"),
    (pack(match="[]"), 6, "needs 'match'"),
    (pack(match='"shard \\d"'), 6, "single quotes"),
    (pack(match="Error: shard"), 6, "single quotes"),
    (pack(match="\n      - Error: shard"), 7, "single quotes"),
    (pack(match="\n      - fine\n      - 'shard ('"), 8, "bad pattern"),
    (pack(match="'shard(?!s)'"), 6, "no lookaround"),
    (pack(match="'(a)\\1'"), 6, "backreferences"),
    (pack(match="'shard|'"), 6, "matches the empty string"),
    (pack(match="'(?P<n>a)|(?P<n>b)'"), 6, "named twice"),
    (pack(more="    role: cause"), 7, "duplicate key 'role'"),
    (pack(more="    traits: [fatl]"), 7, "did you mean 'fatal'?"),
    (pack(more="    capture: '['"), 7, "bad pattern"),
    (pack(more="    hint: See {file}."), 7, "no pattern has a group"),
    (pack(more="    examples:\n      - bad shard\n      - good shard"), 9, "doesn't match its example"),
    (pack(more="    counterexamples: [no bad shard]"), 7, "matches its counterexample"),
    (pack(more="  - {id: team.shard, title: T, role: cause, match: x}"), 7, "duplicate id"),
    (FORMAT.format(r"<(?P<rnk>\d+)> "), 3, "did you mean 'rank'?"),
    (FORMAT.format(r"<(?P<rank>[1-4])> "), 4, "treat all digits alike"),
    # Hostile packs.
    ("a: !!python/object/apply:os.mkdir [made]", 1, "YAML tags"),
    (BOMB, 6, "counting what aliases stand for"),
    ("a: &a [*a]", 1, "no anchor &a"),
    ("a: " + "[" * 50 + "]" * 50, 1, "nested more than 16 deep"),
    ("a: " + "[" * 100_000, 1, "nest"),  # newer versions of libyaml refuse it first
    ("#" * (5 << 20), 1, "at most 4 MiB"),
    (pack(match="a" * 5000), 6, "at most 4,000 characters"),
    (pack(match=f"[{'a,' * 5001}]"), 1, "at most 5,000 match patterns"),
    (pack(match="'((a{100}){100}){100}'"), 6, "bad pattern"),
    (pack(match=f"'{'(' * 900}a{')' * 900}'"), 6, "nested too deeply"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "line", "reason"), FAULTS, ids=[each[2] for each in FAULTS])
def test_a_bad_pack_gets_file_line_and_reason(load, tmp_path, text, line, reason):
    with pytest.raises(TlogError) as caught:
        load(text)
    message = str(caught.value)
    assert message.startswith(f"{tmp_path / 'pack.yaml'}:{line}: ")
    assert reason in message
    assert "\n" not in message
    assert os.listdir(tmp_path) == ["pack.yaml"]


@pytest.mark.parametrize(
    ("name", "reason"), [("gone.yaml", "No such file"), (".", "no rule packs"), ("", "is empty")]
)
def test_a_bad_path(name, reason):
    with pytest.raises(TlogError, match=reason):
        load_rules([name])


@pytest.mark.parametrize(
    "pattern", ["(a+)+b", "(a|aa)+b", "(.*a){20}b", "a.{900}b", r"(\w+\s?)+b$"]
)
def test_patterns_that_would_backtrack_for_ever_finish(load, pattern):
    rules = load(pack(match=f"'{pattern}'"))
    scanner = compile_patterns([rules.scan_patterns[0][1]])
    line = "a" * 20_000
    assert ids(rules, line) == []
    assert len(scanner.scan(line.encode())[0]) == 0
    assert ids(rules, line + "b") == ["team.shard"]
    assert len(scanner.scan(line.encode() + b"b")[0]) == 1
