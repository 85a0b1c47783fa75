import pytest

from engine import steps, summary, traceback
from tlog.runs.discovery import each_as_a_run, find_runs
from tlog.runs.ranking import Survey
from tlog.runs.summary import RunSummary, RunTask, pickled_packs, summarise


@pytest.fixture
def survey(tmp_path):
    def of(*logs):
        paths = [tmp_path / f"{number}.log" for number in range(len(logs))]
        for path, text in zip(paths, logs, strict=True):
            path.write_text(text)
        return Survey(summarise(RunTask(p.stem, (str(p),), pickled_packs([]))) for p in paths)

    return of


def raised(error, file="data.py", code="x = row[key]", line=8):
    return (
        'Traceback (most recent call last):\n  File "/p/train.py", line 3, in main\n    run()\n'
        f'  File "/p{line}/{file}", line {line}, in load\n    {code}\n{error}\n'
    )


@pytest.mark.parametrize(
    ("one", "other", "groups"),
    [
        (raised("KeyError: 'label'"), raised("KeyError: 'lm_head.weight'", "load.py"), 2),
        (raised("KeyError: 'label'"), raised("KeyError: 'image'", code="y = cfg[name]"), 2),
        (raised("AttributeError: 'A' object has no attribute 'x'"), raised("AttributeError: 'B' object has no attribute 'y'"), 2),
        (raised("IndexError: list index out of range"), raised("IndexError: list index out of range", "load.py"), 2),
        (raised("KeyError: 'label'"), raised("KeyError: 'label'", code="x = row['label']", line=90), 1),
        (raised("KeyError: 'cat'"), raised("KeyError: 'dog'", line=12), 1),
        (*(raised("ValueError: Please name a model.", file, "raise ValueError(") for file in ("a.py", "b.py")), 1),
    ],
    ids=lambda value: "",
)  # fmt: skip
def test_unknown_errors_are_one_cause_only_if_they_are_one_bug(survey, one, other, groups):
    causes = survey(one, other).causes
    assert len({cause.title for cause in causes}) == len(causes) == groups
    assert all(cause.signature.startswith("unknown.") for cause in causes)


@pytest.mark.parametrize(
    ("error", "counts"),
    [
        ("RuntimeError: CUDA error: uncorrectable ECC error encountered", True),
        ("RuntimeError: CUDA error: unspecified launch failure", True),
        ("ModuleNotFoundError: No module named 'ray'", False),
        ("KeyError: 'label'", False),
    ],
)
def test_only_a_fault_that_a_host_can_cause_counts_against_it(survey, error, counts):
    log = steps(range(2)) + traceback(error, 1) + summary({1: 1}, root=1, host="gpu07")
    result = survey(log, log)
    assert result.runs[0].blamed_hosts == ("gpu07",)
    assert [(host.name, host.blamed) for host in result.hosts] == [("gpu07", 2 * counts)]


def test_a_hosts_short_and_full_names_are_one_host():
    names = ["gpu7", "gpu7.example.org", "gpu8.east", "gpu8.west", "10.0.0.1", "10.0.0.2"]
    runs = [RunSummary("r", (), "failed", "", hosts=(n,), hosts_at_fault=(n,)) for n in names]
    blamed = {host.name: host.blamed for host in Survey(runs).hosts}
    assert blamed == {"gpu7": 2} | dict.fromkeys(names[2:], 1)


@pytest.mark.parametrize("spec", [".", "wandb", "wandb/*run-*"])
def test_a_wandb_folder_is_one_run_of_the_jobs_own_output(tmp_path, monkeypatch, spec):
    monkeypatch.chdir(tmp_path)
    folders = ["wandb/offline-run-20250320_064132-ab12cd34", "wandb/run-20250320_064132-9zy8xw76"]
    own = "files/output.log files/config.yaml logs/debug.log logs/debug-internal.log ../debug.log"
    for path in (tmp_path / folder / name for folder in folders for name in own.split()):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("a line\n")
    found = [(run.name, run.sources) for run in find_runs([spec], None, print)]
    start = found[0][0].removesuffix(folders[0])
    assert found == [(start + name, (f"{start}{name}/files/output.log",)) for name in folders]


def test_each_source_is_a_run_but_for_a_jobs_two_halves():
    found = each_as_a_run(["b/", "t-812.err", "t-812.out", "rank0.log", "rank1.log"], None, print)
    assert [run.name for run in found] == ["b/", "t-812.out", "rank0.log", "rank1.log"]
