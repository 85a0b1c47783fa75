"""Stacks as py-spy, pystack, faulthandler and gdb print them, among any other lines."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from tlog.dumps.frames import MOST_FRAMES, make_frame
from tlog.dumps.model import Activity, Stack, Thread
from tlog.dumps.stacks.threads import assemble, is_entry_point, py_spy_activity
from tlog.events.frames import Frame
from tlog.labels.line import Line
from tlog.rules import RuleSet

_NUMBER = r"\d{1,9}"
# tlog writes this before each of py-spy's dumps. See attach/sampling.py.
_SAVED = re.compile(rf"Stack of process (?P<pid>{_NUMBER}) on (?P<host>\S+): (?P<facts>.*)")
_SAVED_FACT = re.compile(rf"(rank|world_size|parent|places) ({_NUMBER})|(state) (\w)")
# PyTorch's debug server writes this before each rank's stack, or its HTTP status if it got none.
_SERVED = re.compile(
    r"=== Rank (?P<rank>\d{1,6}): http://(?P<host>\S+):\d+/handler/(?P<tool>dump_traceback|pyspy)"
)
_TIMED_OUT = "Error: 408"
_PROCESS = re.compile(rf"(?P<is_parent>Parent )?Process (?P<pid>{_NUMBER}): ")
_PY_SPY_THREAD = re.compile(
    r'Thread (?P<id>\w+) \((?P<activity>idle|active)(?P<gil>\+gil)?\)(?:: "(?P<name>.*)")?$'
)
_PY_SPY_FRAME = re.compile(
    rf"(?!\w+: )(?P<function>\S.*) \((?P<file>[^()]+?)(?::(?P<line>{_NUMBER}))?\)$"
)
_PYSTACK_THREAD = re.compile(
    rf"Traceback for thread (?P<id>{_NUMBER}) (?:\((?P<name>.*?)\) )?(?P<status>\[.*\] )?\(most"
)
_PYSTACK_FRAME = re.compile(
    rf'\((?P<language>Python|C)\) File "(?P<file>.*?)", line (?P<line>{_NUMBER}), '
    r"in (?P<function>.*?)(?: \(inlined\))?(?: \((?P<library>[^()]*)\))?$"
)
_FAULTHANDLER_THREAD = re.compile(
    r"(?:Current t|T)hread (?P<id>0x[0-9a-f]+) (?:\[(?P<name>.*)\] )?\(most recent call first\)"
)
_FAULTHANDLER_FRAME = re.compile(
    rf'File "(?P<file>[^"]*)", line (?P<line>{_NUMBER}|\?\?\?) in (?P<function>\S+)$'
)
_GDB_THREAD = re.compile(
    rf"Thread (?P<number>{_NUMBER}) \((?:Thread 0x\w+ \()?LWP (?P<id>{_NUMBER})\)?"
    r'(?: "(?P<name>.*)")?'
)
_GDB_FRAME = re.compile(r"#\d+ +(?:0x\w+ in )?(?P<function>\S.*?) \(")
_GDB_PLACE = re.compile(rf" (?:at|from) (?P<file>[^\s:]+)(?::(?P<line>{_NUMBER}))?$")
_GDB_PYTHON_FRAME = re.compile(
    rf'File "(?P<file>[^"]*)", line (?P<line>{_NUMBER}), in (?P<function>\S+)$'
)
_PYTHON_FILE = re.compile(r"\.py[cw]?$|^<|(?:^|/)[\w-]+$")
_NATIVE_FILE = re.compile(r"\.(?:so|dylib|c|cc|cpp|h|hpp|pyx|S)\b|^\[|(?:^|/)python[\d.]*$")
_CRASH = re.compile(
    r"Fatal Python error: |received signal SIG(?!INT|STOP)|terminated with signal SIG"
)
_LONGEST_LINE = 4000
_KERNEL_STATES = {"S": Activity.IDLE, "R": Activity.NATIVE}


class _Tool(Enum):
    PY_SPY = auto()
    PYSTACK = auto()
    FAULTHANDLER = auto()
    GDB = auto()


@dataclass
class _OpenThread:
    id: int | None
    name: str
    activity: Activity
    frames: list[tuple[Frame, Line | None]] = field(default_factory=list)


@dataclass
class _OpenProcess:
    tool: _Tool
    line: Line | None
    facts: dict[str, Any] = field(default_factory=dict)  # fields of `Stack`
    threads: list[_OpenThread] = field(default_factory=list)
    crashed: bool = False


class StackParser:
    """Takes the lines of one writer, in order."""

    def __init__(self, rules: RuleSet, file: str) -> None:
        self._rules = rules
        self._file = file
        self._processes: list[_OpenProcess] = []
        self._is_crashing = False
        self._in_py_bt = False

    def feed(self, text: str, line: Line | None = None) -> bool:
        """Whether the line was part of a stack."""
        bare = text[:_LONGEST_LINE].strip()
        if self._take_frame(bare, text.startswith((" ", "\t")), line):
            return True
        self._is_crashing |= _CRASH.search(bare) is not None
        return self._take_process(bare, line) or self._take_thread(bare, line)

    def stacks(self) -> list[Stack]:
        """Those of a crash are left out: they show where a process died, not where it waits."""
        stacks = []
        for process in self._processes:
            threads = [_close(thread, process) for thread in process.threads if thread.frames]
            if (
                not threads
                and "host" in process.facts
                and process.facts.keys() & {"timed_out", "pid"}
            ):
                nothing = Thread(None, "", Activity.UNKNOWN, (), ())
                stacks.append(Stack(self._file, nothing, (), process.line, **process.facts))
            if threads and not process.crashed:
                facts = process.facts
                if process.tool is _Tool.PYSTACK:  # the main thread's id is the pid
                    facts = {"pid": assemble(threads, None)[0].id}
                main, others = assemble(threads, facts.get("pid"))
                stacks.append(Stack(self._file, main, others, process.line, **facts))
        # If no rank answered the debug server, none stands out for it.
        return [] if all(stack.timed_out for stack in stacks) else stacks

    def _take_process(self, text: str, line: Line | None) -> bool:
        last = self._processes[-1] if self._processes else None
        announced = last.facts if last and not last.threads else {}
        if found := _SAVED.match(text):
            facts = {
                "pid": int(found["pid"]),
                "host": found["host"],
                **_saved_facts(found["facts"]),
            }
            self._start(_Tool.PY_SPY, line).facts.update(facts)
        elif found := _SERVED.match(text):
            tool = _Tool.PY_SPY if found["tool"] == "pyspy" else _Tool.FAULTHANDLER
            self._start(tool, line).facts.update(rank=int(found["rank"]), host=found["host"])
        elif text == _TIMED_OUT and last and "rank" in announced:
            announced["timed_out"] = True
        elif found := _PROCESS.match(text):
            if found["is_parent"]:
                announced["parent"] = int(found["pid"])
            elif "rank" in announced and "pid" not in announced:
                announced["pid"] = int(found["pid"])
            elif announced.get("pid") != int(found["pid"]):
                self._start(_Tool.PY_SPY, line).facts["pid"] = int(found["pid"])
        elif text.startswith("Timeout (") and text.endswith(")!"):
            self._is_crashing = False
            self._start(_Tool.FAULTHANDLER, line)
        else:
            return False
        return True

    def _take_thread(self, text: str, line: Line | None) -> bool:
        activity, pid = Activity.UNKNOWN, None
        if "hread " not in text:
            return False
        if found := _PY_SPY_THREAD.match(text):
            tool, is_active = _Tool.PY_SPY, found["activity"] == "active"
            activity = py_spy_activity(is_active, bool(found["gil"]), found["id"].isdecimal())
        elif found := _PYSTACK_THREAD.match(text):
            tool = _Tool.PYSTACK
        elif found := _FAULTHANDLER_THREAD.search(text):  # a progress bar may come before it
            tool = _Tool.FAULTHANDLER
        elif found := _GDB_THREAD.match(text):
            tool, pid = _Tool.GDB, int(found["id"]) if found["number"] == "1" else None
        else:
            return False
        thread = _OpenThread(_thread_id(found["id"]), found["name"] or "", activity)
        process = self._process_of(tool, thread, line)
        process.threads.append(thread)
        if pid is not None:
            process.facts["pid"] = pid
        if "Current thread" in text and "rank" not in process.facts:
            process.facts["on_signal"] = True
        self._in_py_bt = False
        return True

    def _process_of(self, tool: _Tool, thread: _OpenThread, line: Line | None) -> _OpenProcess:
        """Only py-spy says where a process starts. The others end theirs with the main thread."""
        last = self._processes[-1] if self._processes else None
        if last is None or last.tool is not tool:
            return self._start(tool, line)
        if not last.threads:
            return last
        if any(thread.id == earlier.id for earlier in last.threads[-MOST_FRAMES:]):
            return self._start(tool, line)
        frames = [frame for frame, _ in last.threads[-1].frames if not frame.is_native]
        if tool is _Tool.PYSTACK:  # threads of native code alone come after the main one
            has_ended = False
        elif tool is _Tool.FAULTHANDLER:
            has_ended = bool(frames) and is_entry_point(frames[-1])
        else:
            has_ended = tool is _Tool.GDB and "pid" in last.facts
        return self._start(tool, line) if has_ended else last

    def _start(self, tool: _Tool, line: Line | None) -> _OpenProcess:
        self._processes.append(_OpenProcess(tool, line, crashed=self._is_crashing))
        self._is_crashing = False
        return self._processes[-1]

    def _take_frame(self, text: str, is_indented: bool, line: Line | None) -> bool:
        if not self._processes or not self._processes[-1].threads:
            return False
        process = self._processes[-1]
        frame = self._read_frame(process.tool, text, is_indented)
        if frame is None:
            return False
        if process.tool is _Tool.PYSTACK and not frame.is_native:
            self._split_pystack(process, line)
        self._processes[-1].threads[-1].frames.append((frame, line))
        return True

    def _split_pystack(self, process: _OpenProcess, line: Line | None) -> None:
        """A thread with Python frames after the main thread belongs to the next process."""
        *earlier, thread = process.threads
        if all(frame.is_native for frame, _ in thread.frames):
            roots = (next((f for f, _ in each.frames if not f.is_native), None) for each in earlier)
            if any(root and is_entry_point(root) for root in roots):
                self._start(_Tool.PYSTACK, line).threads.append(process.threads.pop())

    def _read_frame(self, tool: _Tool, text: str, is_indented: bool) -> Frame | None:
        if tool is _Tool.GDB:
            return self._read_gdb_frame(text, is_indented)
        if tool is _Tool.FAULTHANDLER:
            return (found := _FAULTHANDLER_FRAME.match(text)) and self._frame(found)
        if tool is _Tool.PYSTACK:
            found = _PYSTACK_FRAME.match(text)
            if found and found["language"] == "C":
                return make_frame(self._rules, found["library"] or "", 0, found["function"], True)
            return found and self._frame(found)
        found = _PY_SPY_FRAME.match(text)
        if not found or text.startswith(("Thread ", "Python v", "Process ", "Parent ")):
            return None
        if _NATIVE_FILE.search(found["file"]) and not found["file"].endswith(".py"):
            return self._frame(found, is_native=True)
        is_python = _PYTHON_FILE.search(found["file"]) and " " not in found["function"]
        return self._frame(found) if is_python and (found["line"] or is_indented) else None

    def _read_gdb_frame(self, text: str, is_indented: bool) -> Frame | None:
        if found := _GDB_FRAME.match(text):
            place = _GDB_PLACE.search(text)
            file, number = (place["file"], int(place["line"] or 0)) if place else ("", 0)
            return make_frame(self._rules, file, number, found["function"], True)
        # py-bt's frames look like those of any traceback.
        if text == "Traceback (most recent call first):":
            self._in_py_bt = True
        elif self._in_py_bt and (found := _GDB_PYTHON_FRAME.match(text)):
            return self._frame(found)
        elif not is_indented:
            self._in_py_bt = False
        return None

    def _frame(self, found: re.Match[str], is_native: bool = False) -> Frame:
        number = int((found["line"] or "").strip("?") or 0)
        return make_frame(self._rules, found["file"], number, found["function"], is_native)


def _close(thread: _OpenThread, process: _OpenProcess) -> Thread:
    innermost_first = thread.frames[::-1] if process.tool is _Tool.PYSTACK else thread.frames
    frames, lines = zip(*innermost_first[:MOST_FRAMES], strict=True)
    activity = thread.activity
    if activity is Activity.UNKNOWN and (thread.name == "MainThread" or is_entry_point(frames[-1])):
        activity = _KERNEL_STATES.get(process.facts.get("state", ""), activity)
    return Thread(thread.id, thread.name, activity, frames, lines)


def _thread_id(text: str) -> int | None:
    try:
        return int(text, 0)
    except ValueError:
        return None


def _saved_facts(text: str) -> dict[str, int | str]:
    facts = _SAVED_FACT.findall(text)
    return {name or state: int(number) if name else letter for name, number, state, letter in facts}
