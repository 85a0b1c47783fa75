"""Blame when the guilty rank says nothing, and only its peers complain."""

from __future__ import annotations

from collections.abc import Sequence

from tlog.diagnosis.blame import Basis, Blame, no_blame
from tlog.diagnosis.hangs.waits import Waits
from tlog.diagnosis.history import History, ranks_of
from tlog.diagnosis.pace import stopped_first
from tlog.events.collect import number_in
from tlog.facts.model import Exited, Fact
from tlog.ranksets import name_ranks
from tlog.remarks import Remark
from tlog.rules import Role, Trait

_THIS_HOST = ("127.", "::1", "localhost")
_DUMPS = "The flight recorder's dumps, or the ranks' stacks while they hang, would settle it."
_EXIT_CODE = "Its exit code would tell whether it was killed or left early."
_ALL_LOGS = "The output of every rank, unfiltered, would settle it."


def blame_the_silent(history: History, waits: Waits, cause: Fact) -> Blame:
    """A watchdog times only work that was started, so the rank that never came says nothing."""
    complaints = [f for f in waits.told if f.role is Role.SYMPTOM and not f.has(Trait.COUNTERS)]
    complainers = set(ranks_of([*complaints, *waits.all]))
    remedy = _DUMPS if waits.all else _ALL_LOGS
    if not complainers:
        return no_blame("the complaints carry no rank", cause, remedy)
    silent = [rank for rank in range(waits.world_size) if rank not in complainers]
    proof = (waits.all or complaints)[0]
    if not silent:
        # A rank that was stuck elsewhere wakes to find that its peers have given up.
        late = sorted(complainers.difference(waits.ranks))
        if waits.all and len(late) == 1 and waits.world_size == 2:
            return waits.accuse(late, f"was late for {waits.collective}", proof, Basis.GUESSED)
        return no_blame("every rank reports only that it waited or lost a peer", proof, remedy)
    joined = number_in(proof.values, "joined")
    if joined is not None and waits.world_size - joined != len(silent):
        absent = waits.world_size - joined
        said = f"{absent:,} did not join, and {name_ranks(silent)} reported nothing"
        return no_blame(said, proof, _ALL_LOGS)
    is_unlogged = joined is None and history.may_be_unlogged(silent)
    is_many = len(silent) > len(complainers) or (len(silent) > 1 and waits.has_several_groups)
    basis = Basis.DEDUCED if len(silent) == 1 or joined is not None else Basis.GUESSED
    if is_many or is_unlogged:
        first = stopped_first(history)
        odd = first.ranks if first and set(first.ranks) <= set(silent) else []
        odd = odd or _not_aborted(history, waits, silent, complainers)
        if not odd and is_unlogged:
            return no_blame(f"no output of {name_ranks(silent)} is here", proof, _ALL_LOGS)
        if not odd:
            return no_blame(f"{name_ranks(silent)} all reported nothing", proof, remedy)
        silent, basis = odd, Basis.GUESSED
    action = f"never reached {waits.collective}" if waits.all else "went away without an error"
    remedy = remedy if waits.all else _EXIT_CODE
    return waits.accuse(silent, action, proof, basis)._replace(remedy=remedy)


def _not_aborted(
    history: History, waits: Waits, silent: Sequence[int], complainers: set[int]
) -> list[int]:
    """A watchdog aborts each rank that waited, even if the log has lost what it said."""
    aborted = set(ranks_of(fact for fact in history.of(Exited) if fact.signal == "SIGABRT"))
    left = [rank for rank in silent if rank not in aborted]
    return left if waits.all and aborted >= complainers and len(left) == 1 else []


def with_lost_host(blame: Blame, history: History) -> Blame:
    """Those that lose a host then die and are lost in turn, so only one that is silent counts."""
    losses = [fact for fact in history.by_workers if "peer_host" in fact.values]
    lost = {history.host_at(fact.values["peer_host"]): fact for fact in reversed(losses)}
    complaining = {fact.stream.host or fact.line.writer.logged_host for fact in history.by_workers}
    silent = [host for host in lost if host not in complaining and not host.startswith(_THIS_HOST)]
    if blame.ranks or len(silent) != 1:
        return blame
    text = f"Its peers lost {silent[0]}, and no error from there is in the log."
    remark = Remark(text, lost[silent[0]].line)
    return blame._replace(hosts=(silent[0],), evidence=(*blame.evidence, remark))
