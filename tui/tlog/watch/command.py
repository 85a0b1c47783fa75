"""`--exec`: the user's shell command gets each event. No text from a log enters its words."""

from __future__ import annotations

import os
import subprocess
import tempfile
import threading
from collections.abc import Callable

_SLOW_SECONDS = 10  # after which the next event's command no longer waits for it
_MOST_OUTPUT = 64 << 10


def run_command(
    command: str, event: str, job_id: str, json: str, say: Callable[[str], None]
) -> threading.Thread:
    """Returns when the command ends or is slow, with a thread that ends when it does."""

    def run() -> None:
        try:
            with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
                given.write(f"{json}\n".encode())
                given.seek(0)
                variables = os.environ | {"TLOG_EVENT": event, "TLOG_JOB": job_id}
                code = subprocess.call(
                    command, shell=True, stdin=given, stdout=output, stderr=output, env=variables
                )
                output.seek(0)
                for line in output.read(_MOST_OUTPUT).decode(errors="replace").splitlines():
                    say(f"--exec: {line}")
        except OSError as error:
            say(f"the --exec command could not be run on {event}: {error.strerror}")
            return
        if code:
            end = f"exited with code {code}" if code > 0 else f"was ended by signal {-code}"
            say(f"the --exec command {end} on {event}")

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(_SLOW_SECONDS)
    if thread.is_alive():
        say(f"the --exec command is still running on {event} after {_SLOW_SECONDS} s")
    return thread
