import json
import os
import pickle
import random

import pytest

from engine import rules, steps, timeout
from hung_jobs import STARTED, Recorder, read_files
from support import seeds
from tlog.dumps import read_dumps, reading
from tlog.dumps.flight.recording import read_recording
from tlog.errors import TlogError
from tlog.report.stacks.summary import stacks_text
from tlog.run import Run
from tlog.sources import Sources
from tlog.waits import HangKind

ALL = range(4)


def warmed_up(size=4, **options):
    recorder = Recorder(size, **options)
    for _ in range(3):
        recorder.issue(range(size))
    return recorder


def without_rank_2(**options):
    return warmed_up(**options).issue([0, 1, 3], done=False)


def outcome(files):
    hang = read_files(files).hang
    return hang and (hang.kind, hang.ranks)


def test_a_dtype_mismatch_names_the_line_that_issued_it():
    recorder = warmed_up().issue([0, 1, 2], done=False)
    hang = read_files(recorder.issue([3], done=False, dtype="Half", site="sync").files()).hang
    assert hang.sentence == (
        "Rank 3 is out of step: it called all_reduce on Half in sync (train.py:7) "
        "where ranks 0, 1 and 2 called all_reduce on Float."
    )


@pytest.mark.parametrize("name", ["scatter", "gather", "all_to_all", "all_gather"])
def test_inputs_that_may_differ_are_no_mismatch(name):
    recorder = warmed_up().issue([0], name, shape=[99]).issue([1, 2, 3], name)
    assert outcome(recorder.issue([0, 1, 3], done=False).files()) == (HangKind.NEVER_ARRIVED, (2,))


def test_a_mismatch_that_the_job_got_over_is_not_the_cause():
    recorder = Recorder(4).issue([0], "all_reduce_barrier").issue([1, 2, 3])
    for _ in range(20):
        recorder.issue(ALL)
    assert outcome(recorder.issue([0, 1, 3], done=False).files()) == (HangKind.NEVER_ARRIVED, (2,))


def test_of_two_ranks_the_one_that_breaks_the_habit_is_out_of_step():
    recorder = warmed_up(2).issue([0], "broadcast", done=False)
    assert outcome(recorder.issue([1], done=False).files()) == (HangKind.MISMATCH, (0,))
    recorder = warmed_up(2).issue([0], "broadcast", done=False)
    assert outcome(recorder.issue([1], "gather", done=False).files()) == (HangKind.MISMATCH, ())


def test_a_rank_that_takes_two_groups_in_the_other_order_deadlocks():
    recorder = warmed_up(groups={"1": list(ALL)})
    recorder.issue([0, 1, 2], done=False).issue(ALL, group="1", done=False).issue([3], done=False)
    assert outcome(recorder.files()) == (HangKind.DEADLOCK, (3,))


def test_peers_are_numbered_within_their_group():
    recorder = warmed_up(groups={"1": [1, 3]}).issue([3], "recv 1<-0", group="1", done=False)
    assert (
        read_files(recorder.files()).hang.sentence
        == "Rank 1 holds up 1 rank: it never sent to rank 3."
    )


def test_each_of_two_separate_deadlocks_is_found():
    recorder = warmed_up(5)
    for rank, peer in [(0, 1), (1, 0), (2, 3), (3, 2), (4, 3)]:
        recorder.issue([rank], f"recv {rank}<-{peer}", done=False)
    assert outcome(recorder.files()) == (HangKind.DEADLOCK, (0, 1, 2, 3))


def test_a_collective_that_all_joined_is_a_hang_only_with_a_time_out():
    files = warmed_up().issue(ALL, done=False).files()
    assert outcome(files | {"run.log": steps(ALL)}) is None
    assert outcome(files | {"run.log": steps(ALL) + timeout(0, seq=4)}) == (HangKind.ALL_WAIT, ())


def test_a_rank_that_dumped_before_the_others_is_not_late():
    recorder = warmed_up().issue([0, 1, 3]).issue([0, 1, 3], done=False)
    assert outcome(recorder.files() | {"run.log": steps(ALL)}) is None


def test_a_rank_that_was_only_slow_is_no_hang_once_the_log_goes_on():
    assert outcome(without_rank_2().files() | {"run.log": steps(ALL, 10)}) == (
        HangKind.NEVER_ARRIVED,
        (2,),
    )
    assert outcome(without_rank_2().files() | {"run.log": steps(ALL, 30)}) is None


def test_a_collective_that_was_retired_on_its_time_out_still_shows_who_never_came():
    files = warmed_up().issue([0, 1, 3]).files() | {"run.log": timeout(0, seq=4)}
    assert outcome(files) == (HangKind.NEVER_ARRIVED, (2,))


def test_a_missing_dump_is_not_blamed_if_another_rank_is_absent_or_it_waited_too():
    assert outcome(without_rank_2().files([0, 1, 2])) == (HangKind.NEVER_ARRIVED, (2,))
    files = warmed_up().issue(ALL, done=False).files([0, 1, 2])
    assert outcome(files) == (HangKind.NEVER_ARRIVED, (3,))
    assert outcome(files | {"run.log": timeout(3, seq=4)}) == (HangKind.ALL_WAIT, ())


def test_the_dumps_of_one_host_among_many_blame_nobody():
    dumps = read_files(warmed_up(16).issue(range(16), done=False).files(ALL))
    assert dumps.hang.ranks == ()
    assert dumps.warnings == ("There is no flight-recorder dump of ranks 4-15.",)


def test_a_frozen_ranks_file_from_an_earlier_job_is_set_aside():
    earlier = warmed_up(started=STARTED - 9000).issue(ALL, "broadcast", done=False).files([2])
    dumps = read_files(without_rank_2().files() | earlier)
    assert (dumps.hang.kind, dumps.hang.ranks) == (HangKind.NEVER_ARRIVED, (2,))
    assert dumps.warnings[0].startswith("The dump of rank 2 is left over from an earlier job")


@pytest.mark.parametrize(
    ("log", "started", "reason"),
    [
        (steps(range(8)), STARTED, "a job of 4 ranks, and the log has rank 7"),
        (steps(ALL), STARTED - 5 * 86_400, "which the log doesn't cover"),
        (timeout(0, seq=900), STARTED, "rank 0 timed out in operation 900"),
    ],
    ids=["size", "date", "sequence"],
)
def test_dumps_that_do_not_fit_the_log_are_not_used(log, started, reason):
    dumps = read_files(without_rank_2(started=started).files() | {"run.log": log})
    assert dumps.hang is None
    assert reason in dumps.warnings[0]


def test_a_pickle_that_would_run_code_is_refused(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for protocol in (2, 5):
        data = pickle.dumps({"pg_config": {}, "entries": [Payload()]}, protocol)
        assert "refers to code" in read_files({"trace_0": data}).warnings[0]
    data = pickle.dumps({"version": "2.10", "entries": [Payload()]}, 2)
    assert "refers to code" in read_files({"trace_0": data}).warnings[0]
    with pytest.raises(TlogError, match="names a class"):
        read_files({"nccl_trace_rank_0": pickle.dumps(Payload(), 2)})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("trace_0", without_rank_2().files()["trace_0"][:-40], "cut off"),
        ("trace_0.json", json.dumps(without_rank_2().dump(0))[:-40], "cut off"),
        ("trace", without_rank_2().files()["trace_0"], "can give its rank"),
        ("trace_9", without_rank_2().files()["trace_0"], "not in its process groups"),
        ("trace_0", pickle.dumps({"pg_config": {}, "entries": [{}]}, 2), "lacks 'process_group'"),
        (
            "trace_0",
            b"\x80\x02}X\x09\0\0\0pg_configr\xff\xff\xff\x7f" + b"N" * 20 + b".",
            "damaged",
        ),
    ],
    ids=["cut pickle", "cut json", "no rank", "wrong rank", "other layout", "vast memo"],
)
def test_a_file_that_cannot_be_read_says_why(name, data, reason):
    assert reason in read_files({name: data}).warnings[0]


@pytest.mark.parametrize("name", ["rank{}_job812.pkl", "job812_{}", "local_rank0_trace_{}"])
def test_the_rank_is_found_in_a_renamed_file(name):
    files = {name.format(n): data for n, data in enumerate(without_rank_2().files().values())}
    assert outcome(files) == (HangKind.NEVER_ARRIVED, (2,))


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "MAX_DUMP_BYTES", 100)
    assert "larger than" in read_files(without_rank_2().files([0])).warnings[0]


def test_a_file_is_parsed_once_however_often_the_run_is_judged(tmp_path):
    for name, data in without_rank_2().files().items():
        (tmp_path / name).write_bytes(data)
    with Sources([str(tmp_path)]) as sources:
        run = Run(sources, rules(()), index=False)
        snapshot = run.finish()
        first = read_dumps(run.scanned(), snapshot.roster, snapshot.attachments)
        for path in tmp_path.iterdir():
            path.write_bytes(b"")
        assert read_dumps(run.scanned(), snapshot.roster, snapshot.attachments) == first
        assert first.hang.ranks == (2,)


def test_damaged_bytes_give_a_recording_or_a_reason():
    whole = without_rank_2().issue([0], "send 0->1", done=False).files()["trace_0"]
    refused = 0
    for seed in seeds(600):
        chance, data = random.Random(seed), bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(2, len(data))] = chance.randrange(256)
        try:
            assert read_recording(rules(()), "trace_0", bytes(data)).rank == 0
        except TlogError:
            refused += 1
    assert refused > 0


def test_a_planted_absence_is_found_in_any_layout_of_groups():
    for seed in seeds(15):
        chance = random.Random(seed)
        size = chance.choice([4, 6, 12])
        groups = {
            str(n): sorted(chance.sample(range(size), chance.randint(2, size))) for n in range(1, 5)
        }
        recorder, guilty = warmed_up(size, groups=groups), chance.randrange(size)
        stuck = {guilty}
        for group in [*chance.choices(list(recorder.groups), k=12), "0"]:
            members = set(recorder.groups[group])
            is_done = not members & stuck
            recorder.issue(members - {guilty}, group=group, done=is_done)
            stuck |= set() if is_done else members
        dumps = read_files(recorder.files())
        assert (dumps.hang.kind, dumps.hang.ranks) == (HangKind.NEVER_ARRIVED, (guilty,))
        assert f"├─ ✖ rank {guilty}: past" in "\n".join(stacks_text(dumps, 100, False, False))
