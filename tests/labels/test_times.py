from datetime import datetime, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import read_files, read_text
from tlog.errors import TlogError
from tlog.labels.times import DAY, HOUR, elapsed, format_time, parse_time, read_time


def seconds(*stamps):
    """Of each line, after the first."""
    times = [each.time for each in read_text(*(f"{stamp} INFO x\n" for stamp in stamps))[1]]
    return [time and (time - times[0]) / 1000 for time in times[1:]]


def glog(day, clock):
    return f"I{day} {clock}.000000 7 a.py:1]"


@given(st.datetimes(datetime(1980, 1, 1), datetime(2200, 1, 1)))
def test_any_date_is_read_as_the_standard_library_reads_it(moment):
    moment = moment.replace(microsecond=0, tzinfo=timezone.utc)
    for form in ("%Y-%m-%d %H:%M:%S", "%d/%b/%Y:%H:%M:%S %z", "%B %d, %Y @ %I:%M:%S %p"):
        assert read_time(moment.strftime(form).encode()) == moment.timestamp() * 1000


@pytest.mark.parametrize(
    "stamps",
    [
        ("2025-12-31 23:59:59", "2026-01-01 00:00:01"),
        (glog("1231", "23:59:59"), glog("0101", "00:00:01")),
        ("2025-12-31 23:59:59", glog("0101", "00:00:01")),
        (glog("1231", "23:59:59"), "2026-01-01 00:00:01"),
        (glog("0229", "23:59:59"), glog("0301", "00:00:01")),
        (glog("0228", "23:59:59"), glog("0301", "00:00:01")),
        ("04/03/2026 23:59:59", "05/03/2026 00:00:01"),
        ("03/04/2026 23:59:59", "03/05/2026 00:00:01"),
        ("Dec 31 23:59:59", "[01/Jan/2026:00:00:01]"),
        ("31/12/2025 23:59:59", "01/01/2026 00:00:01"),
        ("2026-03-29T01:59:59+01:00", "2026-03-29T03:00:01+02:00"),
        ("2026-03-04 10:00:00.000 -05:00", "2026-03-04 15:00:02.000 +00:00"),
        ("2026-03-04T04:30:00Z", "2026-03-04 10:00:02"),
        (glog("1231", "16:00:00"), "[2026-01-01T00:00:02Z]"),
    ],
)
def test_differences_are_true_durations(stamps):
    assert seconds(*stamps) == [2]


def test_a_pause_between_stamps_with_and_without_a_zone():
    assert seconds("2026-03-04 10:00:00.000 +02:00", glog("0304", "10:30:00")) == [1800]


def test_a_zone_that_cannot_be_known_gives_no_time():
    local = ("2026-03-04 10:00:00", "2026-03-04 10:00:01")
    assert seconds(*local, "2026-03-04T18:20:00Z") == [1, None]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2025-12-31 23:59:59", "2026-01-01 00:00:01"),
        (glog("1231", "23:59:59"), glog("0101", "00:00:01")),
        ("2025-12-31 23:59:59", glog("0101", "00:00:01")),
        ("23:59:59", "00:00:01"),
        ("2026-03-04T11:00:00+02:00", "2026-03-04T09:30:00Z"),
        ("2026-03-04 11:00:00", "2026-03-04T09:00:30Z"),
    ],
)
def test_files_merge_in_true_order(earlier, later):
    files = {"a.log": f"{later} INFO later\n", "b.log": f"{earlier} INFO earlier\n"}
    assert [each.text.split()[-1] for each in read_files(files)[1]] == ["earlier", "later"]


def test_times_show_no_more_than_the_log_says():
    shown = ["2026-03-04 10:15:02", "02-29 10:15:02", "10:15:02"]
    assert [format_time(parse_time(text), with_year=True) for text in shown] == shown


def test_a_typed_time_lies_near_the_logs():
    stamp = parse_time("2026-01-01 00:30")
    typed = ["23:30", "12-31 23:30", "2025-12-31 23:30", "2024-12-31 23:30"]
    assert [elapsed(parse_time(each), stamp) for each in typed] == [HOUR] * 3 + [365 * DAY + HOUR]


@pytest.mark.parametrize("text", ["", "soon", "25:00", "10:61", "02-30 10:00", "10:15 x", "é"])
def test_what_is_no_time(text):
    with pytest.raises(TlogError, match="is not a time"):
        parse_time(text)


def test_comparing_with_the_clock():
    now = datetime(2026, 1, 2, tzinfo=timezone.utc).timestamp()

    def age(stamp):
        [line] = read_text(f"{stamp} INFO x\n")[1]
        epoch = line.parser.calendar.to_epoch(line.time, now)
        return epoch and now - epoch

    assert age("2026-01-02T01:00:00+02:00") == 3600
    assert age(glog("1231", "12:00:00")) == now - datetime(2025, 12, 31, 12).timestamp()
    assert age("10:15:02") is None


NOTICE = "slurmstepd: error: *** JOB 8 ON n1 CANCELLED AT 2026-03-04T10:00:05 DUE TO TIME LIMIT ***"


@pytest.mark.parametrize("before", ["", "\r 5%|# | 5/99 [00:01<00:09, 5it/s]", "lo"])
def test_slurms_notice_has_the_time_that_it_states(before):
    line = read_text(f"{before}{NOTICE}\n")[1][-1]
    assert (format_time(line.time), line.stream.name) == ("03-04 10:00:05", "launcher")
    assert line.message == NOTICE


def test_slurms_notice_merges_by_its_time():
    out = "2026-03-04 10:00:01 INFO step\n2026-03-04 10:00:09 INFO saved\n"
    lines = read_files({"a.err": f"{NOTICE}\n", "a.out": out})[1]
    assert [line.text.split()[-1] for line in lines] == ["step", "***", "saved"]


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("2026-03-04:10:15:02", "03-04 10:15:02"),
        ("[03/14/2026-10:15:02]", "03-14 10:15:02"),
        ("26-03-04 10:15:02.123 :", "10:15:02"),
    ],
)
def test_spellings_of_loggers(written, time):
    assert format_time(read_text(f"{written} INFO x\n")[1][0].time) == time
