"""Made-up training runs, printed in several programs' styles, and their numbers as read."""

import json
import math
import random
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from engine import rules
from tlog.metrics.progress import RunProgress
from tlog.metrics.run_metrics import ChunkNumbers, MetricsReader, RunMetrics
from tlog.run import Run
from tlog.sources import Sources


class Read(NamedTuple):
    metrics: RunMetrics
    progress: RunProgress

    @property
    def findings(self):
        return [(each.kind, each.step, each.ranks) for each in self.metrics.findings]

    def points(self, name="loss"):
        series = self.metrics.named(name).first
        return list(zip(series.x.tolist(), series.values.tolist(), strict=True))


def read(*texts, packs=(), **options):
    """Each text is one file."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.log") for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        with Sources([str(path) for path in paths]) as sources:
            run = Run(sources, rules(tuple(packs)), index=False, **options)
            reader = MetricsReader(rules(tuple(packs)))
            run.read_chunks(partial(ChunkNumbers, rules(tuple(packs))), reader.add)
            last = run.finish()
            metrics = reader.metrics(last.roster, last.logs, last.verdict.curves)
            assert metrics.metrics is not None  # the stamps are read while the files are there
            return Read(metrics, last.verdict.progress)


@contextmanager
def indexed(path, text, **options):
    """A snapshot whose file can still be read."""
    path.write_text(text)
    with Sources([str(path)]) as sources:
        yield Run(sources, rules(), **options).finish()


def train(steps=200, ranks=4, fault=None, seed=0, noise=0.1, first=1):
    """A row for each step and rank. `fault` takes a row, and gives the values to change."""
    chance = random.Random(seed)
    for step in range(first, steps + 1):
        for rank in range(ranks):
            level = 0.7 + 1.6 * math.exp(-5 * step / steps)
            row = {
                "rank": rank,
                "step": step,
                "loss": level * chance.lognormvariate(0, noise),
                "grad_norm": chance.lognormvariate(0, 0.3),
                "data_time": 0.08 * chance.lognormvariate(0, noise),
                "step_time": (3 if step < 3 else 0.1) * chance.lognormvariate(0, noise),
                "rss_mb": 300 + min(step, 8) * 10 + chance.randrange(2),
            }
            row |= (fault and fault(row)) or {}
            yield {name: round(value, 4) for name, value in row.items()}


def key_value(rows):
    return "".join(
        f"[rank{row['rank']}]: " + " ".join(f"{k}={v}" for k, v in list(row.items())[1:]) + "\n"
        for row in rows
    )


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def plain(rows):
    return "".join("[rank {rank}] step {step} loss {loss:.4f}\n".format(**row) for row in rows)


def bar(count, total, postfix="", label="", seconds=0.1):
    rate = f"{1 / seconds:5.2f}it/s" if seconds <= 1 else f"{seconds:5.2f}s/it"
    rate = rate if count else "?it/s"
    fill = ("█" * (10 * count // total)).ljust(10)
    return (
        f"\r{label}{100 * count // total:3}%|{fill}| {count}/{total} [00:01<00:09, {rate}{postfix}]"
    )


def lightning(rows, per_epoch=50):
    """Each count is drawn first with the step before's loss."""
    text, postfix = "", ""
    for row in (row for row in rows if row["rank"] == 0):
        epoch, count = divmod(row["step"] - 1, per_epoch)
        for shown in {max(epoch - 1, 0), epoch} if count == 0 else ():
            text += bar(0, per_epoch, postfix, f"Epoch {shown}: ")
        text += bar(count + 1, per_epoch, postfix, f"Epoch {epoch}: ", row["step_time"])
        postfix = f", v_num=0, train_loss={row['loss']:.3f}"
        text += bar(count + 1, per_epoch, postfix, f"Epoch {epoch}: ", row["step_time"])
    return text + "\n"


def hf_trainer(rows, every=2):
    """Steps show only in the bar, which is behind until it is drawn again after a message."""
    rows = [row for row in rows if row["rank"] == 0]
    text = ""
    for row in rows:
        step, seconds = row["step"], row["step_time"]
        if step % every:
            text += bar(step, len(rows), seconds=seconds)
            continue
        loss = 0.0 if math.isnan(row["loss"]) else row["loss"]
        record = {"loss": loss, "grad_norm": row["grad_norm"], "epoch": round(step / 100, 2)}
        text += f"\r{' ' * 40}\r{record}\n{bar(step, len(rows), seconds=seconds)}"
    return text + "\n"


def nan_from(step, rank=None):
    def fault(row):
        if row["step"] > step or (row["step"] == step and rank in (None, row["rank"])):
            return {"loss": math.nan, "grad_norm": math.nan}
        return None

    return fault


def scaled(name, factor, first, last=math.inf, rank=None):
    """`factor` may be a function of the steps since `first`."""

    def fault(row):
        if first <= row["step"] <= last and rank in (None, row["rank"]):
            times = factor(row["step"] - first + 1) if callable(factor) else factor
            return {name: row[name] * times}
        return None

    return fault


def whole_bar(total):
    return "".join(bar(count, total, "", "") for count in range(total + 1)) + "\n"


EPOCHS = "".join(f"Epoch {n}: loss 0.{10 - n}\n" for n in range(1, 6))
TIME_LIMIT = (
    "slurmstepd: error: *** JOB 7 ON gpu1 CANCELLED AT 2026-03-04T18:10:00 DUE TO TIME LIMIT ***\n"
)
