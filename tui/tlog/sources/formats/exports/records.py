"""Finds the message, the time and the host among one record's fields."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from tlog.sources.formats.exports import field_names as names
from tlog.sources.formats.exports.field_names import name_of
from tlog.sources.formats.exports.record_times import is_ambiguous, stamp_of
from tlog.sources.formats.file_state import FileState

Fields = dict[str, Any]  # nested objects are flattened, with dots in their keys

_DEEPEST = 4


class ExportRecord(NamedTuple):
    text: str
    stamp: str = ""
    host: str = ""
    stream: str = ""  # stdout and stderr interleave their parts
    is_partial: bool | None = False  # None: only if this file's whole lines end in a newline
    header: str = ""  # stands before the text in place of the stamp
    is_continuation: bool = False  # a table's line that is no row, and stays below the one above
    is_search_hit: bool = False  # Lucene gives ties as written, whichever way times are sorted
    position: int | None = None  # orders records that have one time


class RecordKeys:
    """For one set of keys, those that may hold each part of a record. The best comes first."""

    def __init__(self, keys: tuple[str, ...]) -> None:
        self._endings = {key: [name_of(part) for part in key.split(".")[-2:]] for key in keys}
        self.loose = _outermost_first(self._named(names.LOOSE_MESSAGE))
        known = self._named(names.COLLECTED_MESSAGE) + self._named(names.MESSAGE)
        self.message = _outermost_first(known) + self.loose
        self.time = _outermost_first(self._named(names.TIME))
        self.traceback = self._named(names.TRACEBACK)
        self.host = self._named(names.HOST)
        self.stream = self._named(names.STREAM)
        self.partial = self._named(names.PARTIAL)
        self.rank = self._named(names.RANK)
        self.offset = self._named(names.OFFSET)
        paths = [key.split(".") for key in keys]
        objects = (path[0] for path in paths if len(path) > 1)
        self.parsed = next((key for key in objects if name_of(key) in names.PARSED_MESSAGE), None)
        # The objects that a job's own logger wrote; "" is the record itself.
        self.by_job = {
            ".".join(path[:at])
            for path in paths
            for at, part in enumerate(path)
            if name_of(part) in names.JOB
        }
        tops = {path[0] for path in paths}
        self.by_collector = bool(self.parsed) or any(name_of(t) in names.COLLECTOR for t in tops)
        self.by_search = not tops.isdisjoint(("_source", "_index"))
        self.by_docker = {"log", "stream"} <= set(keys) and tops <= names.DOCKER

    def _named(self, wanted: Sequence[str]) -> list[str]:
        """`pod.name` is named both `name` and `podname`."""
        places = {
            key: wanted.index(name)
            for key, ending in self._endings.items()
            for name in (ending[-1], "".join(ending))
            if name in wanted
        }
        return sorted(places, key=places.__getitem__)


keys_of = lru_cache(maxsize=256)(RecordKeys)


def _outermost_first(keys: list[str]) -> list[str]:
    return sorted(keys, key=lambda key: key.count("."))


def flattened(value: dict[str, Any], depth: int = _DEEPEST) -> Fields:
    if dict not in map(type, value.values()):
        return value
    fields = {}
    for key, inner in value.items():
        if type(inner) is not dict:
            fields[key] = inner
        elif depth:
            for name, each in flattened(inner, depth - 1).items():
                fields[f"{key}.{name}"] = each
    return fields


def is_jobs_own(fields: Fields, holder: str = "") -> bool:
    """Whether the job itself wrote the object at `holder`: it has a rank or a measurement."""
    layout = keys_of(tuple(fields))
    if holder in layout.by_job:
        return True
    return float in map(type, fields.values()) and any(
        type(value) is float and key.rpartition(".")[0] == holder and not stamp_of(value)
        for key, value in fields.items()
    )


def message_key(fields: Fields, *, is_timed: bool) -> str | None:
    layout = keys_of(tuple(fields))
    for key in layout.message:
        if text_of(fields[key]) is None:
            continue
        if is_timed or key not in layout.loose or is_whole_log(key, fields[key]):
            return key
    return None


def is_whole_log(key: str, value: Any) -> bool:
    """Whether one field holds many lines, as `logs` does in a job's status."""
    return (
        type(value) is str
        and name_of(key.rpartition(".")[2]) in names.LINES
        and value.count("\n") > 4
    )


def time_key(fields: Fields) -> str | None:
    """The field of a known name that holds a time, or else any that does."""
    named = (key for key in keys_of(tuple(fields)).time if stamp_of(single(fields[key])))
    others = (key for key, value in fields.items() if type(value) is not list and stamp_of(value))
    return next(named, None) or next(others, None)


def single(value: Any) -> Any:
    """The value without the list that Elasticsearch's `fields` put it in."""
    return value[0] if type(value) is list and len(value) == 1 else value


def text_of(value: Any) -> str | None:
    if type(value) is str:
        return value
    if type(value) is not list or not value:
        return None
    if all(type(each) is int and 0 <= each < 256 for each in value):  # journald's odd bytes
        return bytes(value).decode("utf-8", "surrogateescape")
    if all(type(each) is str for each in value):
        return "".join(each if each.endswith("\n") else each + "\n" for each in value)
    return None


def host_of(fields: Fields) -> str:
    for key in keys_of(tuple(fields)).host:
        if (host := single(fields[key])) and type(host) is str:
            return host
    return ""


class RecordReader:
    """Reads the records of one file."""

    def __init__(self, state: FileState, guessed_key: str | None = None) -> None:
        self.state = state
        self.guessed_key = guessed_key  # the message's, where none has a known name
        self._time_keys: dict[tuple[str, ...], str] = {}
        self._usual_keys: Iterable[str] = ()
        self._has_warned_of_times = False

    def read(self, fields: Fields, host: str = "", *, is_row: bool = False) -> ExportRecord | None:
        """None if there is no message. `host` is used if the record names none."""
        keys = tuple(fields)
        layout, stamp = keys_of(keys), self._stamp(fields, keys)
        host = (layout.host and host_of(fields)) or host
        key = self.guessed_key or message_key(fields, is_timed=bool(stamp))
        if key is None or (text := text_of(fields.get(key))) is None:
            text = self._missing_message(fields, layout) if stamp else None
            return None if text is None else ExportRecord(text, stamp, host)
        self._usual_keys = keys
        if layout.time and not stamp.endswith("Z") and not self._has_warned_of_times:
            self._check_time(single(fields[layout.time[0]]), stamp)
        holder = key.rpartition(".")[0]
        if not is_row and (holder or not layout.by_collector) and is_jobs_own(fields, holder):
            return ExportRecord(_as_json(fields, holder), stamp, host)
        if text.startswith('{"') and (inner := self._wrapped_again(text)):
            return inner._replace(stamp=inner.stamp or stamp, host=inner.host or host)
        for key in layout.traceback:
            if (more := text_of(fields[key])) and "\n" in more and more not in text:
                text = text.removesuffix("\n") + "\n" + more
        if layout.rank and (rank := str(fields[layout.rank[0]])).isdecimal():
            text = re.sub(r"(?m)^(?!\[rank\d|\Z)", f"[rank{rank}]: ", text)
        is_partial = bool(layout.partial) and fields[layout.partial[0]] in names.PARTIAL_VALUES
        return ExportRecord(
            text,
            stamp,
            host,
            stream=str(fields[layout.stream[0]]) if layout.stream else "",
            is_partial=None if layout.by_docker and not text.endswith("\n") else is_partial,
            is_search_hit=layout.by_search,
            position=_position(fields, layout) if layout.offset or layout.by_search else None,
        )

    def _stamp(self, fields: Fields, keys: tuple[str, ...]) -> str:
        if (key := self._time_keys.get(keys)) and (stamp := stamp_of(single(fields[key]))):
            return stamp
        if (key := time_key(fields)) is None:
            return ""
        if len(self._time_keys) < 256:
            self._time_keys[keys] = key
        return stamp_of(single(fields[key]))

    def _check_time(self, value: object, stamp: str) -> None:
        if stamp and is_ambiguous(value):
            doubt = f"has dates like {value}, which are read with the month first"
        elif value and not stamp:
            doubt = f"has times like {value!s:.40}, which tlog can't read or put in order"
        else:
            return
        self._has_warned_of_times = True
        self.state.remark(doubt, warning=True)

    def _missing_message(self, fields: Fields, layout: RecordKeys) -> str | None:
        """What stands in for a message that is not text, if the record is like the others."""
        if layout.parsed:
            return _as_json(fields, layout.parsed)
        if not self._usual_keys or not set(fields).issubset(self._usual_keys):
            return None
        if any(fields[key] is None for key in layout.message):
            self.state.remark(
                "has records whose message is null; journalctl needs --all for long lines",
                warning=True,
            )
        elif layout.message:
            return str(fields[layout.message[0]])  # a line that looked like a number
        return ""  # some services leave an empty message out

    def _wrapped_again(self, text: str) -> ExportRecord | None:
        """A service may store a container's record as its message."""
        try:
            fields = flattened(json.loads(text))
        except (ValueError, RecursionError):
            return None
        is_wrapped = type(fields.get("log")) is str and not is_jobs_own(fields)
        return RecordReader(self.state).read(fields) if is_wrapped else None


def _position(fields: Fields, layout: RecordKeys) -> int | None:
    """The line's offset in its file, or a search's second sort value."""
    offsets = [single(fields[key]) for key in layout.offset]
    sort_values = fields["sort"][1:2] if type(fields.get("sort")) is list else []
    return next((value for value in (*offsets, *sort_values) if type(value) is int), None)


def _as_json(fields: Fields, holder: str) -> str:
    start = f"{holder}." if holder else ""
    own = {key.removeprefix(start): value for key, value in fields.items() if key.startswith(start)}
    return json.dumps(own, ensure_ascii=False)
