import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from sshd import sshd  # noqa: F401
from support import wait_for
from tlog.sources import Sources
from tlog.sources.files import local
from tlog.sources.follow import changes
from tlog.sources.ssh import file_system as remote
from tlog.sources.ssh import host_link


class Reader:
    """A consumer of `Sources` that sees names as a test wrote them."""

    def __init__(self, sources, prefix):
        self.sources = sources
        self._prefix = prefix

    def texts(self):
        """Each name's generations."""
        texts = {}
        for extent in self.sources.poll().extents:
            generations = texts.setdefault(extent.log.name.removeprefix(self._prefix), [])
            assert extent.log.generation == len(generations)
            generations.append(extent.log.read(0, extent.size))
        return texts

    def notices(self):
        return [notice.text.replace(self._prefix, "") for notice in self.sources.poll().notices]

    def warnings(self):
        notices = self.sources.poll().notices
        return [notice.text.replace(self._prefix, "") for notice in notices if notice.warning]

    def troubles(self):
        return self.sources.poll().troubles

    def complete(self):
        return [extent.complete for extent in self.sources.poll().extents]

    def finish(self):
        wait_for(lambda: self.sources.poll().ended)
        assert all(self.complete())
        return self.texts()

    def expect(self, texts):
        self._expect(self.texts, texts)

    def expect_notices(self, *notices):
        self._expect(self.notices, list(notices))

    def _expect(self, look, wanted):
        try:
            wait_for(lambda: look() == wanted, 20)
        except AssertionError:
            assert look() == wanted, self.notices()


class Place:
    """The current folder, as tlog reaches it: directly or over ssh."""

    def __init__(self, stack, prefix="", ssh_command=None):
        self.prefix = prefix
        self._stack = stack
        self._ssh_command = ssh_command

    def open(self, *patterns, **options):
        return self.open_specs(*(self.prefix + pattern for pattern in patterns), **options)

    def open_specs(self, *specs, **options):
        options.setdefault("both_halves", False)
        sources = Sources(specs, ssh_command=self._ssh_command, **options)
        sources.done_with_ends()
        return Reader(self._stack.enter_context(sources), self.prefix)

    def read(self, *patterns):
        return {name: text for name, (text,) in self.open(*patterns).finish().items()}

    def follow(self, *patterns):
        reader = self.open(*patterns, follow=True)
        wait_for(lambda: reader.sources.poll().caught_up)
        return reader

    @staticmethod
    def append(name, data=b""):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        with open(name, "ab") as file:
            file.write(data)

    @staticmethod
    def replace(name, data):
        with tempfile.NamedTemporaryFile(dir=".", prefix=".", delete=False) as file:
            file.write(data)
        os.replace(file.name, name)


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(local.LocalFileSystem, "poll_seconds", 0.01)
    monkeypatch.setattr(remote.RemoteFileSystem, "poll_seconds", 0.03)
    monkeypatch.setattr(remote.RemoteFileSystem, "find_seconds", 0.1)
    monkeypatch.setattr(changes, "LINGER_SECONDS", 0.1)
    monkeypatch.setattr(host_link, "FIRST_RETRY_SECONDS", 0.05)


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        yield Place(stack)


@pytest.fixture
def there(sshd, monkeypatch):  # noqa: F811
    monkeypatch.chdir(sshd.home)
    with ExitStack() as stack:
        yield Place(stack, "gpu01:", sshd.command)


@pytest.fixture
def bare(there, sshd):  # noqa: F811
    """A host with only the tools that the manual asks for."""
    tools = sshd.folder / "bin"
    tools.mkdir()
    for name in ("sh", "ls", "dd", "find", "printf", "sleep"):
        (tools / name).symlink_to(shutil.which(name))
    sshd.startup.write_text(f"PATH={tools}\n")
    return there


@pytest.fixture(params=["here", "there"])
def place(request):
    return request.getfixturevalue(request.param)
