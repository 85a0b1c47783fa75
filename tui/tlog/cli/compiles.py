"""`tlog compiles`: what torch.compile recompiled, why, and where graphs broke."""

from __future__ import annotations

import json

import click

from tlog.cli.options import RunInput, input_options, json_option, launch_option
from tlog.cli.output import terminal_width, wants_colour, working, write_lines


@click.command()
@json_option
@click.option("--all", "everything", is_flag=True, help="List every row, not the first ten.")
@input_options
@launch_option
def compiles(given: RunInput, as_json: bool, everything: bool) -> int:
    """Say what torch.compile recompiled and why, and where graphs broke.

    The job needs TORCH_LOGS=recompiles,graph_breaks. Add dynamo to that list for compile times.
    A TORCH_TRACE folder will do instead.

    \b
    Examples:
      tlog compiles run.log
      tlog compiles --json logs/
    """
    from tlog.report.compiles import compiles_in
    from tlog.report.compiles.json import compiles_json
    from tlog.report.compiles.text import compiles_text

    with given.read() as snapshot:
        index = snapshot.index
        with working("reading compile messages") as tick:
            found = compiles_in(snapshot, tick)
        if as_json:
            print(json.dumps(compiles_json(found, index)))
        else:
            write_lines(
                compiles_text(
                    found, index, terminal_width(), colour=wants_colour(), everything=everything
                )
            )
    return 0
