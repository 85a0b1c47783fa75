"""A log gives the same report however it was saved."""

import random
import re
from itertools import zip_longest

import pytest

from compile_logs import compiles_of, indexed, recompile, recorded
from support import seeds
from tlog.compiles.debug_output import find_dumps
from tlog.compiles.header import search_for_typed_id

HEADER = r"\[rank\d\]:[VW]\d{4} \S+ \d+ \S+\]( \[[\d/_]+\])?( \[__\w+\])? ?"


def each_line(change):
    return lambda log: "".join(f"{change(line)}\n" for line in log.splitlines())


def of_rank(log, rank):
    return [line for line in log.splitlines(keepends=True) if re.match(rf"\[rank ?{rank}\]", line)]


def interleaved(log):
    return "".join(map("".join, zip_longest(of_rank(log, 0), of_rank(log, 1), fillvalue="")))


FORMS = {
    "pasted": each_line(lambda line: " ".join(line.split())),
    "no-break spaces": each_line(lambda line: line.replace("  ", " \N{NO-BREAK SPACE}")),
    "gist": each_line(lambda line: f"| {line.strip()} | |"),
    "windows": each_line(lambda line: f"{line}\r"),
    "coloured": each_line(lambda line: f"\x1b[36m{line[:8]}\x1b[0m{line[8:]}"),
    "srun and tee": each_line(lambda line: f"0: [default{re.search('[01]', line)[0]}]:{line}"),
    "stamped": each_line(lambda line: f"2026-12-25T15:55:24.123456789Z {line}"),
    "interleaved": interleaved,
}


def essentials(found, counts=True):
    recompiles = {
        row["function"]: (
            counts and row["counts"],
            {r["title"]: r["values"] for r in row["reasons"]},
        )
        for row in found["recompiles"]
    }
    breaks = [(row["line"], row["reason"], counts and row["counts"]) for row in found["breaks"]]
    return recompiles, breaks, found["limit_hit"], found["failures"]


@pytest.fixture(scope="module")
def log():
    return recorded("old-torch-mixed")


@pytest.mark.parametrize("form", FORMS)
def test_forms(log, form):
    assert essentials(compiles_of(FORMS[form](log))) == essentials(compiles_of(log))


@pytest.mark.parametrize("chunk_size", [300, 5000])
def test_a_message_may_span_blocks(log, chunk_size):
    found = compiles_of(interleaved(log), chunk_size=chunk_size)
    assert essentials(found) == essentials(compiles_of(log))


def test_a_file_for_each_rank(log):
    found = compiles_of("".join(of_rank(log, 0)), "".join(of_rank(log, 1)))
    assert essentials(found) == essentials(compiles_of(log))


def test_without_ranks_counts_go_by_process(log):
    found = compiles_of(re.sub(r"\[rank ?\d\]:?", "", log))
    assert found["recompiles"][0]["counts"] == {"pid 5318": 8, "pid 5319": 8}


@pytest.mark.parametrize("name", ["old-torch-mixed", "graph-breaks", "scalars-verbose"])
def test_with_the_headers_taken_off(name):
    log = "".join(of_rank(recorded(name), 0))
    bare = each_line(lambda line: re.sub(HEADER, "", line).strip())(log)
    assert essentials(compiles_of(bare), False) == essentials(compiles_of(log), False)


def test_text_in_front_of_the_first_header():
    found = compiles_of("cuda eval  resnet   " + recompile(rank=None))
    assert essentials(found)[0] == {"forward": ({"pid 700": 1}, {"value of n": ["1"]})}


def test_damaged_logs_are_read_without_a_fault():
    lines = (recorded("every-kind") + recorded("old-torch-mixed")).splitlines()
    for seed in seeds(6):
        chance = random.Random(seed)
        kept = [line for line in lines if chance.random() < 0.7]
        cut = [line[: chance.randrange(400)] + chance.choice("\n\n\n\r\x1b") for line in kept]
        assert "\x1b" not in compiles_of("".join(cut))["text"]


def test_each_ranks_dump_is_one_run_of_rows():
    with indexed(interleaved(recorded("one-rank-guards"))) as snapshot:
        dumps = find_dumps(snapshot.index, snapshot.rules)
        assert [summary for _, summary in dumps[:2]] == ["[0/0] guards, 130 lines"] * 2
        for rows, _ in dumps:
            lines = list(snapshot.index.lines(rows))
            assert len({line.stream.name for line in lines}) == 1
            assert all("[__guards]" in line.text for line in lines)


def test_a_compile_id_finds_its_retries_and_no_other():
    pattern = search_for_typed_id("[8/1]")
    assert [bool(pattern.spans(f"] [{id}] x")) for id in ("8/1", "8/1_2", "8/10", "18/1")] == [
        *(True, True, False, False)
    ]
    assert search_for_typed_id("[rank1]") is None
