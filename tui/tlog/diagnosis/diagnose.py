"""From facts to a verdict: histories, explanations, and one choice."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tlog.compiles import CompileSummary, summarize
from tlog.diagnosis.advice import advise
from tlog.diagnosis.candidate import Evidence
from tlog.diagnosis.chain import chain
from tlog.diagnosis.choice import choose
from tlog.diagnosis.details import hosts_of, run_details
from tlog.diagnosis.ending import line_of_finish
from tlog.diagnosis.explanations import EXPLANATIONS
from tlog.diagnosis.failures import FailureLister
from tlog.diagnosis.hangs import find_holdup
from tlog.diagnosis.history import History, ranks_of
from tlog.diagnosis.pace import stopped_first, usual_silence
from tlog.diagnosis.sentences import (
    doubts,
    failed_sentence,
    finished_sentence,
    last_error,
    lone_recompiles,
    loss_sentence,
    misplaced_root_cause,
    unfinished_sentence,
    unknown_launcher_errors,
)
from tlog.diagnosis.verdict import LastOutput, LaunchSummary, Outcome, RankState, Verdict
from tlog.dumps import WHERE_DUMPS_ARE, Dumps
from tlog.events.assembled import AssembledEvents
from tlog.facts.model import WaitedIn
from tlog.metrics import LossCheck, check_loss
from tlog.ranks.roster import Roster
from tlog.remarks import Confidence, Remark
from tlog.rules import Role
from tlog.scan.scan import ScanResult


def diagnose(
    scanned: ScanResult,
    assembled: AssembledEvents,
    roster: Roster,
    dumps: Dumps,
    earlier: Sequence[LaunchSummary],
) -> Verdict:
    history = History(assembled, roster, scanned.compiled.rules, dumps)
    listing = FailureLister(scanned, history)
    loss, compiles = check_loss(scanned, roster), summarize(scanned, roster)
    if history.failed:
        verdict = _failed(history, listing, loss, compiles)
    else:
        verdict = _not_failed(history, listing, loss)
    notes = [*verdict.notes, *unknown_launcher_errors(history, verdict.failures[:1])]
    restarts = tuple(filter(None, (each.launch.first for each in earlier[1:])))
    verdict = replace(verdict, details=replace(verdict.details, restarts=restarts))
    is_settled = verdict.failed and verdict.failures[0].role is Role.CAUSE and not verdict.hang
    warnings = () if is_settled else dumps.warnings  # a crash prints stacks too
    notes += [Remark(text) for text in (*warnings, compiles and compiles.sentence) if text]
    if unread := sum(log.skipped for log in scanned.logs):
        note = Remark(f"The first {unread / 1e6:,.0f} MB were not read; the cause may lie there.")
        notes.insert(0, note)
    return advise(replace(verdict, notes=tuple(notes), loss_went_bad=loss.went_bad), history)


def _failed(
    history: History, listing: FailureLister, loss: LossCheck, compiles: CompileSummary | None
) -> Verdict:
    evidence = Evidence(history)
    choice = choose([each for explain in EXPLANATIONS for each in explain(evidence)], evidence)
    best, blame = choice.best, choice.best.blame
    failures, listed = listing.fatal(best, evidence)
    victims = sorted(set(ranks_of(listed)).difference(blame.ranks))
    sentence = failed_sentence(failures[0], best, victims, history.world_size)
    story = tuple(chain(best, evidence))
    preludes = [Remark(loss_sentence(loss), loss.line)] if loss.finding else []
    preludes += lone_recompiles(compiles, best, history)
    first = stopped_first(history) if best.silence is not None else None
    hang = find_holdup(history, best.cause).worded(sentence, choice.confidence)
    notes = list(misplaced_root_cause(history, blame))
    if "seq" in best.cause.values and isinstance(best.cause, WaitedIn) and not history.dumps:
        notes.append(Remark(WHERE_DUMPS_ARE))
    return Verdict(
        outcome=Outcome.FAILED,
        sentence=f"{sentence} {loss_sentence(loss)}" if loss.went_bad else sentence,
        confidence=choice.confidence,
        failures=failures,
        survived=listing.survived(listed),
        blamed=blame.ranks,
        blamed_hosts=hosts_of(blame.ranks, history) or blame.hosts,
        chain=(*preludes, *story),
        evidence=(*(blame.evidence or story[:1]), *([first.remark] if first else ())),
        doubts=tuple(doubts(choice, history)),
        notes=tuple(notes),
        states=dict.fromkeys(history.roster.ranks, RankState.SILENT)
        | dict.fromkeys(victims, RankState.VICTIM)
        | dict.fromkeys(blame.ranks, RankState.GUILTY),
        details=run_details(history, best.cause, loss),
        was_stuck=best.silence is not None,
        hang=hang if hang and hang.ranks == blame.ranks else None,
    )


def _not_failed(history: History, listing: FailureLister, loss: LossCheck) -> Verdict:
    survived, details = listing.survived(()), run_details(history, None, loss)
    warned = dict.fromkeys((rank for each in survived for rank in each.ranks), RankState.WARNED)
    verdict = Verdict(Outcome.UNFINISHED, "", survived=survived, states=warned, details=details)
    if finish := line_of_finish(history):
        proof = Remark(f"The log shows its end: {finish.message.strip()[:120]}", finish)
        sentence = "The job finished." if loss.went_bad else finished_sentence(survived)
        verdict = replace(verdict, outcome=Outcome.FINISHED, sentence=sentence, evidence=(proof,))
    else:
        verdict = _unfinished(verdict, history)
    if not loss.went_bad:
        return verdict
    saved = details.last_checkpoint
    before = f"The last checkpoint from before is {saved}." if saved else ""
    ending = verdict.sentence if finish or verdict.hang else ""
    return replace(
        verdict,
        sentence=" ".join(filter(None, (loss_sentence(loss), before, ending))),
        evidence=(Remark(f"That is where the {loss.name} goes bad.", loss.line), *verdict.evidence),
    )


def _unfinished(verdict: Verdict, history: History) -> Verdict:
    last, first, hang = history.timeline.last(), stopped_first(history), history.dumps.hang
    if hang:
        return replace(
            verdict,
            sentence=hang.sentence,
            confidence=hang.confidence,
            evidence=hang.evidence,
            blamed_hosts=hosts_of(hang.ranks, history),
            states=dict.fromkeys(hang.waiting, RankState.VICTIM)
            | dict.fromkeys(hang.ranks, RankState.GUILTY),
            hang=hang,
        )
    if not history.roster.lines:
        sentence = history.dumps.no_hang or "The log is empty."
        return replace(verdict, sentence=sentence, confidence=Confidence.LOW)
    notes = [Remark(f"Its last line: {last.message.strip()[:200]}", last)] if last else []
    notes += last_error(history)
    early = tuple(first.ranks) if first else ()
    return replace(
        verdict,
        sentence=unfinished_sentence(verdict.details),
        confidence=Confidence.MEDIUM,
        notes=(*notes, *([first.remark] if first else ())),
        last_output=LastOutput(last, usual_silence(history.timeline), early) if last else None,
    )
