"""However a log is cut up or arrives, it reads the same."""

import random
import tempfile
from itertools import pairwise
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import MonkeyPatch

from engine import LEAF, PEER_CLOSED, read, read_files, rules, timeout, traceback
from tlog.labels.escapes import line_starts, visible, visible_lines
from tlog.labels.labeller import Labeller
from tlog.labels.rows import LEVEL, MIDLINE
from tlog.labels.torn_lines.finding import split_line
from tlog.labels.writers import WriterTable, is_tight, label_values, naming_fields, writer_from
from tlog.run import Run
from tlog.scan.chunks import MAX_RECORD
from tlog.sources import Sources

PIECES = [
    *(
        "0: ",
        " 12: ",
        "3:",
        "node07: ",
        "[default0]:",
        "[default13]:",
        "[rank2]:",
        "[rank10]: ",
        "[1,3]<stdout>:",
    ),
    *(
        "[rank 4] ",
        "(Actor pid=77) ",
        "(Worker_TP1 pid=5) ",
        "[11] ",
        "rank=2 | ",
        "rank 3 step 1",
        "[pid 9]: ",
    ),
    *(
        "2025-03-04 10:15:02",
        ",123",
        "[2025-03-04 10:15:02,123] ",
        "10:15:02 ",
        "INFO",
        " - ",
        "root",
        "[ERROR] ",
    ),
    *(
        "W0304 10:15:02.123000 4711 ",
        "torch/distributed/run.py:1] ",
        "[E304 10:15:02.123456789 a.cpp:1] ",
    ),
    *(
        "n1:5:6 [0] NCCL WARN ",
        "a.py:3: UserWarning: ",
        "frame #1: ",
        "  ",
        " ",
        "text",
        "7",
        "]",
        ":",
    ),
    *("[3]:", "n1:3: ", "n1 3: ", "[2025-03-04T10:15:02.123] ", "error: ", "(46501) ", "[2] "),
    *("\r", "\x1b[31m", "\x1b[0m", "\0", "\x01", "é", " 5%|#| 1/9 [00:01<00:09, 1.0it/s]"),
]
lines = st.lists(st.sampled_from(PIECES), max_size=6).map(lambda parts: "".join(parts) + "\n")
events = st.sampled_from([traceback(LEAF, 1), traceback(PEER_CLOSED), timeout(2), '{"rank": 5}\n'])
logs = st.tuples(st.lists(lines | events, max_size=40), st.sampled_from(["", "no newline"])).map(
    lambda parts: (
        ("first line\n" + "".join(parts[0]) + parts[1]).replace("\0", "").replace("\1", "").encode()
    )
)


def essence(snapshot, records):
    verdict = snapshot.verdict
    return (
        [(r.place, r.number, r.raw, r.stream.name, r.level, r.inferred) for r in records],
        [(stream.name, stream.lines) for stream in snapshot.roster.streams],
        (verdict.sentence, verdict.blamed, [(f.signature, f.count) for f in verdict.failures]),
    )


@given(logs, st.integers(1, 300))
def test_any_chunk_size_gives_the_same_result(log, size):
    whole = read_files({"run.log": log})
    assert essence(*read_files({"run.log": log}, chunk_size=size)) == essence(*whole)


@given(logs)
def test_the_streams_together_hold_every_byte_once(log):
    snapshot, records = read_files({"run.log": log}, chunk_size=200)
    assert b"".join(record.raw for record in records) == log
    assert sum(stream.lines for stream in snapshot.roster.streams) == len(records)
    assert all(r.number == log.count(b"\n", 0, r.place.offset) + 1 for r in records)


@settings(max_examples=8)
@given(logs, st.lists(st.floats(0, 1), max_size=3))
def test_following_a_growing_file_gives_the_same_result(log, cuts):
    log += b"\n"
    sizes = [*sorted({max(int(cut * len(log)), 11) for cut in cuts} - {len(log)}), len(log)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.log")
        path.write_bytes(log[: sizes[0]])
        with Sources([str(path)], follow=True) as sources, path.open("ab", buffering=0) as out:
            for snapshot in Run(sources, rules(())).snapshots():
                if snapshot.size == sizes[0] and len(sizes) > 1:
                    out.write(log[sizes.pop(0) : sizes[0]])
                elif snapshot.read == len(log) and snapshot.verdict:
                    records = list(snapshot.index.lines(range(len(snapshot.index))))
                    if essence(snapshot, records) == essence(*read(path)):
                        break
                    assert not snapshot.is_judged, essence(snapshot, records)


def test_the_bulk_path_agrees_with_reading_each_line_alone():
    labeller, table, dice = Labeller(rules(()).formats), WriterTable(), random.Random(0)
    for _ in range(6):
        made = ["".join(dice.choices(PIECES, k=dice.randint(0, 6))) for _ in range(1500)]
        rows = labeller.label(table, 0, "".join(f"{line}\n" for line in made).encode())
        bulk = [table.writers[writer] for writer in rows.writers]
        alone = []
        for line in (visible(each.encode()) for each in made):
            prefix = labeller.parser.parse(line)
            alone.append(
                (
                    line,
                    writer_from(
                        0, label_values(line, naming_fields(prefix)), is_tight(line, prefix)
                    ),
                )
            )
            alone += [
                (line, writer_from(0, label_values(line, naming)))
                for _, _, naming in split_line(labeller.parser, line + b"\n", prefix)
            ]
        assert (
            next(((line, a, b) for (line, a), b in zip(alone, bulk, strict=False) if a != b), None)
            is None
        )
        assert len(bulk) == len(alone)
        assert (rows.flags & MIDLINE).any() and (rows.flags & LEVEL).any()


def test_a_line_longer_than_a_chunk_keeps_its_writer_number_and_bytes():
    long = b"[rank1]: " + "é".encode() * MAX_RECORD + b"\n"
    snapshot, records = read_files({"run.log": long + traceback(LEAF, 2).encode()})
    assert [(r.number, r.stream.rank) for r in records[:4]] == [(1, 1), (1, 1), (1, 1), (2, 2)]
    assert "".join(record.text for record in records[:3]) == long.decode().strip()
    assert snapshot.verdict.failures[0].first.line.number == 7


def test_a_storm_is_counted_whole_and_hides_no_rare_error():
    storm = (
        "[rank1]:[W304 10:15:02.123456789 TCPStore.cpp:1] [c10d] recvValue failed on SocketImpl\n"
        * 15_000
    )
    snapshot, _ = read_files({"run.log": storm + traceback("OddError: x", 1) + storm}, index=False)
    cause, echo = snapshot.verdict.failures
    assert (cause.message, cause.first.line.number) == ("OddError: x", 15_006)
    assert echo.count == 30_000
    assert len(echo.occurrences) < 2000


@given(
    st.lists(st.sampled_from([*PIECES, "\n", "\n" * 9000, "\xa0", "\ufeff", "°" * 300]), min_size=1)
)
def test_rewriting_only_the_stretches_with_escapes_gives_the_visible_text(pieces):
    raw = "".join(pieces).encode()
    text, starts = visible_lines(raw, line_starts(raw))
    assert text == visible(raw)
    lines = [text[start:end] for start, end in pairwise(starts)]
    assert lines == [visible(raw[start:end]) for start, end in pairwise(line_starts(raw))]


@given(logs, st.integers(1, 300))
def test_a_checkpoint_gives_the_newlines_before_it(log, size):
    with tempfile.TemporaryDirectory() as folder, MonkeyPatch.context() as patch:
        for module in ("scan", "chunk_scanner"):
            patch.setattr(f"tlog.scan.{module}.CHECKPOINT_GAP", 32)
        Path(folder, "run.log").write_bytes(log)
        with Sources([folder + "/run.log"]) as sources:
            run = Run(sources, rules(()), chunk_size=size)
            run.finish()
    scanned = run.scanned()
    for offset in range(0, len(log), 7):
        at, newlines = scanned.checkpoint_before(0, offset)
        assert offset - 1000 < at <= offset
        assert newlines == log.count(b"\n", 0, at)
