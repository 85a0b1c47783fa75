"""What a log says of torch.compile. Every text is safe for a terminal, though never as markup."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from tlog.events.frames import Frame
from tlog.labels.rows import Place
from tlog.rules import number_in

Author = int | str  # a rank, or else the name of a stream
UNLABELLED = "unlabelled"  # the stream that any process may have written
_MOST_PLACES = 1000


def stated_frame(values: dict[str, str]) -> Frame:
    """The place that a phrase captured."""
    return Frame(values.get("file", ""), number_in(values, "line"), values.get("function", ""))


@dataclass
class Mentions:
    """The messages behind one row of the report."""

    counts: Counter[Author] = field(default_factory=Counter)
    places: list[Place] = field(default_factory=list)  # of the first thousand
    compile_ids: dict[str, None] = field(default_factory=dict)  # of those, in order

    def add(self, process: Author, place: Place, compile_id: str | None) -> None:
        self.counts[process] += 1
        if len(self.places) < _MOST_PLACES:
            self.places.append(place)
            if compile_id:
                self.compile_ids[compile_id] = None


@dataclass
class Reason:
    """Failed guards that look at the same thing."""

    title: str  # `size of x at dimension 0`
    values: dict[str, None] = field(default_factory=dict)  # in order of appearance
    has_new_value: bool = False  # many guards give only the value that was expected
    hints: dict[str, str] = field(default_factory=dict)  # by phrase
    guard: str = ""  # the first, as torch wrote it
    mentions: Mentions = field(default_factory=Mentions)


@dataclass
class Limit:
    setting: str
    value: int | None
    hint: str
    raised: bool = False  # it was an error, so nothing went on eagerly
    mentions: Mentions = field(default_factory=Mentions)


@dataclass
class Recompiled:
    site: Frame
    mentions: Mentions = field(default_factory=Mentions)
    # The messages' counts; where a process logs only the limit, the count that this implies.
    counts: Counter[Author] = field(default_factory=Counter)
    reasons: list[Reason] = field(default_factory=list)  # most frequent first
    limit: Limit | None = None
    ahead: list[int] = field(default_factory=list)  # ranks that recompiled it more than most
    usual: int = 0  # the count of most ranks
    ahead_mentions: Mentions = field(default_factory=Mentions)


@dataclass
class GraphBreak:
    site: Frame
    reason: str
    explanation: str = ""  # torch's, where no pack knows the reason
    hint: str = ""
    code: str = ""
    skips_function: bool = False  # all of the function runs eagerly, not just this line
    mentions: Mentions = field(default_factory=Mentions)


@dataclass
class FailedCompile:
    title: str
    error: str
    operation: str
    site: Frame | None  # in the user's code
    code: str
    hint: str
    fell_back: bool  # the error was suppressed, and the function runs eagerly
    mentions: Mentions = field(default_factory=Mentions)


@dataclass
class CompileTime:
    site: Frame
    is_upper_bound: bool  # timed to the process's next line, for want of a message at the end
    milliseconds: Counter[Author] = field(default_factory=Counter)
    mentions: Mentions = field(default_factory=Mentions)


class Bucket(NamedTuple):
    number: int
    size: int  # bytes
    parameters: tuple[str, ...]


@dataclass
class BucketSplit:
    """How DDPOptimizer split one graph."""

    cap: int | None  # bytes
    count: int | None
    buckets: tuple[Bucket, ...]  # only at debug level
    mentions: Mentions = field(default_factory=Mentions)


@dataclass(frozen=True)
class Compiles:
    messages: Mentions  # all but the dumps
    only_rank_0_logs: bool
    is_traced: bool  # some messages are from a TORCH_TRACE file
    failures: list[FailedCompile]
    recompiles: list[Recompiled]  # most frequent first
    breaks: list[GraphBreak]
    times: list[CompileTime]  # longest first
    splits: list[BucketSplit]
    dumps: Mentions  # of guards and graphs
