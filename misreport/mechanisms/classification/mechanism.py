"""What every mechanism offers. A new one needs only `decide`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from misreport.base.arrays import TIE, Array
from misreport.base.naming import Named, drop_inherited_claims
from misreport.mechanisms.classification.concepts import Costs
from misreport.mechanisms.classification.concepts.base import among, as_report
from misreport.mechanisms.classification.manipulation import Responses
from misreport.mechanisms.classification.poll import Lottery, Poll

MOST_REPORTS_TRIED, OTHER_TRIES = 512, 4
# The methods that each claim and shortcut of a mechanism rests on.
_PREMISES = {
    **dict.fromkeys(("theorem", "group_theorem"), ("decide", "chance_of_yes", "chances")),
    **dict.fromkeys(("bound", "realizable_bound"), ("decide", "chance_of_yes")),
    **dict.fromkeys(("outcomes", "best_responses"), ("decide",)),
}


class Mechanism(Named, ABC):
    """A rule from reported labels to a lottery over concepts. It never sees the true labels.

    A subclass writes `decide`.

    Example:
        >>> class FirstDecides(misreport.Mechanism):
        ...     name = "first-decides"
        ...
        ...     def decide(self, poll):
        ...         return misreport.Lottery.certain(poll.favourites[0])
        >>> misreport.testing.check(FirstDecides)
    """

    noun = "mechanism"
    games: ClassVar[tuple[str, ...]] = ("vote", "labeling")
    # Where it is proved that no single labeler, or no coalition, can strictly gain by lying.
    # The proofs count only for a concept class that is `exact`.
    theorem: ClassVar[str | None] = None
    group_theorem: ClassVar[str | None] = None
    # Whether solve, compare, audit and tournament include it unasked.
    standard: ClassVar[bool] = True

    def __init_subclass__(cls, built_in: bool = False) -> None:
        super().__init_subclass__(built_in)
        drop_inherited_claims(cls, Mechanism, _PREMISES)

    @abstractmethod
    def decide(self, poll: Poll) -> Lottery: ...

    def bound(self, poll: Poll) -> float:
        """The proven worst ratio for these weights under truthful reports; NaN if unknown."""
        return np.nan

    def realizable_bound(self, poll: Poll) -> float:
        """The same, when each labeler's labels are those of some concept."""
        return self.bound(poll)

    def outcomes(self, poll: Poll, labelers: Array, reports: Array) -> Array:
        """Row k: the mean concept if labelers[k] alone switched to reports[k]."""
        switches = zip(labelers, reports, strict=True)
        return np.array([self.decide(poll.replacing(*switch)).mean for switch in switches])

    def best_responses(self, poll: Poll, labelers: Array, wishes: Costs) -> Responses:
        """Each labeler's best report against the rest, given its true costs `wishes`.

        Tries every report where they are few; otherwise a few, and the result is not exact.
        """
        reports, losses = poll.reports[labelers], wishes.of(lottery_of(self, poll).mean)
        exact = True
        for row, labeler in enumerate(labelers):
            mine = wishes[row : row + 1]
            tried = poll.concepts.all_reports(labeler, reports[row], MOST_REPORTS_TRIED)
            if tried is None:
                # The fit to the standing report is known, so a trained class starts from it.
                tried = np.vstack([reports[row], promising_reports(self, poll, mine)])
                tried, exact = as_report(tried, reports[row]), False
            # A fractional label shows that the whole ones are not all there is to report.
            exact = exact and among(reports[row], tried)
            achieved = mine.of(self.outcomes(poll, np.full(len(tried), labeler), tried))
            if achieved.min() < losses[row] - TIE:
                reports[row], losses[row] = tried[achieved.argmin()], achieved.min()
        return Responses(reports, losses, exact)

    def contested_outcome(self, poll: Poll, slope: Array) -> Array:
        """The outcome that labelers whose loss has this slope would lie to change."""
        return lottery_of(self, poll).mean


def is_repeatable(mechanism: Mechanism) -> bool:
    """Whether the same poll always gets the same answer. A user's class may depend on anything."""
    return mechanism.built_in and not mechanism.__dict__


def lottery_of(mechanism: Mechanism, poll: Poll) -> Lottery:
    """`decide`, worked out once for all who ask."""
    if not is_repeatable(mechanism):
        return mechanism.decide(poll)
    return poll.once("lottery", type(mechanism), mechanism.decide, poll)


def responses_to(mechanism: Mechanism, poll: Poll, labelers: Array, wishes: Costs) -> Responses:
    """`best_responses`, worked out once for the labelers' own moves and for their regrets."""
    if not is_repeatable(mechanism):
        return mechanism.best_responses(poll, labelers, wishes)
    given = type(mechanism), labelers.tobytes(), wishes
    return poll.once("responses", given, mechanism.best_responses, poll, labelers, wishes)


def promising_reports(mechanism: Mechanism, poll: Poll, wishes: Costs, most: int = 32) -> Array:
    """Reports worth trying for labelers with these wishes, when not all can be tried."""
    everything = poll.concepts.all_concepts(most)
    if everything is not None:
        return everything
    joint = wishes.slope.mean(axis=0)
    if poll.concepts.lies_tried:
        return poll.concepts.lies(joint, mechanism.contested_outcome(poll, joint))
    blends = [(joint * lean + poll.slope) / (1 + lean) for lean in (0.125, 0.25, 0.5, 1, 2, 4)]
    # Overshooting, away from the rest, pays under rules that average.
    slopes = np.array([joint, *wishes.slope, *blends, joint - poll.slope / 2, joint - poll.slope])
    found = poll.concepts.minimise(slopes)
    return found[np.sort(np.unique(found, axis=0, return_index=True)[1])]


def other_reports(honest: Poll, wishes: Costs) -> Iterator[Array]:
    """A report for each labeler, several times over, by other routes than `best_responses` takes.

    They are its favourite under wishes shaken at random, and its truth moved part way there.
    """
    concepts, truth, rng = honest.concepts, honest.reports, np.random.default_rng(0)
    favourites = as_report(concepts.minimise(wishes.slope), truth)
    size = np.abs(wishes.slope).mean(axis=1, keepdims=True)
    for share in np.linspace(0, 1, OTHER_TRIES + 2)[1:-1]:
        shaken = wishes.slope + 2 * share * size * rng.standard_normal(wishes.slope.shape)
        yield as_report(concepts.minimise(shaken), truth)
        if not concepts.reports_are_concepts:
            yield concepts.part_way(truth, favourites, share, rng)
