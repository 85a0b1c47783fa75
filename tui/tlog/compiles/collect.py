"""From a log to all that it says of torch.compile."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tlog.compiles.messages import find_messages
from tlog.compiles.model import Compiles, Mentions
from tlog.compiles.phrases import PhraseMatcher
from tlog.compiles.tallies.breaks import BreakTally
from tlog.compiles.tallies.buckets import BucketTally
from tlog.compiles.tallies.failures import FailureTally
from tlog.compiles.tallies.recompiles import RecompileTally
from tlog.compiles.tallies.timing import TimeTally
from tlog.index.index import Index
from tlog.labels.rows import Place
from tlog.rules import RuleSet


def read_compiles(
    index: Index,
    rules: RuleSet,
    starts: Sequence[int],
    ends: Sequence[int],
    cancelled: Callable[[], bool],
) -> Compiles:
    """Between those offsets of each log. With no `ends`, it reads on to the end of every log."""

    def is_before(place: Place, bounds: Sequence[int]) -> bool:
        return place.source < len(bounds) and place.offset < bounds[place.source]

    phrases = PhraseMatcher(rules)
    recompiles, breaks, buckets = RecompileTally(phrases), BreakTally(phrases), BucketTally(phrases)
    failures, times = FailureTally(index, phrases), TimeTally(index)
    messages, dumps, traced = Mentions(), Mentions(), []
    for message in find_messages(index, phrases, cancelled):
        if is_before(message.place, starts) or (ends and not is_before(message.place, ends)):
            continue
        message.count_in(dumps if message.kind == "dump" else messages)
        match message.kind:
            case _ if "frame" in message.match.values:
                traced.append(message)
            case "recompile":
                if recompiles.add_recompile(message):
                    times.add_recompile(message)
            case "limit":
                recompiles.add_limit(message)
            case "break" | "break-warning":
                breaks.add(message)
            case "failure" | "fallback":
                if failures.add(message):
                    recompiles.raised_limit.add(message.process)
            case "start":
                times.add_start(message)
            case "end":
                times.add_end(message)
            case "buckets":
                buckets.add_summary(message)
            case "bucket-table":
                buckets.add_table(message)
    recompiles.add_traced(traced)
    streams = (s for s in index.roster.streams if not all(is_before(p, starts) for p in s.lasts))
    ranks = sorted({stream.rank for stream in streams if stream.rank is not None})
    return Compiles(
        messages=messages,
        only_rank_0_logs={*messages.counts, *dumps.counts} == {0} and len(ranks) > 1,
        is_traced=bool(traced),
        failures=failures.finish(),
        recompiles=recompiles.finish(ranks),
        breaks=breaks.finish(),
        times=times.finish(),
        splits=buckets.finish(),
        dumps=dumps,
    )
