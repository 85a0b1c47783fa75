"""`tlog split`: write a file for each stream."""

from __future__ import annotations

from pathlib import Path

import click

from tlog.cli.options import RunInput, input_options
from tlog.cli.output import working, write_lines
from tlog.errors import TlogError
from tlog.text import inert


@click.command()
@click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, readable=False),
    help="The folder to write to. It is made if need be.",
)
@click.option("--force", is_flag=True, help="Replace files that exist, though never a SOURCE.")
@input_options
def split(given: RunInput, folder: str, force: bool) -> None:
    """Write a file for each rank and each other stream, with the log's exact bytes.

    \b
    Example:
      tlog split -o by-rank slurm-812.out
    """
    from tlog.report.split import split_streams

    if not folder:
        raise TlogError("-o needs a folder")
    with given.only_named().read() as snapshot:
        sources: list[str | int] = [0 if spec == "-" else spec for spec in given.specs]
        with working("writing") as tick:
            written = split_streams(snapshot.index, Path(folder), force, sources, tick)
    write_lines(inert(str(path)) for path in written)
