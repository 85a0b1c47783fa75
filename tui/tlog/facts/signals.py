"""Read how a process died from what a launcher or a shell says of it."""

from __future__ import annotations

from tlog.rules import number_in

# Linux's numbers and words: the job's machine need not be the one that tlog runs on.
_SIGNALS: dict[int, tuple[str, ...]] = {
    1: ("SIGHUP", "hangup"),
    2: ("SIGINT", "interrupt"),
    4: ("SIGILL", "illegal"),
    6: ("SIGABRT", "abort", "iot"),
    7: ("SIGBUS", "bus error"),
    8: ("SIGFPE", "floating"),
    9: ("SIGKILL", "killed"),
    11: ("SIGSEGV", "segmentation", "memory fault"),
    15: ("SIGTERM", "terminated"),
}


def signal_in(values: dict[str, str]) -> tuple[int, str] | None:
    """A negative exit code is a signal, and a shell adds 128 to it. 255 is `exit(-1)`."""
    number, code = number_in(values, "signal"), number_in(values, "code")
    if number is None and code is not None:
        number = -code if code < 0 else 256 - code if 240 < code < 255 else code - 128
    text = values.get("signal", "").lower()
    for known, (name, *words) in _SIGNALS.items():
        if known == number or name.lower() in text or text.startswith(tuple(words)):
            return known, name
    return None
