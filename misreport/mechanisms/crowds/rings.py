"""Groups of labelers who agree with one another far more than their accuracy explains.

If labelers err independently, two of them agree only through the truth. With κ for agreement
beyond chance, a group's κ within is then its κ with outsiders, squared, over the outsiders' own.
Good labelers keep to that, however well they agree. Those who share an answer sheet exceed it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from misreport.base.arrays import TIE, Array
from misreport.mechanisms.crowds.aggregator import normalised
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels

BUSIEST = 500  # labelers, among whom a search starts
STARTS, ROUNDS = 3, 8  # pairs of each kind to start from, and rounds in which a group takes shape
UNUSUAL, CERTAIN = 2.5, 4.0  # standard errors, for a pair to start from and a group to be named
FIDELITY = 0.9  # the chance that a member gives its group's answer
CARE = (0, 0.5, 0.95)  # the shares of its items that an outsider may really look at
JOINS = 1.0  # the log-odds that a labeler's labels must give, for it to be a member
COHESIVE, EXCESS = 0.5, 0.35  # a group's least κ within, and the least that is unexplained
LARGEST = 0.42  # of the labels; only known items can tell a larger group from the crowd itself
VERBATIM = 0.9  # a κ within that marks copying, even of a sheet that has some worth
USELESS = 0.1  # of the outsiders' κ; a sheet that agrees less with them tells next to nothing


@dataclass(frozen=True, eq=False)
class Bloc:
    """`members` marks labelers. If it is no ring, it is a camp.

    A camp has a view of the classes of its own, or else `is_doubtful`: its members may share a
    sheet, or be right where the others are fooled, and only known items can tell which. `within`
    and `outside` are how often a member agrees with another, and with anyone else.
    """

    members: Array
    is_ring: bool
    is_doubtful: bool
    within: float
    outside: float


def blocs(labels: CrowdLabels) -> list[Bloc]:
    """Each grows from labelers who agree unusually often.

    One is taken at a time and left out, since a ring makes poor company to judge the rest by. For
    the same reason, each must still stand out once the rings that were found after it are gone.
    """
    if not (candidates := list(filter(None, _tried(labels)))):
        return []
    first = _least_supported(labels, candidates)
    later = blocs(labels.without(first.members))
    if (in_rings := numbered(later, labels, is_ring=True) > 0).any():
        rest = labels.without(in_rings)
        if not _judged(rest, *_grown(rest, first.members)):
            return later
    return [first, *later]


def numbered(found: list[Bloc], labels: CrowdLabels, is_ring: bool) -> Array:
    """For each labeler, the number from 1 of its ring, or of its camp; or else 0."""
    numbers = np.zeros(labels.shape[1], int)
    for number, bloc in enumerate((b for b in found if b.is_ring == is_ring), start=1):
        numbers[bloc.members] = number
    return numbers


def _least_supported(labels: CrowdLabels, candidates: list[Bloc]) -> Bloc:
    """Beside a large ring the good labelers look like one too, but bystanders side with them.

    Where the bystanders cannot tell, the group is taken that leaves the fewest labels in doubt.
    """
    rivals = [bloc for bloc in candidates if bloc.is_ring] or candidates
    rivals = list({bloc.members.tobytes(): bloc for bloc in rivals}.values())
    bystanders = labels.votes(~np.any([bloc.members for bloc in rivals], axis=0))
    support = [_Pairs(labels.votes(b.members), bystanders, 0 * bystanders) for b in rivals]
    least = min(each.kappa + each.error for each in support)
    left = [place for place, each in enumerate(support) if each.kappa - each.error <= least]

    def accused(bloc: Bloc) -> int:
        rest = labels.without(bloc.members)
        others = [rival.members for rival in rivals if not (rival.members & bloc.members).any()]
        after = [(members, _unexplained(rest, *_grown(rest, members))) for members in others]
        standing = [members for members, found in after if found and found.shortfall > UNUSUAL]
        return labels.workloads @ np.any([bloc.members, *standing], axis=0)

    return rivals[min(left, key=lambda place: (accused(rivals[place]), support[place].kappa))]


def with_one_voice(labels: CrowdLabels, found: list[Bloc]) -> CrowdLabels:
    """Each ring's first member gives the ring's commonest label, and the others give none."""
    for ring in (bloc for bloc in found if bloc.is_ring):
        is_member = ring.members[labels.labelers]
        sheet = labels.votes(ring.members).argmax(axis=1)
        kept, rows = ~is_member, np.flatnonzero(is_member)
        kept[rows[np.unique(labels.items[rows], return_index=True)[1]]] = True
        labelers = np.where(is_member, ring.members.argmax(), labels.labelers)
        given = np.where(is_member, sheet[labels.items], labels.labels)
        labels = replace(labels, labelers=labelers, labels=given).only(kept)
    return labels


def _tried(labels: CrowdLabels) -> Iterator[Bloc | None]:
    if labels.shape[2] < 2 or np.count_nonzero(labels.workloads) < 4:
        return
    busiest, pairs, scores, surplus, is_odd = _unusual_pairs(labels)

    def tried(places: Array) -> tuple[Bloc | None, Array]:
        start = np.isin(np.arange(labels.shape[1]), busiest[places])
        members, counted = _grown(labels, start)
        bloc = _judged(labels, members, counted) if members.sum() > 1 else None
        return bloc, (start | members)[busiest]

    # Good labelers in poor company also stand out, so some starts are kept for the odd ones.
    for eligible in [is_odd[pairs].all(axis=0), 1] * STARTS:
        if (open_scores := scores * eligible).max(initial=0) < UNUSUAL:
            continue
        bloc, spent = tried(pairs[:, open_scores.argmax()])
        yield bloc
        scores[spent[pairs].any(axis=0)] = 0
    yield tried(_smaller_side(pairs, surplus, labels.workloads[busiest]))[0]


def _smaller_side(pairs: Array, surplus: Array, workloads: Array) -> Array:
    """Splits the labelers by the leading eigenvector of their surplus of agreement.

    That finds a group in which no one pair has shared enough items to stand out.
    """
    from scipy import sparse

    scales = 1 / np.sqrt(workloads + workloads.mean())
    matrix = sparse.csr_array((surplus * scales[pairs].prod(axis=0), pairs), (len(scales),) * 2)
    vector = np.sqrt((matrix**2).sum(axis=1))
    shift = vector.max()  # so that no negative eigenvalue leads
    for _ in range(30):
        vector = matrix @ vector + shift * vector
        vector /= np.linalg.norm(vector) or 1.0
    return np.flatnonzero(vector * np.sign(workloads @ -np.sign(vector)) > 0.3 * vector.std())


def _unusual_pairs(labels: CrowdLabels) -> tuple[Array, Array, Array, Array, Array]:
    """The busiest labelers, and in two rows the pairs of them who share an item, both ways round.

    Then by pair, the agreements beyond what each one's agreement with everybody suggests: in
    standard errors, and as a count. Last, who is odd, or agrees little.
    """
    from scipy import sparse

    (items, labelers, classes), work = labels.shape, labels.workloads
    busiest = np.argsort(-work, kind="stable")[:BUSIEST]

    def shared(columns: Array, count: int) -> Array:
        cells = np.ones(len(columns)), (labels.labelers, columns)
        rows = sparse.csr_array(cells, (labelers, count))[busiest]
        return (rows @ rows.T).toarray()

    met = shared(labels.items, items)
    np.fill_diagonal(met, 0)
    first, second = pairs = np.array(np.nonzero(met > 0))
    met = met[first, second]
    agreed = shared(labels.items * classes + labels.labels, items * classes)[first, second]
    habits = normalised(labels.habits[busiest])
    chance = (habits @ habits.T)[first, second]
    beyond, room = agreed - met * chance, met * (1 - chance)
    own_beyond, own_room = (np.bincount(first, part, len(busiest)) for part in (beyond, room))
    each = (own_beyond / (own_room + 1)).clip(min=0)
    usual = max(beyond.sum() / (room.sum() + 1), 0.05)
    expected = chance + (1 - chance) * (each[first] * each[second] / usual).clip(max=1)
    surplus = agreed - met * expected
    scores = surplus / np.sqrt(met * expected * (1 - expected) + 0.25)
    return busiest, pairs, scores * (beyond > COHESIVE * room), surplus, each < 0.6 * usual


def _grown(labels: CrowdLabels, members: Array) -> tuple[Array, Array]:
    """Those whose labels are told better by the group's than by the outsiders', or by habit.

    It also marks each label whose labeler would be a member without it. Only those can test the
    group, as any group that is picked for agreeing does agree.
    """
    for _ in range(ROUNDS):
        each, totals = _fits(labels, members)
        odds = totals.min(axis=0)
        before, members = members, odds > JOINS
        if members.sum() < 2 or (members == before).all():
            break
    least = JOINS + _rarity(members)
    return odds > least, (totals[:, labels.labelers] - each).min(axis=0) > least


def membership(labels: CrowdLabels, members: Array) -> Array:
    """The chance that each labeler belongs to this group."""
    from scipy.special import expit

    return expit(_fits(labels, members)[1].min(axis=0) - _rarity(members))


def _fits(labels: CrowdLabels, members: Array) -> tuple[Array, Array]:
    """The log-odds of a member against each kind of outsider: by label, and by labeler."""
    who, given = labels.labelers, labels.labels
    habit = labels.habits[who, given] - 1 + 2 * labels.class_shares[given]
    habit /= labels.workloads[who] + 1
    sheet, truth = (_foretold(labels, side) for side in (members, ~members))
    copied = FIDELITY * sheet + (1 - FIDELITY) * habit
    each = np.array([np.log(copied / (care * truth + (1 - care) * habit)) for care in CARE])
    return each, np.array([np.bincount(who, logs, len(members)) for logs in each])


def _rarity(members: Array) -> float:
    """The log-odds against being a member: among many labelers, some match a group by luck."""
    return float(np.log(max(1, len(members) / (members.sum() + 1) - 1)))


def _foretold(labels: CrowdLabels, side: Array) -> Array:
    """For each label, its chance by the other votes that this side cast on the item."""
    classes, is_own = labels.shape[2], side[labels.labelers]
    votes = labels.votes(side)
    kappa = np.clip(_Pairs(votes, votes, votes).kappa, 0.05, 0.9)
    odds = 1 + classes * kappa**0.5 / (1 - kappa**0.5)  # by which a vote favours its class
    shares = normalised(votes.sum(axis=0) + 1)
    weights = shares * np.exp(np.log(odds) * (votes - votes.max(axis=1, keepdims=True)))
    with_own = labels.of_each(weights)
    without = with_own / np.where(is_own, odds, 1)
    return without / ((weights @ np.ones(classes))[labels.items] - with_own + without)


@dataclass(frozen=True, eq=False)
class _Pairs:
    """The pairs of two labels on one item, from two sets of votes by item and class.

    `selves` holds what pairs a label with itself, where both sets are the same.
    """

    votes: Array
    others: Array
    selves: Array

    @cached_property
    def table(self) -> Array:
        return self.votes.T @ self.others - np.diag(self.selves.sum(axis=0))

    @cached_property
    def joint(self) -> Array:
        return self.table / max(self.table.sum(), TIE)

    @cached_property
    def by_chance(self) -> Array:
        return np.outer(self.joint.sum(axis=1), self.joint.sum(axis=0))

    @cached_property
    def room(self) -> float:
        return max(1 - self.by_chance.trace(), 1e-6)

    @cached_property
    def kappa(self) -> float:
        return (self.joint - self.by_chance).trace() / self.room

    @property
    def luck(self) -> float:
        """The standard error of κ among guessers. Unlike `error`, no lucky run can shrink it."""
        return np.sqrt((1 - self.room) / self.room / max(self.table.sum() / 2, TIE))

    @cached_property
    def error(self) -> float:
        """The standard error of κ over items, with one more item that goes against the rest."""
        joint, kappa = self.joint, self.kappa
        margins = joint.sum(axis=0)[:, None] + joint.sum(axis=1)
        effects = np.eye(len(joint)) - kappa - (1 - kappa) * (margins - self.by_chance.trace())
        moves = ((self.votes @ effects) * self.others).sum(
            axis=1
        ) - self.selves @ effects.diagonal()
        sizes = self.votes.sum(axis=1) * self.others.sum(axis=1) - self.selves.sum(axis=1)
        if sizes.sum() < 1e-6:
            return np.inf
        return np.sqrt(moves @ moves + sizes @ sizes / np.count_nonzero(sizes > TIE)) / (
            sizes.sum() * self.room
        )


@dataclass(frozen=True, eq=False)
class _Agreements:
    """A group's pairs `within`, `across` to credible outsiders, and with all outsiders alike, which
    are `plain`. `others` pairs the credible outsiders with the rest."""

    within: _Pairs
    across: _Pairs
    others: _Pairs
    plain: _Pairs

    @property
    def gap(self) -> float:
        """In standard errors, how much better the outsiders agree with one another than with it."""
        across, others = self.across, self.others
        return (others.kappa - across.kappa) / np.hypot(others.error, across.error)

    @property
    def shortfall(self) -> float:
        """In standard errors, how much better it would agree with them if it were just good."""
        if_good = np.sqrt(self.within.kappa * max(self.others.kappa, 0))
        return (if_good - self.across.kappa) / self.across.error


def _unexplained(labels: CrowdLabels, members: Array, counted: Array) -> _Agreements | None:
    """Those of a group that agrees more than its accuracy explains."""
    inside = labels.weighted_votes(counted)
    within = _Pairs(inside, inside, inside)
    if within.kappa < max(COHESIVE - within.error, CERTAIN * max(within.error, within.luck)):
        return None
    is_outside = ~counted & ~members[labels.labelers]
    # The same witnesses, on the group's own items, are set against the group and the outsiders.
    is_shared = inside.sum(axis=1)[labels.items] > 0
    witnesses = labels.weighted_votes(_credit(labels, is_outside) * is_shared)
    outside = labels.weighted_votes(is_outside)
    across, others = _Pairs(inside, witnesses, 0 * inside), _Pairs(outside, witnesses, witnesses)
    explained = (abs(across.kappa) + across.error) ** 2 / max(others.kappa, 0.05)
    excess = within.kappa - explained
    # Each member was picked to fit, which flatters a group of many who share few items.
    flattery = 1 + members.sum() / np.count_nonzero(inside.sum(axis=1) > 1)
    if excess < max(EXCESS, CERTAIN * flattery * within.error):
        return None
    return _Agreements(within, across, others, _Pairs(inside, outside, 0 * inside))


def _judged(labels: CrowdLabels, members: Array, counted: Array) -> Bloc | None:
    lead = _lead_on_known(labels, members)
    share, is_shown_worse = labels.workloads @ members / len(labels.labels), lead < -UNUSUAL
    if lead > 0 or (share > 0.5 and not is_shown_worse):
        return None  # they are right, or nothing says that they are not the crowd itself
    is_minority = share <= LARGEST or is_shown_worse
    if not (found := _unexplained(labels, members, counted)):
        return None
    within, across, others, plain = found.within, found.across, found.others, found.plain
    # The good among guessers also stand out, but the guessers agree no better with one another.
    # Among poor outsiders that gap is small, and only the shortfall shows.
    is_apart = others.kappa > CERTAIN * others.error and found.shortfall > CERTAIN
    is_worse = found.gap > UNUSUAL or (is_apart and others.kappa > across.kappa)
    is_verbatim = within.kappa - UNUSUAL * within.error > VERBATIM
    is_suspect = is_worse or (is_verbatim and others.kappa > EXCESS) or is_shown_worse
    if not (is_suspect or is_apart):
        return None
    # A random sheet can match a small table by luck, so a group's worth has to be clear.
    is_useless = all(
        pairs.kappa - UNUSUAL * pairs.error < USELESS * others.kappa for pairs in (across, plain)
    )
    # Going against the outsiders makes a camp only if a view of the classes explains it.
    is_own_view = within.kappa - _explained_by_class(across, others) / within.room <= EXCESS
    is_sheet = is_suspect and (is_verbatim or is_useless) and is_minority
    is_ring = not is_own_view and (is_sheet or _loses_on_known(labels, members))
    # Honest labelers also stand apart from others who share a bad habit, but agree less closely.
    is_odd = is_apart and (found.gap > UNUSUAL or within.kappa + within.error > FIDELITY**2)
    is_doubtful = not (is_ring or is_own_view) and (is_odd or found.gap > CERTAIN)
    if not (is_ring or is_doubtful or (found.gap > CERTAIN and is_minority)):
        return None
    return Bloc(
        members, bool(is_ring), bool(is_doubtful), within.joint.trace(), plain.joint.trace()
    )


def _credit(labels: CrowdLabels, rows: Array) -> Array:
    """For each of these labels, how far beyond chance its labeler agrees with the rest of them on
    other items. Guessers then count for little as witnesses."""
    votes, who = labels.weighted_votes(rows), labels.labelers
    peers = votes.sum(axis=1)[labels.items] - 1
    # Chance is what the labeler's peers give anyway, or a shared habit would earn credit.
    shares = votes[labels.items] - np.eye(labels.shape[2])[labels.labels]
    shares *= (rows / peers.clip(min=1))[:, None]
    anyway = np.column_stack([np.bincount(who, each, labels.shape[1]) for each in shares.T])
    anyway = normalised(anyway + normalised(votes.sum(axis=0)))
    same = shares[np.arange(len(who)), labels.labels]
    beyond = (same - anyway[who, labels.labels]) * (rows & (peers > 0))
    met = rows & (peers > 0)
    sums, counts = (np.bincount(who, each)[who] - each for each in (beyond, met))
    usual = max(beyond.sum() / max(met.sum(), 1), 0.02)
    return rows * ((sums + 10 * usual) / (counts + 10)).clip(min=usual / 10)


def _explained_by_class(across: _Pairs, others: _Pairs) -> float:
    """The agreement beyond chance of a group that only reads the classes in a way of its own."""
    between, among = (pairs.joint - pairs.by_chance for pairs in (across, others))
    # Directions in which the outsiders hardly agree hold only noise.
    return float(np.trace(between @ np.linalg.pinv(among, 0.2) @ between.T))


def _lead_on_known(labels: CrowdLabels, members: Array) -> float:
    """By how many standard errors the group is more often right than the others, or 0."""
    known = np.flatnonzero(labels.known != UNKNOWN)
    sides = [labels.votes(side)[known] for side in (members, ~members)]
    both = (sides[0].sum(axis=1) > 0) & (sides[1].sum(axis=1) > 0)
    ours, theirs = (normalised(v)[np.arange(len(known)), labels.known[known]][both] for v in sides)
    gaps = ours - theirs
    lead = gaps.sum() / np.sqrt(gaps @ gaps + 1e-9)
    return float(lead) if abs(lead) > 1.5 else 0.0


def _loses_on_known(labels: CrowdLabels, members: Array) -> bool:
    """Whether the others' majority is clearly more often right than the group's, by a sign test."""
    known = labels.known != UNKNOWN
    sides = [labels.votes(side)[known] for side in (members, ~members)]
    ours, theirs = (1 * (votes.argmax(axis=1) == labels.known[known]) for votes in sides)
    gaps = (theirs - ours)[sides[0].any(axis=1) & sides[1].any(axis=1)]
    return bool(gaps.sum() > UNUSUAL * np.sqrt(gaps @ gaps))
