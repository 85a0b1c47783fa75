"""Random bytes, keys, clicks and resizes, sent to the real explorer on a growing log."""

import random
import signal
import time

import engine
from pseudoterminal import Pseudoterminal
from support import SAMPLES, seeds
from tlog.app.keys import KEYMAPS

BURSTS = 250
ESCAPE = b"\x1b[27u"
BOUND = [name for keymap in KEYMAPS for name in keymap.by_name]
LETTERS = [key.encode() for key in BOUND if len(key) == 1 and key not in "q/"]
KEYS = [
    *(b"\r", b"\r", b"\t", b" ", b"\x7f", b"\x1b", ESCAPE, ESCAPE, ESCAPE + b"/", b"\x10"),
    *(b"\x1b[I", b"\x1b[O", b"\x1bb", b"\x1b[57441;2u"),  # focus, Alt-B, Shift alone
    *(bytes([letter & 0x1F]) for letter in b"abdefkruw"),
    *(b"\x1b[" + end for end in (b"A", b"B", b"C", b"D", b"H", b"F", b"Z", b"5~", b"6~", b"1;5D")),
]
WORDS = ["step", "0,2-3", "10:00:05", "50%", "[a-", "(?i)", "[/x]", "é界", "7", "launcher", "a|b"]
# A prompt for a file's name must never be given a path that leads out of the test's folder.
# What is piped goes to SHELL, which is `true`.
NOT_RANDOM = b"/~"


def mouse(chance):
    x, y = chance.choice([(80, 24), (80, 24), (10, 30), (400, 200)])
    place = b"%d;%d" % (chance.randint(0, x), chance.randint(0, y))
    button = chance.choice([0, 0, 0, 0, 1, 2, 4, 32, 35, 64, 65, 66, 67, 69])
    ends = chance.choice([b"Mm", b"Mm", b"MmMm", b"M", b"m"])
    return b"".join(b"\x1b[<%d;%s%c" % (button, place, end) for end in ends)


def garbage(chance):
    start = chance.choice([b"", b"", b"\x1b", b"\x1b[", b"\x1b[<", b"\x1b[48;", b"\x1bO"])
    if chance.random() < 0.5:
        return start + chance.randbytes(chance.randint(1, 6)).translate(None, NOT_RANDOM)
    numbers = (chance.choice([b"", b"0", b"1", b"-1", b"57344", b"99999999"]) for _ in range(4))
    return start + chance.choice([b";", b":"]).join(numbers) + chance.choice([b"u", b"t", b"M"])


def some_input(chance):
    word = chance.choice(WORDS).replace("/", "").encode()
    choices = [chance.choice(LETTERS), chance.choice(KEYS), mouse(chance), garbage(chance)]
    choices += [word, word + b"\r", b"\x1b[200~%s\n\x1b[201~" % word, b"\x1a"]
    return chance.choices(choices, [30, 20, 15, 5, 3, 5, 1, 0.1])[0]


def grow(folder, chance, pieces):
    path = folder / chance.choice(["a.log", "a.log", "a.log", "b.log", "rank5.log"])
    with path.open("wb" if chance.random() < 0.03 else "ab") as file:
        piece = chance.choice(pieces)
        file.write(piece[: chance.choice([len(piece), chance.randrange(len(piece))])])


def play(folder, chance):
    logs = folder / "logs"
    logs.mkdir(parents=True)
    sample = chance.choice(sorted(SAMPLES.glob("*.log"))).read_bytes()
    pieces = [engine.steps(range(4), 9).encode()] * 6 + [sample, b"10%\r20%\r\xff\x1b[31m\t" * 99]
    if chance.random() < 0.8:
        grow(logs, chance, pieces)
    bursts = iter(range(BURSTS))
    while next(bursts, None) is not None:  # some bytes are keys that quit
        # The stacks screen must never reach a host that a sample log names.
        words = "view", "-f", "--ssh-command", "false", logs
        with Pseudoterminal(*words, folder=folder, SHELL="true", VISUAL="true") as terminal:
            terminal.wait_for("quit")
            for _ in bursts:
                if terminal.process.poll() is not None:
                    break
                terminal.send(b"".join(some_input(chance) for _ in range(chance.randint(1, 4))))
                if chance.random() < 0.1:
                    grow(logs, chance, pieces)
                if chance.random() < 0.03:
                    terminal.resize(
                        chance.choice([1, 9, 40, 80, 200]), chance.choice([1, 6, 24, 50])
                    )
                time.sleep(chance.choice([0, 0.005, 0.04]))
                terminal.resume()
            code = terminal.end_with(signal.SIGTERM)
            crashes = [path.read_text() for path in folder.glob("tlog-crash-*")]
            assert not crashes, crashes[0]
            assert code in (0, 128 + signal.SIGTERM), terminal.output[-2000:]
            assert b"Traceback (most recent call last):\r\n" not in terminal.output
            assert terminal.is_restored()


def test_no_input_makes_it_crash_or_hang(tmp_path):
    for seed in seeds(1):
        play(tmp_path / str(seed), random.Random(seed))
