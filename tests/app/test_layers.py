import re

from support import ROOT

APP = ROOT / "tui" / "tlog" / "app"
ORDER = [
    "keys",
    "background",
    "textual_internals",
    "model",
    "draw",
    "widgets",
    "screens",
    "actions",
]
ORDER += ["screens.log", "screens.runs.", "explorer", "terminal"]


def layer(module):
    return max(n for n, name in enumerate(ORDER) if module.startswith(name))


def test_imports_run_one_way_within_the_app():
    imports = [
        (".".join(path.relative_to(APP).with_suffix("").parts), imported)
        for path in APP.rglob("*.py")
        for imported in re.findall(r"from tlog\.app\.(\S+) import", path.read_text("utf-8"))
    ]
    assert len(imports) > 100
    assert [pair for pair in imports if layer(pair[1]) > layer(pair[0])] == []
