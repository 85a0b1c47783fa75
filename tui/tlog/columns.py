"""Small additions to NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


def distinct(values: Array) -> Array:
    """As `np.unique`, which is slower and takes 15 ms to import what it needs."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def is_among(values: Array, wanted: Sequence[int]) -> Array:
    """For each value, whether it is one of a few small numbers. `wanted` may be empty."""
    return np.isin(values, np.array(wanted, np.int64), kind="table")


class Column:
    """Growing never moves or changes what `values` returned earlier, so readers need no lock."""

    def __init__(self, dtype: DTypeLike, fill: int = 0) -> None:
        self._store: Array = np.empty(64, dtype)
        self._size = 0
        self._fill = fill

    def __len__(self) -> int:
        return self._size

    @property
    def values(self) -> Array:
        size = self._size  # first: the store is replaced before the size grows
        return self._store[:size]

    def reserve(self, size: int) -> None:
        """Room that is never written to costs no memory."""
        if size > len(self._store):
            store = np.empty(max(size, 2 * len(self._store)), self._store.dtype)
            store[: self._size] = self.values
            self._store = store

    def widen_for(self, value: int) -> None:
        """Change to a larger integer type if this one can't hold the value."""
        if value > np.iinfo(self._store.dtype).max:
            self._store = self.values.astype(np.min_scalar_type(value))

    def extend(self, values: Array | list[int]) -> None:
        size = self._size + len(values)
        self.reserve(size)
        self._store[self._size : size] = values
        self._size = size

    def pad_to(self, size: int) -> None:
        if size > self._size:
            self.extend(np.full(size - self._size, self._fill, self._store.dtype))
