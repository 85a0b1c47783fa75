"""Whether a launch did all that its settings and its count of epochs say it would."""

from __future__ import annotations

from enum import Enum, auto

import numpy as np

from tlog.metrics.position import TrainingPosition
from tlog.metrics.sample import Sample
from tlog.metrics.table.series import Series
from tlog.numbers.line_kinds import EPOCHS, PLANNED, PLANNED_EPOCHS
from tlog.numbers.store import unpack_place

_FEWEST_OF_EPOCH = 3  # lines with steps; with fewer, much of the epoch may follow the last


class PlannedWorkDone(Enum):
    """How much of it is done."""

    UNKNOWN = auto()
    DONE = auto()
    MORE_TO_DO = auto()  # even if a count has reached its total


def planned_work_of(
    sample: Sample, steps: Series, first: TrainingPosition, last: TrainingPosition
) -> PlannedWorkDone:
    """Done only if the settings agree, and the count neither passed them nor started again."""
    metrics, (step, total, epoch, _) = sample.metrics, last.printed[:4]
    planned_steps, planned_epochs = metrics.stated(PLANNED), metrics.stated(PLANNED_EPOCHS)
    is_one_attempt = len(steps.attempts) == 1
    if is_one_attempt and step and step == last.step and not total:
        is_seldom_logged = np.diff(steps.x[-3:]).max(initial=0) > 1  # so it may count from 0
        if planned_steps in ({step}, {step + is_seldom_logged}):
            return PlannedWorkDone.DONE
    if last.epoch is None and total and total not in planned_steps:
        # A count of the whole run is a multiple of its epochs, so this is one epoch's.
        is_one_epoch = step == last.step and len(planned_epochs) == 1 and min(planned_epochs) > 1
        return (
            PlannedWorkDone.MORE_TO_DO
            if is_one_epoch and total % min(planned_epochs)
            else PlannedWorkDone.UNKNOWN
        )
    if not (epoch and last.printed.has_whole_epoch):
        return PlannedWorkDone.UNKNOWN
    before, lately = _lines_of_last_epochs(sample, steps)
    if step is None and 0 < lately < before:
        return PlannedWorkDone.MORE_TO_DO
    named = metrics.lines_of(steps).epochs_of(steps)
    if not (is_one_attempt and named and _is_last_epoch(sample, steps, first, last)):
        return PlannedWorkDone.UNKNOWN
    if named.counts[-1] != epoch or (np.diff(named.counts) < 0).any():
        return PlannedWorkDone.UNKNOWN
    if step is not None and total:
        # The last batches may go unlogged. A later line on that epoch shows that they were done.
        unlogged = np.ptp(steps.x[-2:]) * (named.places[-1] > steps.places[-1])
        from_zero = first.printed.step == 0 and "%|" not in first.line.message
        is_over = 0 <= total - step <= max(unlogged, from_zero)
    elif step is None and before == 1:  # the epoch's one loss
        is_over = lately == 1
    else:
        source, offset = last.line.place
        has_more_lines = offset + len(last.line.raw.rstrip()) + len("\r\n") < sample.end_of(source)
        is_over = has_more_lines and lately >= before >= (_FEWEST_OF_EPOCH if step else 1)
    return PlannedWorkDone.DONE if is_over else PlannedWorkDone.UNKNOWN


def _is_last_epoch(
    sample: Sample, steps: Series, first: TrainingPosition, last: TrainingPosition
) -> bool:
    planned, epoch = sample.metrics.stated(PLANNED_EPOCHS), last.printed.epoch or 0
    totals = sample.metrics.lines_of(steps).stated(EPOCHS)
    done = epoch + (first.printed.epoch == 0)
    if not totals:
        return planned == {done}
    # Counted from 0, the last of 50 is printed as `49/50` or as `49/49`. So `48/49` is no end.
    is_number_of_epochs = totals[-1] in planned if planned else totals[-1] % 5 == 0
    return totals[-1] == epoch > 1 or (totals[-1] == done and is_number_of_epochs)


def _lines_of_last_epochs(sample: Sample, steps: Series) -> tuple[int, int]:
    """How often the last epoch but one printed its loss, and how often the last has."""
    loss, named = sample.metrics.loss, sample.metrics.lines_of(steps).epochs_of(steps)
    if not (loss and named and steps.stream in loss.streams):
        return 0, 0
    starts = named.places[np.diff(named.counts, prepend=-1) != 0][-2:]
    if len(starts) < 2 or sample.gaps(*unpack_place(starts[0]), steps.place(-1).offset):
        return 0, 0
    places = loss.series(steps.stream).places
    before, lately = np.diff([*places.searchsorted(starts), len(places)]).tolist()
    return before, lately
