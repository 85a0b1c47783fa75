"""Finds tokens, keys and passwords in a line: by their shape, by a setting's name, and in URLs.

`tlog.text` applies this as log bytes become text, before anything is clipped or wrapped, so no
report has to remember to.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from tlog.words import words_of

HIDDEN = "<secret>"

# The prefixes agree with gitleaks' rules. Lengths are looser, since a log may cut a token short.
_TOKEN = re.compile(
    r"""(?:(?<![A-Za-z\d])|(?<=\\[nt])|(?<=%3D)|(?<=%20))(?:
        (?:hf|api_org|gh[pousr]|npm)_[A-Za-z\d]{20,}(?!\w)
      | (?:github_pat_|glpat-|pypi-AgE|xox[bpe]-|xapp-\d-|sk-(?:ant|proj|svcacct|admin)-)
        [\w.-]{19,}\w
      | (?:sk|pplx)-[A-Za-z\d]{20,} | AIza[\w-]{35} | dapi[a-f\d]{32}
      | (?:AKIA|ASIA)[A-Z\d]{16}\b | eyJ[\w-]{10,}\.eyJ[\w.-]{10,}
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
    r"""(?i:token|key|secret|pass(?:word|wd|phrase)?|pwd|auth(?:orization)?|credentials?|cookie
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
_BARE_VALUE = re.compile(r"""(?:(?![,;&][\w-]+=|\\n)[^\s'"]){1,8000}""")
_NO_VALUE = re.compile(
    r"""(?i:none|null|nil|true|false|yes|no|not|unset|empty|required|n/a|str|[01]|\W*|x+)$
    | [<{\[(] | \$[{(A-Z] | %[s(] | --[a-z] | \w+://
    | (?:~|\.{1,2})/ | /(?![A-Za-z\d+/]{39}$)[\w.-]+/""",
    re.VERBOSE,
)
_CODE = re.compile(
    r"(?:self|args|cfg|config|os|settings)\.|[a-z_][\w.]*[(\[]"
    r"|(?i:(?:[a-z_.]*[_.])?(?:token|key|secret|password|credentials))[,)]"
)


def hide_secrets(text: str, replacement: Callable[[str], str] = lambda secret: HIDDEN) -> str:
    """`text` with each secret replaced. Doing it twice changes nothing more."""
    pieces, done = list[str](), 0
    for start, end in sorted(_secrets_in(text)):
        if start >= done:
            pieces += text[done:start], replacement(text[start:end])
        done = max(done, end)
    return "".join([*pieces, text[done:]]) if pieces else text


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
            if found.end() >= done and (value := _secret_value(text, found)):
                yield found.end(), (done := found.end() + len(value))


def _secret_value(text: str, assignment: re.Match[str]) -> str | None:
    """What follows a name such as `hub_token=`, if the name and the value make it a secret."""
    start, gap, quote = assignment.end(), assignment["gap"], assignment["quote"]
    named = _NAME.search(text[max(assignment.start() - 40, 0) : assignment.start("gap")])
    name, is_bare = named[0] if named else "", not (quote or assignment["scheme"])
    if quote:
        end = text.find(quote, start, start + 8000)
        written = value = text[start : end if end >= 0 else start + 8000]
    else:
        written = bare[0] if (bare := _BARE_VALUE.match(text, start)) else ""
        value = written.rstrip(",;.`)]}\\")
    if _NO_VALUE.match(value) or HIDDEN[:-1] in value or (is_bare and _CODE.match(written)):
        return None
    is_option = name.rpartition(" ")[2].startswith("--")
    if "," in gap and not is_option:
        return None
    is_sentence = (
        not is_option
        and "=" not in gap
        and is_bare
        and (
            gap in (" ", " is ")
            or re.match(r"[A-Za-z_.'-]{1,24}[,:]? +[^\s|│┃]", text[start : start + 40]) is not None
        )
    )
    words = words_of(name)
    if not is_sentence and (_ALWAYS_SECRET.search(words) or name.endswith("--token")):
        return value
    is_random = " " not in value and _RANDOM.search(value[:200]) and not _NEVER_SECRET.search(words)
    return value if is_random else None
