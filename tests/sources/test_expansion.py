"""A small file that unpacks to a vast one is refused before much of it is read."""

import bz2
import gzip
import io
import lzma
import zipfile

import pytest

from support import tlog
from tlog.errors import TlogError
from tlog.sources.archives import unpack
from tlog.sources.formats import expansion

NEWLINES = b"\n" * 1_000_000
STEPS = b"".join(b"step %d loss 2.5\n" % step for step in range(100_000))


def zipped(*members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, data in enumerate(members):
            archive.writestr(f"{number}.log", data)
    return out.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zipped, lambda x: zipped(gzip.compress(x))]


@pytest.fixture
def small_allowance(monkeypatch):
    monkeypatch.setattr(expansion, "FREE_BYTES", 1 << 20)


@pytest.mark.parametrize("pack", PACKERS)
def test_every_kind_has_the_limit(here, small_allowance, monkeypatch, pack):
    here.append("newlines", pack(NEWLINES))
    here.append("steps", pack(STEPS))
    with pytest.raises(TlogError, match="newlines unpacks to far more"):
        here.read("newlines")
    assert list(here.read("steps").values()) == [STEPS]
    monkeypatch.setenv("TLOG_ARCHIVE_LIMIT_MB", "1")
    assert list(here.read("newlines").values()) == [NEWLINES]
    with pytest.raises(TlogError, match="steps unpacks to more than 1 MB"):
        here.read("steps")


def test_the_rest_of_a_folder_is_still_read(here, small_allowance):
    here.append("logs/a.bz2", bz2.compress(NEWLINES))
    here.append("logs/b", b"text\n")
    reader = here.open("logs")
    assert reader.finish()["logs/b"] == [b"text\n"]
    assert "logs/a.bz2 unpacks to far more" in reader.warnings()[0]


def test_a_terabyte_of_newlines_in_a_pipe_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(bz2.compress(NEWLINES * 10) * 100_000)
    with (tmp_path / "a").open("rb") as file:
        done = tlog("failures", "-", stdin=file)
    assert done.returncode == 2 and "standard input unpacks to far more" in done.stderr


def test_many_members_are_counted_before_most_are_stored(here, monkeypatch):
    monkeypatch.setattr(unpack, "MOST_MEMBERS", 50)
    monkeypatch.setattr(unpack, "_MANY_MEMBERS", 5)
    monkeypatch.setenv("TLOG_SPOOL_LIMIT_MB", "1")
    here.append("a.zip", zipped(*[STEPS[:100_000]] * 51))
    with pytest.raises(TlogError, match="has more than 50 files"):
        here.read("a.zip")
