"""Records as YAML documents, which `gcloud logging read` prints unless told otherwise."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

import yaml

from tlog.sources.formats.exports.json_values import LONGEST_VALUE

_DEEPEST = 32
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_SEPARATOR = re.compile(r"^---\r?\n", re.MULTILINE)


def as_json_lines(batches: Iterator[tuple[str, bool]]) -> Iterator[tuple[str, bool]]:
    """A record is known to be complete only once the next one starts."""
    rest = ""
    for text, is_last in batches:
        *documents, rest = _SEPARATOR.split(rest + text)
        if is_last or len(rest) > LONGEST_VALUE:
            documents, rest = [*documents, rest], ""
        yield "".join(_as_json(document) + "\n" for document in documents if document), is_last


def _as_json(document: str) -> str:
    """Anything but a record stays as it is. So do aliases and deep nesting, which could explode."""
    depth = 0
    try:
        for event in yaml.parse(document, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEEPEST or isinstance(event, yaml.AliasEvent):
                return document
        record = yaml.load(document, _Loader)
    except (yaml.YAMLError, UnicodeError):
        return document
    return json.dumps(record) if type(record) is dict else document
