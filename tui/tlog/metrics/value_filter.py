"""The rows in which a value passes a test, such as `data_time > 0.2`."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

import numpy as np

from tlog.columns import Array
from tlog.index.index import Block, Index
from tlog.numbers.line_kinds import COUNT, EPOCH, LineKind
from tlog.numbers.reader import NumberReader, reader_of
from tlog.numbers.vocabulary import Meaning, plain_name
from tlog.rules import RuleSet

# A single `=` is left to the search for text, since logs are full of `step=5`.
_TEST = re.compile(
    r"(?i) *([a-z](?:[\w@/. -]{0,60}\w)?) *(<=|>=|==|!=|<|>) *"
    r"([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)) *",
    re.ASCII,
)
_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COUNTS = {"step": COUNT, "epoch": EPOCH}


class ValueFilter:
    """For one thread at a time."""

    def __init__(self, test: re.Match[str], rules: RuleSet, check: Callable[[], object]) -> None:
        self._name, self._sign, self._limit = plain_name(test[1]), test[2], float(test[3])
        self._rules, self._check = rules, check
        self._passing: dict[tuple[int, int, int], Array] = {}  # records, by block

    def mask_of(self, index: Index) -> Array:
        """For each row, whether it passes. Only blocks that are new are read."""
        reader = reader_of(index.parser, self._rules)
        mask, current = np.zeros(len(index), bool), {}
        for block in index.blocks:
            self._check()
            key = block.source, block.offset, int(block.starts[-1])
            if key not in self._passing:
                self._passing[key] = self._records(reader, index, block)
            current[key] = records = self._passing[key]
            mask[index.rows_in(block, records.astype(np.int64))] = True
        self._passing = current
        return mask

    def _records(self, reader: NumberReader, index: Index, block: Block) -> Array:
        starts, text = block.starts.astype(np.int64), index.read(block)
        found = [np.zeros(0, np.int64)]
        for kind, at, values in reader.read(text, starts) if len(text) == starts[-1] else ():
            found += [at[self._passes(values[column])] for column in self._columns(kind)]
        return (starts.searchsorted(np.concatenate(found), "right") - 1).astype(np.uint32)

    def _columns(self, kind: LineKind) -> list[int]:
        """`loss` is the training loss and `step` the step, whatever the log calls them."""
        names = {field.name for field in kind.fields if self._is_named(field.name, field.meaning)}
        is_count = self._name == plain_name(kind.style.counter)
        names.add(COUNT if is_count else _COUNTS.get(self._name, ""))
        return [column for column, name in enumerate(kind.columns) if name in names]

    def _is_named(self, name: str, meaning: Meaning) -> bool:
        return plain_name(name) == self._name or (self._name, meaning) == ("loss", Meaning.LOSS)

    def _passes(self, values: Array) -> Array:
        if self._sign in _OPERATORS:
            passes: Array = _OPERATORS[self._sign](values, self._limit)
        else:
            is_equal = np.isnan(values) if np.isnan(self._limit) else values == self._limit
            passes = is_equal == (self._sign == "==")
        return passes


def value_filter(
    text: str, rules: RuleSet, check: Callable[[], object] = bool
) -> ValueFilter | None:
    """None if the text is no such test. `check` is called often, and may raise to cancel."""
    test = _TEST.fullmatch(text)
    return ValueFilter(test, rules, check) if test else None
