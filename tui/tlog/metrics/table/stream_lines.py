"""The lines with numbers that one stream wrote, and how they become series."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from functools import cached_property
from operator import itemgetter

import numpy as np

from tlog.columns import Array, distinct
from tlog.metrics.table import steps as counting
from tlog.metrics.table.robust import median
from tlog.metrics.table.series import Axis, Series
from tlog.numbers.line_kinds import (
    COUNT,
    EPOCH,
    RATE,
    SAMPLES,
    SIGN_OF_TRAINING,
    TOTAL,
    LineKind,
    MetricField,
    SeriesKey,
)
from tlog.numbers.store import NumberBlock
from tlog.numbers.units import convert
from tlog.numbers.vocabulary import LOSSES, Meaning
from tlog.ranks.roster import Stream

_VALUE, _X = "#value", "#x"
_BARS_TRIED = 8
_LONG_BAR = 60  # seconds
_RISES_FOR_A_FALL = 10
_MUCH_OUTPUT = 200  # bytes for each step
_LARGEST_EPOCH = 1e9
_MOST_UNCOUNTED = 2  # lines with a loss after a bar's last state, if that state is up to date
_FieldByKind = Mapping[LineKind, MetricField | None]
_Columns = dict[str, Array]  # by column
_PLACE = "#place"


class StreamLines:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.bars_of: StreamLines | None = None  # its bar may go to another file, or have no label
        self.pieces: defaultdict[LineKind, list[tuple[NumberBlock, int, int]]] = defaultdict(list)

    def series(self, fields: _FieldByKind, unit: str, is_bar: bool) -> Series:
        table = self._count_table(fields, unit)
        if is_bar and COUNT in table:
            table = _rows(table, counting.news_of_bar(table[COUNT], table[_VALUE]))
        is_loss = any(field and field.meaning is Meaning.LOSS for field in fields.values())
        axis, x = self._x(table, is_bar, is_loss)
        table = table | {_X: x}
        is_message = any(field and field.meaning is Meaning.OVERFLOW for field in fields.values())
        if axis == "step" and self.stream.rank is None and not is_message:
            # Several ranks may print the same line.
            table = _rows(table, ~(counting.repeats(x) & counting.repeats(table[_VALUE])))
        counts_samples = any(kind.style.counter == SAMPLES for kind in fields)
        return self._series(table, "sample" if counts_samples else axis)

    def steps_of(self, fields: _FieldByKind, loss: Series) -> Series:
        """The lines that count the steps of a loss. They may go on past its last point."""
        if loss.axis != "step":
            return loss
        counting_kinds = [kind for kind in fields if kind in self.pieces and COUNT in kind.extras]
        table = self._count_table(dict.fromkeys(counting_kinds or fields))
        if COUNT not in table:
            lent = self._borrowed(table, is_loss=True) or self._borrowed(table, is_loss=False)
            steps = self._series(lent[1]) if lent else loss
        else:  # a bar that shows the last loss again has taken a step too
            steps = self._series(self._moves(table, counting_kinds[0].is_bar))
        reached = np.flatnonzero(steps.x >= loss.x[-1])
        return self._with_attempts(steps.part(slice(reached[-1] + 1))) if len(reached) else loss

    def continued(self, steps: Series) -> Series:
        """With the later steps of other lines that count the same: a bar, a validation, a save."""
        if steps.axis != "step":
            return steps
        groups = defaultdict[object, list[LineKind]](list)
        for kind in self.pieces:
            has_loss = any(field.meaning in LOSSES for field in kind.fields)
            is_of_the_run = kind.is_training or kind.is_validation or kind.style.is_summary
            if kind.style.names_step and (is_of_the_run or has_loss):
                groups[kind.style, kind.is_training].append(kind)
        named = map(self._commonest, [*groups.values()][:_BARS_TRIED] if len(groups) > 1 else ())
        for lines in filter(None, (*named, *self._longest_bars)):
            later = _rows(lines, slice(lines[_PLACE].searchsorted(steps.places[-1], "right"), None))
            goes_on = len(later[_X]) and later[_X][-1] > steps.x[-1] + 1  # one may count from 0
            is_plain = goes_on and (later[_X] == later[COUNT]).all()
            if is_plain and counting.interleave(steps, counting.Counts(lines[_PLACE], lines[_X])):
                x, places = np.append(steps.x, later[_X]), np.append(steps.places, later[_PLACE])
                steps = self._series({_X: x, _PLACE: places})
        return steps

    def steps_without_loss(self, planned: Container[float], trainer: StreamLines) -> Series | None:
        """Those of training, or else a named step that advances. Prose starts again and again.

        `trainer` is the stream with the loss, which may be another.
        """
        table = self._commonest(kind for kind in self.pieces if kind.is_training)
        if table and not self._has_gone_on(table):
            return self._series(table)
        for bar in self._longest_bars:
            if bar[TOTAL][0] in planned and bar[COUNT].any():
                return self._series(bar)
        if table := self._commonest(filter(_may_count_training, self.pieces)):
            moves = np.diff(table[_X])
            rises, falls = np.count_nonzero(moves > 0), np.count_nonzero(moves < 0)
            has_total = TOTAL in table and table[COUNT][-1] <= table[TOTAL][-1]
            falls += self._may_be_debugging(table)
            if (has_total or rises > _RISES_FOR_A_FALL * falls) and trainer._is_current(table):
                return self._series(table)
        if table := self._bar_among_dictionaries() or self._untitled_training_bar():
            return self._series(table)
        epochs = self.epoch_lines
        is_of_training = any(kind.is_training and kind.has_whole_epoch for kind in self.pieces)
        if epochs and (epochs.counts[-1] > epochs.counts[0] or is_of_training):
            return self._series({_PLACE: epochs.places, _X: epochs.counts}, "epoch")
        return None

    def _may_be_debugging(self, counts: _Columns) -> bool:
        """Bare counts, with no rank and no values, amid much other output."""
        is_bare = self.stream.rank is None and not any(kind.fields for kind in self.pieces)
        return bool(is_bare and np.ptp(counts[_PLACE]) > _MUCH_OUTPUT * len(counts[_PLACE]))

    def _is_current(self, counts: _Columns) -> bool:
        """Training may have gone far past a step that only a save or an evaluation names."""
        kinds = dict.fromkeys(kind for kind in self.pieces if kind.is_training)
        later = (self._table(kinds, ())[_PLACE] > counts[_PLACE][-1]).sum() if kinds else 0
        return bool(later <= _MOST_UNCOUNTED or TOTAL in counts)

    def _has_gone_on(self, counts: _Columns) -> bool:
        """Whole epochs have followed the last step that was printed."""
        if not (epochs := self.epoch_lines):
            return False
        later = epochs.counts[epochs.places > counts[_PLACE][-1]]
        return len(distinct(np.floor(later))) > _MOST_UNCOUNTED + 1

    def _bar_among_dictionaries(self) -> _Columns | None:
        """Hugging Face's, if it was captured only now and then, but also near the end."""
        lines = self._column(EPOCH, lambda kind: kind.is_training and not kind.has_whole_epoch)
        if lines is None or (bar := self._bar_beside(lines.places)) is None:
            return None
        first, last = lines.places.searchsorted(bar[_PLACE][[0, int(bar[COUNT].argmax())]])
        is_current = len(lines.places) - last <= _MOST_UNCOUNTED
        only_rises = (np.diff(bar[COUNT]) >= 0).all()
        return bar if last - first > 1 and only_rises and is_current else None

    def _untitled_training_bar(self) -> _Columns | None:
        """The slowest, if it ran once and for a minute, and has values or the log trains."""
        trains = any(SIGN_OF_TRAINING in kind.extras for kind in self.pieces)
        bars = self._bars_of_kinds(
            kind for kind in self.pieces if not kind.has_title and (trains or len(kind.fields) > 1)
        )
        timed = [
            (median(bar[_VALUE]) * np.ptp(bar[COUNT]), bar)
            for bar in self._longest(bars)
            if _VALUE in bar
        ]
        seconds, bar = max(timed, key=itemgetter(0), default=(0, None))
        return bar if bar and seconds >= _LONG_BAR and bar[_X][-1] == bar[COUNT][-1] else None

    def stated(self, column: str) -> list[float]:
        lines = self._column(column)
        return lines.counts.tolist() if lines else []

    def epochs_of(self, steps: Series) -> counting.Counts | None:
        """The lines with an epoch, from the first step's heading on. Those above are settings."""
        if (named := self.epoch_lines) is None:
            return None
        first = max(int(named.places.searchsorted(steps.places[0], "right")) - 1, 0)
        if (named.counts[first + 1 : first + 2] < named.counts[first]).any():
            first += 1
        return counting.Counts(named.places[first:], named.counts[first:])

    def epochs_follow(self, steps: Series) -> bool:
        """Each epoch is first named below its steps, with its results."""
        closings = self._column(EPOCH, _closes_an_epoch)
        if not (closings and (named := self.epochs_of(steps))):
            return False
        firsts = named.places[np.diff(named.counts, prepend=-1) != 0]
        return bool(firsts[0] > steps.places[0] and np.isin(firsts, closings.places).all())

    def pace_by_bar(self, steps: Series) -> Series | None:
        """Seconds for each step, if a bar counts these steps."""
        bar = (self.bars_of or self)._bar_beside(steps.places)
        if bar is None or _VALUE not in bar or steps.places[-1] not in bar[_PLACE]:
            return None
        bar = _rows(bar, np.flatnonzero(np.diff(bar[COUNT], prepend=0)))
        return self._series(bar) if len(bar[_X]) else None

    def _series(self, table: _Columns, axis: Axis = "step") -> Series:
        x, values = table[_X], table.get(_VALUE, table[_X])
        return self._with_attempts(Series("", self.stream, axis, x, values, table[_PLACE], [0]))

    def _with_attempts(self, series: Series) -> Series:
        x, epochs = series.x, self.epoch_lines
        if series.axis == "point" and epochs:  # only the headings show that training starts again
            x = counting.carried(series.places, epochs)
        attempts = counting.attempt_starts(x, self.stream.rank is not None)
        return series._replace(attempts=attempts)

    def _x(self, table: _Columns, is_bar: bool, is_loss: bool) -> tuple[Axis, Array]:
        places = table[_PLACE]
        if COUNT in table:
            return "step", self._counted(table, is_bar)[_X]
        lent = self._borrowed(table, is_loss)
        has_epochs = EPOCH in table and any(kind.has_whole_epoch for kind in self.pieces)
        if lent and not (has_epochs and counting.are_epochs(lent[0], table[EPOCH])):
            return "step", lent[0]
        if EPOCH in table and np.count_nonzero(np.diff(table[EPOCH])) * 16 >= len(places) - 1:
            return "epoch", table[EPOCH]
        return "point", np.arange(1.0, len(places) + 1)

    def _counted(self, table: _Columns, is_bar: bool) -> _Columns:
        """With its steps, which go on where the count starts again in each epoch."""
        counts, totals, epochs = table[COUNT], table.get(TOTAL), table.get(EPOCH)
        only_ends = totals is not None and (counts == totals).all()  # one line for each epoch
        if epochs is None and (only_ends or (counts[1:] < counts[:-1]).any()) and self.epoch_lines:
            epochs = counting.carried(table[_PLACE], self.epoch_lines)
            wraps = 0 if totals is None else counting.wraps(counts, totals, is_bar).sum()
            if wraps > 1.5 * np.count_nonzero(np.diff(np.floor(epochs)) > 0):
                epochs = None  # they count something else
        return table | {_X: counting.count_on(counts, totals, epochs, is_bar)}

    def _moves(self, table: _Columns, is_bar: bool) -> _Columns:
        """Counted. Between epochs, a bar's title and its count don't change at once."""
        if not is_bar:
            return self._counted(table, is_bar)
        repeats = counting.repeats(table[COUNT])
        is_kept = np.where(table[COUNT] == 0, ~np.append(repeats[1:], False), ~repeats)
        return self._counted(_rows(table, is_kept), is_bar)

    def _borrowed(self, table: _Columns, is_loss: bool) -> tuple[Array, _Columns] | None:
        """Steps for lines that have none, and the lines that lend them."""
        places, bars = table[_PLACE], self.bars_of
        lenders = [(self._step_lines, False), (bars._bar_beside(places) if bars else None, True)]
        is_lone = self._step_lines is not None and not np.ptp(self._step_lines[_X])
        for lines, are_bars in lenders[:: -1 if is_lone else 1]:  # such as `resuming from step 9`
            if lines is not None:
                counted = counting.Counts(lines[_PLACE], lines[_X])
                steps = counting.borrow_steps(places, counted, are_bars, is_loss or are_bars)
                if steps is not None:
                    return steps, lines
        longest = bars._longest_bars if bars and EPOCH in table else []
        # A bar that starts again and again is more likely an evaluation's.
        for lines in sorted(longest, key=lambda bar: bar[_X][-1] != bar[COUNT][-1]):
            if (steps := counting.steps_of_redraws(table[EPOCH], lines[_X])) is not None:
                return steps, lines
        return None

    @cached_property
    def _step_lines(self) -> _Columns | None:
        """A bar or a bare `7/50` may count anything, unless it has the loss."""
        return self._commonest(
            kind
            for kind in self.pieces
            if kind.style.counter != SAMPLES
            if not (kind.is_bar or kind.style.counter == "/")
            or any(field.meaning is Meaning.LOSS for field in kind.fields)
        )

    def _commonest(self, kinds: Iterable[LineKind]) -> _Columns | None:
        """The lines of the commonest style that has a count."""
        styles: defaultdict[SeriesKey, list[LineKind]] = defaultdict(list)
        for kind in kinds:
            styles[kind.style] += [kind] * (COUNT in kind.extras)
        if not (best := max(styles.values(), key=self.lines_of, default=[])):
            return None
        return self._moves(self._count_table(dict.fromkeys(best)), best[0].is_bar)

    def _count_table(self, fields: _FieldByKind, unit: str = "") -> _Columns:
        """Keras prints an evaluation just as it does an epoch, but with no heading."""
        table = self._table(fields, (COUNT, TOTAL, EPOCH), unit)
        is_bare = all(kind.style.counter == "/" for kind in fields) and EPOCH not in table
        if not (is_bare and TOTAL in table and np.ptp(table[TOTAL]) and self.epoch_lines):
            return table
        totals, headings = table[TOTAL], self.epoch_lines.places.searchsorted(table[_PLACE])
        below_heading = totals[headings.searchsorted(headings)]
        return _rows(table, (totals == below_heading) | (totals == totals.max()))

    @cached_property
    def epoch_lines(self) -> counting.Counts | None:
        return self._column(EPOCH)

    def _column(
        self, name: str, is_wanted: Callable[[LineKind], bool] = bool
    ) -> counting.Counts | None:
        kinds = [kind for kind in self.pieces if name in kind.extras and is_wanted(kind)]
        table = self._table(dict.fromkeys(kinds), (name,)) if kinds else None
        return counting.Counts(table[_PLACE], table[name]) if table else None

    @cached_property
    def _bars(self) -> _Columns | None:
        return self._bars_of_kinds(self.pieces)

    def _bars_of_kinds(self, kinds: Iterable[LineKind]) -> _Columns | None:
        rates = {
            kind: next((field for field in kind.fields if field.name == RATE), None)
            for kind in kinds
            if kind.is_bar and TOTAL in kind.extras and not kind.is_validation
        }
        return self._table(rates, (COUNT, TOTAL), "s/it") if rates else None

    def _bar_beside(self, places: Array) -> _Columns | None:
        """Bars are told apart by their totals. This is the one that most often comes next.

        If that one is an evaluation's, drawn again and again within a longer bar, it is the longer.
        """
        if (bars := self._bars) is None:
            return None
        beside = bars[_PLACE].searchsorted(places).clip(0, len(bars[_PLACE]) - 1)
        # A summary between two bars is of the longer, since the other evaluates.
        is_longer = bars[TOTAL][beside - 1] > bars[TOTAL][beside] * (len(beside) > 1)
        follows_whole = (bars[COUNT] == bars[TOTAL])[beside - 1] & (bars[_PLACE][beside] > places)
        is_between = (bars[COUNT][beside] == 0) | (follows_whole & (len(beside) > 1))
        beside -= (beside > 0) & is_between & is_longer
        totals = np.sort(bars[TOTAL][beside])
        bar = self._bar_of(bars, totals[len(totals) // 2])
        rounds = 1 + np.count_nonzero(np.diff(bar[COUNT]) < 0)
        for outer in self._longest_bars:
            first, last = outer[_PLACE].searchsorted(bar[_PLACE][[0, -1]])
            counts = outer[COUNT][max(first - 1, 0) : last + 1]
            # A bar of epochs moves once for each round.
            if first and (np.diff(counts) >= 0).all() and np.ptp(counts) > 2 * rounds:
                return outer
        return bar

    @cached_property
    def _longest_bars(self) -> list[_Columns]:
        return self._longest(self._bars)

    def _longest(self, bars: _Columns | None) -> list[_Columns]:
        if bars is None:
            return []
        totals = Counter(bars[TOTAL][:: len(bars[TOTAL]) // 1000 + 1].tolist())
        return [self._bar_of(bars, total) for total, _ in totals.most_common(_BARS_TRIED)]

    def _bar_of(self, bars: _Columns, total: float) -> _Columns:
        return self._counted(_rows(bars, bars[TOTAL] == total), is_bar=True)

    def lines_of(self, kinds: Iterable[LineKind]) -> int:
        return sum(stop - start for kind in kinds for _, start, stop in self.pieces[kind])

    def _table(self, fields: _FieldByKind, extras: Iterable[str], unit: str = "") -> _Columns:
        """Lines of several kinds, in order. One that lacks a column takes that of the last."""
        parts = [
            self._read(kind, fields[kind], extras, unit) for kind in fields if kind in self.pieces
        ]
        table = parts[0]
        if len(parts) > 1:
            table = {
                name: np.concatenate([p.get(name, np.full(len(p[_PLACE]), -np.inf)) for p in parts])
                for name in {name for part in parts for name in part}
            }
        if (table[_PLACE][1:] < table[_PLACE][:-1]).any():
            table = _rows(table, table[_PLACE].argsort(kind="stable"))
        for name in [name for name in table if any(name not in part for part in parts)]:
            known = np.flatnonzero(table[name] != -np.inf)
            last = known.searchsorted(np.arange(len(table[name])), "right") - 1
            table[name] = table[name][known[last.clip(0)]]
        return table

    def _read(
        self, kind: LineKind, field: MetricField | None, extras: Iterable[str], unit: str
    ) -> _Columns:
        pieces, columns = self.pieces[kind], kind.columns
        wanted = {name: name for name in extras if name in kind.extras}
        table = {
            name: np.concatenate([block.columns[at].unpack(a, b) for block, a, b in pieces])
            for name, column in (wanted | ({_VALUE: field.name} if field else {})).items()
            for at in [columns.index(column)]
        }
        if EPOCH in table:  # the other counts are sure to be whole numbers
            table[EPOCH] = table[EPOCH].clip(0, _LARGEST_EPOCH)
        if field:
            table[_VALUE] = convert(table[_VALUE], field.unit, unit)
        places = [
            np.add(block.places[a:b], block.first_place, dtype=np.int64) for block, a, b in pieces
        ]
        return table | {_PLACE: np.concatenate(places)}


def _may_count_training(kind: LineKind) -> bool:
    """A named step or a count within an epoch, but no validation's batch or solver's iteration."""
    style = kind.style
    is_of_epoch = style.has_total and kind.has_whole_epoch and len(kind.fields) > 1
    is_aside = kind.is_validation if style.has_total else kind.is_bar
    return (style.names_step or is_of_epoch) and not is_aside


def _closes_an_epoch(kind: LineKind) -> bool:
    """It has the epoch's results, or says that it was saved or finished."""
    has_results = bool(kind.fields) and (kind.is_training or kind.is_validation)
    return (has_results or kind.style.is_summary) and COUNT not in kind.extras


def _rows(table: _Columns, which: Array | slice) -> _Columns:
    return {name: column[which] for name, column in table.items()}
