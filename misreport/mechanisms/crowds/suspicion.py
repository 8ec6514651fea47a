"""Whose labels are not those of an ordinary member of the crowd, and why."""

from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import listing
from misreport.mechanisms.crowds.aggregator import normalised, pinned
from misreport.mechanisms.crowds.aggregators import Auto
from misreport.mechanisms.crowds.labels import CrowdLabels
from misreport.mechanisms.crowds.rings import Bloc, blocs, numbered, with_one_voice

FEW = 8  # labels; nobody is judged on fewer, or on less than a quarter of that in good company
# How much a labeler's labels tell, against the crowd's. Then each level's chance beforehand, and
# the suspicion of a labeler who is surely at it.
LEVELS = np.array([-0.5, 0, 0.05, 0.3, 0.5, 0.65, 0.85, 1, 1.3, 2])
BEFOREHAND = np.array([1, 8, 1, 1, 3, 6, 20, 30, 20, 10]) / 100
SEVERITY = np.array([0.92, 1, 0.91, 0.8, 0.7, 0.4, 0, 0, 0, 0])
# These scale a suspicion. Without a truth, one who often differs may be the one who is right.
DISSENT, OWN_VIEW, UNJUDGED = 0.5, 0.45, 0.25
IN_A_RING, NOTABLE = 0.99, 0.25  # the suspicion of a sure member, and the least that gets a reason
VAGUE = 0.15  # other labels that are no surer than this, as in a tie, are no company
SURE = 0.9
DOUBTFUL = "agrees with its camp more than its accuracy explains: a shared sheet, or expertise"


@dataclass(frozen=True, eq=False)
class Assessment:
    """By labeler. `rings` and `camps` hold a number from 1 that the members share, or 0."""

    suspicion: Array
    reasons: list[str]
    is_judged: Array
    rings: Array
    camps: Array
    is_doubted: Array  # whether its camp is a doubtful one


def assessed(labels: CrowdLabels) -> Assessment:
    """Each label is set against its item's known answer, or else against the other labels."""
    found = blocs(labels)
    reference, counts = _reference(labels, found)
    labelers = labels.shape[1]
    has_truth = labels.record()[1]
    by_truth = has_truth >= np.minimum(labels.workloads / 2, 3 * FEW)
    # The standard is then set again, by those who met it.
    first = _levels(labels, reference, _typical(counts, np.ones(labelers)))
    typical = _typical(counts, (LEVELS >= 1) @ first)
    levels = _levels(labels, reference, typical)
    # Anyone with few labels may seem useless or poor, so those count only as far as is likely.
    useless, poor = (
        SEVERITY[part] @ levels[part] * levels[part | (LEVELS == 0)].sum(axis=0)
        for part in ((LEVELS < 0.2) & (LEVELS != 0), (LEVELS > 0.2) & (SEVERITY > 0))
    )
    suspicion = (levels[LEVELS == 0][0] + useless + poor * np.where(by_truth, 1, DISSENT)).clip(
        0, 1
    )
    reasons = np.full(labelers, "nothing unusual", object)
    for labeler in np.flatnonzero(suspicion >= NOTABLE).tolist():
        reasons[labeler] = _reason(labels, labeler, LEVELS @ levels[:, labeler], by_truth[labeler])
    rings, camps = (numbered(found, labels, is_ring) for is_ring in (True, False))
    is_doubted = np.any([camps < 0, *(bloc.members for bloc in found if bloc.is_doubtful)], axis=0)
    is_excused = (camps > 0) & ~is_doubted & ~(by_truth & (suspicion >= NOTABLE))
    reasons[is_excused] = "shares a view of its own with its camp"
    for view, members in _views(labels, reference, typical).items():
        members &= rings == 0
        reasons[members], is_excused[members] = f"has a view of its own: {view}", True
        camps[members & (camps == 0)] = camps.max() + 1
    suspicion[is_excused] *= OWN_VIEW
    usual = (normalised(reference.sum(axis=0)) ** 2).sum()
    sharpness = ((reference**2).sum(axis=1) - usual).clip(min=0) / max(1 - usual, 1e-9)
    company = labels.sums(sharpness * (sharpness > VAGUE))
    is_judged = (labels.workloads >= FEW) & (company >= FEW / 4) | (rings > 0)
    reasons[~is_judged] = "cannot judge: nobody reliable labelled the same items"
    reasons[~is_judged & (labels.workloads < FEW)] = "cannot judge: too few labels"
    suspicion[~is_judged] *= UNJUDGED
    suspicion[is_doubted] = suspicion[is_doubted].clip(min=OWN_VIEW)
    reasons[is_doubted] = DOUBTFUL
    for number, ring in enumerate((bloc for bloc in found if bloc.is_ring), start=1):
        suspicion = np.maximum(suspicion, ring.chances.clip(max=IN_A_RING) * ring.members)
        reason = f"in ring {number}, which agrees {ring.within:.0%} within and {ring.outside:.0%} "
        reason += "with the others"
        is_sure = ring.chances[ring.members] >= SURE
        reasons[ring.members] = np.where(is_sure, reason, f"perhaps {reason}")
    return Assessment(suspicion, reasons.tolist(), is_judged, rings, camps, is_doubted)


def _reason(labels: CrowdLabels, labeler: int, level: float, by_truth: bool) -> str:
    against, shares = "the truth" if by_truth else "the others", normalised(labels.habits[labeler])
    favourite, most = labels.names.classes[int(shares.argmax())], shares.max()
    if level < -0.25:
        return f"agrees with {against} less than a guesser would"
    if most > (1 + labels.class_shares[shares.argmax()]) / 2:
        return f"gives {favourite} to {most:.0%} of its items"
    if level < 0.25:
        return f"agrees with {against} little more than a guesser would"
    return "often wrong" if by_truth else "often differs from the others"


def _reference(labels: CrowdLabels, found: list[Bloc]) -> tuple[Array, Array]:
    """For each label, the chances of its item's class by all but that label and any ring's. Then
    by labeler, label and true class, the expected counts of those outside the rings."""
    from scipy.special import softmax

    auto = Auto()
    beliefs = auto.aggregate(with_one_voice(labels, found)).beliefs
    is_free = numbered(found, labels, is_ring=True) == 0
    counts = labels.counts(beliefs) * is_free
    logs = np.log(auto.confusions(counts)) * is_free
    totals = labels.totals(logs) + np.log(beliefs.mean(axis=0) + 1e-9) + labels.batch_odds
    others = softmax(totals[labels.items] - logs.T[labels.labelers, labels.labels], axis=1)
    return pinned(others, labels.known[labels.items]), counts.T


def _typical(counts: Array, weights: Array) -> Array:
    """By label and true class, the usual confusion matrix. A few busy labelers cannot set it."""
    pooled = np.tensordot(weights / (1 + counts.sum(axis=(1, 2)) / (3 * FEW)), counts, axes=1)
    return normalised(pooled.T + np.eye(len(pooled)) + 1 / len(pooled)).T


def _levels(labels: CrowdLabels, reference: Array, typical: Array) -> Array:
    """By level and labeler, the chance that its labels tell that much.

    It labels a share of its items rightly, or as the crowd does. On the rest it guesses, follows
    its habits, or gives a favourite class. Where the reference is unsure, all these foretell the
    label alike, so poor company is no evidence.
    """
    from scipy.special import logsumexp, softmax

    who, given, classes = labels.labelers, labels.labels, max(2, len(labels.usual_classes))
    right, usual = reference[np.arange(len(who)), given], (reference * typical[given]).sum(axis=1)
    skill = max((typical.diagonal()[labels.usual_classes].sum() - 1) / (classes - 1), 0.2)
    habit = (labels.habits[who, given] - 1 + 1 / classes) / labels.workloads[who]
    favourites = (normalised(labels.habits) - labels.class_shares).argmax(axis=1)
    favoured = 0.98 * (given == favourites[who]) + 0.02 / classes
    # A favourite is picked from the labels themselves, so it shares its chance with the rest.
    otherwise = (1 / classes, 0.5), (habit, 0.25), (favoured, 0.25 / classes)

    def total(chances: Array | float) -> Array:
        return labels.sums(np.broadcast_to(np.log(chances), who.shape))

    def fit(level: float) -> Array:
        if level < 0:
            return total(0.8 * (1 - right) / (classes - 1) + 0.2 / classes)
        if level == 0:  # it does not look at all, which is the surest sign
            ways = (
                (1 / classes, 0.5),
                (favoured, (1 / classes + labels.class_shares[favourites]) / 4),
            )
            return logsumexp([total(blind) + np.log(chance) for blind, chance in ways], axis=0)
        looks = (right, min(level * skill, 0.98)), (usual, min(level, 0.98))
        fits = [
            total(care * seen + (1 - care) * blind) + np.log(chance / 2)
            for seen, care in looks
            for blind, chance in otherwise
        ]
        return logsumexp(fits, axis=0)

    return softmax([fit(level) for level in LEVELS] + np.log(BEFOREHAND)[:, None], axis=0)


def _views(labels: CrowdLabels, reference: Array, typical: Array) -> dict[str, Array]:
    """Those who read some class as another, about as steadily as the crowd reads it rightly, and
    who read the rest as it does. They are grouped by that reading, in words."""
    (_, labelers, classes), names = labels.shape, labels.names.classes
    columns = labels.labelers * classes + labels.labels
    sums = [np.bincount(columns, column, labelers * classes) for column in reference.T]
    counts = np.reshape(sums, (classes, labelers, classes)).transpose(1, 0, 2)
    sizes, readings = counts.sum(axis=2), counts.argmax(axis=2)
    is_seen = sizes >= FEW
    is_steady = counts.max(axis=2) >= sizes * np.maximum(0.6, 0.8 * typical.diagonal())
    is_clear = counts.max(axis=2) > sizes / 2 + np.sqrt(sizes)  # by two standard errors
    is_moved = is_seen & is_clear & (readings != np.arange(classes))
    is_kept = is_seen & (readings == np.arange(classes))
    views: dict[str, Array] = {}
    is_consistent = (is_steady | ~is_seen).all(axis=1)
    for labeler in np.flatnonzero(is_moved.any(axis=1) & is_kept.any(axis=1) & is_consistent):
        own = readings[labeler].tolist()
        if len(set(readings[labeler, is_seen[labeler]])) > 1:
            moves = [
                f"{names[own[c]]} for {names[c]}"
                for c in np.flatnonzero(is_moved[labeler]).tolist()
            ]
            views.setdefault(f"gives {listing(moves, 3)}", np.zeros(labelers, bool))[labeler] = True
    return views
