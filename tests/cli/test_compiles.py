import json
import os

from support import SAMPLES, tlog

SAMPLE = SAMPLES / "recompiles.log"


def test_the_report_has_the_limit_the_break_and_the_times():
    done = tlog("compiles", SAMPLE, env=os.environ | {"COLUMNS": "100"})
    assert done.returncode == 0
    assert {
        "  augment (train.py:15): 3 times on each of ranks 0-2 [line 102]",
        "    △ Hit recompile_limit (3) on ranks 0-2: new inputs now run eagerly. [line 215]",
        "  train.py:28: A branch on a tensor's value on ranks 0-2 [line 1]",
        "    if loss > 20:",
        "  In all: at most 1.1 s on rank 1 (the slowest)",
    } <= set(done.stdout.splitlines())


def test_json_from_a_pipe_leads_to_the_lines():
    found = json.loads(tlog("compiles", "--json", input=SAMPLE.read_text()).stdout)
    assert (found["schema"], found["limit_hit"]) == (1, ["augment"])
    embed = found["recompiles"][1]
    assert (embed["line"], embed["counts"], embed["compile_ids"]) == (20, {"1": 2}, ["1/1", "1/2"])
    assert "function embed" in SAMPLE.read_text().splitlines()[embed["first"]["line"] - 1]


def test_a_log_without_messages_says_what_to_set():
    done = tlog("compiles", SAMPLES / "leaf-inplace.log")
    assert done.returncode == 0
    assert "TORCH_LOGS=recompiles,graph_breaks" in done.stdout
