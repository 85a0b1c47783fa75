"""Run every test, and leave out what only follows from another finding."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tlog.metrics.findings.divergence import blow_up, divergence
from tlog.metrics.findings.finding import Finding, on_streams
from tlog.metrics.findings.futile import collapse, overflows
from tlog.metrics.findings.growth import growth
from tlog.metrics.findings.nonfinite import nonfinite_gradient, nonfinite_loss
from tlog.metrics.findings.speed import slowdown, stragglers
from tlog.metrics.findings.spikes import highest_spikes, spikes_in
from tlog.metrics.table.catalogue import Metric, MetricSet
from tlog.numbers.vocabulary import Meaning

_SAME_TIME = 15  # steps
_HUGE = 1e4  # a smaller part of a loss may only have been switched on


def find_all(catalogue: MetricSet) -> list[Finding]:
    """In the order of their steps."""
    findings = grave_findings(catalogue)
    slow_ranks = [each for each in findings if each.kind == "straggler"]
    with np.errstate(all="ignore"):
        slow = slowdown(catalogue)
        growths = list(filter(None, map(growth, catalogue.meaning(Meaning.MEMORY))))
    if slow and not any(_is_after(slow, each) and _is_after(each, slow) for each in slow_ranks):
        findings.append(slow)
    findings += {each.ranks: each for each in growths[::-1]}.values()
    return sorted(findings, key=lambda each: (each.step is None, each.step, each.place))


@np.errstate(all="ignore")  # a run that diverges may print the largest floats
def grave_findings(catalogue: MetricSet) -> list[Finding]:
    """Those of the kinds that the verdict may tell of, the gravest kind first."""
    findings = list(_nonfinite(catalogue))
    if catalogue.loss and catalogue.loss_should_fall:
        findings += _rises(catalogue.loss, has_reward=bool(catalogue.meaning(Meaning.REWARD)))
    elif catalogue.loss:
        parts = (part.first.surviving().finite() for part in catalogue.meaning(Meaning.LOSS_PART))
        huge = (part for part in parts if len(part.x) > 1 and part.values[-1] > _HUGE)
        findings += [*filter(None, map(blow_up, huge))][:1]
    findings += filter(None, (overflows(catalogue), collapse(catalogue)))
    return [*findings, *stragglers(catalogue)]


def _is_after(finding: Finding, other: Finding) -> bool:
    if finding.step is None or other.step is None:
        return finding.place >= other.place
    return finding.step >= other.step - _SAME_TIME


def _nonfinite(catalogue: MetricSet) -> Iterator[Finding]:
    """A NaN spreads to every value, so the first metric that shows it speaks for the rest."""
    loss = catalogue.loss
    scale = next((metric.first for metric in catalogue.meaning(Meaning.LOSS_SCALE)), None)
    watched = catalogue.meaning(Meaning.LOSS, Meaning.GRAD_NORM, Meaning.VALIDATION_LOSS)
    watched.sort(key=lambda metric: metric.meaning is not Meaning.GRAD_NORM)
    for metric in dict.fromkeys(filter(None, (loss, *watched))):
        if catalogue.is_finite(metric):
            continue
        if metric is loss:
            findings = list(nonfinite_loss(metric, scale))
        elif metric.meaning is Meaning.GRAD_NORM:
            findings = list(nonfinite_gradient(metric, loss.first if loss else None))
        elif len(metric.first.finite().x) or not catalogue.shares_lines_with_loss(metric):
            findings = [each for each in nonfinite_loss(metric) if each.lasts]
        else:
            continue  # a placeholder for a value that is yet to come
        yield from findings
        if any(finding.lasts for finding in findings):
            return


def _rises(loss: Metric, has_reward: bool) -> list[Finding]:
    """Divergence, and the spikes before it."""
    climb = _climbs(loss, has_reward)
    spikes = highest_spikes((e for series in loss for e in spikes_in(series)), len(loss.streams))
    return [climb, *(each for each in spikes if not _is_after(each, climb))] if climb else [*spikes]


def _climbs(loss: Metric, has_reward: bool) -> Finding | None:
    """Those of all streams, as one finding."""
    climbs = [
        (climb, series.part(slice(1)))
        for series in loss
        if (climb := divergence(series.surviving().finite(), has_reward))
    ]
    if not climbs:
        return None
    first = min((climb for climb, _ in climbs), key=lambda each: (each.step or 0, each.place))
    where = on_streams([series for _, series in climbs], len(loss.streams))
    return first._replace(
        ranks=tuple(sorted(rank for climb, _ in climbs for rank in climb.ranks)),
        sentence=first.sentence.replace(": it rose", f"{where}: it rose"),
        is_local=len(climbs) < len(loss.streams),
    )
