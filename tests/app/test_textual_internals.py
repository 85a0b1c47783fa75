"""A new release of Textual may rename what is private. These tests then say what to mend."""

import ast
import inspect
import re

import pytest
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.screen import Screen
from textual.scroll_view import ScrollView
from textual.widgets import Input

from support import ROOT

APP = ROOT / "tui" / "tlog" / "app"
USED = {"_fatal_error": App, "_exception": App}
USED |= dict.fromkeys(["_file", "_key_thread", "_app"], LinuxDriver)


def private_names_of(*classes):
    bases = {base for each in classes for base in each.__mro__ if "textual" in base.__module__}
    source = "".join(map(inspect.getsource, bases))
    return set(re.findall(r"(?:self\.|def )(_[a-z]\w*)", source))


@pytest.mark.parametrize("name", USED)
def test_the_installed_textual_has_the_name(name):
    assert name in private_names_of(USED[name])
    assert name in (APP / "textual_internals.py").read_text()


def test_no_other_module_uses_or_overrides_a_private_name():
    theirs, found = private_names_of(App, Screen, ScrollView, Input), []
    for path in set(APP.rglob("*.py")) - {APP / "textual_internals.py"}:
        text = path.read_text("utf-8")
        found += re.findall(r"textual\S*\._\w+", text)
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.ClassDef) and node.bases:
                names = {getattr(x, "attr", getattr(x, "name", "")) for x in ast.walk(node)}
                found += [f"{node.name}.{name}" for name in names & theirs]
    assert found == []
