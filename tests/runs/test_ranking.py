import random

from tlog.report.runs.text import survey_text
from tlog.runs.ranking import Survey
from tlog.runs.summary import RunSummary


def run(hosts=(), blamed=None, outcome="finished", signature="a", **more):
    if blamed or outcome == "failed":
        more |= {"signature": signature, "title": signature.upper()}
        outcome = "failed"
    blamed_hosts = (blamed,) if blamed else ()
    return RunSummary("r", (), outcome, "", hosts=tuple(hosts), hosts_at_fault=blamed_hosts, **more)


def test_a_busy_host_does_not_look_like_a_bad_one():
    busy = [run(["busy"], "busy")] * 10 + [run(["busy"])] * 190
    bad = [run(["bad"], "bad")] * 6 + [run(["bad"])] * 2
    survey = Survey([*busy, *bad, run(["once"], "once"), *[run(["fine"])] * 20])
    assert [(host.name, host.is_suspect) for host in survey.hosts] == [
        *(("bad", True), ("once", False), ("busy", False), ("fine", False))
    ]
    assert (
        "bad stands out: it is blamed in 6 of its 8 runs"
        in list(survey_text(survey, 80, False, False))[1]
    )


def test_hosts_that_are_all_alike_are_seldom_called_suspect():
    rng, hosts, alarms = random.Random(0), [f"gpu{number}" for number in range(16)], 0
    for _ in range(100):
        picks = (rng.sample(hosts, 4) for _ in range(100))
        survey = Survey(run(some, some[0] if rng.random() < 0.4 else None) for some in picks)
        alarms += any(host.is_suspect for host in survey.hosts)
    assert alarms <= 5


def test_causes_go_by_runs_then_hours_and_other_states_stand_apart():
    survey = Survey(
        [
            run(outcome="failed", signature="cheap", gpu_hours_lost=1.0),
            run(outcome="failed", signature="dear", gpu_hours_lost=500.0),
            run(outcome="failed", signature="often", gpu_hours_lost=2.0),
            run(outcome="failed", signature="often"),
            run(outcome="unfinished"),
            run(loss_went_bad=True),
            run(),
        ]
    )
    assert [(cause.signature, cause.gpu_hours_lost) for cause in survey.causes] == [
        *(("often", 2.0), ("dear", 500.0), ("cheap", 1.0))
    ]
    assert [group.state for group in survey.other_groups] == ["diverged", "unfinished", "finished"]
    lines = list(survey_text(survey, 60, False, False))
    assert lines[3].split()[:4] == ["2", "≥2.0", "✖", "OFTEN"]
    assert max(map(len, lines)) <= 60


def test_a_fault_that_only_one_host_has_is_not_drowned_by_common_bugs():
    hosts = [f"gpu{number}" for number in range(8)]
    common = [run([host], host if n < 10 else None) for host in hosts for n in range(20)]
    survey = Survey([*common, *[run(["gpu5"], "gpu5", signature="ecc")] * 5])
    assert (
        [host.name for host in survey.hosts if host.is_suspect]
        == [survey.hosts[0].name]
        == ["gpu5"]
    )
