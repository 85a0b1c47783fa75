"""Healthy jobs of many styles, in the proportions of the logs that people publish.

A megabyte has about 7,500 lines. Half have a carriage return and a tenth have colour codes, while
few have a label or a stamp. There are hundreds of different prefixes, and of names for numbers.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import cycle
from pathlib import Path

_RECORDINGS = Path(__file__).resolve().parent.parent / "tests" / "logs"


class _Job:
    def __init__(self, number: int) -> None:
        self.dice = random.Random(number)
        self._start = datetime(2026, 3, 4) + timedelta(hours=number)
        self._words = [self._word() for _ in range(60)]
        self._loggers = [f"{self.name()}.py" for _ in range(12)]

    def _word(self) -> str:
        return "".join(self.dice.choices("etaoinshrdlucmfwpg", k=self.dice.randint(3, 9)))

    def name(self) -> str:
        return "_".join(self.dice.choices(self._words, k=self.dice.randint(1, 3)))

    def loss(self, step: int) -> str:
        return f"{2 + 4 / (step + 1) ** 0.5 + self.dice.random() / 20:.4f}"

    def logged(self, step: int, text: str) -> str:
        now = self._start + timedelta(seconds=step)
        place = f"{self.dice.choice(self._loggers)}:{self.dice.randint(10, 999)}"
        return f"[{now},{self.dice.randint(0, 999):03}] [INFO] [{place}] {text}\n"

    def settings(self) -> Iterator[str]:
        yield self.logged(0, "settings:")
        for _ in range(350):
            value = self.dice.choice([True, None, self.dice.randint(1, 9999), self.name()])
            yield f"{'  ' * self.dice.randint(1, 6)}{self.name()}: {value!r}\n"


def _bar(step: int, total: int) -> str:
    clock = f"{step // 60:02}:{step % 60:02}<{(total - step) // 60:02}:{(total - step) % 60:02}"
    percent = 100 * step // total
    return f"{percent:3}%|{'█' * (percent // 10):10}| {step}/{total} [{clock},  1.02s/it]"


def _redrawn_bars(job: _Job) -> Iterator[str]:
    for step in range(1, 2600):
        bar, values = _bar(step, 2600), f"'loss': {job.loss(step)}, 'epoch': {step / 2600:.2f}"
        yield f"\r{bar}\r{' ' * len(bar)}\r{{{values}}}\n"
        yield f"\r{bar}"
        yield job.logged(step, "a shard is done") if step % 30 == 0 else ""
    yield "\n"


def _steps_from_a_terminal(job: _Job) -> Iterator[str]:
    names = [job.name() for _ in range(4)]
    for step in range(1, 10_000):
        values = " | ".join(f"{name}: {job.dice.uniform(1, 900):.2f}" for name in names)
        yield f"step {step:05}/10000 | loss: {job.loss(step)} | {values}\r\n"


def _coloured_actors(job: _Job) -> Iterator[str]:
    actors = [f"{job.name().title()} pid={job.dice.randint(100, 99999)}" for _ in range(16)]
    names = [f"{job.name()}/{job.name()}" for _ in range(45)]
    for step in range(1, 160):
        values = " - ".join(f"{name}:{job.dice.uniform(0, 4000):.3f}" for name in names)
        yield f"\x1b[36m({actors[0]})\x1b[0m step:{step} - {values}\n"
        for actor in job.dice.sample(actors, 15):
            text = " ".join(job.name() for _ in range(5)) + "\n"
            text = job.logged(step, text[:-1]) if job.dice.random() < 0.1 else text
            yield f"\x1b[36m({actor})\x1b[0m {text}"


def _timers(job: _Job) -> Iterator[str]:
    names = [job.name() for _ in range(3)]
    for step in range(1, 4000):
        timers = ", ".join(f"{name}: {job.dice.uniform(0, 99):.2f}" for name in names)
        yield f"iteration {step:6}/  4000 | lm loss: {job.loss(step)} | {timers}\n"
        yield job.logged(step, f"time (ms) {timers}") if step % 3 == 0 else f"{job.name()}\n"
        if step % 100 == 0:
            yield job.logged(step, f"saving checkpoint to /runs/step-{step}")


_STYLES: tuple[Callable[[_Job], Iterator[str]], ...] = (
    _redrawn_bars,
    _steps_from_a_terminal,
    _coloured_actors,
    _timers,
)


def mixed(ranks: int) -> Iterator[str]:
    """The healthy recordings among the generated jobs bring JSON, warnings and torn lines."""
    recordings = sorted(_RECORDINGS.glob("*ok-*/run.log"))
    texts = []
    for number in range(32):
        job, style = _Job(number), _STYLES[number % len(_STYLES)]
        texts += [path.read_text(errors="replace") for path in recordings[number : number + 1]]
        texts.append("".join([*job.settings(), *style(job)]))
    return cycle(texts)
