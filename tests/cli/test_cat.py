import json
import os
import pty
import signal
import subprocess
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from support import SAMPLES, TLOG, tlog, wait_for
from tlog.cli.cat import cat as command
from tlog.cli.options import RunInput
from tlog.errors import TlogError
from tlog.index.batches import batches
from tlog.index.selector import ContextRows
from tlog.report.cat import JsonFormat, RawFormat, TextFormat, line_fields

LOG = """\
[default0]:starting
[default0]:2026-03-04 10:14:59,000 - INFO - one
[default1]:2026-03-04 10:15:00,000 - WARNING - two
[default1]:detail
[default2]:2026-03-04 10:15:59,900 - ERROR - three
[default0]:2026-03-04 10:14:00,000 - DEBUG - late
[default2]:2026-03-04 23:30:00,000 - INFO - night
[default2]:2026-03-05 01:00:00,000 - INFO - morning
bare
"""
PIECES = [b"[rank0]: ", b"[default1]:", b"text", b"\n", b"\n", b"\r", b"\t", b"\x1b[31m", b"\0"]
PIECES += [b"\x1b]0;title\x07", b"\xff", b"\x7f", b'"\\', "é\u2028\u202e".encode(), b"5%|# | 1/9"]


@pytest.fixture
def cat(tmp_path):
    """In this process, which is much quicker."""

    def run(*args, log=LOG):
        (tmp_path / "run.log").write_text(log)
        arguments = [*args, str(tmp_path / "run.log")]
        return CliRunner().invoke(command, arguments, catch_exceptions=False).stdout

    return run


@contextmanager
def running(tmp_path, *args):
    out, err = tmp_path / "stdout", tmp_path / "stderr"
    with out.open("wb") as stdout, err.open("wb") as stderr:
        arguments = [TLOG, "cat", *map(str, args)]
        process = subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr)
    with process:
        try:
            yield process, out.read_text, err.read_text
        finally:
            process.kill()


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_json(tmp_path):
    (tmp_path / "run.log").write_text(LOG + "[rank0]: torn[rank1]: line\n")
    lines = tlog("cat", "--json", "run.log", cwd=tmp_path).stdout.splitlines()
    assert lines[4] == (
        '{"file": "run.log", "line": 5, "stream": "rank 2", "rank": 2, "inferred": false, '
        '"level": "error", "text": "[default2]:2026-03-04 10:15:59,900 - ERROR - three"}'
    )
    rest = [(each["line"], each["rank"], each["level"]) for each in map(json.loads, lines[8:])]
    assert rest == [(9, None, None), (10, 0, None), (10, 1, None)]


@pytest.mark.parametrize(
    "args, words",
    [
        ("--rank 1", "two detail"),
        ("--rank 1 --rank 2 --stream unlabelled", "two detail three night morning bare"),
        ("--level warning --rank 0-1", "starting two detail"),
        ("--grep t[wh]", "two three"),
        ("--grep one|night -C 1", "starting one two -- late night morning"),
        ("--grep late -C 1 --rank 0", "one late"),
        ("--since 10:15 --until 10:15", "two detail three"),
        ("--until 10:14:59", "starting one late"),
        ("--since 23:00", "night morning bare"),
        ("--since 00:30", "morning bare"),
        ("--since 09:00 --until 00:30 --rank 2", "three night"),
        ("--since 2026-03-05T00:00", "morning bare"),
    ],
)
def test_filters(cat, args, words):
    lines = cat(*args.split()).splitlines()
    assert [line.replace(":", " ").split()[-1] for line in lines] == words.split()


@pytest.mark.parametrize(
    "args, reason",
    [
        ("--rank 2-4", "no lines from ranks 3-4; the log has ranks 0-2, unlabelled"),
        ("--stream launcher", "no lines from 'launcher'"),
        ("--rank x", "not a set of ranks"),
        ("--grep (", "not a regular expression"),
        ("--since noon", "not a time"),
        ("-C 2", "needs --grep"),
        ("--fold -f", "can't be used with -f"),
        ("--raw --json", "can't be used together"),
    ],
)
def test_refusals(cat, args, reason):
    with pytest.raises(TlogError, match=reason):
        cat(*args.split())


def test_a_period_needs_stamps(cat):
    with pytest.raises(TlogError, match="no time stamps"):
        cat("--until", "10:00", log="a\n")


def test_merged_files_name_their_streams(tmp_path):
    (tmp_path / "rank0.log").write_text("2026-03-04 10:00:01 INFO a\n2026-03-04 10:00:03 INFO c\n")
    (tmp_path / "rank10.log").write_text("2026-03-04 10:00:02 INFO b\nmore")
    assert tlog("cat", "--since", "10:00:02", tmp_path).stdout.splitlines() == [
        "rank 10 | 2026-03-04 10:00:02 INFO b",
        "rank 10 | more",
        "rank 0  | 2026-03-04 10:00:03 INFO c",
    ]
    assert tlog("cat", "--raw", tmp_path).stdout.endswith("b\nmore\n2026-03-04 10:00:03 INFO c\n")


def test_fold(cat):
    log = "".join(f"[default{rank}]:loss {rank}.5\n" for rank in range(4)) + "[default2]:oops\n"
    assert cat("--fold", log=log) == "  [0-3] loss 0.5…3.5\n* [2]   oops\n"
    line = json.loads(cat("--fold", "--json", "--grep", "loss", log=log))
    assert (line["line"], line["ranks"], line["count"], line["rare"]) == (1, [0, 1, 2, 3], 4, False)


def test_a_line_too_long_for_one_record_stays_one_line(cat):
    log = "a\n" + "x" * 5_000_000 + "\nb\n"
    assert list(map(len, cat(log=log).splitlines())) == [1, 5_000_000, 1]


@given(pieces=st.lists(st.sampled_from(PIECES), max_size=40), size=st.integers(1, 200))
def test_the_bulk_path_agrees_with_records(tmp_path_factory, pieces, size):
    path = tmp_path_factory.getbasetemp() / "pieces.log"
    path.write_bytes(b"an ordinary line\n" * 20 + b"".join(pieces))
    with RunInput([str(path)]).open() as (run, _):
        index = run.finish().index
        records = list(index.lines(range(len(index))))
        loaded = [spans.load() for spans in batches(index, range(len(index)), size)]
        exact, text, objects = (
            b"".join(map(style.render, loaded))
            for style in (RawFormat(), TextFormat(False), JsonFormat())
        )
    assert exact == path.read_bytes()
    assert text.decode() == "".join(f"{record.text}\n" for record in records)
    assert list(map(json.loads, objects.splitlines())) == list(map(line_fields, records))


def test_rows_of_a_log_that_shrank_are_reported(tmp_path):
    path = tmp_path / "run.log"
    path.write_text("one\ntwo\n")
    with RunInput([str(path)]).open() as (run, _):
        [spans] = batches(run.finish().index, range(2))
        os.truncate(path, 6)
        loaded = spans.load()
    assert (loaded.data, loaded.lost) == (b"one\n", str(path))


@given(st.lists(st.lists(st.sampled_from([0, 0, 0, 0, 1]), max_size=9)), st.integers(1, 3))
def test_context_is_the_same_however_the_lines_arrive(arrivals, size):
    context, rows, gaps, matches = ContextRows(size), [], [], []
    for some in arrivals:
        chosen = context.around(np.arange(len(some)) + len(matches), np.array(some, bool))
        rows, gaps, matches = [*rows, *chosen.rows], [*gaps, *chosen.after_gap], matches + some
    assert rows == [n for n in range(len(matches)) if any(matches[max(n - size, 0) : n + size + 1])]
    assert gaps == [row != rows[0] and row - 1 not in rows for row in rows]


@pytest.mark.parametrize("no_color, shown", [("", b"\x1b[31mred\x1b[0m\r\n"), ("1", b"red\r\n")])
def test_a_terminal_gets_colours_and_no_other_escape(no_color, shown):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    log = b"\x1b[2J\x1b[31mred\x1b]0;title\x07\n"
    subprocess.run([TLOG, "cat"], input=log, stdout=theirs, env=environment, check=True)
    data = b""
    with suppress(OSError):
        while not data.endswith(b"\n"):
            data += os.read(ours, 100)
    os.close(ours), os.close(theirs)
    assert data == shown


def test_a_pipe_prints_as_the_file_does():
    log = SAMPLES / "leaf-inplace.log"
    assert (
        tlog("cat", input=log.read_bytes(), text=False).stdout
        == tlog("cat", log, text=False).stdout
    )


def test_an_open_pipe_streams(tmp_path):
    with running(tmp_path, "-") as (process, out, _):
        os.write(process.stdin.fileno(), b"one\nha")
        wait_for(lambda: out() == "one\n")
        os.write(process.stdin.fileno(), b"lf\nend")
        process.stdin.close()
        assert (process.wait(30), out()) == (0, "one\nhalf\nend\n")


def test_following_gives_whole_lines_once_across_rotation(tmp_path):
    log = tmp_path / "run.log"
    log.write_text("one\ntw")
    with running(tmp_path, "-f", log) as (process, out, err):
        wait_for(lambda: out() == "one\n")
        append(log, "o\n")
        wait_for(lambda: out() == "one\ntwo\n")
        log.rename(tmp_path / "run.log.1")
        log.write_text("three\n")
        wait_for(lambda: out() == "one\ntwo\nthree\n" and "run.log" in err())
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130


def test_filters_apply_to_each_arrival(tmp_path):
    log = tmp_path / "run.log"
    log.write_text("2026-03-04 09:00:00 INFO hit\n")
    with running(tmp_path, "-f", "--since", "10:00", "--grep", "hit", log) as (_, out, _):
        wanted = ""
        for line in ("2026-03-04 10:00:00 INFO hit\n", "hit again\n", "last hit\n"):
            append(log, f"{line}miss\n")
            wanted += line
            wait_for(lambda wanted=wanted: out() == wanted)


def test_following_catches_up_on_lines_whose_rank_shows_later(tmp_path):
    log = tmp_path / "run.log"
    log.write_text("[default0]:a\n[default1]:early\n")
    with running(tmp_path, "-f", "--rank", "9", log) as (_, out, err):
        wait_for(lambda: "so far, no lines from rank 9" in err())
        append(log, "[default0]:[rank8]: b\n[default1]:[rank9]: late\n")
        wait_for(lambda: "late" in out())
        assert out() == "[default1]:early\n[default1]:[rank9]: late\n"
