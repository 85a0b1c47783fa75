import random
from contextlib import ExitStack

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlog.cli.options import RunInput
from tlog.compare.align import align
from tlog.compare.diff import LEFT, RIGHT, Hunk, diff, odd_one_out
from tlog.compare.templates import Masker
from tlog.errors import Cancelled
from tlog.index.view import Filter, View
from tlog.ranks.roster import StreamKey

ERROR = ["Traceback (most recent call last):", '  File "a.py", line 1, in f', "KeyError: 'x'"]


@pytest.fixture
def index_of(tmp_path):
    with ExitStack() as stack:

        def build(*ranks):
            path = tmp_path / "run.log"
            lines = [f"[default{n}]:{line}\n" for n, rank in enumerate(ranks) for line in rank]
            path.write_text("".join(lines))
            return stack.enter_context(RunInput([str(path)]).open())[0].finish().index

        yield build


def steps(*span):
    return [
        f"step {step} loss {random.Random(span[-1] + step).random():.4f}" for step in range(*span)
    ]


def chatty(lines):
    return [each for line in lines for each in (line, "saved a checkpoint")]


def compare(index, cancelled=bool):
    return diff(*(View.of(index, Filter(frozenset({StreamKey(n)}))) for n in (0, 1)), cancelled)


@given(st.lists(st.integers(0, 5), max_size=60), st.lists(st.integers(0, 5), max_size=60))
def test_matches_are_equal_ascending_and_leave_nothing_to_match(left, right):
    lefts, rights = align(np.array(left, np.int64), np.array(right, np.int64))
    assert [left[at] for at in lefts] == [right[at] for at in rights]
    i = j = -1
    for next_i, next_j in zip([*lefts, len(left)], [*rights, len(right)], strict=True):
        assert next_i > i and next_j > j
        assert not set(left[i + 1 : next_i]) & set(right[j + 1 : next_j])
        i, j = next_i, next_j


def test_scattered_edits_lose_next_to_nothing():
    dice = np.random.default_rng(0)
    whole = dice.integers(30, size=20_000)
    kept = dice.random((2, len(whole))) > 0.03
    assert len(align(whole[kept[0]], whole[kept[1]])[0]) >= 0.995 * kept.all(axis=0).sum()


def test_numbers_alone_are_no_difference(index_of):
    assert compare(index_of(["loss 1.5 at 0x7f01"], ["loss 22.25 at 0x55aa10"])).parting is None


def test_a_skipped_step_is_found_where_it_is(index_of):
    result = compare(index_of(steps(4) + steps(5, 9), steps(9)))
    assert result.parting == Hunk(range(4, 4), range(4, 5))
    assert [result.across(n, RIGHT) for n in range(3, 7)] == [3, 4, 4, 5]
    assert [result.differs(n, RIGHT) for n in range(3, 6)] == [False, True, False]
    assert result.across(4, LEFT) == 5


def test_extra_logging_is_not_where_they_part(index_of):
    result = compare(index_of(chatty(steps(20)) + steps(20, 30), steps(22) + ERROR))
    assert len(result.hunks) == 21
    assert result.parting == Hunk(range(42, 50), range(22, 25))


@pytest.mark.parametrize(
    "ranks, odd",
    [
        ([chatty(steps(50)), steps(50), steps(49), steps(50)], 2),
        ([chatty(steps(48)), steps(50), steps(50), steps(50)], 0),
        ([chatty(steps(50)), steps(50) + ERROR, steps(50), steps(50)], 1),
        ([steps(50), steps(50), steps(45), chatty(steps(50))], 2),
        ([steps(20) + ERROR, steps(20), steps(10), steps(20)], 2),
        ([["tick"] * 9, ["tick"] * 5, ["tick"] * 9], 1),
        ([chatty(steps(50)), steps(50), steps(50), steps(50)], None),
        ([["starting", *steps(9)], ["waiting", *steps(9)], ["waiting", *steps(9)]], None),
        ([chatty(steps(9)), steps(9)], None),
    ],
)
def test_the_odd_one_out(index_of, ranks, odd):
    pair = odd_one_out(index_of(*ranks))
    assert (pair.odd.rank if pair.stands_out else None) == odd
    assert pair.peer != pair.odd
    assert odd is None or ranks[pair.peer.rank] == max(ranks, key=ranks.count)


def test_a_blamed_rank_goes_first_unless_most_are_blamed(index_of):
    index = index_of(steps(9), steps(5), steps(9), [*steps(9), "bad batch"])
    assert odd_one_out(index, suspects=[3]).odd.rank == 3
    assert odd_one_out(index, suspects=[0, 2, 3]).odd.rank == 1
    assert not odd_one_out(index, suspects=[7]).stands_out


def test_cancelled(index_of):
    index = index_of(steps(3), steps(2))
    with pytest.raises(Cancelled):
        compare(index, lambda: True)
    with pytest.raises(Cancelled):
        odd_one_out(index, cancelled=lambda: True)


def test_every_step_has_a_key_of_its_own_wherever_it_stands_in_its_line(tmp_path):
    steps = range(20_000)
    path = tmp_path / "run.log"
    path.write_text(
        "".join(f"[rank0]: lr 1 epoch {n % 7} step {n}\n" for n in steps)
        + "".join(f"[rank1]: \x1b[1mlr 0.125 epoch {n % 7}   step {n}\x1b[0m\n" for n in steps)
    )
    with RunInput([str(path)]).open() as (run, _):
        masker = Masker(run.finish().index)
        plain, coloured = (masker.mask(range(at, at + len(steps))).keys for at in (0, len(steps)))
    assert len(set(plain)) == len(steps)
    assert (plain == coloured).all()
