"""Reading files, folders and globs once."""

import bz2
import errno
import gzip
import importlib
import json
import lzma
import os
import random
import resource
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import wait_for
from tlog.errors import TlogError
from tlog.sources import expand
from tlog.sources.formats.file_state import BinaryError, FileState
from tlog.sources.formats.text_stream import TextStream
from tlog.sources.specs import FileSpec, parse

zstd = importlib.import_module(
    "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
)
TEXT = "".join(f"[rank{n % 4}]: step {n} loss {n * 7919 % 1000} é\n" for n in range(3000)).encode()
PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": zstd.compress,
}
BINARY = random.Random(1).randbytes(5000)
TIME = "2025-03-04T10:15:02.123456789Z"


def test_a_folder_gives_its_text_files_in_natural_order(place):
    for name in ("rank10.log", "rank2.log", "sub/error.json", ".hidden", ".git/config"):
        place.append(f"logs/{name}", f"{name}\n".encode())
    place.append("logs/empty.log")
    place.append("logs/model.bin", BINARY)
    place.append("logs/model.bin.gz", gzip.compress(BINARY))
    os.mkfifo("logs/fifo")
    os.symlink(".", "logs/loop")
    os.symlink("self", "logs/self")
    os.symlink("nowhere", "logs/dangling")
    os.symlink("rank2.log", "logs/same.log")
    reader = place.open("logs/", "logs/rank2.log")
    assert list(reader.finish().items()) == [
        ("logs/empty.log", [b""]),
        ("logs/rank2.log", [b"rank2.log\n"]),
        ("logs/rank10.log", [b"rank10.log\n"]),
        ("logs/sub/error.json", [b"sub/error.json\n"]),
    ]
    assert reader.warnings() == [
        "skipped in logs/: .git, .hidden (hidden); dangling, fifo (not a regular file); model.bin, model.bin.gz (binary)"
    ]


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("x/*.log", ["x/[1].log", "x/a.log"]),
        ("x/[1].log", ["x/[1].log"]),
        ("x/?", ["x/y/b.log", "x/y/z/c.txt"]),
        ("**/*.log", ["x/[1].log", "x/a.log", "x/y/b.log"]),
        ("x/**/z/*", ["x/y/z/c.txt"]),
    ],
)
def test_globs(place, pattern, names):
    for name in ("x/a.log", "x/[1].log", "x/y/b.log", "x/y/z/c.txt"):
        place.append(name, b"text\n")
    os.symlink("..", "x/y/up" if "**" in pattern else "unused")
    assert list(place.read(pattern)) == names


def test_torchruns_filtered_files_are_read_only_without_the_originals(place):
    folder = "logs/run/attempt_0"
    names = [f"{folder}/0/stdout.log", f"{folder}/filtered_stderr.log"]
    for name in [*names, f"{folder}/filtered_stdout.log"]:
        place.append(name, b"step\n")
    assert list(place.read("logs")) == names
    assert list(place.read(*names, f"{folder}/filtered_stdout.log")) == names
    assert len(place.read(f"{folder}/filtered_stdout.log")) == 1


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("missing.log", "missing.log: No such file or directory"),
        ("*.none", "*.none: no files found"),
        ("bin/a", "bin/a is binary data, not a log"),
        ("bin", "bin: only binary files, no logs"),
        ("loop", "loop: Too many levels of symbolic links"),
        ("/dev/zero", "/dev/zero: not a regular file"),
    ],
)
def test_what_cannot_be_read_is_named(place, pattern, message):
    place.append("bin/a", BINARY)
    os.symlink("loop", "loop")
    with pytest.raises(TlogError) as error:
        place.read(pattern)
    assert str(error.value) == place.prefix + message


def test_an_unreadable_file_is_an_error_alone_and_a_warning_in_a_folder(here, monkeypatch):
    here.append("logs/a.log", b"a\n")
    here.append("logs/secret.log", b"b\n")
    real_open = os.open

    def deny(path, *args):  # modes mean nothing to root, who runs the tests in CI
        if path == "logs/secret.log":
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, *args)

    monkeypatch.setattr(os, "open", deny)
    with pytest.raises(TlogError, match=r"^logs/secret\.log: Permission denied$"):
        here.read("logs/secret.log")
    reader = here.open("logs")
    assert reader.finish() == {"logs/a.log": [b"a\n"]}
    assert reader.warnings() == ["skipped logs/secret.log: Permission denied"]


def test_archives_are_known_by_content(place):
    for name, pack in PACKERS.items():
        place.append(f"logs/{name}", pack(TEXT) + pack(b"second member\n"))
    assert place.read("logs") == {f"logs/{name}": TEXT + b"second member\n" for name in PACKERS}


@pytest.mark.parametrize("kind", PACKERS)
def test_a_cut_off_archive_gives_its_start_and_a_warning(here, kind):
    here.append("a", PACKERS[kind](TEXT) + PACKERS[kind](TEXT)[:-40])
    reader = here.open("a")
    (text,) = reader.finish()["a"]
    assert text.startswith(TEXT)
    assert (TEXT * 2).startswith(text)
    assert reader.warnings() == ["a is cut off; only the text before that point is shown"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_becomes_utf8(here, encoding):
    here.append("a", TEXT.decode().encode(encoding))
    assert here.read("a") == {"a": TEXT}


@pytest.mark.parametrize(
    "text",
    [
        b"x",
        bytes(10_000) + TEXT,
        TEXT[:100] + bytes(10_000) + TEXT,
        TEXT.decode().encode("latin-1"),
        b"\x1b[31mred\x1b[0m\r\n" * 50,
        "训练失败\n".encode() * 50,
    ],
    ids=["tiny", "nuls first", "nuls inside", "latin-1", "colours", "chinese"],
)
def test_damaged_or_unusual_text_is_still_text(here, text):
    here.append("a", text)
    assert here.read("a") == {"a": text}


def test_container_records_are_unwrapped_and_joined(here):
    records = [{"log": log, "stream": "stderr", "time": TIME} for log in ("a ", "b\n", "c\n")]
    docker = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    here.append("docker", docker.encode())
    here.append("cri", f"{TIME} stdout P a \n{TIME} stderr F x\n{TIME} stdout F b\n".encode())
    assert here.read("docker", "cri") == {
        "docker": f"{TIME} a b\n{TIME} c\n".encode(),
        "cri": f"{TIME} stderr F x\n{TIME} stdout F a b\n".encode(),
    }


def decode(chunks):
    stream = TextStream(FileState(is_live=True))
    pieces = [piece for chunk in chunks for piece in stream.feed(chunk)]
    return b"".join([*pieces, *stream.feed(b"", is_last=True)])


@given(
    st.sampled_from([bytes, *PACKERS.values()]),
    st.sampled_from(["utf-8", "utf-16", "utf-16-le", "utf-16-be"]),
    st.integers(1, 40),
)
def test_any_chunking_decodes_alike(pack, encoding, size):
    text = b"".join(TEXT.splitlines(keepends=True)[:20])
    data = pack(text.decode().encode(encoding))
    assert decode(data[start : start + size] for start in range(0, len(data), size)) == text


@given(st.sampled_from(list(PACKERS.values())), st.integers(0, 200), st.binary(max_size=200))
def test_garbage_in_an_archive_never_crashes(pack, cut, garbage):
    try:
        assert isinstance(decode([pack(TEXT[:2000])[:cut] + garbage]), bytes)
    except BinaryError:
        assert garbage or cut < 10


@pytest.mark.parametrize("follow", [False, True])
def test_ten_thousand_files_under_a_limit_of_1024(here, follow):
    os.mkdir("logs")
    texts = {f"logs/{number}.log": [b"rank %d\n" % number] for number in range(10_000)}
    for name, (text,) in texts.items():
        with open(name, "wb") as file:
            file.write(text)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(1024, limits[0]), limits[1]))
    try:
        reader = here.open("logs", follow=follow)
        wait_for(lambda: reader.sources.poll().caught_up)
        assert reader.texts() == texts
        if follow:
            for name in list(texts)[::10]:
                here.append(name, b"more\n")
                texts[name][0] += b"more\n"
            total = sum(len(text) for (text,) in texts.values())
            wait_for(lambda: sum(e.size for e in reader.sources.poll().extents) == total)
            assert reader.texts() == texts
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_full_spool_disk_is_a_clear_error(here, monkeypatch):
    def full(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "pwrite", full)
    here.append("a.gz", gzip.compress(TEXT))
    with pytest.raises(TlogError, match=r"can't spool to .*No space left on device; set TMPDIR"):
        here.read("a.gz")


def test_an_archive_bomb_stops_at_the_spool_limit(here, monkeypatch):
    monkeypatch.setenv("TLOG_SPOOL_LIMIT_MB", "1")
    here.append("a.gz", gzip.compress(b"again\n" * 1_000_000))
    with pytest.raises(TlogError, match="spool limit of 1 MB"):
        here.read("a.gz")


def test_the_output_file_is_not_an_input(here):
    here.append("a.log", b"text\n")
    code = "from tlog.sources import *; print([e.log.name for e in Sources(['.']).poll().extents])"
    with open("out.txt", "w+") as out:
        subprocess.run([sys.executable, "-c", code], stdout=out, check=True)
        out.seek(0)
        assert out.read() == "['./a.log']\n"


def test_a_local_name_with_a_colon_is_not_a_host(here):
    here.append("run:1.log", b"text\n")
    assert parse("run:1.log") == [FileSpec("run:1.log")]
    assert parse("run:*.log") == [FileSpec("run:*.log")]
    assert expand("run:*.log") == ["run:1.log"]
    assert expand("gpu:*.log") == ["gpu:*.log"]


@pytest.mark.parametrize(
    ("spec", "logins"),
    [
        ("me@gpu[08-10,12]:/a", ["me@gpu08", "me@gpu09", "me@gpu10", "me@gpu12"]),
        ("r[1-2]n[1-2]:/a", ["r1n1", "r1n2", "r2n1", "r2n2"]),
        ("[::1]:/a", ["[::1]"]),
        ("-oProxyCommand=x:/a", [None]),
        ("$(x):/a", [None]),
        ("a b:/a", [None]),
        ("./gpu:/a", [None]),
    ],
)
def test_what_counts_as_a_host(spec, logins):
    assert [parsed.login for parsed in parse(spec)] == logins


@pytest.mark.parametrize("spec", ["", "gpu:", "gpu[4-1]:/a", "gpu[1-999999]:/a"])
def test_bad_specs(spec):
    with pytest.raises(TlogError):
        parse(spec)


@pytest.mark.parametrize(
    "names",
    [
        ["a.log.10.gz", "a.log.2.gz", "a.log.1", "a.log", "b.log"],
        ["a.log-20241231", "a.log-20250101.gz", "a.log"],
        ["a.2025-03-04_10-15-02.log", "a.2025-03-05_09-00-00.log", "a.log"],
        ["a.log", "a.log.0", "a.log.1"],
        ["a.log", "a_1.log", "a_2.log"],
    ],
)
def test_rotated_files_go_oldest_first(here, names):
    for name in sorted(names):
        here.append(name, b"text\n")
    assert list(here.read("*")) == list(here.read(*sorted(names))) == names
