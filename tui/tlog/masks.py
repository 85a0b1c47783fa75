"""A message without its variable parts, by which messages are known to be of one kind.

Use `wording`. `compare/templates.py` masks millions of lines at once, and keeps their counters.
"""

from __future__ import annotations

import re
from functools import lru_cache

from tlog.secrets import HIDDEN

TIME = re.compile(
    r"""(?<!\d)(?:20\d\d([-_/.]?)[01]\d\1[0-3]\d(?:[-_T /]?\d\d(?:[-_:.]?\d\d){1,2}(?:[.,]\d+)?)?
      | \d\d?:\d\d:\d\d(?:[.,]\d+)? | 1[5-9]\d{8}(?<!0000)(?:\.\d+)?)(?!\d)
    | \b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?\ +(?:\d\d?\ )?)?
      (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\ ?\ ?\d\d(?:[\d_:,\ -]*\d)?
    | \b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\ [A-Z][a-z]{2}\ +\d\b | \b[AP]M\b""",
    re.VERBOSE,
)
ADDRESS = re.compile(
    r"""\b0x[\da-fA-F]{6,} | (?<![\w.])(?:\d{3}|10)(?:\.\d{1,3}){3}(?![\w.])(?::\d+)?
    | (?<=://)[\w.-]+:\d+ | \blocalhost:\d+ | \b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b
    | /(?:tmp|torchelastic_)\w{8}\b[^\s'",)]*""",
    re.VERBOSE,
)
_PATH = re.compile(r"""(?<![^\s'"=(\[,])(?![A-Z\d]+/)[^\s'"=(\[,/]*/[^\s'",)\]]*""")
# `fluffy-cloud-12`, `ft-3e1ab21b`, `node07:12:34 `: names with digits, unlike `bf16` or `ResNet50`.
_GENERATED_NAME = re.compile(
    r"""(?<![\w.-])(?:[A-Za-z]\w*(?:-\w+)*-[A-Za-z]*\d[\w-]*
      | (?=\w{6})[A-Za-z]*\d+[A-Za-z]+\d\w* | (?=[a-z\d]{8}\b)(?=\w*[a-z])\w*\d[a-z]\w*
      | [\w.-]+(?=:\d+:\d+\ ))""",
    re.VERBOSE,
)
_NUMBER = re.compile(
    r"(?:(?<![\w)\]])-)?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?(?:\s?(?:[mun]?s|[kKMGT]i?B?)\b)?"
)
# One state of a tqdm bar: its title, its drawing or its count, its clocks and its rate
_BAR = re.compile(
    r"""(?:(?:^|(?<=\]))[^:\]|]{0,99}:\ )?\ {0,3}
    (?:\d{1,3}%\|[^|]{0,400}\|[^\[|]{1,40} | (?<![\d.])[\d.]{1,20}\ ?[a-zA-Z]{0,12}\ )
    \[[\d:]{5,12}[<,][^\]]{0,400}(?:\]|$)""",
    re.VERBOSE,
)
_FILL = re.compile(r"(?<=%)\|[^|]*\||[━╸╺─█▉▊▋▌▍▎▏]+|s/it|it/s")
_WORD_LIST = re.compile(
    r"'[A-Za-z_][\w.]{0,99}'(?:, ?'[A-Za-z_][\w.]{0,99}')+(?!:)"
    r"|\b[A-Za-z_]\w{0,99}(?:,[A-Za-z_]\w{0,99})+\b(?!=)"
)
_REPEATS = re.compile(r"#(?:[\s,:?]*#)+")
_LONGEST_MESSAGE = 1000
_LONGEST_WORDING = 160  # long errors end in lists and advice that vary

_SAME_DIGITS = bytes.maketrans(b"23456789", b"11111111")
_IN_ID = re.compile(
    r"""'[^']*'|"[^"]*"|\S*/\S+|\btensor\(.*|\[[^\]]*\]|\b(?:nan|inf|True|False)\b|\w*\d[\w.]*"""
)


def wording(message: str) -> str:
    """With `#` for numbers, times, addresses, paths and generated names, and without spaces.

    Quoted words stay, so `KeyError: 'a'` is not `KeyError: 'b'`. Progress bars go.
    """
    text = without_bars(message[: 20 * _LONGEST_MESSAGE])
    text = _FILL.sub("", with_sorted_lists(text)[:_LONGEST_MESSAGE])
    text = _PATH.sub(_source_file, ADDRESS.sub("#", TIME.sub("#", text)))
    text = _NUMBER.sub("#", _GENERATED_NAME.sub("#", text))
    return "".join(_REPEATS.sub("#", text).split())[:_LONGEST_WORDING]


def opening_words(message: str) -> str:
    """What it has in common with the same line of another launch. Empty if that is little."""
    return _letters(message[:100].encode(errors="replace").translate(_SAME_DIGITS))


@lru_cache(maxsize=4096)
def _letters(text: bytes) -> str:
    letters = "".join(filter(str.isalpha, wording(text.decode())))[:32]
    return letters if len(letters) >= 6 else ""


def wording_for_id(message: str) -> str:
    """Coarser than `wording`. It must never change: users' packs name the ids hashed from it."""
    text = _IN_ID.sub("…", message.replace(HIDDEN, "0")[:400])
    return re.sub(r"…(?:[\s,]+…)+", "…", text).strip()[:120]


def without_bars(message: str) -> str:
    """What other output was written on the line of a progress bar."""
    return _BAR.sub("", message) if "[" in message else message


def with_sorted_lists(text: str) -> str:
    """Lists of words in one order, since Python prints a set in another order in each run."""
    return _WORD_LIST.sub(lambda found: ",".join(sorted(re.split(", ?", found[0]))), text)


def _source_file(path: re.Match[str]) -> str:
    """Only a source file's name is kept, since the same code may be installed anywhere."""
    name = path[0].rpartition("/")[2]
    return name if re.search(r"\.(?:py|cpp|cc|cu|h)\b", name) else "#"
