"""The frames of tracebacks, stacks, dumps and compile messages."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

from tlog.events.code_origin import Origin, origin_of
from tlog.labels.line import Line
from tlog.rules import RuleSet

_FRAME = re.compile(r'File "([^"]*)", line (\d{1,9})(?:,? in (\S+))?')
_BOXED_FRAME = re.compile(r"(.*):(\d{1,9}) ?in ?(\S+)")
_ENTRY_POINTS = {"<module>", "_run_module_as_main", "_bootstrap", "spawn_main"}
_HOOKS = {"_run_finalizers", "_exitfunc", "__del__", "addpackage"}
_SERVICES = ("/resource_tracker.py", "/resource_sharer.py")


class FrameRole(Enum):
    """What being in a frame means; rules/stacks.yaml says which frames have which."""

    COLLECTIVE = "collective"
    BACKWARD = "backward"  # where a rank waits for DDP's gradients, among other things
    DEVICE = "device"  # waits for the GPU, which may be in a collective
    ELSEWHERE = "elsewhere"  # loads data, saves, compiles or waits for a lock
    COMPUTE = "compute"
    HELPER = "helper"  # the process works for a rank, as a DataLoader worker does
    LAUNCHER = "launcher"
    LIBRARY = "library"  # an installed package, where the path doesn't show that


@dataclass(frozen=True, slots=True)
class Frame:
    """A place in a program. A message that was cut short may lack some of it."""

    file: str
    line: int | None
    function: str
    is_native: bool = False
    role: FrameRole | None = None  # only the frames of stacks and dumps have these two
    collective: str | None = None
    lines: list[Line] = field(default_factory=list, compare=False)  # `File …`, then the source

    @property
    def origin(self) -> Origin:
        if self.role is FrameRole.LIBRARY:
            return Origin.PACKAGE
        return Origin.RUNTIME if self.is_native else origin_of(self.file)

    @property
    def in_library(self) -> bool:
        return self.origin is not Origin.USER

    @property
    def file_name(self) -> str:
        return self.file.replace("\\", "/").rpartition("/")[2]

    @property
    def place(self) -> str:
        """As in `train.py:88`."""
        return self.file_name + (f":{self.line}" if self.line else "")

    def __str__(self) -> str:
        return f"{self.function} ({self.place})" if self.place else self.function


def read_frame(line: Line, text: str) -> Frame | None:
    found = _FRAME.match(text.lstrip(" \t>"))
    return _frame(found, [line]) if found else None


def places_in(text: str) -> list[tuple[str, int | None]]:
    """The path and line number of each frame, also of those glued to other text."""
    return [(path, int(number)) for path, number, _ in _FRAME.findall(text)]


class BoxReader:
    """Frames as Rich draws them: in a box, with long paths broken over lines."""

    def __init__(self) -> None:
        self._heading: list[Line] = []

    def take(self, line: Line, frames: list[Frame]) -> bool:
        """False if the line isn't part of a box."""
        text = line.message.strip()
        if not text.startswith(("│", "╰")):
            return False
        if text[2:3].strip(" ❱│╭╰─"):
            self._heading.append(line)
            return True
        heading, self._heading = self._heading, []
        joined = "".join(each.message.strip().strip("│ ") for each in heading)
        if found := _BOXED_FRAME.fullmatch(joined):
            frames.append(_frame(found, heading))
        if frames:
            frames[-1].lines.insert(1 if "❱" in text[:4] else len(frames[-1].lines), line)
        return True


def _frame(found: re.Match[str], lines: list[Line]) -> Frame:
    return Frame(found[1], int(found[2]), found[3] or "", lines=lines)


def is_entry_point(frame: Frame) -> bool:
    """Whether a traceback that starts at this frame is of an exception that nothing caught."""
    return frame.function in _ENTRY_POINTS and not frame.file.endswith("threading.py")


def is_hook(frame: Frame) -> bool:
    """Whether it is a hook or a service of Python's, whose errors it prints and then ignores."""
    return frame.function in _HOOKS or frame.file.endswith(_SERVICES)


def is_error_logger(frame: Frame) -> bool:
    """c10d logs a collective's arguments when it fails, and may itself fail at that."""
    return frame.file.endswith("/c10d_logger.py") and frame.function == "_get_msg_dict"


def has_launcher_frame(frames: Iterable[Frame], rules: RuleSet) -> bool:
    return any(frame.in_library and rules.says("launcher.file", frame.file) for frame in frames)
