"""A scheduler writes a job's stdout and stderr to two files. Each is the other's *other half*."""

from __future__ import annotations

import os
import re

from tlog.sources.files.names import PACKED

_STDOUT_WORDS = {"err": "out", "stderr": "stdout", "error": "output", "e": "o", "ER": "OU"}
_OTHER_WORDS = _STDOUT_WORDS | {out: err for err, out in _STDOUT_WORDS.items()}
_STREAM_WORD = re.compile(
    r"""(?<=\.)(?:out|err|OU|ER)(?=(?:\.log|\.txt)?$)
      | (?<=\.)[oe](?=\d+(?:[-.]\d+)?$)
      | (?<![A-Za-z])std(?:out|err)(?![A-Za-z])""",
    re.VERBOSE,
)
# Anywhere in a name, these words mean a stream only beside a job's id: `error_812.txt`.
_STREAM_WORD_OF_JOB = re.compile(
    _STREAM_WORD.pattern + "| (?<![A-Za-z])(?:out|err|output|error)(?![A-Za-z])", re.VERBOSE
)


def other_halves(path: str) -> list[str]:
    """The names that the other half could have: `train-812.err` for `train-812.out`."""
    names = (_replace_words(path, _OTHER_WORDS, only_last) for only_last in (True, False))
    return [name for name in dict.fromkeys(names) if name != path]


def stdout_half(path: str) -> str:
    """One name for both halves of a job's output. Any other path stays as it is."""
    return _replace_words(path, _STDOUT_WORDS, only_last=False)


def has_job_id(path: str) -> bool:
    return re.search(r"\d{3}", os.path.basename(path)) is not None


def _replace_words(path: str, replacements: dict[str, str], only_last: bool) -> str:
    word = _STREAM_WORD_OF_JOB if has_job_id(path) else _STREAM_WORD
    found = list(word.finditer(PACKED.sub("", path), path.rfind("/") + 1))
    for each in reversed(found[-1:] if only_last else found):
        path = path[: each.start()] + replacements.get(each[0], each[0]) + path[each.end() :]
    return path
