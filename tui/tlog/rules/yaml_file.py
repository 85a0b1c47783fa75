"""A YAML file as nodes, which know their lines and keep `no` and `1.10` as they were written."""

from __future__ import annotations

from pathlib import Path
from typing import NoReturn

import yaml

from tlog.errors import TlogError
from tlog.rules.folders import BUILT_IN
from tlog.rules.model import Origin

MAX_BYTES = 4 << 20
MAX_DEPTH = 16
MAX_VALUES = 200_000
MAX_EXPANDED = 16 << 20  # characters, with each alias counted as what it stands for

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "latin_1"]
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def refuse(origin: Origin, reason: str) -> NoReturn:
    raise TlogError(f"{origin.file}:{origin.line}: {reason}") from None


def line_of(item: yaml.Node | yaml.Event) -> int:
    return item.start_mark.line + 1 if item.start_mark else 1


def read_documents(path: Path) -> list[yaml.Node]:
    """A built-in pack is trusted to be valid UTF-8 and YAML, and within the limits."""
    if path.parent == BUILT_IN:
        return list(yaml.compose_all(path.read_bytes(), _Loader))
    file, text = str(path), _read_text(path)
    try:
        _check_events(file, text)
        return list(yaml.compose_all(text, _Loader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if (at := text.find("\xa0")) >= 0 and (first := text.count("\n", 0, at) + 1) <= line:
            refuse(Origin(file, first), "a no-break space (U+00A0); type a plain space")
        refuse(Origin(file, line), _explain(error, text.split("\n")[line - 1 : line]))
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        refuse(Origin(file, line), f"YAML allows no character U+{error.character:04X}")


def _read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TlogError(f"{path}: {error.strerror}") from None
    if len(raw) > MAX_BYTES:
        refuse(Origin(str(path), 1), f"a pack can be at most {MAX_BYTES >> 20} MiB")
    # Patterns look like no language, so only the start is judged, and nothing counts as gibberish.
    readings = from_bytes(
        raw, steps=1, chunk_size=64, threshold=1e9, cp_isolation=_ENCODINGS, language_threshold=1
    )
    return str(readings.best())


def _check_events(file: str, text: str) -> None:
    """Check the limits before composing, which would overflow the C stack on deep nesting."""
    sizes: dict[str, tuple[int, int]] = {}  # of what each anchor stands for
    open_nodes: list[tuple[str | None, int, int]] = []
    values = characters = 0
    for event in yaml.parse(text, _Loader):
        origin = Origin(file, line_of(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                reason = f"no anchor &{event.anchor} before this; quote text that starts with '*'"
                refuse(origin, reason)
            values += sizes[event.anchor][0]
            characters += sizes[event.anchor][1]
        elif isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent):
            if event.tag not in (None, "tag:yaml.org,2002:str"):
                refuse(origin, "a pack has no use for YAML tags; quote text that starts with '!'")
            open_nodes.append((event.anchor, values, characters))
            values, characters = values + 1, characters + len(getattr(event, "value", ""))
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionEndEvent):
            anchor, values_before, characters_before = open_nodes.pop()
            sizes[anchor or ""] = values - values_before, characters - characters_before
        if len(open_nodes) > MAX_DEPTH:
            refuse(origin, f"nested more than {MAX_DEPTH} deep")
        if values > MAX_VALUES or characters > MAX_EXPANDED:
            limits = f"{MAX_VALUES:,} values or {MAX_EXPANDED >> 20} MiB of text"
            refuse(origin, f"more than {limits}, counting what aliases stand for")


def _explain(error: yaml.MarkedYAMLError, lines: list[str]) -> str:
    reason = f"not valid YAML: {error.problem}"
    if "escape" in reason:
        return f"{reason}; put patterns in single quotes"
    if any("\t" in line for line in lines):
        return f"{reason}; indent with spaces, not tabs"
    if any(line.startswith("```") for line in lines):
        return f"{reason}; remove the ``` lines"
    if "mapping values" in reason:
        return f"{reason}; check the indentation, and put text that holds ': ' in single quotes"
    if error.context and error.context_mark:
        return f"{reason} ({error.context} that starts on line {error.context_mark.line + 1})"
    return reason
