import pytest

from compile_logs import compiles_of, logged, recompile, recorded
from engine import steps

LIMIT = """torch._dynamo hit config.recompile_limit (8)
   function: 'forward' (/proj/model.py:9)
   last reason: 0/7: self.step == 7  # return x * self.step  # proj/model.py:11 in forward"""


def counts(found):
    return {row["function"]: row["counts"] for row in found["recompiles"]}


def reasons(found, function):
    row = next(row for row in found["recompiles"] if row["function"] == function)
    return {reason["title"]: reason["values"] for reason in row["reasons"]}


@pytest.fixture(scope="module")
def every_kind():
    return compiles_of(recorded("every-kind"))


def test_functions_come_most_frequent_first_with_counts_by_rank():
    found = compiles_of(recorded("old-torch-mixed"))
    assert list(counts(found).items()) == [
        ("augment", {"0": 8, "1": 8}),
        ("checked_loss", {"0": 2, "1": 2}),
        ("torch_dynamo_resume_in_checked_loss_at_33", {"0": 2, "1": 2}),
        ("torch_dynamo_resume_in_checked_loss_at_35", {"0": 2, "1": 2}),
    ]
    assert reasons(found, "checked_loss") == {"size of x at dimension 0": ["32", "24", "1"]}
    assert found["limit_hit"] == ["augment"]
    assert "Hit cache_size_limit (8) on ranks 0-1: new inputs now run eagerly." in found["text"]
    assert "Ranks that differ" not in found["text"]


def test_the_stack_under_a_verbose_guard_is_no_guard():
    found = compiles_of(recorded("scalars-verbose"))
    assert reasons(found, "shift") == {"value of offset": ["1"]}
    assert reasons(found, "compute_loss") == {
        "value of smoothing": ["0.1", "0.05", "0.03333333333333333"]
    }


@pytest.mark.parametrize(
    ("function", "titles"),
    [
        ("dtype", "dtype of x|number of dimensions of x|requires_grad of x|type of x|strides of x"),
        ("mode", "global state"),
        ("lists", "length of d|length of xs|whether m is None|type of m|type of xs"),
        ("alias", "which inputs are the same tensor"),
        ("alias2", "which inputs are the same tensor"),
        ("call", "which object fn is|value of flag"),
        ("forward", "value of s.step|train or eval mode"),
        ("glob", "value of SCALE|keys or attributes of o|keys or attributes of o.d"),
        ("dyn", "size of x at dimension 0"),
        ("back", "the backend or its options|dtype of x"),
    ],
)
def test_each_kind_of_guard_has_a_reason_and_a_remedy(every_kind, function, titles):
    assert list(reasons(every_kind, function)) == titles.split("|")
    row = next(row for row in every_kind["recompiles"] if row["function"] == function)
    assert all(reason["hint"] for reason in row["reasons"])


def test_an_unknown_guard_keeps_its_words_and_is_grouped_without_its_numbers():
    log = recompile("0/0: ___odd(L['x'], 11)") + recompile("0/1: ___odd(L['x'], 12)", id="0/2")
    assert reasons(compiles_of(log), "forward") == {"___odd(x, 11)": []}


def test_a_users_pack_can_explain_a_guard(tmp_path):
    pack = tmp_path / "ours.yaml"
    pack.write_text(
        "version: 1\nphrases:\n  - id: ours.bucket\n    means: guard.reason\n"
        "    title: the length bucket\n    match: 'bucket == (?P<was>\\d+)'\n"
        "    hint: Warm up every bucket.\n    examples: ['bucket == 3']\n"
    )
    found = compiles_of(recompile("0/0: bucket == 3"), packs=[str(pack)])
    assert "the length bucket: was 3\n→ Warm up every bucket." in found["text"]


def test_torch_2_1_logs_a_tuple_and_may_leave_the_guard_out():
    header = "[rank1]:[2023-10-04 10:15:02,123] torch._dynamo.convert_frame.__recompiles: [DEBUG] "
    guard = "tensor 'L['x']' size mismatch at index 1. expected 20, actual 21"
    told = (
        "Recompiling function f in /a.py:3",
        f"triggered by the following guard failure: {guard}",
    )
    untold = (
        "Recompiling function <resume in f> in /a.py:5",
        "set env var TORCHDYNAMO_REPORT_GUARD_FAILURES=1 to debug further",
    )
    found = compiles_of(
        f"{header}{told}\n{header}Stack (most recent call last):\n{header}{untold}\n"
    )
    assert counts(found) == {"f": {"1": 1}, "<resume in f>": {"1": 1}}
    assert reasons(found, "f") == {"size of x at dimension 1": ["20", "21"]}
    assert "only with TORCHDYNAMO_REPORT_GUARD_FAILURES=1" in found["text"]


def test_torch_2_2_has_neither_ids_nor_versions_of_guards():
    header = "[2024-02-06 10:15:02,123] torch._dynamo.guards.__recompiles: [DEBUG] "
    opening = [
        "Recompiling function f in /a.py:3",
        "    triggered by the following guard failure(s):",
    ]
    lines = [*opening, "    - L['n'] == 1", *opening, "    - L['n'] == 2", "    - L['n'] == 1"]
    found = compiles_of("".join(f"{header}{line}\n" for line in lines))
    assert counts(found) == {"f": {"unlabelled": 2}}
    assert reasons(found, "f") == {"value of n": ["1", "2"]}


def test_the_limit_alone_shows_how_often_and_why():
    found = compiles_of(logged(LIMIT, id="0/8", level="W") + logged(LIMIT, 1, "0/8", level="W"))
    assert counts(found) == {"forward": {"0": 8, "1": 8}}
    assert reasons(found, "forward") == {"value of self.step": ["7"]}
    assert "TORCH_LOGS=recompiles" in found["text"]


def test_a_limit_that_raised_is_not_said_to_run_eagerly(every_kind):
    assert "Hit recompile_limit (8), which raised an error." in every_kind["text"]


def test_a_second_copy_is_not_counted_but_a_restarted_job_is():
    assert counts(compiles_of(recompile() * 2)) == {"forward": {"0": 1}}
    assert counts(compiles_of(recompile() + recompile(second=30))) == {"forward": {"0": 2}}


def test_quoted_source_is_no_message():
    source = 'log("Recompiling function f in a.py:1")\nGraph break in user code at a.py:1'
    assert compiles_of(logged(source, artifact="trace_source"))["messages"] == 0


def test_a_rank_that_recompiles_alone_is_named():
    found = compiles_of(recorded("nccl-recompile-limit"))
    assert [row["ranks_ahead"] for row in found["recompiles"]] == [[1], [1]]
    assert "Rank 1 alone recompiled scaled_loss, 3 times." in found["text"]


def test_a_rank_that_recompiles_more_than_most_is_named():
    log = "".join(recompile(rank=rank) for rank in range(3)) + recompile(rank=2, id="0/2")
    assert "Rank 2 recompiled forward twice; most, once." in compiles_of(log)["text"]


def test_a_rank_that_lags_behind_makes_no_other_stand_out():
    log = steps(range(4)) + "".join(recompile(rank=rank) for rank in range(3))
    assert compiles_of(log)["recompiles"][0]["ranks_ahead"] == []


def test_rank_0_is_not_called_alone_if_it_may_be_the_only_one_that_logs():
    text = compiles_of(steps(range(4)) + recompile())["text"]
    assert "alone" not in text
    assert "Only rank 0 logs compile messages" in text


def test_a_torch_trace_gives_recompiles_limits_and_breaks():
    found = compiles_of(recorded("trace-limit"))
    rows = {row["function"]: row for row in found["recompiles"]}
    assert sum(rows["scale"]["counts"].values()) == 2
    assert rows["scale"]["limit"]["value"] == 2
    assert rows["scale"]["reasons"][0]["values"] == ["'a'", "'aa'"]
    assert rows["branch"]["reasons"][0]["title"] == "size of x at dimension 0"
    assert [(row["line"], row["code"]) for row in found["breaks"]] == [(10, "if y.sum() > 0:")]
    assert "tlparse" in found["text"]
    assert "TORCH_LOGS" not in found["text"]


def test_a_traced_limit_under_fullgraph_is_an_error_and_no_graph_break():
    found = compiles_of(recorded("trace-fullgraph"))
    assert (found["limit_hit"], found["breaks"]) == (["scale"], [])
    assert "Hit the recompile limit, which raised an error." in found["text"]


def test_only_the_reported_launch_is_read():
    start = "nohup: ignoring input\nstep 1 loss 2.0\nstep 2 loss 1.9\n"
    log = start + recompile(function="old") + start + recompile(function="new", second=9)
    assert [row["function"] for row in compiles_of(log)["recompiles"]] == ["new"]
    assert [row["function"] for row in compiles_of(log, launch=1)["recompiles"]] == ["old"]
