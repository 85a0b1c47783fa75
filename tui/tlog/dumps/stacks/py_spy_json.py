"""`py-spy dump --json`: an array of threads, or several arrays in a row."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from tlog.dumps.frames import MOST_FRAMES, make_frame
from tlog.dumps.model import Stack, Thread
from tlog.dumps.stacks.threads import assemble, py_spy_activity
from tlog.errors import TlogError
from tlog.rules import RuleSet
from tlog.text import inert

_ARRAY = re.compile(r"\[\s*\{")


def read_py_spy_json(rules: RuleSet, file: str, data: bytes) -> list[Stack]:
    try:
        arrays = _arrays(data.decode(errors="replace"))
        return [stack for array in arrays for stack in _stacks(rules, file, array)]
    except json.JSONDecodeError as error:
        raise TlogError(f"its JSON is cut off or damaged at line {error.lineno}") from None
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError):
        raise TlogError("it is not laid out as py-spy's JSON is") from None


def _arrays(text: str) -> Iterator[Any]:
    end = 0
    while found := _ARRAY.search(text, end):
        array, end = json.JSONDecoder().raw_decode(text, found.start())
        yield array


def _stacks(rules: RuleSet, file: str, array: Any) -> Iterator[Stack]:
    by_pid: dict[int, list[Thread]] = {}
    for entry in array:
        if entry["frames"]:
            by_pid.setdefault(int(entry["pid"]), []).append(_thread(rules, entry))
    for pid, threads in by_pid.items():
        yield Stack(file, *assemble(threads, pid), pid=pid)


def _thread(rules: RuleSet, entry: Any) -> Thread:
    frames = tuple(
        make_frame(rules, each["filename"], int(each["line"]), each["name"], bool(each["module"]))
        for each in entry["frames"][:MOST_FRAMES]
    )
    activity = py_spy_activity(entry["active"], entry["owns_gil"], bool(entry.get("os_thread_id")))
    name = inert(entry.get("thread_name") or "")
    return Thread(
        int(entry.get("os_thread_id") or 0), name, activity, frames, (None,) * len(frames)
    )
