"""Whatever the lines are, nothing fails and the plot keeps its size."""

import io
import json
import random

import pytest

from support import seeds
from tlog.metrics.drawing.spread import spread_of
from tlog.report.metrics.plot import draw_plot, is_wide, marks_on
from tlog.report.metrics.table import table_lines, write_csv, write_json
from training import read

WORDS = [
    *("step {n}", "step {n}/50", "step {x}", "iter: {n}", "Epoch {e}", "'epoch': {x}", "[{n}/9]"),
    *(
        "loss {x}",
        "loss={x}",
        "Loss: {x} ({x})",
        "val loss {x}",
        "grad_norm={x}",
        "loss scale: {x}",
    ),
    *("time: {x}ms", "step_time={x}", "data_time={x}", "mem={x}GiB", "{x} tok/s", "top{e}={x}"),
    *("\r {e}%|██ | {n}/50 [00:01<00:02, {x}it/s", "{x}s/it]", "]", "10:0{e}:{n}", "\x1b[3{e}m"),
    *("{{}}", "\x01", "\x03", "a0 of nan b: {x}", "Test:", "|", "é={x}", "x({e}):{x}", "\n"),
]
ODD = ["nan", "-inf", "0", "-1", "1e308", "-1e308", "1e999", "1e-320", "9" * 400, "1,000", ".5"]


def random_log(chance):
    styles = [
        chance.choice(["", " ", ", "]).join(chance.choices(WORDS, k=chance.randint(1, 6)))
        for _ in range(chance.randint(1, 4))
    ]
    oddness, labels = (
        chance.choice([0, 0.05, 0.9]),
        chance.choice([[""], ["[rank0]: ", "[rank1]: "]]),
    )
    lines = ["enough text that it is not taken for binary data"] * 200
    for step in range(chance.choice([1, 3, 40, 150])):
        x = chance.choice(ODD) if chance.random() < oddness else f"{chance.expovariate(1):.3f}"
        n = chance.choice([step % 50] * 9 + [chance.randrange(10**15)] * (oddness > 0))
        lines.append(chance.choice(labels) + chance.choice(styles).format(n=n, e=step // 50, x=x))
    return "\n".join(lines)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_random_lines():
    for seed in seeds(12):
        found = read(random_log(random.Random(seed))).metrics
        write_csv(found.metrics, io.StringIO())
        write_json(found.metrics, [], out := io.StringIO())
        assert json.loads(out.getvalue(), parse_constant=pytest.fail)["schema"] == 1
        assert all(map(str.isprintable, table_lines(found.metrics, [], 80, False)))
        for metric in found.metrics[:2]:
            spread, marks = spread_of(metric), marks_on(metric.first, found.findings, None)
            plot = draw_plot(
                metric.first, spread, len(metric.streams), marks, (60, 9), is_wide(spread)
            )
            assert [len(row) for row in plot.rows] == [60] * 9
