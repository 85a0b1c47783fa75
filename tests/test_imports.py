import ast
import subprocess
import sys

import pytest

from support import ROOT

PACKAGE = ROOT / "tui" / "tlog"
# A part imports only from those before it.
ORDER = [
    *("errors", "words", "signs", "secrets", "masks", "text", "ranksets", "columns", "stamps"),
    *("sources", "matching", "rules", "labels", "numbers", "scan", "events", "ranks", "launches"),
    *("index", "compare", "remarks", "waits", "dumps", "metrics", "compiles", "facts", "diagnosis"),
    *("analysis", "provisional", "stalls", "run", "runs", "attach", "watch"),
    *("capture", "report", "app", "cli", "__main__"),
]
MODULES = sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"})


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way_and_only_the_app_knows_textual():
    faults = []
    for path in MODULES:
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        allowed = [*ORDER[: ORDER.index(part) + 1], "__version__"]
        for name in imports_of(path):
            top, _, rest = name.partition(".")
            backwards = top == "tlog" and rest.partition(".")[0] not in allowed
            if backwards or (top == "textual" and part != "app"):
                faults.append(f"{path.relative_to(PACKAGE)} imports {name}")
    assert len(MODULES) > 50
    assert faults == []


@pytest.mark.parametrize("command", ["failures", "cat", "view"])
def test_commands_do_not_load_textual_until_the_explorer_opens(command):
    code = f"import sys, tlog.cli.{command}, tlog.run; print('textual' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_a_small_verdict_loads_nothing_slow_that_it_does_not_need():
    log = ROOT / "sample_logs" / "leaf-inplace.log"
    command = [sys.executable, "-X", "importtime", "-m", "tlog", "failures", log]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "numpy" in loaded
    assert loaded & {"numpy.ma", "statistics", "subprocess", "rich"} == set()
