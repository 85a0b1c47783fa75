"""Recognises the dumps that a hanging job leaves, which are data rather than lines."""

from __future__ import annotations

import re

from tlog.sources.log import AttachmentKind

PICKLE_START = re.compile(rb"\x80[\x02-\x05]")

_FLIGHT_PICKLE = re.compile(
    PICKLE_START.pattern
    + rb"(?:.*pg_config|.{0,200}?entries.*(?:profiling_name|seq_id|frames)"
    # One that names a class is taken too, so that its reader can say why it is refused.
    + rb"|.{0,200}?version.{0,200}?entries.{0,200}?(?:c[\w.]+\n\w+\n|\x93))",
    re.DOTALL,
)
_FLIGHT_JSON = re.compile(
    rb"""(?= \{\s*"(?:comm_lib_version|nccl_version|version|entries|nccl_comm_state|pg_\w+)" )
    .*? "(?:comm_lib_version|nccl_comm_state|pg_config|collective_seq_id|profiling_name)"\s*:""",
    re.DOTALL | re.VERBOSE,
)
_PY_SPY = re.compile(rb'\[\s*\{\s*"(?:pid|active)".*?"(?:owns_gil|short_filename)"\s*:', re.DOTALL)


def dump_kind(head: bytes) -> AttachmentKind | None:
    text = head[:4096].removeprefix(b"\xef\xbb\xbf").lstrip()
    if _FLIGHT_PICKLE.match(text) or _FLIGHT_JSON.match(text):
        return AttachmentKind.FLIGHT_RECORDER
    return AttachmentKind.PY_SPY if _PY_SPY.match(text) else None
