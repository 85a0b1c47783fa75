"""The marks and the last view of a set of sources, kept in the user's state folder.

Every later release must open version 1, and a file of a higher version is left alone. It is JSON,
named by the first 32 hex digits of the SHA-256 of its sources, joined by NUL. It has:

    version   1
    sources   sorted, as real paths or host:path
    marks     a place for each letter
    last      absent, null, or: place, streams (such as "rank 3"), filters (each text, regex,
              wanted), search (text, regex; or null), level, context, folded and collapsed

A place is a `file`, the line's byte `offset`, its `length` up to 4,096, and the `sha256` of those
bytes with up to 256 before them. No text of the log is stored.
"""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from tlog.errors import TlogError
from tlog.index.index import Index
from tlog.index.search import SearchPattern
from tlog.labels.levels import Level
from tlog.labels.rows import Place
from tlog.sources import Log
from tlog.sources.specs import FileSpec, parse
from tlog.text import printable
from tlog.words import counted

VERSION = 1
MOST_CONTEXT = 10_000  # lines
_BEFORE, _MOST_OF_LINE = 256, 4096  # bytes that show whether a place is still the same
_DAMAGED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class LastView(NamedTuple):
    place: Place | None
    streams: tuple[str, ...] = ()  # their names; none for all
    filters: tuple[tuple[SearchPattern, bool], ...] = ()  # with whether their lines are wanted
    search: SearchPattern | None = None
    level: Level = Level.NONE
    context: int = 0
    folded: bool = False
    collapsed: bool = False


class SavedMarks:
    def __init__(self, specs: Sequence[str]) -> None:
        """Nothing is kept for a pipe."""
        parsed = [each for spec in specs for each in parse(spec)]
        files = [each for each in parsed if isinstance(each, FileSpec)]
        names = {f"{host}:{path}" if host else os.path.realpath(path) for path, host in files}
        self._sources = sorted(names) if files == parsed else []
        name = hashlib.sha256(os.fsencode("\0".join(self._sources))).hexdigest()[:32]
        self._path = platformdirs.user_state_path("tlog") / "marks" / f"{name}.json"

    def load(self, index: Index) -> tuple[dict[str, Place], LastView | None, str]:
        """The marks that still hold, the last view, and a notice of what was lost."""
        try:
            saved = self._read()
            found = {letter: _find(index, mark) for letter, mark in saved["marks"].items()}
            last = _view_from(index, saved["last"]) if saved.get("last") else None
        except TlogError as error:
            return {}, None, str(error)
        except _DAMAGED:
            with suppress(OSError):
                self._path.unlink()
            return {}, None, "The file of this log's saved marks was damaged, so they are lost."
        marks = {key: at for key, at in found.items() if at and len(key) == 1 and key.isalpha()}
        lost = [counted(len(found) - len(marks), "saved mark")] * (len(marks) < len(found))
        if last and not last.place:
            last, saved["last"], lost = None, None, [*lost, "your last place"]
        if not lost:
            return marks, last, ""
        self._change(marks={key: saved["marks"][key] for key in marks}, last=saved.get("last"))
        return marks, last, f"The log has changed, which loses {' and '.join(lost)}."

    def save_mark(self, index: Index, letter: str, place: Place) -> str:
        """Returns why it isn't saved, if it isn't."""
        return self._change({letter: _describe(index, place)})

    def save_view(self, index: Index, view: LastView, place: Place) -> None:
        last = view._asdict() | {
            "place": _describe(index, place),
            "filters": [_fields(pattern) | {"wanted": keep} for pattern, keep in view.filters],
            "search": view.search and _fields(view.search),
            "level": view.level.name.lower(),
        }
        self._change(last=last)

    def _read(self) -> dict[str, Any]:
        try:
            saved: dict[str, Any] = json.loads(self._path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return {"marks": {}}
        except OSError as error:
            raise TlogError(f"Can't read {self._path}: {error.strerror}") from None
        if saved["version"] > VERSION:
            raise TlogError("A newer tlog saved this log's marks, so this one leaves them alone.")
        return saved

    def _change(self, more_marks: dict[str, Any] | None = None, **fields: object) -> str:
        """The file is read again first, since another explorer may be open on the same log."""
        if not self._sources:
            return "a pipe's marks aren't kept"
        try:
            saved: dict[str, Any] = {"marks": more_marks or {}}
            with suppress(*_DAMAGED):
                saved = {**(old := self._read()), "marks": old["marks"] | saved["marks"]}
            saved |= {"version": VERSION, "sources": self._sources, **fields}
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._path.parent) as folder:
                (draft := Path(folder, "draft")).touch(0o600)
                draft.write_text(json.dumps(saved, indent=1), "ascii")
                draft.replace(self._path)
        except (OSError, TlogError) as error:
            return str(getattr(error, "strerror", error))
        return ""


def _fields(pattern: SearchPattern) -> dict[str, object]:
    return {"text": pattern.text, "regex": pattern.regex}


def _view_from(index: Index, saved: dict[str, Any]) -> LastView:
    def pattern(fields: dict[str, Any]) -> SearchPattern:
        return SearchPattern.guess(printable(fields["text"]), bool(fields["regex"]))

    return LastView(
        _find(index, saved["place"]),
        tuple(map(str, saved["streams"])),
        tuple((pattern(each), bool(each["wanted"])) for each in saved["filters"]),
        pattern(saved["search"]) if saved["search"] else None,
        Level[saved["level"].upper()],
        min(max(int(saved["context"]), 0), MOST_CONTEXT),
        bool(saved["folded"]),
        bool(saved["collapsed"]),
    )


def _describe(index: Index, place: Place) -> dict[str, object]:
    log, line = index.logs[place.source], index.line_at(place)
    offset, length = log.skipped + line.place.offset, min(len(line.raw), _MOST_OF_LINE)
    digest = _digest(log, offset, length)
    return {"file": _name(log), "offset": offset, "length": length, "sha256": digest}


def _find(index: Index, saved: dict[str, Any]) -> Place | None:
    name, offset, length = saved["file"], int(saved["offset"]), int(saved["length"])
    for source, log in enumerate(index.logs):
        is_near = log.skipped <= offset < 1 << 62 and 0 < length <= _MOST_OF_LINE
        if is_near and _name(log) == name and _digest(log, offset, length) == saved["sha256"]:
            return Place(source, offset - log.skipped)
    return None


def _name(log: Log) -> str:
    return log.name if log.host else os.path.realpath(log.name)


def _digest(log: Log, offset: int, length: int) -> str:
    before = min(offset - log.skipped, _BEFORE)
    return hashlib.sha256(log.read(offset - log.skipped - before, before + length)).hexdigest()
