"""Finds tokens, keys and passwords in a line: by their shape, by a setting's name, and in URLs.

`tlog.text` applies this as log bytes become text, before anything is clipped or wrapped, so no
report has to remember to.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from tlog.words import words_of

HIDDEN = "<secret>"

# The prefixes agree with gitleaks' rules. Lengths are looser, since a log may cut a token short.
_TOKEN = re.compile(
    r"""(?:(?<![A-Za-z\d])|(?<=\\[nt])|(?<=%3D)|(?<=%20))(?:
        (?:hf|api_org|gh[pousr]|npm)_[A-Za-z\d]{20,}(?!\w)
      | (?:github_pat_|glpat-|pypi-AgE|xox[bpe]-|xapp-\d-|sk-(?:ant|proj|svcacct|admin)-)
        [\w.-]{19,}\w
      | (?:sk|pplx)-[A-Za-z\d]{20,} | AIza[\w-]{35} | dapi[a-f\d]{32}
      | (?:AKIA|ASIA)[A-Z\d]{16}\b | (?<![_-])eyJ[\w-]{10,}\.eyJ[\w.-]{10,}
    )[\w-]*""",
    re.VERBOSE,
)
_TOKEN_START = re.compile(
    r"hf_|api_org|gh._|npm_|_pat_|glpat|pypi-|xox|xapp|sk-|pplx|AIza|dapi|A[KS]IA|eyJ"
)
# Each pattern comes after a word that it needs, in lower case. Group 1 is the secret.
_IN_CONTEXT = (
    (
        "://",
        r"://[^\s/:@'\"]*:(?!\d+[/?,]|[$<{*])([^\s'\"@]{1,200}(?:@[^\s/'\"@,]{1,50})*)@(?!sha256:)",
    ),
    ("://", r"://((?=[A-Za-z]*\d)\w{20,200})(?::[\w-]*)?@"),
    ("hooks.slack.com", r"hooks\.slack\.com/\w+/([\w/+]{20,})"),
    ("/webhooks/", r"/api/webhooks/\d+/([\w-]{20,})"),
    ("bearer ", r"\b[Bb]earer ((?=[A-Za-z]*[\d_.-]\w|\w{20})[\w.~+/=-]{8,})"),
    ("wandb", r"\bwandb[ .]login\W{1,3}(?:--\S{1,99} ){0,3}([\w-]{36,})"),
    ("wandb_v1_", r"(wandb_v1_\w{20,})"),
    ("curl ", r" (?:-u|--user)[ =]?['\"]?[\w.@-]{1,99}:(?![$<])([^\s'\"]+)"),
    ("sshpass ", r"sshpass -p ?['\"]?(?![$<])([^\s'\"]+)"),
    (" login ", r" login (?:\S{1,99} ){0,5}-p ['\"]?(?![$<])([^\s'\"]+)"),
    ("private key", r"BEGIN[ A-Z]{0,30} PRIVATE KEY-----((?:[\w+/=\s]|\\+n){16,})"),
)
# A line from the middle of a PEM or OpenSSH key
_KEY_LINE = re.compile(
    r"(?=.*\d)(?=.*[a-z]{2})(?=.*[A-Z]{2})(?!/[a-z]{3})[A-Za-z\d+/]{64}(?:\w{6})?"
)
_NAME_ENDINGS = ("token", "key", "secret", "pass", "pwd", "auth", "credential", "cookie", "sig")
_ASSIGNMENT = re.compile(
    r"""(?=[ACKPSTackpst])(?i:token|key|secret|pass(?:word|wd|phrase)?|pwd|auth(?:orization)?|credentials?|cookie
      | sig(?:nature)?)
    (?P<gap>\\*['"]?\]?\ *(?:=>?|:|[|│┃]|\.{3,})\s* | \\*['"]?,\ * | \ is:?\ | \s+)
    (?:[bf]?(?P<quote>\\*['"]))?(?P<scheme>(?i:bearer|basic|token)\ )?""",
    re.VERBOSE,
)
_NAME = re.compile(r"(?:\w{1,20} (?=\w+$))?[\w.-]{1,80}$")
_ALWAYS_SECRET = re.compile(
    r"""(?:password|passwd|passphrase|secret|credentials?|authorization|cookie|(?<!old)\ pwd
      | \b(?:db|user|smtp|mail|redis|proxy|admin)\ pass
      | (?:api|access|secret|private|account|auth|license|wandb|openai|subscription)\ ?key
      | \b(?:hf|hub|face|auth|access|api|bearer|refresh|session|security|github|gh|gitlab|bot|slack
          |private|wandb)\ ?token)$""",
    re.VERBOSE,
)
_NEVER_SECRET = re.compile(r"\b(?:cache|hash|experiment|public|graph|[a-z]?pwd$|oldpwd)")
_RANDOM = re.compile(
    r"(?=[A-Za-z]*\d+[A-Za-z]+\d|(?:[a-z]*[A-Z]+[a-z]{1,2}(?=[A-Z\d])){3})[A-Za-z\d+/]{16}"
    r"|[\da-f]{8}(?:-[\da-f]{4}){3}"
)
_BARE_VALUE = re.compile(r"""(?:(?![,;&][\w-]+=|\\n)[^\s'"])*""")
_REMEMBERED_LENGTH = 500
_LOOKED_AT = 100  # characters of a value, to tell whether it is a secret
_NO_VALUE = re.compile(
    r"""(?i:none|null|nil|true|false|yes|no|not|unset|empty|required|n/a|str|[01]|\W*|x+)$
    | [<{\[(] | \$[{(A-Z] | %[s(] | --[a-z] | \w+://
    | (?:~|\.{1,2})/ | /(?![A-Za-z\d+/]{39}$)[\w.-]+/""",
    re.VERBOSE,
)
_SENTENCE = re.compile(r"[A-Za-z_.'-]{1,24}[,:]? +[^\s|│┃]")
_CODE = re.compile(
    r"(?:self|args|cfg|config|os|settings)\.|[a-z_][\w.]*[(\[]"
    r"|(?i:(?:[a-z_.]*[_.])?(?:token|key|secret|password|credentials))[,)]"
)


def hide_secrets(text: str, replacement: Callable[[str], str] = lambda secret: HIDDEN) -> str:
    """`text` with each secret replaced. Doing it twice changes nothing more."""
    if len(text) <= _REMEMBERED_LENGTH and not _holds_a_secret(text):
        return text
    pieces, done = list[str](), 0
    for start, end in sorted(_secrets_in(text)):
        if start >= done:
            pieces += text[done:start], replacement(text[start:end])
        done = max(done, end)
    return "".join([*pieces, text[done:]]) if pieces else text


@lru_cache(maxsize=4096)  # every rank prints the same lines
def _holds_a_secret(text: str) -> bool:
    return any(_secrets_in(text))


def _secrets_in(text: str) -> Iterator[tuple[int, int]]:
    if _TOKEN_START.search(text):
        yield from (found.span() for found in _TOKEN.finditer(text))
    if len(text) in (64, 70) and _KEY_LINE.fullmatch(text):
        yield 0, len(text)
    lower = text.lower()
    for word, pattern in _IN_CONTEXT:
        if word in lower:
            yield from (found.span(1) for found in re.finditer(pattern, text))
    if any(map(lower.__contains__, _NAME_ENDINGS)):
        done = 0
        for found in _ASSIGNMENT.finditer(text):
            if found.end() >= done and _is_secret(text, found):
                done = found.end() + len(_value(text[found.end() :], found["quote"]))
                yield found.end(), done


def _is_secret(text: str, assignment: re.Match[str]) -> bool:
    """Whether the name, such as `hub_token=`, and the start of its value make that a secret."""
    gap, is_bare = assignment["gap"], not (assignment["quote"] or assignment["scheme"])
    following = text[assignment.end() : assignment.end() + _LOOKED_AT]
    value = _value(following, assignment["quote"])
    if _NO_VALUE.match(value) or HIDDEN[:-1] in value or (is_bare and _CODE.match(following)):
        return False
    named = _NAME.search(text[max(assignment.start() - 40, 0) : assignment.start("gap")])
    name = named[0] if named else ""
    is_option = name.rpartition(" ")[2].startswith("--")
    if "," in gap and not is_option:
        return False
    may_be_prose = is_bare and not is_option and "=" not in gap
    is_prose = may_be_prose and (gap in (" ", " is ") or _SENTENCE.match(following))
    words = words_of(name)
    if not is_prose and (_ALWAYS_SECRET.search(words) or name.endswith("--token")):
        return True
    return " " not in value and not _NEVER_SECRET.search(words) and bool(_RANDOM.search(value))


def _value(following: str, quote: str | None) -> str:
    if quote:
        return following.partition(quote)[0]
    bare = _BARE_VALUE.match(following)
    return bare[0].rstrip(",;.`)]}\\") if bare else ""
