"""The last checkpoint that is complete, was saved before the loss went bad, and is still there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tlog.diagnosis.history import History
from tlog.diagnosis.timeline import comes_after
from tlog.diagnosis.verdict import Checkpoint
from tlog.events.progress import Progress
from tlog.facts.model import Checkpointed, Fact
from tlog.masks import wording
from tlog.metrics.progress import RunProgress
from tlog.rules import RuleSet, Trait, number_in

_MOST_WHILE_SAVING = 12  # kinds of line, besides those that speak of saving


class _Save(NamedTuple):
    """One line about a checkpoint."""

    fact: Fact
    path: str | None  # as a user would give it to resume
    step: int | None  # as the line or the path states it
    is_part: bool  # the line names only one of the checkpoint's files
    is_spare: bool  # such as the best or the averaged weights, which lack the latest state


def last_safe_checkpoint(history: History, has_finished: bool) -> Checkpoint | None:
    facts = history.timeline.in_order(history.all_of(Checkpointed))
    facts = [f for f in facts if not history.rules.says("checkpoint.other", f.line.message)]
    lost = {fact.values["deleted"] for fact in facts if "deleted" in fact.values}
    saves = [_save(fact, history.rules) for fact in facts if "deleted" not in fact.values]
    rounds = list(_rounds(saves, history))
    for number, saved in reversed(list(enumerate(rounds))):
        before = rounds[number - 1] if number else ()
        is_whole = has_finished or _is_complete(saved, before, history)
        if is_whole and _is_before_bad_loss(saved[-1], history.progress):
            kept = [save for save in saved if save.path not in lost or save.fact.values.get("step")]
            if kept:
                return _checkpoint(kept, lost, history.progress)
        lost.update(save.path for save in saved if save.path)  # it was written over
    return None


def _save(fact: Fact, rules: RuleSet) -> _Save:
    words, step = fact.values.get("path", "").rstrip(".,;:!)]/"), number_in(fact.values, "step")
    path = words if "/" in words or ("." in words and any(map(str.isalpha, words[:-1]))) else None
    found = {m.rule.means: m.values for m in rules.topic("checkpoint").matches(path or "")}
    whole = found.get("checkpoint.inside", {}).get("whole")
    numbered = number_in(found.get("checkpoint.numbered", {}), "step")
    step = numbered if step is None else step
    return _Save(fact, whole or path, step, bool(whole), "checkpoint.spare" in found)


def _rounds(saves: Sequence[_Save], history: History) -> Iterator[list[_Save]]:
    """The lines of one saving, with no training between them."""
    current: list[_Save] = []
    for save in saves:
        if current and _is_apart(current[-1], save, history):
            yield current
            current = []
        current.append(save)
    yield from [current] if current else ()


def _is_apart(one: _Save, other: _Save, history: History) -> bool:
    if one.step is not None and other.step is not None:
        return one.step != other.step
    lines = one.fact.line, other.fact.line
    is_far = abs((lines[1].number or 0) - (lines[0].number or 0)) > 64
    return is_far or history.timeline.count_between(*lines, Progress.STEP) > 0


def _is_complete(saved: Sequence[_Save], before: Sequence[_Save], history: History) -> bool:
    """The job went on, or else it said that it had saved all that it saved the time before."""
    last = saved[-1]
    later = {wording(line.message) for line in history.timeline.after(last.fact)}
    said_more = (
        not history.fatal and sum("sav" not in each.lower() for each in later) > _MOST_WHILE_SAVING
    )
    if said_more or history.worked_after(last.fact):
        return True
    return not last.fact.has(Trait.VAGUE) and not last.is_part and len(saved) >= len(before)


def _is_before_bad_loss(save: _Save, progress: RunProgress) -> bool:
    if not progress.went_bad:
        return True
    good, bad = progress.last_good, progress.first_bad
    if good is None or bad is None:
        return False
    if comes_after(good.line, save.fact.line, by=0):
        return True  # a good value came of these weights
    if save.step is None or good.step is None or bad.step is None:
        return False
    # The loss of the very next step is that of these weights.
    return save.step < good.step or (save.step == good.step and bad.step > good.step + 1)


def _checkpoint(saved: Sequence[_Save], lost: set[str], progress: RunProgress) -> Checkpoint | None:
    best = max(reversed(saved), key=lambda save: (bool(save.path), not save.is_spare))
    stated = next((s.fact.values["step"] for s in saved if "step" in s.fact.values), None)
    near = None if best.path or stated else progress.before(best.fact.place)
    step = stated or (near and near.step)
    if best.path and stated:
        name = f"{best.path} (step {step})"
    elif not (name := best.path or (f"step {step}" if step else "")):
        return None
    # A folder that holds many steps resumes from its latest, which may be a bad one.
    return Checkpoint(name, None if best.path in lost else best.path, saved[-1].fact.line)
