"""What is special to ssh. Reading and following over it are tested beside the local cases."""

import os
import random
import select
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from sshd import PASSPHRASE
from support import wait_for
from tlog.errors import TlogError
from tlog.sources import Sources
from tlog.sources.files import discovery
from tlog.sources.files.copier import FileCopier
from tlog.sources.ssh import hosts, link

ODD_NAMES = [
    "with space.log",
    'it\'s "quoted".log',
    "$(touch ran).log",
    "`touch ran`;touch ran",
    "-rf",
    "new\nline.log",
    "back\\slash",
    "co:lon",
    "ünï.log",
]


def noise(size, seed=0):
    """Lines that hardly compress."""
    return random.Random(seed).randbytes(size // 2).hex("\n", 40).encode() + b"\n"


@pytest.mark.parametrize("host", ["there", "bare"])
def test_paths_are_data(request, host):
    place = request.getfixturevalue(host)
    texts = {name: name.encode() + b"\n" for name in ODD_NAMES}
    for name, text in texts.items():
        place.append(name, text)
    assert place.read(*ODD_NAMES) == place.read("*") == place.read(".") == texts
    assert list(place.read("$(touch ran)*", "with sp*")) == ["$(touch ran).log", "with space.log"]
    assert sorted(os.listdir()) == sorted(ODD_NAMES)


@pytest.mark.parametrize("host", ["there", "bare"])
def test_ends_are_whole_lines_whatever_the_names_and_the_text(request, host, monkeypatch):
    monkeypatch.setattr(FileCopier, "copy_all", lambda copier: copier._status.closed.wait())
    place = request.getfixturevalue(host)
    headings = b"".join(b"\n==> ./%s <==\n" % name.encode() for name in ODD_NAMES)
    texts = {name: noise(300_000, seed) + headings for seed, name in enumerate(ODD_NAMES)}
    texts |= {"short.log": b"no newline", "empty.log": b""}
    for name, text in texts.items():
        place.append(name, text)
    sources = place.open(".").sources
    ends = wait_for(lambda: sources.poll().ends)
    assert len(ends) == len(texts)
    for end in ends:
        text, skipped = texts[end.log.name.removeprefix("gpu01:")], end.log.skipped
        assert end.log.read(0, end.size) == text[skipped:]
        assert text[skipped - 1 : skipped] == b"\n" if len(text) > 100 else not skipped
    assert 0 < sum(end.size for end in ends) < sum(map(len, texts.values())) / 8


def test_many_files_are_sniffed_without_a_process_for_each(there, sshd):
    sshd.startup.write_text(f"PATH={sshd.folder}:$PATH\n")
    (sshd.folder / "dd").write_text("#!/bin/sh\nexit 1\n")
    (sshd.folder / "dd").chmod(0o755)
    for number in range(3):
        there.append(f"{number}.bin", b"\x7fELF" * 1000 * (number + 1))
    with pytest.raises(TlogError, match="only binary files"):
        there.open(".")


def test_absolute_and_home_paths(there, sshd):
    there.append("logs/a.log", b"a\n")
    assert there.read("~/logs") == {"~/logs/a.log": b"a\n"}
    assert there.read(f"{sshd.home}/**/a.*") == {f"{sshd.home}/logs/a.log": b"a\n"}


def test_following_with_posix_tools_alone(bare):
    bare.append("a.log", b"one\n")
    reader = bare.follow("a.log")
    bare.append("a.log", b"two\n")
    os.rename("a.log", "a.log.1")
    bare.append("a.log", b"three\n")
    reader.expect({"a.log": [b"one\ntwo\n", b"three\n"]})
    Path("a.log").write_bytes(b"4\n")
    reader.expect({"a.log": [b"one\ntwo\n", b"three\n", b"4\n"]})


def test_banners_and_start_up_messages_are_not_log_text(there, sshd):
    sshd.banner.write_text("Authorised use only\n")
    sshd.startup.write_text("echo Welcome; echo 'module: not found' >&2; printf 'no newline'\n")
    there.append("a.log", b"text\n")
    assert there.read("a.log") == {"a.log": b"text\n"}


def test_one_connection_for_each_host_and_compressed(there, sshd):
    text = b"step 1 loss 2.5\n" * 5000
    for number in range(20):
        there.append(f"logs/{number}.log", text)
    reader = there.open_specs("gpu[01-03]:logs/*.log", "gpu02:logs")
    assert list(reader.finish().values()) == [[text]] * 60
    assert {e.log.host for e in reader.sources.poll().extents} == {"gpu01", "gpu02", "gpu03"}
    assert sshd.relay.connections == 3
    assert sshd.relay.bytes_down < 60 * len(text) / 10


def test_a_large_file_is_followed_from_a_line_near_its_end(there, monkeypatch):
    monkeypatch.setattr(discovery, "REMOTE_BACKLOG_EACH", 300_000)
    there.append("a.log", noise(5000))
    os.truncate("a.log", 5 << 30)
    there.append("a.log", tail := noise(400_000))
    (extent,) = there.follow("a.log").sources.poll().extents
    assert extent.log.skipped + extent.size == os.path.getsize("a.log")
    assert 299_000 < extent.size <= 300_000
    assert tail.endswith(b"\n" + extent.log.read(0, extent.size))


@pytest.mark.parametrize(
    ("host", "reason"),
    [
        ("refused", "Connection refused"),
        ("denied", "Permission denied (publickey)"),
        ("changed", "has changed"),
    ],
)
@pytest.mark.parametrize("follow", [False, True])
def test_a_failed_login_gives_sshs_own_reason(there, host, reason, follow):
    with pytest.raises(TlogError, match=f"^{host}: [^\n]*$") as error:
        there.open_specs(f"{host}:a.log", follow=follow)
    assert reason in str(error.value)


def test_an_account_without_a_shell(there, sshd):
    sshd.startup.write_text("echo This account is currently not available.; exit 1\n")
    with pytest.raises(TlogError, match=r"^gpu01: This account is currently not available"):
        there.read("a.log")


@pytest.mark.parametrize(
    ("command", "message"),
    [("/no/such/ssh", "can't run /no/such/ssh"), ("", "is empty"), ("'", "No closing quotation")],
)
def test_a_bad_ssh_command(command, message):
    with pytest.raises(TlogError, match=message):
        Sources(["gpu01:a.log"], ssh_command=command)


def test_another_program_gets_just_the_host_and_a_command(tmp_path, sshd):
    wrapper = tmp_path / "wrapper"
    wrapper.write_text(f'echo "$@" >{tmp_path}/words; exec {sshd.command} "$@"\n')
    (sshd.home / "a.log").write_bytes(b"text\n")
    with Sources(["gpu01:a.log"], ssh_command=f"sh {wrapper}") as sources:
        wait_for(lambda: sources.poll().ended)
        assert sources.poll().extents[0].log.read(0, 100) == b"text\n"
    assert (tmp_path / "words").read_text() == "gpu01 sh\n"


def test_cuts_during_a_write_lose_and_repeat_no_byte(there, sshd):
    there.append("a.log", b"start\n")
    reader = there.follow("a.log")
    done = threading.Event()

    def write():
        chance = random.Random(5)
        while not done.wait(0.005):
            there.append("a.log", noise(6000, chance.random())[: chance.randrange(6000)])

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for cuts, size in enumerate([50_000, 1, 20_000, 3000, 100_000], 1):
            sshd.relay.cut_after(size)
            wait_for(lambda n=cuts: reader.notices().count("reconnected to gpu01") == n)
    finally:
        done.set()
        writer.join()
    reader.expect({"a.log": [Path("a.log").read_bytes()]})
    assert reader.warnings() == []


def test_a_single_read_resumes_too(there, sshd):
    there.append("a.log", text := noise(3_000_000))
    sshd.relay.cut_after(1_000_000)
    assert there.read("a.log") == {"a.log": text}
    assert sshd.relay.connections == 2


def test_a_single_read_gives_up_with_an_error(there, sshd, monkeypatch):
    monkeypatch.setattr(hosts, "RETRIES_UNLESS_FOLLOWING", 0)
    there.append("a.log", noise(1_000_000))
    sshd.relay.cut_after(200_000)
    with pytest.raises(TlogError, match=r"^gpu01: "):
        there.read("a.log")


@pytest.mark.parametrize("fate", ["replaced", "rotated"])
def test_what_happened_while_the_link_was_down(there, sshd, fate, monkeypatch):
    monkeypatch.setattr("tlog.sources.follow.changes.BLIND_SECONDS", 0)
    there.append("a.log", b"one\n")
    reader = there.follow("a.log")
    sshd.relay.is_down = True
    sshd.relay.cut()
    assert wait_for(reader.troubles)[0].startswith("gpu01: link lost, retrying")
    assert reader.texts() == {"a.log": [b"one\n"]}
    there.append("a.log", b"two\n")
    if fate == "rotated":
        os.rename("a.log", "a.log.2")
        there.append("a.log.1", b"three\n")
    there.replace("a.log", b"a new and longer file\n")
    sshd.relay.is_down = False
    earlier = [b"one\ntwo\n", b"three\n"] if fate == "rotated" else [b"one\n"]
    reader.expect({"a.log": [*earlier, b"a new and longer file\n"]})
    wait_for(lambda: any(fate in notice for notice in reader.notices()))
    assert bool(reader.warnings()) == (fate == "replaced")
    assert reader.troubles() == ()


def test_two_kinds_of_rotation_while_the_link_was_down(there, sshd):
    there.append("logs/a.log", b"one\n")
    reader = there.follow("logs")
    sshd.relay.is_down = True
    sshd.relay.cut()
    wait_for(reader.troubles)
    os.rename("logs/a.log", "logs/a.log.2")
    there.append("logs/a.log", b"two\n")
    shutil.copy("logs/a.log", "logs/a.log.1")
    sshd.relay.is_down = False
    reader.expect({"logs/a.log": [b"one\n", b"two\n"]})
    Path("logs/a.log").write_bytes(b"three\n")
    reader.expect({"logs/a.log": [b"one\n", b"two\n", b"three\n"]})


def test_a_silent_host_is_shown_and_holds_up_no_other(there, sshd, monkeypatch):
    monkeypatch.setattr(link, "SILENT_SECONDS", 0.2)
    there.append("a.log", b"one\n")
    reader = there.open_specs("gpu01:a.log", "other:a.log", follow=True)
    reader.expect({"a.log": [b"one\n"], "other:a.log": [b"one\n"]})
    sshd.other_relay.flowing.clear()
    wait_for(lambda: reader.troubles() == ("other: no answer",))
    there.append("a.log", b"two\n")
    reader.expect({"a.log": [b"one\ntwo\n"], "other:a.log": [b"one\n"]})
    sshd.other_relay.flowing.set()
    reader.expect({"a.log": [b"one\ntwo\n"], "other:a.log": [b"one\ntwo\n"]})


def test_a_host_that_is_dead_at_the_start_joins_later(there, sshd, monkeypatch):
    monkeypatch.setattr(hosts, "PATIENCE_SECONDS", 0.1)
    there.append("a.log", b"one\n")
    sshd.other_relay.flowing.clear()
    reader = there.open_specs("other:a.log", "refused:a.log", "gpu01:a.log", follow=True)
    wait_for(lambda: reader.sources.poll().caught_up)
    assert reader.texts() == {"a.log": [b"one\n"]}
    assert "other: connecting" in reader.troubles()
    assert "Connection refused" in wait_for(reader.warnings)[0]
    sshd.other_relay.flowing.set()
    reader.expect({"a.log": [b"one\n"], "other:a.log": [b"one\n"]})


def test_a_dead_host_among_others_is_a_warning(there):
    there.append("a.log", b"one\n")
    reader = there.open_specs("refused:a.log", "gpu01:a.log")
    assert reader.finish() == {"a.log": [b"one\n"]}
    (warning,) = reader.warnings()
    assert warning.startswith("skipped refused: connect to host")
    assert reader.troubles() == ()


@pytest.mark.parametrize("ending", ["close", "cut", "silence"])
def test_nothing_is_left_on_the_host(there, sshd, ending, monkeypatch):
    if ending == "silence":
        monkeypatch.setattr(link, "DEAD_SECONDS", 2)
    # Every remote process inherits this pipe, which reads as ended once they have all gone.
    os.mkfifo(alive := sshd.folder / "alive")
    sshd.startup.write_text(f"exec 9>{alive}\n")
    there.append("a.log", b"one\n")
    with open(os.open(alive, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as pipe:
        reader = there.follow("a.log")
        assert pipe.read() is None
        sshd.relay.is_down = True
        endings = {"close": reader.sources.close, "cut": sshd.relay.cut}
        endings.get(ending, sshd.relay.flowing.clear)()
        wait_for(lambda: pipe.read() == b"")
    assert os.listdir() == ["a.log"]


class Terminal:
    """Follows sources in a process with a terminal of its own."""

    CODE = """
import fcntl, sys, termios
from tlog.sources import Sources
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
with Sources(sys.argv[2:], follow=True, ssh_command=sys.argv[1]) as sources:
    print("OPEN", flush=True)
    while True:
        poll = sources.poll()
        print("bytes", sum(extent.size for extent in poll.extents), *poll.troubles, flush=True)
        sources.wait(None)
"""

    def __init__(self, sshd, *specs):
        self.screen = ""
        self._seen = 0
        self._master, slave = os.openpty()
        command = [sys.executable, "-c", self.CODE, sshd.command, *specs]
        ends = {"stdin": slave, "stdout": slave, "stderr": slave}
        self._child = subprocess.Popen(command, start_new_session=True, **ends)
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._child.send_signal(signal.SIGTERM)
        os.close(self._master)
        self._child.wait()

    def expect(self, text, answer=None):
        while text not in self.screen[self._seen :]:
            assert select.select([self._master], [], [], 30)[0], self.screen
            self.screen += os.read(self._master, 4096).decode()
        self._seen = self.screen.index(text, self._seen) + len(text)
        if answer:
            os.write(self._master, f"{answer}\n".encode())


def test_prompts_come_first_and_once_for_each_host(there, sshd):
    there.append("a.log", b"one\n")
    there.append("b.log", b"two\n")
    with Terminal(sshd, "locked[1-2]:a.log", "locked1:b.log", "gpu01:a.log") as terminal:
        terminal.expect("passphrase", PASSPHRASE)
        terminal.expect("passphrase", PASSPHRASE)
        terminal.expect("OPEN")
        terminal.expect("bytes 16")
        sshd.relay.cut()
        terminal.expect("Permission denied")
        assert terminal.screen.count("passphrase") == 2


def test_a_watcher_is_prompted_for_each_of_several_hosts(there, sshd, monkeypatch):
    there.append("a.log", b"one\n")
    watched = Terminal.CODE.replace(
        "follow=True", "follow=True, watching=Watching(may_prompt=True)"
    )
    monkeypatch.setattr(Terminal, "CODE", f"from tlog.sources.watching import Watching{watched}")
    with Terminal(sshd, "locked[1-2]:a.log") as terminal:
        terminal.expect("passphrase", PASSPHRASE)
        terminal.expect("passphrase", PASSPHRASE)
        terminal.expect("bytes 8")


def test_an_unknown_host_key_is_the_users_to_accept(there, sshd):
    there.append("a.log", b"one\n")
    with Terminal(sshd, "unknown:a.log") as terminal:
        terminal.expect("continue connecting", "no")
        terminal.expect("unknown: Host key verification failed.")
    with Terminal(sshd, "unknown:a.log") as terminal:
        terminal.expect("continue connecting", "yes")
        terminal.expect("bytes 4")


def test_a_jump_host_never_prompts_over_the_explorer(there, sshd):
    there.append("a.log", b"one\n")
    with Terminal(sshd, "behind:a.log", "gpu01:a.log") as terminal:
        terminal.expect("passphrase", PASSPHRASE)
        terminal.expect("bytes 8")
        sshd.relay.cut()
        terminal.expect("the login needs a prompt")
        assert terminal.screen.count("passphrase") == 1
