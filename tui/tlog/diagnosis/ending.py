"""Whether a job that didn't fail reached its end."""

from __future__ import annotations

from tlog.diagnosis.history import History
from tlog.diagnosis.survival import ENOUGH_STEPS
from tlog.diagnosis.timeline import advancing, comes_after
from tlog.events.progress import ENDINGS, Progress
from tlog.facts.counters import StepCounters, step_counters
from tlog.facts.model import Finished, OrdinaryLine
from tlog.labels.line import Line

_RECENT = 60  # step lines


def line_of_finish(history: History) -> Line | None:
    """The line that shows the end: a launcher's word, the job's own, or its last step of N."""
    ending = _Ending(history)
    reports = [fact.line for fact in history.facts if isinstance(fact, Finished)]
    if reports and (reports[-1].writer.launcher or ending.stands(reports[-1], None)):
        return reports[-1]
    words = [each for each in history.timeline.ordinary if each.progress in ENDINGS]
    for each in words[::-1][:_RECENT]:
        if ending.means_the_job(each) and ending.stands(each.line, each):
            return each.line
    last = ending.last_training
    return last[0] if last and last[1].is_last and ending.stands(last[0], None) else None


class _Ending:
    def __init__(self, history: History) -> None:
        self._history = history
        self._timeline = history.timeline
        steps = self._timeline.lines(None, Progress.STEP)
        ends = {line.place.source: number for number, line in enumerate(steps)}.values()
        recent = sorted(
            {n for end in list(ends)[:8] for n in range(max(end - _RECENT, 0), end + 1)}
        )
        self._counted = [(steps[n], step_counters(steps[n], history.rules)) for n in recent]
        training = [each for each in self._counted if each[1].is_training]
        self._has_trained = bool(training)
        counting = [each for each in training if each[1].step is not None or each[1].epoch]
        self.last_training: tuple[Line, StepCounters] | None = counting[-1] if counting else None

    def means_the_job(self, word: OrdinaryLine) -> bool:
        """An evaluation ends only a job that did nothing else, and a script prints Done anyway."""
        if word.progress is Progress.STAGE_DONE:
            return not self._has_trained
        if word.progress is Progress.MAYBE_DONE:
            last = self._timeline.last(word.stream.key)
            is_last_word = last is word.line or self._has_trained
            return is_last_word and not (self._counted and self._counted[-1][1].is_short)
        return True

    def stands(self, end: Line, word: OrdinaryLine | None) -> bool:
        """False if more work follows. Output that other ranks flush late is no such work."""
        if any(comes_after(line, end) for line in self._timeline.lines(None, Progress.BEGUN)):
            return False
        later = [each for each in self._counted if comes_after(each[0], end)]
        if not later or later[-1][1].is_last:
            return True
        if word and word.stream.rank is not None:
            stream_of = self._history.roster.stream_of
            later = [each for each in later if stream_of(each[0].writer_id) is word.stream]
        is_cut_short = bool(later) and later[-1][1].is_short
        training = advancing([line for line, counters in later if counters.is_training])
        before = [
            line for line in self._timeline.lines(None, Progress.STEP) if line.place < end.place
        ]
        reached = max((self._step(line) for line in before[-ENOUGH_STEPS:]), default=0)
        is_repeat = bool(training) and 0 < self._step(training[-1]) == reached
        return not is_cut_short and (len(training) < ENOUGH_STEPS or is_repeat)

    def _step(self, line: Line) -> int:
        return step_counters(line, self._history.rules).step or 0
