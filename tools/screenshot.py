"""Draw docs/screenshot.svg: the real explorer, as it opens on a sample log."""

from __future__ import annotations

import asyncio
import os
import re
from pathlib import Path

from tlog.app.explorer import Explorer
from tlog.cli.options import RunInput

ROOT = Path(__file__).resolve().parent.parent
LOG = "sample_logs/dtype-mismatch-16-ranks.log"
SIZE = 104, 28


async def screenshot() -> str:
    with RunInput([LOG]).open() as (run, _):
        explorer = Explorer([run.finish()])
        async with explorer.run_test(size=SIZE) as pilot:
            while not explorer.get_default_screen().is_ready:
                await pilot.pause()
            await pilot.pause(2)  # for the footer to learn which screens it offers
            return explorer.export_screenshot(title=f"tlog {LOG}", simplify=True)


if __name__ == "__main__":
    os.chdir(ROOT)
    os.environ.pop("NO_COLOR", None)
    svg = asyncio.run(screenshot())
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)  # fetch nothing when shown
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    svg = svg.replace("Fira Code,", "Fira Code, DejaVu Sans Mono, Menlo, Consolas,")
    Path("docs/screenshot.svg").write_text(svg, encoding="utf-8")
