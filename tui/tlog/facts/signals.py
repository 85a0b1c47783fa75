"""Read how a process died from what a launcher or a shell says of it."""

from __future__ import annotations

from tlog.rules import RuleSet, number_in

# Linux's numbers: the job's machine need not be the one that tlog runs on.
_NAMES = {
    1: "SIGHUP",
    2: "SIGINT",
    4: "SIGILL",
    6: "SIGABRT",
    7: "SIGBUS",
    8: "SIGFPE",
    9: "SIGKILL",
    11: "SIGSEGV",
    15: "SIGTERM",
}


def signal_in(values: dict[str, str], rules: RuleSet) -> tuple[int, str] | None:
    """A negative exit code is a signal, and a shell adds 128 to it. 255 is `exit(-1)`."""
    number, code = number_in(values, "signal"), number_in(values, "code")
    if number is None and code is not None:
        number = -code if code < 0 else 256 - code if 240 < code < 255 else code - 128
    text = values.get("signal", "")
    worded = {name for match in rules.topic("signal").matches(text) for name in match.values}
    for known, name in _NAMES.items():
        if known == number or name in worded or name in text.upper():
            return known, name
    return None
