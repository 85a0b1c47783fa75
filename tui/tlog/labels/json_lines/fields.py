"""Lines that are JSON objects. There is no standard, so the usual keys are tried in turn."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from tlog.labels.levels import Level, read_level
from tlog.labels.writers import LabelValue
from tlog.rules import Layer

_KEYS = {
    "rank": ("global_rank", "world_rank", "rank", "RANK"),
    "local_rank": ("local_rank", "LOCAL_RANK"),
    "host": ("host", "hostname"),
    "pid": ("pid", "process"),
    "level": ("level", "levelname", "severity", "lvl"),
    "time": ("time", "timestamp", "ts", "asctime", "@timestamp"),
}
TIME_KEYS = frozenset(_KEYS["time"])
LABEL_KEYS = frozenset(key for keys in _KEYS.values() for key in keys) - TIME_KEYS
# Elsewhere, a nested `rank` is as likely to be an adapter's as the writer's.
_CONTEXTS = ("record", "extra", "context", "ctx", "meta", "metadata", "labels", "fields", "dist")
_EPOCH = re.compile(r"\d{10}(?:\.\d+|\d{3}|\d{6}|\d{9})?")


class _Fraction(str):
    """A number with a point, as it was written."""


_decode = json.JSONDecoder(parse_float=_Fraction).raw_decode


class JsonLine:
    def __init__(self, text: bytes) -> None:
        try:
            self._object = _decode(text.decode(errors="replace"))[0]
        except (ValueError, RecursionError):
            self._object = None
        self.fields: dict[str, int | str] = {}
        _read_fields(self._object, self.fields, depth=2)
        self.is_valid = self._object is not None
        time = self.fields.pop("time", "")
        is_time = type(time) is str or _EPOCH.fullmatch(str(time))
        self.stamp = (str(time).encode(errors="replace") or None) if is_time else None

    @property
    def values_found(self) -> list[LabelValue]:
        named = {group: value for group, value in self.fields.items() if group != "level"}
        return [LabelValue(group, str(value), Layer.HEADER) for group, value in named.items()]

    @property
    def level(self) -> Level:
        return read_level(str(self.fields.get("level", "")))

    def strings(self) -> Iterator[str]:
        pending = [self._object]
        while pending:
            value = pending.pop()
            if type(value) is str:
                yield value
            elif isinstance(value, dict | list):
                pending += reversed(value.values() if isinstance(value, dict) else value)


def _read_fields(value: Any, fields: dict[str, int | str], depth: int) -> None:
    if type(value) is dict:
        wanted, contexts = _keys_to_read(tuple(value))
        for group, key in wanted:
            kinds = (int, str, _Fraction) if group == "time" else (int, str)
            if group not in fields and type(value[key]) in kinds:
                fields[group] = value[key]
        for key in contexts if depth else ():
            _read_fields(value[key], fields, depth - 1)


@lru_cache(maxsize=256)
def _keys_to_read(keys: tuple[str, ...]) -> tuple[list[tuple[str, str]], list[str]]:
    """The keys to read, and those to look inside. Cached, as a logger repeats its keys."""
    wanted = [(group, key) for group, names in _KEYS.items() for key in names if key in keys]
    return wanted, [key for key in _CONTEXTS if key in keys]
