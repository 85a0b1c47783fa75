"""A JSON log line with its message first, since its other fields would fill a narrow pane."""

from __future__ import annotations

import json

from rich.text import Text

from tlog.app.draw.theme import Palette
from tlog.text import printable

_MESSAGE_KEYS = ("msg", "message", "event", "text")


def message_first(line: str, palette: Palette) -> Text | None:
    """No field is left out. None unless the whole line is an object with a message."""
    if not line.startswith('{"'):
        return None
    try:
        fields = json.loads(line)
        key = next(key for key in _MESSAGE_KEYS if isinstance(fields.get(key), str))
        message = fields.pop(key)
        rest = " ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in fields.items())
    except (ValueError, RecursionError, StopIteration):
        return None
    return Text.assemble(printable(message), (printable(f"  {rest}"), palette.quiet))
