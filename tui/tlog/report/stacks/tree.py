"""Groups of ranks as a tree, from the outermost frame in. The explorer draws the same rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from tlog.dumps.frames import site_of
from tlog.dumps.model import Dumps, RankGroup, Stack, Thread
from tlog.dumps.stacks.wait_state import busy_site, telling_frame
from tlog.events.frames import Frame
from tlog.labels.line import Line
from tlog.ranksets import label_ranks
from tlog.signs import SIGN_OF
from tlog.waits.who import name_all
from tlog.words import counted

TreeTone = Literal["title", "guilty", "waiting", "site", "own", "quiet"]

_MOST_GROUPS = 24
_SHARED_SHOWN = 3  # of the frames that several groups share, the innermost few
_NATIVE_SHOWN = 2
_MOST_OTHER_THREADS = 3


class TreeRow(NamedTuple):
    guides: str
    text: str
    tone: TreeTone
    line: Line | None = None
    ranks: tuple[int, ...] = ()


class _Path(NamedTuple):
    """A group's Python frames, outermost first, then the native ones that it is inside."""

    group: RankGroup
    frames: list[tuple[Frame, Line | None]]
    native: list[tuple[Frame, Line | None]]

    def key(self, depth: int) -> object:
        if depth >= len(self.frames):
            return id(self)
        frame = self.frames[depth][0]
        return frame.function, frame.line, frame.file_name


def tree_rows(dumps: Dumps, unfolded: bool) -> Iterator[TreeRow]:
    sections = {
        "Stacks": [group for group in dumps.groups if group.stacks],
        "Flight recorder: where each rank's current or last collective was issued": [
            group for group in dumps.groups if not group.stacks
        ],
    }
    for title, groups in sections.items():
        if not groups:
            continue
        yield TreeRow("", "", "quiet")
        yield TreeRow("", title, "title")
        shown = groups if unfolded or len(groups) <= _MOST_GROUPS else _most_telling(groups)
        hosts = {stack.host for stack in dumps.stacks}
        yield from _StackTree(unfolded, len(hosts) > 1).branches(
            [_path(group) for group in shown], 0, ""
        )
        if hidden := len(groups) - len(shown):
            yield TreeRow("", f"… {counted(hidden, 'more group')}", "quiet")


def _most_telling(groups: Sequence[RankGroup]) -> list[RankGroup]:
    """The oddest, and the largest."""
    return [*groups[: _MOST_GROUPS - 4], *groups[-4:]]


def _path(group: RankGroup) -> _Path:
    lines = group.stacks[0].main.lines if group.stacks else (None,) * len(group.frames)
    pairs = list(zip(group.frames, lines, strict=True))
    inside = next((n for n, frame in enumerate(group.frames) if not frame.is_native), len(pairs))
    python = [pair for pair in pairs[inside:] if not pair[0].is_native]
    return _Path(group, python[::-1], pairs[:inside][::-1])


class _StackTree:
    def __init__(self, unfolded: bool, names_hosts: bool) -> None:
        self._unfolded = unfolded
        self._names_hosts = names_hosts

    def branches(self, paths: Sequence[_Path], depth: int, guides: str) -> Iterator[TreeRow]:
        """The frames that all the paths share from `depth` on, and then what each does next."""
        end = depth
        while len(paths) > 1 and len({path.key(end) for path in paths}) == 1:
            end += 1
        yield from self._shared(paths[0].frames[depth:end], guides)
        children: dict[object, list[_Path]] = {}
        for path in paths:
            children.setdefault(path.key(end), []).append(path)
        for number, child in enumerate(children.values(), 1):
            branch, below = ("└─ ", "   ") if number == len(children) else ("├─ ", "│  ")
            yield _heading([path.group for path in child], guides + branch, self._names_hosts)
            if len(child) > 1:
                yield from self.branches(child, end, guides + below)
            else:
                yield from self._leaf(child[0], end, guides + below + "  ")

    def _shared(self, frames: list[tuple[Frame, Line | None]], guides: str) -> Iterator[TreeRow]:
        rows = list(self._frames(frames, guides, None))
        if len(rows) > _SHARED_SHOWN + 1 and not self._unfolded:
            yield TreeRow(guides, "… outer frames", "quiet", rows[0].line)
            rows = rows[-_SHARED_SHOWN:]
        yield from rows

    def _leaf(self, path: _Path, depth: int, guides: str) -> Iterator[TreeRow]:
        group = path.group
        site = site_of(group.frames) if group.holds_up else None
        rows = list(self._frames(path.frames[depth:], guides, site))
        native = path.native
        if not self._unfolded:
            named = [pair for pair in native if not pair[0].function.startswith(("0x", "?"))]
            telling = [pair for pair in named if pair[0].role]
            native = (telling or named)[-_NATIVE_SHOWN:]
        rows += [TreeRow(guides, str(frame), "quiet", line) for frame, line in native]
        if group.stacks:
            rows += self._other_threads(group.stacks[0], guides, group.holds_up)
        yield from (row._replace(ranks=group.ranks) for row in rows)

    def _frames(
        self, frames: list[tuple[Frame, Line | None]], guides: str, site: Frame | None
    ) -> Iterator[TreeRow]:
        """Of a run of library frames, only the most telling one shows."""
        for in_library, run in groupby(frames, key=lambda pair: pair[0].in_library):
            pairs, folded = list(run), ""
            if in_library and len(pairs) > 1 and not self._unfolded:
                folded = f"  (+{counted(len(pairs) - 1, 'library frame')})"
                telling = telling_frame([frame for frame, _ in reversed(pairs)])
                pairs = [pair for pair in pairs if pair[0] == telling][:1]
            for (frame, line), *repeats in (list(g) for _, g in groupby(pairs, lambda p: p[0])):
                tone: TreeTone = "site" if frame == site else "quiet" if in_library else "own"
                text = f"{frame.function}  {_place(frame)}{folded}"
                yield TreeRow(guides, text + f"  ×{len(repeats) + 1}" * bool(repeats), tone, line)

    def _other_threads(self, stack: Stack, guides: str, holds_up: bool) -> Iterator[TreeRow]:
        """A thread of a guilty rank that is in the user's code may hold what that rank needs."""
        telling = [
            each
            for each in stack.others
            if each.activity.is_running or (holds_up and site_of(each.frames))
        ]
        shown = stack.others if self._unfolded else telling[:_MOST_OTHER_THREADS]
        for thread in shown:
            yield from self._thread(
                f"thread {thread.name or thread.id}", thread, site_of(thread.frames), guides
            )
        sites = Counter(map(busy_site, stack.workers))
        for worker in stack.workers:
            if self._unfolded or (holds_up and (site := busy_site(worker)) and sites.pop(site, 0)):
                yield from self._thread(
                    f"worker {worker.pid}", worker.main, busy_site(worker), guides
                )
        if hidden := len(stack.others) - len(shown):
            yield TreeRow(guides, f"+ {counted(hidden, 'other thread')}", "quiet", stack.line)

    def _thread(
        self, name: str, thread: Thread, site: Frame | None, guides: str
    ) -> Iterator[TreeRow]:
        frame = site or next(
            (each for each in thread.frames if not each.is_native), thread.frames[0]
        )
        line = thread.lines[thread.frames.index(frame)]
        yield TreeRow(guides, f"+ {name}: {frame}", "own" if site else "quiet", line)
        if self._unfolded:
            pairs = list(zip(thread.frames, thread.lines, strict=True))
            yield from self._frames(pairs[::-1], guides + "    ", None)


def _heading(groups: Sequence[RankGroup], guides: str, names_host: bool) -> TreeRow:
    ranks = tuple(sorted(rank for group in groups for rank in group.ranks))
    stacks = [stack for group in groups for stack in group.stacks]
    has_ranks = len(ranks) >= len(stacks)
    text = label_ranks(ranks, most=6) if has_ranks else name_all([s.who for s in stacks])
    if names_host and len(hosts := {stack.host for stack in stacks}) == 1 and all(hosts):
        text += f" ({hosts.pop()})"
    holds_up = len(groups) == 1 and groups[0].holds_up
    if len(groups) == 1:
        sign = f"{SIGN_OF['guilty']} " if holds_up else ""
        text = f"{sign}{text}: {groups[0].doing}"
    line = stacks[0].line if stacks else None
    return TreeRow(guides, text, "guilty" if holds_up else "waiting", line, ranks)


def _place(frame: Frame) -> str:
    file = frame.file.rpartition("-packages/")[2]
    if frame.in_library and file == frame.file and file.startswith("/"):
        file = frame.file_name
    return f"{file}:{frame.line}" if frame.line else file
