"""The ways in which jobs print their settings: argparse, tables, dicts, JSON, YAML and prose."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from tlog.words import words_of

_DEEPEST = 8
_MANY = 8  # pairs on a line that make it a dump of settings, whatever they are called
_NAME = r"[A-Za-z_][\w./-]{0,99}"
_WORDS = rf"{_NAME}(?: [\w./()#-]{{1,40}}){{0,6}}?"
_DOTTED = re.compile(rf"(?:^|\] )\s*({_WORDS}) ?\.{{4,}} +(\S.*)|^\s+(\w+_\w+) \.{{1,3}} (\S.*)")
_TABLE_ROW = re.compile(rf"\s*[|│┃║] *({_WORDS}) *[|│┃║] *([^|│┃║]*[^|│┃║ ]) *[|│┃║]$")
_COLUMNS = re.compile(rf"\s*({_NAME})(?: {{2,}}|\t+)(\S+)$")
_OPENING = re.compile(rf"""["']?({_WORDS})["']?\s*(?::|[:=]\s*(?:\w*\(|[{{\[]))$""")
_LIST_ITEM = re.compile(r"""(?:- ([^:]+)|(-?[\d.e-]+|"[^"]*"|'[^']*'),?)$""")
_ONE_PAIR = re.compile(rf"""(?:[-*>] +)?({_WORDS}) *(?::\s+|\s=\s+)(\S.*?),?$""")
# As Hugging Face's Trainer prints its sizes: `Total train batch size (w. parallel, …) = 64`
_PHRASE_AND_VALUE = re.compile(r"([A-Za-z][^=:'\"]{2,99}) = ([\w.,-]{1,40})$")
_KEY = re.compile(
    rf"""["']({_WORDS})["']\s*:\s*|(?<![\w./?&-])(?:--)?({_NAME})(?:=(?!=)| = )"""
    rf"""|(?<!\S)--({_NAME})(?: +(?!--))?"""
)
_KEY_AND_COLON = re.compile(rf"(?:^|(?<=[,;|]) +)({_WORDS}): +([^\s,;|]+)(?= *[,;|] |$)")
_VALUE_PART = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s,;"'()\[\]{}<>]+|.""")
_BRACE = re.compile(rf"""(?:["']({_NAME})["']: \[?)?{{|}}""")
_TREE_HEADING = re.compile(r"^([├└]── \w+)\s*$")  # Rich's, as Hydra templates print it
_TREE_LINES = dict.fromkeys(map(ord, "│├└─"), " ")
_NESTED = re.compile(r"(?:[\w.]*\(|\[?\{)")
_CODE = re.compile(r"[a-z_][\w.]*[(\[]|.* (?:if|for|[-+*/]) ")
_ENVIRONMENT = re.compile(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$")
_COMPLAINT = re.compile(r"(?i:error|warning|exception|note|hint|usage|traceback)$")
_MEASURE = re.compile(
    r"""(?:^|\ )(?:loss|acc|accuracy|ppl|perplexity|score|f1|norm|time|runtime|took|elapsed|eta|mfu
      | duration|latency|throughput|speed|tflops|flos|per\ second|sec|seconds|ms|s|used|free|usage
      | avail\w*|allocated|reserved|mem|memory|peak|temp)(?:\ |$)""",
    re.VERBOSE,
)
_TIMED = re.compile(r"[\d.]{1,30} ?(?:[mun]?s|secs?|seconds|\S{1,20}/s)\b")
_PACKAGES = (
    "python|pytorch|torch|torchvision|cuda|cudnn|nccl|rccl|rocm|hip|triton|transformers|deepspeed"
    "|accelerate|lightning|numpy|jax|vllm|flash.attn|driver"
)
_VERSION = (
    r"v?(\d{1,9}(?:\.\d{1,14}){1,5}(?:[+a-z][\w.+-]{0,60}\w|\.(?:dev|post)\w{0,60})?)(?![\w%]|\.\d)"
)
_VERSIONS = (
    re.compile(
        rf"(?i)(?<![\w.-])([a-z][\w-]{{0,60}}?)[ _.]{{0,3}}version_*[ .:=]*(?:is )?['\"]?{_VERSION}"
    ),
    re.compile(rf"(?i)(?<![\w/.-])({_PACKAGES})(?:[ :=]+|-){_VERSION}"),
    re.compile(r"(?<![\w/.-])([A-Za-z][\w-]+)(?: v|==)(\d+\.\d+[\w.+]*\w|\d+\.\d)"),
    re.compile(r"\b(cudaDriverVersion) (\d+)"),
)
_MAY_HOLD_VERSION = re.compile(r"\.\d|Version")
_NCCL = re.compile(
    r"\b([NR]CCL_\w+) set (?:by environment )?to (\S*[^\s.])|\b(Using network) (\w.*)"
)
_INPUT = re.compile(
    r"(?i)\b((?:load|read|resum|restor)(?:ing|ed)(?: [a-z]+){0,4}):? ['\"]?([^\s'\"]*/[^\s'\",]*\w)"
)


class SettingSyntax(Enum):
    LISTED = auto()  # in a table or dump, so that it matters if only one run has it
    STATED = auto()  # a line of its own that might as well be a message
    MENTIONED = auto()  # within a message


_LISTED, _STATED, _MENTIONED = SettingSyntax


class ParsedSetting(NamedTuple):
    name: str
    value: str
    form: SettingSyntax


def stated_anywhere(message: str) -> list[ParsedSetting]:
    """Versions and NCCL's environment, which are settings wherever in a run they come."""
    if found := _NCCL.search(message):
        return [ParsedSetting(found[1] or "NCCL network", found[2] or found[4], _LISTED)]
    if not _MAY_HOLD_VERSION.search(message):
        return []
    versions = {
        found.start(2): ParsedSetting(found[1], found[2], _STATED)
        for pattern in reversed(_VERSIONS)
        for found in pattern.finditer(message)
    }
    return list(versions.values())


class SettingsReader:
    """Reads one writer's lines in order, since indentation nests their names."""

    def __init__(self) -> None:
        self._blocks: list[tuple[int, str]] = []  # the indentation and name of each open one

    def read(self, message: str) -> list[ParsedSetting]:
        if not _TABLE_ROW.match(message.rstrip()):
            message = _TREE_HEADING.sub(r"\1:", message).translate(_TREE_LINES)
        text = message.strip()
        indent = len(message) - len(message.lstrip(" {"))
        item = _LIST_ITEM.match(text)
        while self._blocks and self._blocks[-1][0] >= indent + bool(item and item[1]):
            self._blocks.pop()
        path = "".join(f"{name}." for _, name in self._blocks if name)
        if opening := _OPENING.match(text.lstrip("{")):
            # A heading in words, such as `Training arguments:`, is no part of the names below it.
            self._blocks.append((indent, "" if " " in opening[1] else opening[1]))
            del self._blocks[_DEEPEST:]
            return []
        if item:
            value = item[1] or item[2]
            return [ParsedSetting(path[:-1], value, _LISTED)] if path else []
        pairs = _pairs(message, text)
        is_in_block = bool(self._blocks)
        self._blocks += _left_open(message)[: _DEEPEST - len(self._blocks)]
        if is_in_block:
            return [ParsedSetting(path + p.name, p.value, _LISTED) for p in pairs]
        if len(pairs) >= _MANY or _DOTTED.search(message):
            return pairs
        settings = [pair for pair in pairs if not _is_measurement(pair)]
        return [] if len(settings) <= len(pairs) / 2 else settings


def _left_open(message: str) -> list[tuple[int, str]]:
    """The column and name of each dict that the line opens and doesn't close, as pprint does."""
    opened: list[tuple[int, str]] = []
    for brace in _BRACE.finditer(message):
        if brace[0] == "}":
            del opened[-1:]
        else:
            opened.append((brace.start(), brace[1] or ""))
    return [(column, name) for column, name in opened if name]


def _pairs(message: str, text: str) -> list[ParsedSetting]:
    if "..." in message and (found := _DOTTED.search(message)):
        return _flattened(found[1] or found[3], (found[2] or found[4]).strip())
    if found := _TABLE_ROW.match(text):
        return [ParsedSetting(found[1], found[2], _LISTED)]
    if (found := _PHRASE_AND_VALUE.match(text)) and " " in found[1]:
        return [ParsedSetting(found[1], found[2], _STATED)]
    inline = list(_inline(text, "", 0))
    one = _ONE_PAIR.match(text) or _COLUMNS.match(text)
    if one and (_COMPLAINT.search(one[1]) or (" = " in text and _CODE.match(one[2]))):
        return []
    if len(colons := _KEY_AND_COLON.findall(text)) > max(len(inline), 1):
        inline = colons
    if len(inline) > 2 or (inline and _KEY.match(text.lstrip("{ "))):
        return [ParsedSetting(name, value, _LISTED) for name, value in inline]
    if one and len(inline) < 2 and not _KEY.search(one[2]):
        is_identifier = " " not in one[1] and ("_" in one[1] or one[1].islower())
        is_listed = is_identifier and " " not in one[2]
        return [ParsedSetting(one[1], one[2], _LISTED if is_listed else _STATED)]
    return [
        ParsedSetting(name, value, _LISTED if _ENVIRONMENT.match(name) else _MENTIONED)
        for name, value in inline or _INPUT.findall(text)
    ]


def _flattened(name: str, value: str) -> list[ParsedSetting]:
    inner = list(_inline(value, f"{name}.", 1)) if _NESTED.match(value) or _KEY.match(value) else []
    return [ParsedSetting(*pair, _LISTED) for pair in inner or [(name, value)]]


def _inline(text: str, path: str, depth: int) -> Iterator[tuple[str, str]]:
    """`a=1`, `'a': 1` and `--a 1`, with dotted names for what is nested."""
    at = 0
    while key := _KEY.search(text, at):
        at = _end_of_value(text, key.end())
        name, value = path + (key[1] or key[2] or key[3]), text[key.end() : at]
        is_nested = depth < _DEEPEST and _NESTED.match(value)
        if is_nested and (inner := list(_inline(value, f"{name}.", depth + 1))):
            yield from inner
        elif sum(map(value.count, "([{")) <= sum(map(value.count, ")]}")):
            yield name, value or ("set" if key[3] else "")


def _end_of_value(text: str, start: int) -> int:
    depth = 0
    for part in _VALUE_PART.finditer(text, start):
        mark = part[0]
        # As in CUDA_VISIBLE_DEVICES=0,1.
        is_in_list = mark == "," and text[part.end() : part.end() + 1].isalnum()
        if is_in_list and not _KEY.match(text, part.end()):
            continue
        depth += (mark in "([{<") - (mark in ")]}>")
        if depth < 0 or (not depth and (mark in ",;" or mark.isspace())):
            return part.start()
    return len(text)


def _is_measurement(pair: ParsedSetting) -> bool:
    if not pair.value.lstrip("'\"-")[:1].isdigit() or _ENVIRONMENT.match(pair.name):
        return False
    words = words_of(pair.name)
    is_limit = re.search(r"\b(?:max|min|limit|scale|weight|clip|coeff?|timeout|fraction)\b", words)
    return not is_limit and bool(_MEASURE.search(words) or _TIMED.match(pair.value))
