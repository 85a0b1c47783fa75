"""What differs between any two runs of one job, and so is not reported."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable

from tlog.masks import ADDRESS, TIME, with_sorted_lists, wording
from tlog.words import words_of

# Matched against a setting's name, as lower-case words with single spaces.
_RUN_NAME = re.compile(
    r"""(?:^|\ )(?:(?:run|exp|experiment|job|trial|session|wandb|logger|rdzv|stream)
        \ ?(?:name|id|tag)
      | (?:out|outputs?|save|saving|logs?|logging|ckpt|checkpoints?|work|working|run|exp|results?
        |experiment|tensorboard|tb|wandb|tmp|temp|dump|root|job|trace)\ ?(?:dir|directory|folder)
      | (?:out|output|save|log|logging|run|results?)\ ?(?:path|file|root|prefix)
      | (?:sav|writ|logg|stor)(?:ing|ed|ten)(?:\ \w+){0,3}\ (?:to|in|at))$
    | ^(?:name|run|exp|experiment|save|output|out|id|tag)$""",
    re.VERBOSE,
)
_OF_THIS_LAUNCH = re.compile(
    r"""(?:^|\ )(?:ports?|p?pids?|process|tid|uuid|guid|(?:host|node)\ ?(?:names?|list)|hosts?|node
      | ip|addr|address|endpoint|init\ method|dist\ url|world\ info|timestamp|date|now|started
      | (?:start|end|current|launch|submit)\ time|(?:job|task|step|proc|local|node|array)\ ?id
      | (?:local|global|node|group|dp|tp|pp|parallel)\ rank|process\ index|error\ file)$
    | ^(?:rank|time|master|running\ on|gpu\ id|ssh\ .*|oldpwd|tmpdir
      | slurm\ (?:job\ gpus|topology.*|.*\ (?:host|ip)))$""",
    re.VERBOSE,
)
_DAY = re.compile(r"\d{4}\D?\d\d\D?\d\d")
_GPU_NUMBER = re.compile(r"(?<=cuda):\d+")
_PORT = re.compile(r"(?:(?<=\.\d)|(?<=\.\d\d)|(?<=\.\d{3})|(?<=\d\])|(?<=host)):\d{4,5}\b")
_RANDOM = re.compile(r"(?=[a-f]*\d)[\da-f]{5}(?<!000)(?![\da-f])")
_SHORTEST_NAME = 3
_LONGEST_MESSAGE = 20_000


def names_the_run(setting: str) -> bool:
    """Whether its value, such as an output folder, names the run in other lines too."""
    return bool(_RUN_NAME.search(words_of(setting)))


def is_noise(setting: str) -> bool:
    leaf = words_of(setting.rpartition(".")[2])
    return names_the_run(setting) or bool(_OF_THIS_LAUNCH.search(leaf))


class NoiseMask:
    """`names` are what the two runs call themselves and their output folders."""

    def __init__(self, names: Iterable[str] = (), hosts: Collection[str] = ()) -> None:
        whole = {name.rstrip("/") for name in names}
        known = {*whole, *map(os.path.basename, whole)} - {"None", "null", "True", "False"}
        self._names = _any_of(name for name in (*known, *hosts) if not name.isdigit())
        self._made_up = _any_of(name for name in known if re.search(r"\D\d\d|\d\D|/", name))
        # A run is often named after what it tries, as in `llama-7b`, and that must still show.
        random = (name for name in known if _RANDOM.search(name))
        self._in_values = _any_of([*(name for name in whole if "/" in name), *random, *hosts])

    def value(self, text: str) -> str:
        """Numbers stay, since in a setting they are the point."""
        text = self._in_values.sub("<run>", with_sorted_lists(text))
        # A date alone may be a nightly build's, or a data set's.
        text = TIME.sub(lambda time: time[0] if _DAY.fullmatch(time[0]) else "<time>", text)
        return ADDRESS.sub("<address>", _GPU_NUMBER.sub("", text))

    def shown(self, message: str) -> str:
        """A message for a report: only the run's name and ports are replaced."""
        return self._made_up.sub("<run>", _PORT.sub(":<port>", message))

    def kind(self, message: str) -> str:
        """The message's wording, without the names of the runs and their hosts."""
        return wording(self._names.sub("0", message[:_LONGEST_MESSAGE]))


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(names, key=lambda name: (-len(name), name))
    wanted = "|".join(re.escape(name) for name in longest_first if len(name) >= _SHORTEST_NAME)
    return re.compile(rf"(?<![^\W_])(?:{wanted or '(?!)'})(?![^\W_])")
