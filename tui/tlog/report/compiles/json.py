"""What torch.compile logged, as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tlog.compiles.model import Author, Compiles, Mentions, Recompiled
from tlog.index.index import Index
from tlog.report.fields import SCHEMA, frame_json, place_json
from tlog.text import natural_key


def compiles_json(found: Compiles, index: Index) -> dict[str, Any]:
    limited = [function.site.function for function in found.recompiles if function.limit]
    return {
        "schema": SCHEMA,
        "messages": found.messages.counts.total() + found.dumps.counts.total(),
        "only_rank_0_logs": found.only_rank_0_logs,
        "limit_hit": list(dict.fromkeys(limited)),
        "recompiles": [_recompiled(function, index) for function in found.recompiles],
        "breaks": [
            {
                **frame_json(each.site),
                "reason": each.reason,
                "explanation": each.explanation,
                "code": each.code,
                "hint": each.hint,
                "skips_function": each.skips_function,
                **_mentions(each.mentions, index),
                "counts": _by_process(dict.fromkeys(each.mentions.counts, 1)),
                "logged": each.mentions.counts.total(),
            }
            for each in found.breaks
        ],
        "failures": [
            {
                "title": each.title,
                "error": each.error,
                "operation": each.operation or None,
                "user_frame": each.site and {**frame_json(each.site), "code": each.code},
                "hint": each.hint,
                "fell_back": each.fell_back,
                **_mentions(each.mentions, index),
            }
            for each in found.failures
        ],
        "times": [
            {
                **frame_json(each.site),
                "seconds": _by_process({who: ms / 1000 for who, ms in each.milliseconds.items()}),
                "upper_bound": each.is_upper_bound,
                **_mentions(each.mentions, index),
            }
            for each in found.times
        ],
        "ddp_splits": [
            {
                "cap": each.cap,
                "count": each.count,
                "buckets": [
                    {"index": number, "size": size, "parameters": parameters}
                    for number, size, parameters in each.buckets
                ],
                **_mentions(each.mentions, index),
            }
            for each in found.splits
        ],
    }


def _recompiled(function: Recompiled, index: Index) -> dict[str, Any]:
    limit = function.limit
    return {
        **frame_json(function.site),
        **_mentions(function.mentions, index),
        "counts": _by_process(function.counts),
        "ranks_ahead": function.ahead,
        "reasons": [
            {
                "title": reason.title,
                "values": list(reason.values),
                "guard": reason.guard,
                "hint": " ".join(reason.hints.values()),
                **_mentions(reason.mentions, index),
            }
            for reason in function.reasons
        ],
        "limit": limit
        and {
            "setting": limit.setting,
            "value": limit.value,
            "raised": limit.raised,
            **_mentions(limit.mentions, index),
        },
    }


def _mentions(mentions: Mentions, index: Index) -> dict[str, Any]:
    first = index.line_at(mentions.places[0]) if mentions.places else None
    return {
        "counts": _by_process(mentions.counts),
        "compile_ids": list(mentions.compile_ids),
        "first": first and place_json(first),
    }


def _by_process(values: Mapping[Author, float]) -> dict[str, float]:
    return {str(who): values[who] for who in sorted(values, key=lambda who: natural_key(str(who)))}
