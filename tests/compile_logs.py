"""Read torch.compile logs in this process, and write the pieces that they are made of."""

import gzip
import tempfile
from contextlib import contextmanager
from pathlib import Path

from engine import rules
from support import ROOT
from tlog.report.compiles import compiles_in
from tlog.report.compiles.json import compiles_json
from tlog.report.compiles.passages import CompilesReport
from tlog.run import Run
from tlog.sources import Sources


@contextmanager
def indexed(*logs, packs=(), **options):
    """The last snapshot of a run that has these texts as its files."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"node{number}.log") for number in range(len(logs))]
        for path, text in zip(paths, logs, strict=True):
            path.write_bytes(text.encode())
        with Sources(list(map(str, paths))) as sources:
            yield Run(sources, rules(tuple(packs)), **options).finish()


def compiles_of(*logs, **options):
    """The JSON, with the report's words under `text`."""
    with indexed(*logs, **options) as snapshot:
        found = compiles_in(snapshot)
        text = "\n".join(each.text for each in CompilesReport(found, True).paragraphs())
        return compiles_json(found, snapshot.index) | {"text": text}


def recorded(name):
    path = ROOT / "tests" / "compiles" / "logs" / f"{name}.log.gz"
    return gzip.decompress(path.read_bytes()).decode()


def logged(text, rank=0, id="0/1", second=0, artifact="", level="V"):
    """A message as torch 2.5 and later write it."""
    label = "" if rank is None else f"[rank{rank}]:"
    header = (
        f"{label}{level}0304 10:00:{second:02}.000000 {700 + (rank or 0)} torch/_dynamo/x.py:9]"
    )
    header += f" [{id}]" * bool(id) + f" [__{artifact}]" * bool(artifact)
    return "".join(f"{header} {line}\n" for line in text.split("\n"))


def recompile(guard="0/0: n == 1", function="forward", **options):
    lines = [f"Recompiling function {function} in /proj/model.py:9"]
    lines += ["    triggered by the following guard failure(s):", f"    - {guard}"]
    return logged("\n".join(lines), artifact="recompiles", **options)
