"""Logs that a service has wrapped in records give the lines that the job wrote."""

import csv
import gzip
import io
import json
from datetime import datetime, timedelta, timezone

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from support import tlog
from tlog.sources.formats.exports import json_values, order, unwrap
from tlog.sources.formats.exports.record_times import stamp_of
from tlog.sources.formats.file_state import FileState
from tlog.sources.formats.text_stream import TextStream

LINES = [
    "step 1, loss 2.5",
    "",
    "[rank1]: Traceback (most recent call last):",
    '[rank1]:   File "train.py", line 9, in <module>',
    '[rank1]: ValueError: {"größe": [1]} \\ ;\t"',
    "17",
]
START = datetime(2025, 3, 4, 23, 59, 59, 900_000, timezone.utc)
ROWS = [(START + timedelta(milliseconds=37 * at), line) for at, line in enumerate(LINES)]
STAMPED = "".join(f"{time:%Y-%m-%dT%H:%M:%S.%f}000Z {line}\n" for time, line in ROWS)
DAMAGED = "is cut off or damaged; records may be missing"


def iso(time):
    return f"{time:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"


def ms(time):
    return round(time.timestamp() * 1000)


def json_lines(records, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records)


def table(header, rows, **options):
    out = io.StringIO()
    csv.writer(out, **options).writerows([header, *rows])
    return out.getvalue()


def google(time, line):
    entry = {"insertId": "a1", "resource": {"labels": {"pod_name": "job-0"}}, "severity": "ERROR"}
    return entry | {"textPayload": line} | {"timestamp": iso(time)}


FORMS = {
    "docker": lambda rows: json_lines({"log": m + "\n", "stream": "stdout", "time": iso(t)} for t, m in rows),
    "docker, compact": lambda rows: FORMS["docker"](rows).replace('": "', '":"').replace('", "', '","'),
    "fluent bit": lambda rows: json_lines({"time": iso(t), "stream": "stdout", "log": m} for t, m in rows),
    "journald": lambda rows: json_lines(
        {"__REALTIME_TIMESTAMP": f"{ms(t)}000", "_PID": "7", "MESSAGE": m if m.isascii() else list(m.encode())}
        for t, m in rows
    ),
    "journald pretty": lambda rows: json_lines(
        ({"MESSAGE": m, "__REALTIME_TIMESTAMP": f"{ms(t)}000"} for t, m in rows), indent="\t"
    ),
    "cloudwatch": lambda rows: json.dumps(
        {"events": [{"timestamp": ms(t), "message": m, "ingestionTime": 1} for t, m in rows], "nextForwardToken": "f"},
        indent=4,
    ),
    "cloudwatch pages": lambda rows: json_lines(
        ({"events": [{"timestamp": ms(t), "message": m} for t, m in part]} for part in (rows[:4], rows[4:], [])),
        indent=4,
    ),
    "cloudwatch insights": lambda rows: json.dumps(
        {"results": [[{"field": "@timestamp", "value": iso(t)}, {"field": "@message", "value": m}] for t, m in rows]}
    ),
    "container insights": lambda rows: table(
        ["timestamp", "message"], [(ms(t), json.dumps({"log": m, "kubernetes": {"host": "a"}})) for t, m in rows]
    ),
    "google": lambda rows: json.dumps([google(t, m) for t, m in rows], indent=2),
    "google lines": lambda rows: json_lines(google(t, m) for t, m in rows),
    "google yaml": lambda rows: yaml.safe_dump_all([{"a": [{"b": "c"}]} | google(t, m) for t, m in rows], explicit_start=True),
    "google parsed": lambda rows: json.dumps([{"jsonPayload": {"message": m}, "timestamp": iso(t)} for t, m in rows]),
    "datadog": lambda rows: json.dumps(
        {"data": [{"id": "A", "type": "log", "attributes": {"message": m, "tags": ["env:a"], "timestamp": iso(t)}} for t, m in rows]}
    ),
    "datadog csv": lambda rows: table(["Date", "Host", "Service", "Content"], [(iso(t), '"a"', "train", m) for t, m in rows]),
    "splunk": lambda rows: json_lines(
        {"preview": False, "result": {"_raw": m, "_time": f"{t + timedelta(hours=1):%FT%T.%f}+0100"}} for t, m in rows
    ),
    "splunk rows": lambda rows: json.dumps({"messages": [], "fields": ["_time", "_raw"], "rows": [[iso(t), m] for t, m in rows]}),
    "elastic": lambda rows: json.dumps(
        {"took": 3, "hits": {"hits": [{"_score": 1.0, "_source": {"@timestamp": iso(t), "message": m, "log": {"offset": 1}}, "sort": [1]} for t, m in rows]}}
    ),
    "elastic fields": lambda rows: json.dumps([{"fields": {"@timestamp": [iso(t)], "message": [m]}} for t, m in rows]),
    "azure": lambda rows: json.dumps(
        {"tables": [{"name": "PrimaryResult", "columns": [{"name": "TimeGenerated", "type": "datetime"}, {"name": "LogMessage", "type": "dynamic"}], "rows": [[iso(t), m] for t, m in rows]}]}
    ),
    "loki": lambda rows: json.dumps(
        {"status": "success", "data": {"result": [{"stream": {"job": "a"}, "values": [[f"{ms(t)}000000", m] for t, m in part]} for part in (rows[::2], rows[1::2])]}}
    ),
    "grafana": lambda rows: json.dumps([{"line": m, "timestamp": f"{ms(t)}000000", "fields": {}} for t, m in rows]),
    "graphql": lambda rows: json.dumps({"logLines": {"edges": [{"node": {"line": m, "level": "info", "timestamp": iso(t)}} for t, m in rows]}}),
    "opentelemetry": lambda rows: json.dumps(
        {"resourceLogs": [{"resource": {"attributes": [{"key": "host.name", "value": {"stringValue": "a"}}]}, "scopeLogs": [{"logRecords": [{"timeUnixNano": f"{ms(t)}000000", "body": {"stringValue": m}, "attributes": []} for t, m in rows]}]}]}
    ),
    "with a level": lambda rows: json_lines({"ts": t.timestamp(), "level": "info", "msg": m} for t, m in rows),
    "semicolons": lambda rows: "\ufeff" + table(["Message", "Time"], [(m, iso(t)) for t, m in rows], delimiter=";"),
    "tabs": lambda rows: table(["time", "line"], [(iso(t), m) for t, m in rows], delimiter="\t"),
}  # fmt: skip


def decode(text, size=None, **options):
    data = text.encode() if isinstance(text, str) else text
    size = size or len(data)
    stream = TextStream(FileState(**options))
    pieces = [b"".join(stream.feed(data[at : at + size])) for at in range(0, len(data), size)]
    pieces += stream.feed(b"", is_last=True)
    warnings = [text for text, warning in stream.state.remarks.items() if warning]
    return b"".join(pieces).decode(), warnings


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_lines_oldest_first(form):
    assert decode(FORMS[form](ROWS)) == (STAMPED, [])
    assert decode(FORMS[form](ROWS[::-1])) == (STAMPED, [])
    assert decode(gzip.compress(FORMS[form](ROWS).removeprefix("\ufeff").encode("utf-16"))) == (
        STAMPED,
        [],
    )


@pytest.mark.parametrize("form", sorted(set(FORMS) - {"cloudwatch pages"}))
def test_a_large_export_is_read_in_parts(form, monkeypatch):
    rows = [(START + timedelta(seconds=at), LINES[(at + 2) % 6]) for at in range(300)]
    whole = decode(FORMS[form](rows))
    monkeypatch.setattr(json_values, "LONGEST_VALUE", 3000)
    monkeypatch.setattr(unwrap, "_BATCH_BYTES", 1000)
    assert decode(FORMS[form](rows), 997) == decode(FORMS[form](rows[::-1]), 997) == whole


def test_exports_are_read_from_files_here_and_over_ssh(place):
    for name in ("journald", "cloudwatch", "datadog csv"):
        place.append(f"logs/{name}", FORMS[name](ROWS[::-1]).encode())
    reader = place.open("logs")
    assert list(reader.finish().values()) == [[STAMPED.encode()]] * 3
    assert (
        "logs/journald has its newest line first, and is shown with the oldest first"
        in reader.notices()
    )


@pytest.mark.parametrize("form", ["journald", "tabs", "cloudwatch pages"])
def test_a_followed_export_shows_each_record_at_once(here, form):
    text, start = FORMS[form](ROWS), FORMS[form](ROWS[:4])
    start = text[: text.index("}\n{") + 2] if "pages" in form else start
    here.append("a", start.encode())
    reader = here.follow("a")
    reader.expect({"a": ["".join(STAMPED.splitlines(True)[:4]).encode()]})
    here.append("a", text.removeprefix(start).encode())
    reader.expect({"a": [STAMPED.encode()]})


@pytest.mark.parametrize(
    "text",
    [
        json_lines({"time": iso(t), "rank": 0, "message": m} for t, m in ROWS),
        json_lines({"time": iso(t), "level": "INFO", "msg": f"epoch {t}"} for t, _ in ROWS),
        json_lines({"time": iso(t), "accuracy": 0.5} for t, _ in ROWS),
        '{"message": {"message": "ValueError: a", "extraInfo": {"py_callstack": "x", "timestamp": "1741083302"}}}',
        json.dumps({"status": "failed", "message": "a", "error": "CUDA out of memory"}, indent=2),
        json.dumps({"conditions": [{"message": "a", "at": iso(START)}], "state": {str(n): "OOMKilled" for n in range(30)}}),
        json.dumps({"zero": {"stage": [2]}}, indent=2) + "\nstep 1\n",
        '["train.py", "--lr"]\nstep 1\n',
        '{"log": "out.log", "seed": 1}\nstep 1\n',
        "---\nlog: out.log\n",
        '{"lr": <Tensor>}\nstep 1\n',
        "step,time,loss\n1,0.5,2.5\n2,0.5,2.4\n",
        "Saving checkpoint, log\nstep 1\nstep 2\n",
        "2025-03-04 10:00:01 a\n2025-03-04 10:00:00 b\n",
        "[" * 100_000,
        '[{"a":' * 100_000,
    ],
    ids=lambda text: text[:30],
)  # fmt: skip
def test_what_is_no_export_stays_as_it_is(text):
    assert decode(text) == (text, [])


def test_a_jobs_own_json_keeps_its_fields():
    payloads = [{"rank": 1, "message": "a"}, {"accuracy": 0.5}]
    text, _ = decode(
        json.dumps([{"jsonPayload": each, "timestamp": iso(START)} for each in payloads])
    )
    assert text == "".join(f"{STAMPED[:31]}{json.dumps(each)}\n" for each in payloads)


def test_gclouds_yaml_keeps_the_lists_in_a_jobs_own_json():
    payload = {"rank": "1", "shape": ["2", "3"]}
    text, _ = decode(
        yaml.safe_dump({"jsonPayload": payload, "timestamp": iso(START)}, explicit_start=True)
    )
    assert text == f"{STAMPED[:31]}{json.dumps(payload)}\n"


@pytest.mark.parametrize(
    "odd", ["a: &a [b]\nc: [*a, *a]\n", f"a: {'[' * 9999}{']' * 9999}\n"], ids=len
)
def test_yaml_that_could_explode_stays_as_it_is(odd):
    assert decode(f"{FORMS['google yaml'](ROWS)}---\n{odd}")[0].startswith(STAMPED + odd[:10])


@pytest.mark.parametrize(
    "form", [json_lines, lambda all: yaml.safe_dump_all(all, explicit_start=True)]
)
def test_an_entry_with_lists_and_no_message_is_kept(form):
    audit = {"insertId": "b", "protoPayload": {"authorizationInfo": [{"permission": "a"}]}}
    text, _ = decode(form([*(google(*row) for row in ROWS), audit]))
    assert text == STAMPED + json_lines([audit])


def test_a_json_line_with_lists_and_no_message_is_kept():
    merged = json_lines([{"time": iso(ROWS[-1][0]), "stream": "stdout", "layers": [{"norm": 1}]}])
    assert decode(FORMS["fluent bit"](ROWS) + merged) == (STAMPED + merged, [])


def test_unquoted_lines_stay_below_their_row_when_a_table_is_put_in_order():
    rows = [f"{iso(time)}\t{line}\n" for time, line in ROWS[:3]]
    more = f"{LINES[3]}\nValueError: a\n"
    text = f"Results\ntime\tmessage\n{rows[2]}{more}{rows[1]}{rows[0]}"
    assert decode(text) == ("Results\n" + "".join(STAMPED.splitlines(True)[:3]) + more, [])


def test_a_table_that_ends_in_part_of_a_row_gets_a_warning():
    assert decode(FORMS["tabs"](ROWS) + "2025-03-0") == (f"{STAMPED}2025-03-0\n", [DAMAGED])
    assert decode(FORMS["tabs"](ROWS) + "Any idea?\n") == (f"{STAMPED}Any idea?\n", [])


def test_hosts_ranks_and_tracebacks_in_fields_reach_the_lines():
    stamp = STAMPED[:31]
    rows = [(iso(START), "job/algo 1", 3, "a\nb", ""), (iso(START), "gpu02", "", "c", "d\ne")]
    text, _ = decode(table(["time", "host", "rank", "message", "error.stack_trace"], rows))
    assert text.splitlines() == [
        *(f"[pod/job-algo-1/log] {stamp}[rank3]: {line}" for line in "ab"),
        *(f"[pod/gpu02/log] {stamp}{line}" for line in "cde"),
    ]


def test_a_notebook_gives_its_outputs_and_not_its_code():
    outputs = [
        {"output_type": "stream", "name": "stdout", "text": ["a\n", "b"]},
        {"output_type": "stream", "name": "stdout", "text": "c\n"},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": ["<Figure>"]}},
        {"output_type": "error", "ename": "KeyError", "evalue": "1", "traceback": []},
    ]
    cells = [{"cell_type": "code", "source": ["raise OSError"], "outputs": outputs}]
    assert decode(json.dumps({"cells": cells}, indent=1)) == ("a\nbc\n<Figure>\nKeyError: 1\n", [])


@pytest.mark.parametrize(
    "form", [json.dumps, json_lines, lambda rows: table(rows[0], map(dict.values, rows))]
)
def test_a_message_with_an_unknown_name_is_guessed_aloud(form):
    text, warnings = decode(form([{"time": iso(t), "said": m} for t, m in ROWS]))
    assert text == STAMPED
    assert warnings == ["has no message field that tlog knows, so `said` is read as the message"]
    original = form([{"time": iso(t), "code": "E1"} for t, _ in ROWS])
    assert decode(original) == (original, [])


def test_a_cut_off_document_gives_its_whole_records_and_a_warning():
    text, warnings = decode(FORMS["cloudwatch"](ROWS)[:-90])
    assert text.startswith("".join(STAMPED.splitlines(True)[:5]))
    assert warnings == [DAMAGED]


@pytest.mark.parametrize("stamp", [iso, ms, "[{:%F %T,%f}]".format, "{:%b %d %T} gpu01".format])
def test_newest_first_text_is_reversed(stamp):
    entries = [f"{stamp(time)} {line}\n" for time, line in ROWS]
    entries[0] += "its second line\n"
    assert decode("Title\n" + "".join(entries[::-1])) == ("Title\n" + "".join(entries), [])


@pytest.mark.parametrize(
    "form", [FORMS["journald"], lambda rows: "".join(f"{iso(t)} {m}\n" for t, m in rows)]
)
def test_a_followed_log_that_is_newest_first_is_named_as_such(form):
    _, (warning,) = decode(form(ROWS[::-1]), is_live=True)
    assert warning.startswith("has its newest line first")


def test_an_export_too_large_to_put_in_order_says_so(monkeypatch):
    monkeypatch.setattr(order, "MOST_HELD", 100)
    text, (warning,) = decode(FORMS["journald"](ROWS[::-1]))
    assert text.splitlines() == STAMPED.splitlines()[::-1]
    assert "too large to put in order" in warning


@pytest.mark.parametrize(
    ("written", "stamp"),
    [
        (1741083302, "2025-03-04T10:15:02.000000000Z"),
        (1741083302123.5, "2025-03-04T10:15:02.123500000Z"),
        ("2025-03-04T02:15:02.5-08:00", "2025-03-04T10:15:02.500000000Z"),
        ("2025-03-04 10:15:02.123 GMT", "2025-03-04T10:15:02.123000000Z"),
        ("2025-03-04 10:15:02,123", "2025-03-04T10:15:02.123000000"),
        ("Mar 4, 2025 @ 10:15:02.123", "2025-03-04T10:15:02.123000000"),
        ("3/4/2025, 12:15:02.123 AM", "2025-03-04T00:15:02.123000000"),
        ("04.03.2025 10:15", "2025-03-04T10:15:00.000000000"),
        ("Tue, 04 Mar 2025 10:15:02 +0000", "2025-03-04T10:15:02.000000000Z"),
        ("2025-13-04 10:15:02", ""),
        (4711, ""),
    ],
)
def test_times(written, stamp):
    assert stamp_of(written) == stamp


def test_doubtful_times_get_a_warning():
    assert "month first" in decode("time,message\n04/03/2025 10:15,a\n")[1][0]
    text, (warning,) = decode("time,message\nyesterday,a\n")
    assert (text, "can't read" in warning) == ("a\n", True)


KEYS = st.sampled_from(["message", "log", "time", "stream", "host", "rank", "rows", "columns", "fields", "values", "cell_type", "outputs", "evalue", "data", "jsonPayload", "key", "value"])  # fmt: skip
VALUES = st.recursive(
    st.sampled_from([None, True, 1, 0.5, 1741083302, "", "a b\n", "\ud800", '{"log": "a"}']),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=200, derandomize=True)
@given(
    st.sampled_from(sorted(FORMS)), st.lists(VALUES, max_size=3), st.integers(0, 400), st.booleans()
)
def test_odd_records_never_crash_or_cost_the_lines_before_them(form, values, cut, is_live):
    text = FORMS[form](ROWS) + "\n" + json_lines(values)[:cut]
    assert LINES[3] in decode(text, is_live=is_live)[0].replace('\\"', '"').replace('""', '"')
    decode(json.dumps(values) + json_lines(values), is_live=is_live)


@pytest.mark.parametrize(
    ("frame", "place"),
    [
        ("\x1b[36mCell \x1b[32mIn[2], line 5\x1b[39m, in step(x)", '"In[2]", line 5, in step'),
        ("File ~/a.py:5, in Net.step(self, x)", '"~/a.py", line 5, in Net.step'),
        (
            "/tmp/ipykernel_9/97.py in <cell line: 0>()",
            '"/tmp/ipykernel_9/97.py", line 5, in <cell line: 0>',
        ),
    ],
)
def test_a_notebooks_error_reads_as_python_prints_it(frame, place):
    parts = [
        "KeyError     Traceback (most recent call last)",
        f"{frame}\n      4 try:\n----> 5     f()\n",
        "KeyError: 1",
    ]
    output = {"output_type": "error", "ename": "KeyError", "evalue": "1", "traceback": parts}
    text, _ = decode(json.dumps({"cells": [{"cell_type": "code", "outputs": [output]}]}))
    assert text == f"Traceback (most recent call last):\n  File {place}\n    f()\nKeyError: 1\n"


@pytest.mark.parametrize("form", ["google", "google lines", "datadog csv"])
def test_text_around_an_export_is_kept(form):
    after = "```\n\nAny idea?\n" * (form != "datadog csv")
    text = f"It dies:\n```\n{FORMS[form](ROWS).rstrip()}\n{after}"
    assert decode(text) == (f"It dies:\n```\n{STAMPED}{after}", [])


def test_a_logger_loses_no_field_even_if_its_first_line_has_none():
    records = [{"time": iso(START), "msg": "a"}, {"time": iso(START), "msg": "b", "tokens": 5}]
    assert (
        decode(json_lines(records))[0]
        == f"{STAMPED[:31]}a\n{STAMPED[:31]}{json_lines(records[1:])}"
    )


def test_records_are_still_read_after_many_torn_ones():
    torn = '{"log": "ab\n' * 200
    assert decode(FORMS["docker"](ROWS) + torn + FORMS["docker"](ROWS), 99, is_live=True) == (
        STAMPED + torn + STAMPED,
        [DAMAGED],
    )


def test_followed_pages_that_go_back_in_time_are_named_as_such():
    pages = [FORMS["grafana"](ROWS[3:]) + "\n", FORMS["grafana"](ROWS[:3]) + "\n"]
    _, (warning,) = decode("".join(pages), len(pages[0]), is_live=True)
    assert warning.startswith("has its newest line first")


@pytest.mark.parametrize("value", [LINES, "\n".join(LINES)])
def test_a_document_may_hold_the_log_in_one_field(value):
    assert decode(json.dumps({"job": "a", "logs": value})) == ("\n".join(LINES) + "\n", [])


def test_a_cr_ends_a_line_only_in_text_that_is_no_progress_bar():
    text = "\n".join([*LINES, "done", ""])
    assert decode(text.replace("\n", "\r")) == (text, [])
    bar = "".join(f"step {step}: {'#' * step}\r" for step in range(20))
    assert decode(bar) == (bar, [])


def hits(rows, **page):
    found = [{"_source": {"@timestamp": iso(t), "message": m}} for t, m in rows]
    return {"took": 3, "hits": {"total": page.pop("total", len(rows)), "hits": found}} | page


def messages(text):
    return [line[31:] for line in decode(text)[0].splitlines()]


@pytest.mark.parametrize("are_ties_reversed", [False, True])
@pytest.mark.parametrize("form", [lambda rows: json.dumps(hits(rows)), FORMS["journald"]])
def test_a_traceback_within_one_millisecond_reads_downwards(form, are_ties_reversed):
    ties = [(ROWS[2][0], line) for line in LINES[2:5]]
    newest_first = [ROWS[5], *ties[:: -1 if are_ties_reversed else 1], ROWS[1], ROWS[0]]
    assert messages(form(newest_first)) == LINES


def test_other_ties_go_by_an_offset_or_else_by_the_kind_of_export():
    rows = [(ROWS[1][0], "b"), (ROWS[1][0], "c"), (START, "a")]
    assert messages(json.dumps(hits(rows))) == ["a", "b", "c"]
    assert messages(FORMS["journald"](rows)) == ["a", "c", "b"]
    by_offset, by_sort = hits(rows), hits(rows)
    for at, position in enumerate([9, 5, 0]):
        by_offset["hits"]["hits"][at]["_source"]["log"] = {"offset": position}
        by_sort["hits"]["hits"][at]["sort"] = [ms(rows[at][0]), position]
    assert messages(json.dumps(by_offset)) == messages(json.dumps(by_sort)) == ["a", "c", "b"]


def page(form, rows=ROWS, **more):
    return json.loads(FORMS[form](rows)) | more


@pytest.mark.parametrize(
    ("pages", "warning"),
    [
        ([hits(ROWS, total={"value": 4812, "relation": "eq"})], "only 6 of 4,812 records"),
        ([hits(ROWS, total=7)], "only 6 of 7 records"),
        ([hits(ROWS, total={"value": 6, "relation": "gte"})], "another page"),
        ([hits(ROWS, timed_out=True)], "timed_out"),
        ([hits(ROWS, _shards={"failed": 1})], "_shards.failed"),
        ([hits(ROWS[:3], total=6), hits(ROWS[3:], total=6, timed_out=False)], None),
        ([page("cloudwatch", nextToken="a")], "nextToken"),
        ([page("cloudwatch", nextToken="a"), page("cloudwatch", [])], None),
        ([page("cloudwatch insights", statistics={"recordsMatched": 9.0})], "only 6 of 9"),
        ([page("datadog", links={"next": "a"})], "links.next"),
        ([page("datadog", meta={"warnings": [{"code": "unknown_index"}]})], "meta.warnings"),
        ([page("azure", error={"code": "PartialError"})], "PartialError"),
        ([{"entries": [google(*row) for row in ROWS], "nextPageToken": "a"}], "nextPageToken"),
    ],
)
def test_a_partial_export_says_so(pages, warning):
    text, warnings = decode(json_lines(pages, indent=1))
    assert text == STAMPED
    assert [warning in each for each in warnings] == [True] * bool(warning)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("damage", ['loss" 2.5', "loss 2.5\0"])
def test_a_damaged_record_costs_no_other_and_gets_a_warning(indent, damage):
    rows = [*ROWS[1:3], ROWS[0], *ROWS[3:]]
    whole = json.dumps(page("cloudwatch", rows), indent=indent)
    text, warnings = decode(whole.replace("loss 2.5", damage))
    assert warnings == [DAMAGED]
    assert "step 1, loss" in text
    assert [line for line in text.splitlines() if "step 1" not in line] == STAMPED.splitlines()[1:]


@pytest.mark.parametrize("cut", [False, True])
def test_the_end_of_a_part_is_not_where_the_log_stops(tmp_path, cut):
    rows = [(START + timedelta(seconds=at), f"step {at} loss 2.5") for at in range(9)]
    text = FORMS["cloudwatch"](rows)[:-90] if cut else json.dumps(hits(rows, total=4812))
    (tmp_path / "a.json").write_text(text)
    done = tlog("failures", "a.json", cwd=tmp_path)
    assert "a.json may hold only part of the log" in done.stdout and "records" in done.stderr
    assert "stops" not in done.stdout and "hung" not in done.stdout


def test_a_followed_log_that_starts_with_broken_json_is_not_held_back():
    text = b'{"layers": [\n{"act": <Relu>}]}\nstep 1\n'
    assert b"".join(TextStream(FileState(is_live=True)).feed(text)) == text


def test_a_jobs_output_is_found_in_records_without_a_time():
    text, (warning,) = decode(json_lines({"said": line} for line in LINES))
    assert text.splitlines() == LINES and "`said`" in warning
