"""Write the flags in docs/commands.md and the keys in docs/keys.md, from their definitions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from tlog.app.keys import KEYMAPS, LOG
from tlog.cli.main import tlog
from tlog.signs import SIGNS

DOCS = Path(__file__).resolve().parent.parent / "docs"
MARKER = "<!-- `make docs` writes the rest of this page. -->\n"

Row = tuple[str, str]


def section(title: str, about: str, rows: Iterable[Row]) -> str:
    """In aligned columns, since keys and flags are full of what Markdown would take for its own."""
    rows = list(rows)
    width = max((len(name) for name, _ in rows), default=0)
    lines = "".join(f"{name:{width}}  {meaning}\n" for name, meaning in rows)
    parts = (f"## {title}\n", about and f"{about}\n", lines and f"```text\n{lines}```\n")
    return "".join(f"\n{part}" for part in parts if part)


def commands(group: click.Group, parent: click.Context) -> Iterator[click.Context]:
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        context = click.Context(command, info_name=name, parent=parent)
        yield from commands(command, context) if isinstance(command, click.Group) else [context]


def flags_of(context: click.Context) -> list[Row]:
    options = (each for each in context.command.params if isinstance(each, click.Option))
    return [(each.get_help_record(context)[0], each.help) for each in options if not each.hidden]


def flags() -> Iterator[str]:
    """A flag that several commands share is described once, and only named under each."""
    contexts = list(commands(tlog, click.Context(tlog, info_name="tlog")))
    counts = Counter(row for context in contexts for row in flags_of(context))
    shared = [row for row, count in counts.items() if count >= 3 and row[0] != "--json"]
    yield section("Shared flags", "", shared)
    for context in contexts:
        title = " ".join([context.command_path, *context.command.collect_usage_pieces(context)[1:]])
        rows = flags_of(context)
        about = context.command.get_short_help_str(200)
        if names := [f"`{row[0].split()[0]}`" for row in rows if row in shared]:
            about += f"\nShared flags: {', '.join(names)}."
        yield section(title, about, (row for row in rows if row not in shared))


def keys() -> Iterator[str]:
    def rows(groups):
        return [(key.label, key.description) for group in groups for key in group]

    for title, signs in SIGNS.items():
        yield section(title, "", ((sign.symbol, sign.meaning) for sign in signs))
    yield section(LOG.title, LOG.about, ())
    for title, group in LOG.groups.items():
        yield section(title, "", rows([group])).replace("## ", "### ", 1)

    others = {keymap: rows(keymap.groups.values()) for keymap in KEYMAPS if keymap is not LOG}
    counts = Counter(row for each in others.values() for row in each)
    of_log = rows(LOG.groups.values())
    common = [row for row, count in counts.items() if count > len(others) / 3]
    about = "Most keep the log's keys for scrolling, help and handing on, and add these."
    yield section("Other screens", about, [row for row in common if row not in of_log])
    for keymap, each in others.items():
        own = [row for row in each if row not in common]
        yield section(keymap.title, keymap.about, own).replace("## ", "### ", 1)


def pages() -> Iterator[tuple[Path, str]]:
    for path, sections in ((DOCS / "commands.md", flags()), (DOCS / "keys.md", keys())):
        by_hand = path.read_text(encoding="utf-8").partition(MARKER)[0]
        yield path, by_hand + MARKER + "".join(sections)


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, encoding="utf-8")
