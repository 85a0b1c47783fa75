"""Runs the explorer on real files under Textual's Pilot, and reads what is on its screen."""

import asyncio
import inspect
import os
import time
from contextlib import asynccontextmanager

import pytest
from textual import events
from textual.binding import Binding
from textual.keys import key_to_character

from tlog.app.explorer import Explorer
from tlog.cli.options import RunInput

_PATIENCE = int(os.environ.get("PATIENCE", 30))  # seconds
LEAF = "RuntimeError: a leaf Variable that requires grad is being used in an in-place operation."
PEER = "RuntimeError: [gloo/transport/tcp/pair.cc:547] Connection closed by peer [127.0.0.1]:40112"


def pytest_pyfunc_call(pyfuncitem):
    if inspect.iscoroutinefunction(pyfuncitem.obj):
        names = inspect.signature(pyfuncitem.obj).parameters
        asyncio.run(pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names}))
        return True
    return None


class User:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def rows(self):
        return [strip.text for strip in self.strips]

    @property
    def text(self):
        return "\n".join(self.rows)

    @property
    def cursor(self):
        """The row of the log, or of a page, that the cursor is on."""
        return next((row for row in self.rows if row.startswith("▶")), "")

    @property
    def log(self):
        return [row for row in self.rows if "│ " in row]

    def style_of(self, text):
        return next(s.style for strip in self.strips for s in strip if text in s.text)

    def where(self, text):
        return next((row.index(text), y) for y, row in enumerate(self.rows) if text in row)

    async def press(self, *keys):
        """All at once, as a fast typist or a slow link would send them."""
        for key in keys:
            name = (
                next(iter(Binding.make_bindings([Binding(key, "")]))).key
                if key.strip(" ,")
                else {" ": "space", ",": "comma"}[key]
            )
            self.app.post_message(events.Key(name, key if len(key) == 1 else key_to_character(key)))
        await self.settle()

    async def click(self, x, y):
        for kind in (events.MouseDown, events.MouseUp):
            self.mouse(kind, x, y)
        await self.settle()

    def mouse(self, kind, x, y):
        self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False, x, y))

    async def settle(self):
        await self.until(lambda: not self.app.is_running or not self.app.has_input)

    async def waits_for_workers(self):
        """On a log that has ended, until nothing more will change."""

        def are_idle():
            working = [each for each in self.app.workers if not each.is_finished]
            return self.app.screen.is_ready and len(working) == 1  # that one passes input on

        drawn = None
        while drawn != (drawn := self.rows) or not are_idle():
            await self.until(are_idle)
            await self.pilot.pause()

    async def enter(self, text):
        await self.press(*text, "enter")

    async def until(self, condition):
        deadline = time.monotonic() + _PATIENCE
        while not condition() or self._is_laying_out():
            assert time.monotonic() < deadline, (
                f"gave up waiting, with this on screen:\n{self.text}"
            )
            await asyncio.sleep(0.01)

    def _is_laying_out(self):
        widgets = self.app.screen.walk_children(with_self=True) if self.app.is_running else []
        return any(widget._layout_required or widget.message_queue_size for widget in widgets)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def sees_no(self, text):
        await self.until(lambda: text not in self.text)

    async def is_at(self, text):
        await self.until(lambda: text in self.cursor)


@pytest.fixture
def user_of(monkeypatch):
    """For an explorer that the test starts itself."""
    monkeypatch.delenv("NO_COLOR", raising=False)
    return User


@pytest.fixture
def explore(monkeypatch):
    """`through` may hold back or change the run's snapshots on their way to the screen."""
    monkeypatch.delenv("NO_COLOR", raising=False)

    @asynccontextmanager
    async def explore(*paths, size=(80, 24), through=None, **options):
        options.setdefault("ssh_command", "false")  # no key may reach a host that a log names
        given = RunInput([str(path) for path in paths])
        with given.open(follow=options.get("follow", False) and not through) as (run, _):
            app = Explorer(through(run) if through else run.snapshots(), **options)
            async with app.run_test(size=size) as pilot:
                user = User(pilot)
                await user.until(lambda: user.rows[-1].strip())  # the keys, or already a notice
                if not through:
                    await user.sees_no("The verdict comes")
                yield user

    return explore


@pytest.fixture
def write(tmp_path):
    def write(text, name="run.log"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def job(write):
    """The log of a job whose ranks each log a step a second, until one fails and the rest follow."""

    def job(ranks=4, steps=30, guilty=2):
        lines = [
            f"[rank{rank}]: 2025-03-04 10:{step // 60 % 60:02}:{step % 60:02},000 INFO step {step} of r{rank}."
            for step in range(steps)
            for rank in range(ranks)
        ]
        for rank in [] if guilty is None else sorted(range(ranks), key=lambda r: r != guilty):
            trace = [
                "Traceback (most recent call last):",
                '  File "/home/me/train.py", line 88, in <module>',
                "    loss.backward()",
                '  File "/home/me/venv/lib/python3.11/site-packages/torch/autograd/graph.py", line 9, in run',
                "    engine.run_backward()",
                LEAF if rank == guilty else PEER,
            ]
            lines += [f"[rank{rank}]: {line}" for line in trace]
        return write("\n".join(lines) + "\n")

    return job
