"""What torch.compile logged, as paragraphs that a terminal and the explorer show alike."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

from tlog.compiles.model import (
    UNLABELLED,
    Author,
    BucketSplit,
    Compiles,
    FailedCompile,
    GraphBreak,
    Mentions,
    Reason,
    Recompiled,
)
from tlog.events.frames import Frame
from tlog.labels.times import format_duration
from tlog.ranksets import label_ranks, name_ranks
from tlog.signs import SIGN_OF
from tlog.words import counted, first_few, first_few_and_more, how_often, shortened

NOTHING_LOGGED = (
    "No torch.compile messages in this log. Run the job with TORCH_LOGS=recompiles,graph_breaks,"
    " and add dynamo to that list for compile times and DDPOptimizer's buckets."
)
_WARNING = SIGN_OF["warning"]
_MOST_ROWS = 10
_MOST_DETAILS = 4
_MOST_VALUES = 8
_RESUMED = re.compile(
    r"(?:torch_dynamo_resume_in_(\w+)_at_(\d+)|<(?:resume|graph break) in (\w+)>)"
)
_Row = TypeVar("_Row")

Tone = Literal["heading", "error", "warning", "plain", "quiet"]


class Passage(NamedTuple):
    text: str
    tone: Tone = "plain"
    indent: int = 0
    mentions: Mentions | None = None  # the lines that it leads to
    cites: bool = False  # it starts a row, so a printed report says where its first line is


class CompilesReport:
    def __init__(self, compiles: Compiles, everything: bool) -> None:
        self._compiles = compiles
        self._everything = everything
        self._hinted: set[str] = set()
        self._is_one_process = len(set(compiles.messages.counts) - {UNLABELLED}) == 1

    def paragraphs(self) -> Iterator[Passage]:
        found = self._compiles
        if not (found.messages.counts or found.dumps.counts):
            yield Passage(NOTHING_LOGGED)
            return
        yield Passage(headline(found), "heading")
        yield from self._section("Failed compiles", [self._failure(f) for f in found.failures])
        yield from self._section("Ranks that differ", list(self._uneven()))
        yield from self._section("Recompiles", [self._recompiled(f) for f in found.recompiles])
        yield from self._section("Graph breaks", [self._break(b) for b in found.breaks])
        yield from self._section("Time spent compiling", self._times())
        yield from self._section("DDPOptimizer's buckets", [self._split(s) for s in found.splits])
        yield from self._section("Notes", [[note] for note in self._notes()])

    def _section(self, title: str, rows: Sequence[Iterable[Passage]]) -> Iterator[Passage]:
        if rows:
            yield Passage("")
            yield Passage(title, "heading")
            shown, more = self._first(rows, _MOST_ROWS, 2)
            for row in shown:
                yield from row
            yield from more

    def _first(
        self, rows: Sequence[_Row], most: int, indent: int
    ) -> tuple[Sequence[_Row], list[Passage]]:
        if self._everything or len(rows) <= most + 1:
            return rows, []
        return rows[:most], [Passage(f"--all lists {len(rows) - most:,} more", "quiet", indent)]

    def _hint(
        self, hint: str, indent: int, mentions: Mentions, phrase: str = ""
    ) -> Iterator[Passage]:
        """Each is given once, and a short report gives one for each phrase."""
        key = hint if self._everything else phrase or hint
        if hint and key not in self._hinted:
            self._hinted.add(key)
            yield Passage(f"→ {hint}", "quiet", indent, mentions)

    def _failure(self, failure: FailedCompile) -> Iterator[Passage]:
        mentions = failure.mentions
        sign = SIGN_OF["survived" if failure.fell_back else "failed"]
        title = f"{sign} {failure.title}{self._on(mentions.counts)}"
        if failure.fell_back:
            title += "; the function runs eagerly"
        yield Passage(title, "warning" if failure.fell_back else "error", 2, mentions, cites=True)
        yield Passage(failure.error, "plain", 4, mentions)
        if failure.operation:
            yield Passage(f"Operation: {failure.operation}", "plain", 4, mentions)
        if site := failure.site:
            code = f": {failure.code}" * bool(failure.code)
            text = f"In {site.function} ({site.file}:{site.line}){code}"
            yield Passage(text, "plain", 4, mentions)
        yield from self._hint(failure.hint, 4, mentions)

    def _uneven(self) -> Iterator[list[Passage]]:
        if self._compiles.only_rank_0_logs:
            return
        uneven = [function for function in self._compiles.recompiles if function.ahead]
        for function in uneven:
            who, name = name_ranks(function.ahead).capitalize(), _function(function.site)
            counts = {function.counts[rank] for rank in function.ahead}
            times = "up to " * (len(counts) > 1) + how_often(max(counts))
            text = f"{_WARNING} {who} alone recompiled {name}, {times}."
            if function.usual:
                usual = how_often(function.usual)
                text = f"{_WARNING} {who} recompiled {name} {times}; most, {usual}."
            row = [Passage(text, "warning", 2, function.ahead_mentions, cites=True)]
            if function is uneven[-1]:
                why = "While one rank compiles, the others wait at the next collective."
                row.append(Passage(why, "quiet", 4))
            yield row

    def _recompiled(self, function: Recompiled) -> Iterator[Passage]:
        limit = function.limit
        mentions = function.mentions if function.mentions.places or not limit else limit.mentions
        text = f"{_named(function.site)}: {self._counts(function.counts)}"
        yield Passage(text, "plain", 2, mentions, cites=True)
        reasons, more = self._first(function.reasons, _MOST_DETAILS, 4)
        for reason in reasons:
            yield Passage(f"· {describe(reason)}", "plain", 4, reason.mentions)
            for phrase, hint in reason.hints.items():
                yield from self._hint(hint, 6, reason.mentions, phrase)
        yield from more
        if not reasons:
            yield Passage("The failed guard is not in the log.", "quiet", 4, mentions)
        if limit:
            named = f"{limit.setting} ({limit.value})" if limit.setting else "the recompile limit"
            text = f"{_WARNING} Hit {named}{self._on(limit.mentions.counts)}"
            text += ", which raised an error." if limit.raised else ": new inputs now run eagerly."
            yield Passage(text, "warning", 4, limit.mentions, cites=True)
            yield from self._hint(limit.hint, 6, limit.mentions)

    def _break(self, found: GraphBreak) -> Iterator[Passage]:
        mentions = found.mentions
        place = _place(found.site) or "At an unknown line"
        yield Passage(
            f"{place}: {found.reason}{self._on(mentions.counts)}", "plain", 2, mentions, True
        )
        for text in filter(None, (found.code, found.explanation)):
            yield Passage(text, "plain", 4, mentions)
        if found.skips_function:
            yield Passage(f"{_WARNING} The whole function runs eagerly.", "warning", 4, mentions)
        yield from self._hint(found.hint, 4, mentions)

    def _split(self, split: BucketSplit) -> Iterator[Passage]:
        mentions = split.mentions
        text = counted(split.count or len(split.buckets), "bucket")
        text += f" with a cap of {_size(split.cap)}" if split.cap else ""
        yield Passage(text + self._on(mentions.counts), "plain", 2, mentions, cites=True)
        buckets, more = self._first(split.buckets, _MOST_ROWS, 4)
        for number, size, parameters in buckets:
            names = first_few_and_more(parameters, 1)
            yield Passage(f"{number:>3}  {_size(size):>10}  {names}", "plain", 2, mentions)
        yield from more
        if split.buckets and len(split.buckets) < (split.count or 0):
            yield Passage("The log lists no more of them.", "quiet", 4, mentions)

    def _times(self) -> list[list[Passage]]:
        times, rows = self._compiles.times, []
        if not times:
            return []
        at_most = "at most " * times[0].is_upper_bound
        totals = sum((time.milliseconds for time in times), Counter[Author]())
        if len(times) > 1 and totals:
            rows.append([Passage(f"In all: {at_most}{self._slowest(totals)}", "plain", 2)])
        for time in times:
            count = counted(max(time.mentions.counts.values()), "re" * bool(at_most) + "compile")
            text = f"{_named(time.site)}: {at_most}{self._slowest(time.milliseconds)}, for {count}"
            rows.append([Passage(text, "plain", 2, time.mentions, cites=True)])
        if at_most:
            how = "Timed to each process's next line. TORCH_LOGS=dynamo logs when a compile ends."
            rows[0].insert(0, Passage(how, "quiet", 2))
        return rows

    def _slowest(self, milliseconds: Mapping[Author, int]) -> str:
        process = max(milliseconds, key=milliseconds.__getitem__)
        seconds = milliseconds[process] / 1000
        text = f"{seconds:.{1 + (seconds < 1)}f} s" if seconds < 60 else format_duration(seconds)
        return text + self._on([process]) + " (the slowest)" * (len(milliseconds) > 1)

    def _counts(self, counts: Mapping[Author, int]) -> str:
        """`8 times on each of ranks 0-2, once on rank 3`"""
        by_count: dict[int, list[Author]] = {}
        for process, count in counts.items():
            by_count.setdefault(count, []).append(process)
        parts = [
            how_often(count) + self._on(processes, "each of " * (len(processes) > 1))
            for count, processes in sorted(by_count.items(), key=lambda pair: -pair[0])
        ]
        return first_few(parts, _MOST_DETAILS)

    def _on(self, processes: Iterable[Author], each: str = "") -> str:
        """` on ranks 0-3`, or nothing where there are no processes to tell apart."""
        ranks = [process for process in processes if isinstance(process, int)]
        names = [process for process in processes if isinstance(process, str)]
        if not ranks and (self._is_one_process or names == [UNLABELLED]):
            return ""
        names = names if len(names) <= 2 else [f"{len(names):,} processes"]
        return f" on {each}" + " and ".join([label_ranks(ranks, 4)] * bool(ranks) + names)

    def _notes(self) -> Iterator[Passage]:
        found = self._compiles
        if found.only_rank_0_logs:
            text = (
                "Only rank 0 logs compile messages, so the other ranks may have them switched off."
            )
            yield Passage(text, "plain", 2, found.messages)
        if dumps := found.dumps.counts.total():
            text = f"The log holds {counted(dumps, 'dump')} of guards or graphs."
            yield Passage(text, "plain", 2, found.dumps, cites=True)
        if found.is_traced:
            yield Passage("This is a TORCH_TRACE; tlparse shows its graphs and code.", "quiet", 2)
            return
        unseen = ["recompiles"] * (not any(each.mentions.places for each in found.recompiles))
        unseen += ["graph_breaks"] * (not found.breaks)
        if unseen:
            names = " and ".join(unseen).replace("_", " ").capitalize()
            yield Passage(
                f"{names} are logged only with TORCH_LOGS={','.join(unseen)}.", "quiet", 2
            )


def headline(found: Compiles) -> str:
    limits = sum(function.limit is not None for function in found.recompiles)
    parts = [
        found.failures and counted(len(found.failures), "failed compile"),
        found.recompiles
        and f"{counted(len(found.recompiles), 'function')} recompiled"
        + f" ({limits:,} to the limit)" * bool(limits),
        found.breaks and counted(len(found.breaks), "graph break"),
    ]
    said = ", ".join(part for part in parts if isinstance(part, str))
    return f"torch.compile: {said or 'no recompile, graph break or failure is logged'}."


def describe(reason: Reason) -> str:
    """`size of x at dimension 0: 32, 48, 64…`"""
    values = [shortened(value, 40) for value in reason.values]
    listed = ", ".join(values[:_MOST_VALUES]) + "…" * (len(values) > _MOST_VALUES)
    if len(values) == 1:
        listed = f"{'now' if reason.has_new_value else 'was'} {listed}"
    return f"{reason.title}: {listed}" if values else reason.title


def _named(site: Frame) -> str:
    return _function(site) + (f" ({place})" if (place := _place(site)) else "")


def _function(site: Frame) -> str:
    """Dynamo compiles what follows a graph break as a function of its own."""
    if resumed := _RESUMED.fullmatch(site.function):
        return f"{resumed[1] or resumed[3]} after a graph break"
    return site.function or "a function"


def _place(site: Frame) -> str:
    return site.place if site.line is not None else ""


def _size(size: int) -> str:
    return f"{size / (1 << 20):,.1f} MiB" if size >= 1 << 20 else f"{size / 1024:,.1f} KiB"
