"""How far one line says that the job has come."""

from __future__ import annotations

from typing import NamedTuple

from tlog.labels.line import Line
from tlog.numbers.line_kinds import COUNT, EPOCH, EPOCHS, TOTAL
from tlog.numbers.reader import MESSAGE_IN_HEADER, reader_of
from tlog.rules import RuleSet


class StepCounters(NamedTuple):
    """As printed. One line can't show that `step` counts steps, unless `is_training`."""

    step: int | None = None  # a named step, or else a bar's count or a bare `7/50`
    total: int | None = None
    epoch: int | None = None
    epochs: int | None = None
    is_training: bool = False  # it has a training loss or the like, or is the training loop's bar
    is_work: bool = False  # it has a named step, an epoch or a loss, or is a bar of any kind
    has_whole_epoch: bool = False  # so the step may count within it
    fractional_epoch: float | None = None  # Hugging Face's 0.4

    @property
    def is_last(self) -> bool:
        """Every counter on the line has reached its total. An epoch with no total may be any."""
        counts = self._counts
        return self.is_training and bool(counts) and all(n == total != 1 for n, total in counts)

    @property
    def is_short(self) -> bool:
        """More than the last step is left, whether counting began at 0 or at 1."""
        return any(total and number + 1 < total for number, total in self._counts)

    @property
    def _counts(self) -> list[tuple[int, int | None]]:
        pairs = (self.step, self.total), (self.epoch, self.epochs)
        return [(number, total) for number, total in pairs if number is not None]


def step_counters(line: Line, rules: RuleSet) -> StepCounters:
    counter = MESSAGE_IN_HEADER.search(line.header)
    return counters_in(line.body[counter.start() :] if counter else line.message, rules)


def counters_in(message: str, rules: RuleSet) -> StepCounters:
    """Of several states of a bar, or a bar and the text after it, the last that trains counts."""
    found = []
    for kind, values in reader_of(None, rules).read_line(message.encode(errors="replace")):
        numbers = dict(zip(kind.columns, values, strict=False))
        counts = (numbers.get(name, -1) for name in (COUNT, TOTAL, EPOCH, EPOCHS))
        step, total, epoch, epochs = (int(n) if 0 <= n < 2**53 else None for n in counts)
        traits = kind.is_training, kind.is_work, kind.has_whole_epoch
        fraction = round(numbers[EPOCH], 4) if epoch is not None and numbers[EPOCH] % 1 else None
        found.append(StepCounters(step, total, epoch, epochs, *traits, fraction))
    return max(
        reversed(found),
        key=lambda each: (each.is_training, each.step is not None),
        default=StepCounters(),
    )
