"""Large logs to measure on. Each ends with one rank's leaf error, and its peers' echoes.

Generated lines are labelled as under `srun --label torchrun --tee 3`, with 8 ranks a node.
"""

from __future__ import annotations

import lzma
import random
import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import count, cycle
from pathlib import Path

from mixed import mixed

HERE = Path(__file__).resolve().parent
_RECORDED = re.compile(r"(?m)^\[default(\d)\]:(?:\[rank\d\]:([VIW])\d{4} \S+ )?(.*)$")


def _tee(rank: int) -> str:
    return f"{rank // 8}: [default{rank % 8}]:"


def _label(rank: int) -> str:
    return f"{_tee(rank)}[rank{rank}]:"


def _stamp(milliseconds: int) -> str:
    return f"{datetime(2026, 3, 4, 10) + timedelta(milliseconds=milliseconds):%m%d %H:%M:%S.%f}"


def verbose(ranks: int) -> Iterator[str]:
    """A recorded torch.compile debug log of 8 ranks, replayed on every node."""
    rows = _RECORDED.findall(lzma.decompress((HERE / "verbose-8rank.log.xz").read_bytes()).decode())
    for tick, start in enumerate(cycle(range(0, len(rows), 20))):
        now = _stamp(50 * tick)
        for first in range(0, ranks, 8):
            for local, level, rest in rows[start : start + 20]:
                rank = first + int(local)
                yield f"{_label(rank)}{level}{now} {rest}\n" if level else f"{_tee(rank)}{rest}\n"


def steps(ranks: int) -> Iterator[str]:
    """Short loss lines."""
    dice = random.Random(0).random
    for step in count(1):
        for rank in range(ranks):
            yield f"{_label(rank)} step {step} loss {2 + dice():.4f} grad_norm {dice():.3f}\n"


def storm(ranks: int) -> Iterator[str]:
    """Every rank repeats one complaint with its C++ stack: a rule hits every sixth line."""
    for second in count():
        now = _stamp(1000 * second).lstrip("0")
        for rank in range(ranks):
            socket = f"fd={20 + rank % 8}, addr=[node{rank // 8:03}]:{40000 + rank}"
            yield (
                f"{_label(rank)}[W{now}000 TCPStore.cpp:125] [c10d] recvValue failed on "
                f"SocketImpl({socket}, remote=[node000]:29500): Failed to recv, got 0 bytes. "
                f"Connection was likely closed.\n{_tee(rank)}Exception raised from recvBytes at "
                "Utils.hpp:682 (most recent call first):\n"
            )
            for depth in range(4):
                where = f"0x7f{rank:04x}7a6{depth}ad in /home/user/venv/torch/lib/libtorch_cpu.so"
                frame = f"frame #{depth}: <unknown function> + 0x5d79{depth}ad"
                yield f"{_tee(rank)}{frame} ({where})\n"


def text(ranks: int) -> Iterator[str]:
    """Free text, so that no two lines start alike."""
    dice = random.Random(0)
    words = ["".join(dice.choices("etaoinshrdlucmfw", k=dice.randint(2, 9))) for _ in range(20_000)]
    for rank in cycle(range(ranks)):
        yield f"{_label(rank)} {dice.getrandbits(48):x} {' '.join(dice.choices(words, k=16))}\n"


def jsonl(ranks: int) -> Iterator[str]:
    """The steps, from a structured logger."""
    dice = random.Random(0).random
    for step in count(1):
        now = (datetime(2026, 3, 4, 10) + timedelta(seconds=step)).isoformat()
        for rank in range(ranks):
            record = (
                f'"level": "INFO", "rank": {rank}, "message": "step {step} loss {2 + dice():.4f}"'
            )
            yield f'{{"time": "{now}", {record}}}\n'


def errors(kinds: int) -> Iterator[str]:
    """Tracebacks that no two rules or masks would group."""
    for number in range(kinds):
        name = "".join(chr(97 + number // 26**place % 26) for place in range(4))
        yield _crash(number % 8, f"{name.title()}Error: the {name} is missing")


Shape = Callable[[int], Iterator[str]]
SHAPES: tuple[Shape, ...] = (mixed, verbose, steps, storm, text, jsonl)


def guilty(ranks: int) -> int:
    return ranks * 2 // 3


def write(path: Path, shape: Shape, megabytes: float, ranks: int = 64) -> Path:
    with path.open("wb") as out:
        left = megabytes * 1e6
        for piece in shape(ranks):
            left -= out.write(piece.encode())
            if left <= 0:
                break
        out.write(ending(ranks).encode())
    return path


def ending(ranks: int) -> str:
    leaf = "a leaf Variable that requires grad is being used in an in-place operation."
    peer = "[gloo/transport/tcp/pair.cc:547] Connection closed by peer [127.0.0.1]:40112"
    echoes = (
        _crash(rank, f"RuntimeError: {peer}") for rank in range(ranks) if rank != guilty(ranks)
    )
    return _crash(guilty(ranks), f"RuntimeError: {leaf}") + "".join(echoes)


def _crash(rank: int, error: str) -> str:
    frame = '  File "/home/user/proj/train.py", line 88, in <module>'
    lines = ("Traceback (most recent call last):", frame, "    step(model)", error)
    return "".join(f"{_label(rank)} {line}\n" for line in lines)
