"""Groups of labelers who agree with one another far more than their accuracy explains.

Such a group follows a source of its own, and is judged by how often that takes its class from the
crowd's. Good labelers who agree because they are right have the crowd's source.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from misreport.base.arrays import TIE, Array
from misreport.mechanisms.crowds import sources
from misreport.mechanisms.crowds.aggregator import normalised
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels
from misreport.mechanisms.crowds.sources import CARE, CLEAR, Sources

MOST_SOURCES = 10
# The shares of its items on which a source may take its class from the crowd's.
PARTLY, WHOLLY = np.linspace(0.2, 0.75, 12), np.linspace(0.8, 0.95, 4)
SOMETIMES, MOSTLY = np.linspace(0.2, 0.55, 8), np.linspace(0.7, 0.95, 6)  # through a reading
ACCUSING = 8.0  # the log-odds that a group agrees beyond chance, for it to be named
MEMBER, FEWEST = 0.8, 3  # a named member's least chance of belonging, and its fewest labels
LEAST_CARE, COPYING = 0.6, 0.75  # of a ring's members, and of a doubtful camp's
# Agreements that mark the copying of a sheet that has some worth: with known items, and without.
CLOSE, VERBATIM = 0.8, 0.98
TOSS_UP = 1.0  # log-odds, within which either side may be the crowd
LIKELY = 3.0  # the most log-odds that rest on assumption, so that known items can overturn them


@dataclass(frozen=True, eq=False)
class Bloc:
    """`chances` are each labeler's, that it belongs, and `members` marks those who are named.

    A bloc that is no ring is a camp. That `is_doubtful` if its members may share a sheet, or be
    right where the others are fooled, and only known items can tell which. It `is_misled` if those
    show that they share their errors, though too loosely for copying. Otherwise it has a view of
    the classes of its own. `within` and `outside` are how often a member agrees with another, and
    with anyone else.
    """

    chances: Array
    members: Array
    within: float
    outside: float
    is_ring: bool = False
    is_doubtful: bool = False
    is_misled: bool = False


def blocs(labels: CrowdLabels) -> list[Bloc]:
    """Sources are added one at a time, for as long as the new one is a bloc's."""
    if labels.shape[2] < 2 or np.count_nonzero(labels.workloads) < 4:
        return []
    fit = sources.one_source(labels)
    found: list[Bloc | None] = []
    for source in range(1, MOST_SOURCES):
        for more in map(_with_the_crowd_first, sources.with_another(fit)):
            if bloc := _judged(more, source):
                break
        else:
            break
        # A bloc is poor company to judge another by, so the earlier ones are judged again.
        fit, found = more, [*(_judged(more, earlier) for earlier in range(1, source)), bloc]
    return list(filter(None, found))


def numbered(found: list[Bloc], labels: CrowdLabels, is_ring: bool) -> Array:
    """For each labeler, the number from 1 of its ring, or of its camp; or else 0."""
    numbers = np.zeros(labels.shape[1], int)
    for number, bloc in enumerate((b for b in found if b.is_ring == is_ring), start=1):
        numbers[bloc.members] = number
    return numbers


def with_one_voice(labels: CrowdLabels, found: list[Bloc]) -> CrowdLabels:
    """Each ring's first member gives the ring's commonest label, and the others give none.

    So does a misled camp's. It accuses nobody, so it takes in all who probably belong.
    """
    for members in (bloc.chances > 0.5 for bloc in found if bloc.is_ring or bloc.is_misled):
        is_member = members[labels.labelers]
        sheet = labels.votes(members).argmax(axis=1)
        kept, rows = ~is_member, np.flatnonzero(is_member)
        kept[rows[np.unique(labels.items[rows], return_index=True)[1]]] = True
        labelers = np.where(is_member, members.argmax(), labels.labelers)
        given = np.where(is_member, sheet[labels.items], labels.labels)
        labels = replace(labels, labelers=labelers, labels=given).only(kept)
    return labels


@dataclass(frozen=True, eq=False)
class _Group:
    """Some followers of a source. Its `rivals` are the first source's followers who meet them, and
    its `allies` are all of its own source's who meet those."""

    fit: Sources
    source: int
    members: Array

    @cached_property
    def rivals(self) -> Array:
        follows = self.fit.follows
        return self._meeting(self.members) & (follows[0] > follows[1:].sum(axis=0))

    @cached_property
    def allies(self) -> Array:
        return self._meeting(self.rivals) & (self.fit.follows[self.source] > 0.5) | self.members

    def _meeting(self, labelers: Array) -> Array:
        labels = self.fit.labels
        return labels.sums(labels.items_of(labelers)[labels.items]) > 0

    def care_of(self, source: int, labelers: Array) -> float:
        workloads = self.fit.labels.workloads * labelers
        return self.fit.care[source] @ workloads / (self.fit.follows[source] @ workloads + TIE)

    @cached_property
    def disputes(self) -> tuple[int, int]:
        """The known items on which it is right and its rivals are not, and the reverse."""
        fit, labels, known = self.fit, self.fit.labels, self.fit.labels.known
        shared = (known != UNKNOWN) & labels.items_of(self.members) & labels.items_of(self.rivals)
        ours, theirs = (
            (fit.evidence[source, shared] * fit.shares[source]).argmax(axis=1) == known[shared]
            for source in (self.source, 0)
        )
        return int((ours & ~theirs).sum()), int((theirs & ~ours).sum())

    @cached_property
    def lead(self) -> float:
        """The log-odds that it is the crowd, and that its rivals are the odd ones.

        It is assumed that a ring has well under half of the labels, and slips little. Rivals who do
        not agree beyond chance are no crowd. Each known item in dispute then counts for one.
        """
        fit, workloads = self.fit, self.fit.labels.workloads
        everybody = workloads @ self._meeting(self.allies | self.rivals)

        def standing(source: int, labelers: Array) -> float:
            share = fit.follows[source] @ (workloads * labelers) / everybody
            looseness = max(0, CARE[2] - self.care_of(source, labelers))
            is_verbatim = _agreement(fit.labels, labelers)[0] > VERBATIM
            return 50 * share**3 + 15 * looseness - 2 * is_verbatim

        assumed = standing(self.source, self.allies) - standing(0, self.rivals)
        if fit.sharing[0] @ self.rivals < CLEAR:
            assumed = LIKELY
        won, lost = self.disputes
        return float(np.clip(assumed, -LIKELY, LIKELY)) + won - lost


def _with_the_crowd_first(fit: Sources) -> Sources:
    if leading := _leading(fit, len(fit.chances) - 1):
        return sources.exchanged(fit, np.any([g.allies | g.rivals for g in leading], axis=0))
    return fit


def _leading(fit: Sources, source: int) -> list[_Group]:
    """The source's followers who should be the crowd where they are.

    Teams that never meet can land in either source, so each connected part is weighed alone.
    """
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    labels, (items, labelers, _) = fit.labels, fit.labels.shape
    rows = (fit.follows[source] > 0.5)[labels.labelers]
    links = np.ones(rows.sum()), (labels.labelers[rows], labelers + labels.items[rows])
    parts = connected_components(sparse.coo_array(links, (labelers + items,) * 2))[1][:labelers]
    real = np.flatnonzero(np.bincount(parts, fit.sharing[source]) > CLEAR)
    return [group for part in real if (group := _Group(fit, source, parts == part)).lead > TOSS_UP]


def _judged(fit: Sources, source: int) -> Bloc | None:
    follows = (fit.follows[source] > 0.5) & (fit.sharing[source] > 0)
    for part in _leading(fit, source):
        follows &= ~part.members
    follows &= ~_cleared(fit.labels, follows)
    chances = fit.chances[source, CARE >= LEAST_CARE].sum(axis=0) * follows
    members = (chances > MEMBER) & (fit.labels.workloads >= FEWEST)
    if members.sum() < 2 or fit.sharing[source] @ follows < ACCUSING:
        return None
    same, partly, own_view = _links(fit, source, fit.labels.items_of(follows))
    if max(0, partly, own_view) < same + CLEAR:
        return None
    camp = Bloc(chances, members, *_agreement(fit.labels, members))
    if own_view > max(0, partly):
        return camp
    group = _Group(fit, source, follows)
    if (care := group.care_of(source, follows)) < LEAST_CARE or camp.within <= camp.outside:
        return None
    won, lost = group.disputes
    is_refuted = lost - won > 2.5 * np.sqrt(won + lost)
    # A random sheet can match a small table by luck, so its worth has to be likely.
    if partly < LIKELY or camp.within > VERBATIM or (is_refuted and camp.within > CLOSE):
        is_ring = group.lead < -TOSS_UP
        return replace(camp, is_ring=is_ring, is_doubtful=not is_ring)
    if is_refuted:
        return replace(camp, is_misled=True)
    return replace(camp, is_doubtful=True) if care >= COPYING else None


def _cleared(labels: CrowdLabels, group: Array) -> Array:
    """Those who are right on the known items far more often than the group is."""
    right, seen = labels.record()
    usual = (right @ group + 1) / (seen @ group + 2)
    return right - usual * seen > 3 * np.sqrt(seen * usual * (1 - usual)) + 0.5


def _links(fit: Sources, source: int, items: Array) -> tuple[float, float, float]:
    """Against owing nothing to the crowd's source, the log-odds that this one is the same, that it
    is so in part, and that it reads the crowd's classes in a way of its own."""
    ours, theirs = fit.evidence[source, items], fit.evidence[0, items]
    shares = normalised(np.sqrt(fit.shares[source] * fit.shares[0]))
    alike = (ours * theirs) @ shares / (ours @ shares * (theirs @ shares))
    own_view = _own_view(ours, theirs * fit.shares[0], fit.shares[source])
    return _linked(alike, WHOLLY), _linked(alike, PARTLY), own_view


def _linked(ratios: Array, links: Array) -> float:
    """The log-odds of any one of these links, from each item's likelihood ratio for a link."""
    each = np.log1p(links[:, None] * (ratios - 1)).sum(axis=1)
    return np.logaddexp.reduce(each) - np.log(len(links))


def _own_view(evidence: Array, beliefs: Array, shares: Array) -> float:
    """The log-odds that a source gives one fixed class for each of the crowd's, and not the same.

    The EM algorithm finds which. A reading that holds on only some items is none, since it leaves
    the group's agreement on the rest unexplained.
    """
    classes = len(shares)
    table = np.tile(shares, (classes, 1))
    for _ in range(10):
        weights = evidence / np.vecdot(beliefs @ table, evidence)[:, None]
        table = normalised(table * (beliefs.T @ weights) + 0.1)
    reading = table.argmax(axis=1)
    ratios = np.vecdot(evidence[:, reading], beliefs)
    odds = _linked(ratios, MOSTLY)
    if (reading == np.arange(classes)).all() or odds < _linked(ratios, SOMETIMES):
        return -np.inf
    return odds - classes * np.log(classes)  # it was the best of so many readings


def _agreement(labels: CrowdLabels, members: Array) -> tuple[float, float]:
    """How often a member's label is the same as another member's, and as an outsider's."""
    inside, outside = labels.votes(members), labels.votes(~members)
    sizes, selves = inside.sum(axis=1), inside.sum()
    within = (np.vdot(inside, inside) - selves) / (sizes @ sizes - selves + 1)
    return float(within), float(np.vdot(inside, outside) / (sizes @ outside.sum(axis=1) + 1))
