import json
import random

import numpy as np
import pytest

from tlog.labels.json_lines.fields import JsonLine
from tlog.labels.json_lines.kinds import JsonKinds


def kinds_of(lines):
    ends = np.cumsum([len(line) for line in lines])
    return JsonKinds(b"".join(lines), np.r_[0, ends[:-1]], ends, np.zeros(len(lines), int))


def line(draw):
    seconds = draw.randrange(10, 60)
    fields = {
        "message": draw.choice(["a", 'say "rank": 9,', "ends in \\", "é" * draw.randrange(99)]),
        draw.choice(["time", "time", "ts", "tim"]): draw.choice(
            [f"2025-03-04 10:15:{seconds}", f"03/04 10:15:{seconds}", 1741083300.25 + seconds, seconds, None]
        ),
        "level": draw.choice(["INFO", "ERROR", 20]),
        draw.choice(["rank", "rank", "lora_rank"]): draw.choice([0, 1, 10, "1", None, [1]]),
        draw.choice(["extra", "adapter"]): {"local_rank": draw.randrange(2), "host": "n" * draw.choice([1, 9, 200])},
    }  # fmt: skip
    text = json.dumps(fields).replace("/", draw.choice(["/", "\\/"]))
    return text[: draw.choice([None] * 30 + [-1, -9])].encode() + draw.choice([b"\n", b"\r\n"])


@pytest.mark.parametrize("seed", range(4))
def test_a_kinds_example_says_what_each_of_its_lines_says(seed):
    draw = random.Random(seed)
    lines = [line(draw) for _ in range(3000)]
    kinds, parsed = kinds_of(lines), [JsonLine(each) for each in lines]
    examples = [parsed[at] for at in kinds.examples]
    assert len(examples) < len(lines)
    assert [examples[kind].fields for kind in kinds.of_line] == [each.fields for each in parsed]
    stamps = [None] * len(lines)
    for some, matrix in kinds.stamps([example.stamp for example in examples]):
        for at, stamp in zip(some, matrix, strict=True):
            stamps[at] = stamp.tobytes()
    assert stamps == [each.stamp for each in parsed]


def test_one_loggers_lines_have_a_kind_for_each_rank():
    records = ({"msg": "x" * n, "ts": 1741083300 + n, "rank": n % 12} for n in range(999))
    kinds = kinds_of([json.dumps(record).encode() + b"\n" for record in records])
    assert sorted(kinds.examples) == list(range(12))
